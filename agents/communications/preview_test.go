package communications_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents/communications"
	"github.com/usher-onboarding/usher/internal/config"
)

func TestTheGmailExampleLoads(t *testing.T) {
	t.Chdir("../../examples/communications")
	secrets := map[string]string{"USHER_COMMUNICATIONS_SMTP_OAUTH_CLIENT_SECRET": "secret", "USHER_COMMUNICATIONS_SMTP_OAUTH_REFRESH_TOKEN": "token"}
	cfg, err := config.Load("gmail.yaml", func(name string) string { return secrets[name] }, nil)
	require.NoError(t, err)
	assert.Equal(t, "token", cfg.Communications.SMTP.OAuth.RefreshToken)
	role, err := communications.New(cfg.Communications)
	require.NoError(t, err)
	assert.Len(t, role.Probes, 3)

	cfg, err = config.Load("gmail.yaml", func(string) string { return "" }, nil)
	require.NoError(t, err)
	sample, err := communications.Preview(cfg.Communications, "welcome", "de-AT")
	require.NoError(t, err, "a preview needs no secrets")
	assert.Contains(t, sample.Text, "Identitätsanbieter")
	assert.Equal(t, []string{"invite.ics", "getting-started.txt"}, sample.Attachments)
	_, err = communications.Preview(cfg.Communications, "welcome", "fr")
	assert.ErrorContains(t, err, "no folder")
}
