package deploy

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/testservice"
)

type composeService struct {
	Command     []string
	Environment map[string]string
	Networks    map[string]struct{}
	Healthcheck struct{ Test []string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
}

// composeConfig runs docker-compose config, which needs no Docker, in a folder that has only the given files.
func composeConfig(t *testing.T, files map[string]string) (services map[string]composeService, problem string) {
	dir := t.TempDir()
	files["compose.yaml"] = read(t, "compose.yaml")
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), testservice.Find(t, "docker-compose", testservice.CondaAdvice), "config", "--format", "json")
	cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"HOME=" + dir}, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, stderr.String() + err.Error()
	}
	var project struct{ Services map[string]composeService }
	require.NoError(t, json.Unmarshal(out, &project))
	return project.Services, stderr.String()
}

func composeSecrets(t *testing.T) string {
	out, err := exec.CommandContext(t.Context(), testservice.Find(t, "sh", "install a POSIX shell"), "secrets.sh").Output()
	require.NoError(t, err)
	return string(out)
}

func TestComposeHasTheWholeStack(t *testing.T) {
	services, problem := composeConfig(t, map[string]string{".env": composeSecrets(t), "summarizer.env": "USHER_MODEL_API_KEY='a #b'\n"})
	require.Empty(t, problem)
	assert.ElementsMatch(t, append([]string{"server-1", "server-2", "postgres", "eventstoredb", "moto"}, roles...), slices.Collect(maps.Keys(services)))
	for name, s := range services {
		assert.NotEmpty(t, s.Healthcheck.Test, name)
		for _, port := range s.Ports {
			assert.Equal(t, "127.0.0.1", port.HostIP, name)
		}
	}
	server := services["server-1"].Environment
	assert.Equal(t, server, services["server-2"].Environment)
	assert.Equal(t, server["PGPASSWORD"], services["postgres"].Environment["POSTGRES_PASSWORD"])
	assert.NotContains(t, server, "USHER_MODEL_API_KEY")
	assert.Equal(t, "a #b", services["summarizer"].Environment["USHER_MODEL_API_KEY"])
	delete(services["summarizer"].Environment, "USHER_MODEL_API_KEY")

	tokens := map[string]bool{server["USHER_ADMIN_TOKEN"]: true}
	for _, role := range roles {
		agent := services[role]
		assert.Equal(t, []string{"agent", "--role", role, "--listen", "0.0.0.0:8081"}, agent.Command)
		token := agent.Environment["USHER_TOKEN"]
		assert.Equal(t, server[tokenVariable(role)], token, role)
		assert.GreaterOrEqual(t, len(token), 16)
		tokens[token] = true
		for name := range agent.Environment {
			assert.Regexp(t, agentVariables, name, role)
		}
		for network := range agent.Networks {
			assert.NotContains(t, services["postgres"].Networks, network)
			assert.NotContains(t, services["eventstoredb"].Networks, network)
		}
	}
	assert.Len(t, tokens, len(roles)+1)
}

func TestComposeHasNoDefaultSecrets(t *testing.T) {
	_, problem := composeConfig(t, map[string]string{})
	assert.Contains(t, problem, "run secrets.sh")
}
