package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCommonMistakesInTheFileAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"#agents:\n  max_load: 3":                `usher.yaml:2: "max_load" belongs beneath agents: indent it`,
		"#communications:\n  smtp:\n    host: a": `usher.yaml:2: "smtp" belongs beneath communications: indent it`,
		"password: a":                            `belongs beneath communications.smtp or intake.mailbox:`,
		"agents.max_load: 3":                     `usher.yaml:1: "agents.max_load" has dots`,
		"listn: a":                               `did you mean "listen"?`,
		"- max_load":                             "the file must be a mapping",
		"files: s3:/bucket":                      "files must be a folder, or s3://",
		"memory:\n  embeddings:\n    url: http://127.0.0.1:1": "usher.yaml:2: memory.embeddings.model must name a model",
	} {
		_, err := load(t, text, nil)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAReferenceThatNothingFillsInIsNeverTakenForTheSecret(t *testing.T) {
	const fromEnvironment = "postgres://a-long-${SECRET}-as-it-stands"
	for text, name := range map[string]string{
		"admin_token: ${TOKEN}": "USHER_ADMIN_TOKEN",
		"master_key: ${file:/run/secrets/the-master-key-of-usher}":                                                                        "USHER_MASTER_KEY",
		"database: postgres://usher:${PASSWORD}@db.example/usher":                                                                         "USHER_DATABASE",
		"agents:\n  tokens:\n    intake: ${INTAKE_AGENT_TOKEN}":                                                                           "USHER_AGENTS_TOKENS_INTAKE",
		"intake:\n  webhooks:\n    crm:\n      secret: ${CRM_WEBHOOK_SECRET}\n      fields: {company.name: '${a}', contact.email: '{b}'}": "USHER_INTAKE_WEBHOOKS_CRM_SECRET",
	} {
		_, err := load(t, text, nil)
		assert.ErrorContains(t, err, "leave the line out, and set "+name)
		_, err = load(t, text, env{name: fromEnvironment})
		assert.NoError(t, err, text)
	}
	_, err := load(t, "provisioning:\n  scim:\n    token: ${SCIM_TOKEN}", nil)
	assert.NoError(t, err)
}

func TestFlagsGoOverTheEnvironmentBeforeAnythingIsChecked(t *testing.T) {
	t.Chdir(t.TempDir())
	e := env{"USHER_KEYS_DATABASE": "postgres://keys", "USHER_LISTEN": "wrong", "USHER_SANDBOX": "1", "USHER_POLICY": "policy.yaml"}
	cfg, err := Load("", e.get, map[string]string{"database": "postgres://log", "listen": ":1", "sandbox": "false", "policy": ""})
	require.NoError(t, err)
	assert.Equal(t, []string{"postgres://log", "postgres://keys", ":1", ""}, []string{cfg.Database, cfg.KeysDatabase, cfg.Listen, cfg.Policy})
	assert.False(t, cfg.Sandbox)

	_, err = Load("", env{}.get, map[string]string{"listen": "8080"})
	assert.ErrorAs(t, err, new(FlagError))
	assert.EqualError(t, err, "--listen must be a host and a port, like 127.0.0.1:8080")
}

func TestOnlyVariablesThatAreNoSettingAreNoted(t *testing.T) {
	cfg := Default()
	notes := cfg.Unread([]string{"HOME=/", "USHER_CONFIG=a", "USHER_AGENTS_TOKENS_EXTRACTOR_PDF=a", "USHER_COMMUNICATIONS_SMTP_PASSWORD=a", "USHER_SMTP_PASSWORD=a"})
	assert.Equal(t, []string{"USHER_SMTP_PASSWORD is not the variable of any setting: check its spelling"}, notes)
}
