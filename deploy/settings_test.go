package deploy

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/config"
)

// checkSettings fails if the program refuses a value, or would ignore a variable.
func checkSettings(t *testing.T, variables map[string]string) {
	unread := maps.Clone(variables)
	_, err := config.Load("", func(name string) string {
		delete(unread, name)
		return variables[name]
	}, nil)
	require.NoError(t, err)
	for name := range unread {
		assert.False(t, strings.HasPrefix(name, "USHER_"), "the program has no setting %s", name)
	}
}

func TestTheProgramTakesTheTemplatesSettings(t *testing.T) {
	s := resolve(t, map[string]string{"EventStoreSecret": "arn", "QueueRegions": "eu-west-2, eu-north-1"})
	for _, role := range append([]string{"server"}, roles...) {
		k := taskOf(t, s, role)
		variables := k.environment()
		for name := range k.secrets() {
			variables[name] = "esdb://fit-for-any-secret.example"
		}
		checkSettings(t, variables)
	}
}

func TestTheProgramTakesTheComposeFilesSettings(t *testing.T) {
	services, problem := composeConfig(t, map[string]string{".env": composeSecrets(t)})
	require.Empty(t, problem)
	for _, s := range services {
		checkSettings(t, s.Environment)
	}
}
