package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/yamlfile"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

// load reads text as the default file of an empty folder.
func load(t *testing.T, text string, e env) (Config, error) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile(DefaultFile, []byte(text), 0o600))
	return Load("", e.get, nil)
}

func TestTheEnvironmentGoesOverTheFileAndTheFileOverTheDefaults(t *testing.T) {
	cfg, err := load(t, `
listen: 127.0.0.1:1
max_backlog: 5_000
admin_token: 0123
agents: {instances: 3, max_load: 4}
communications:
  smtp: {host: mail.example, limits: {timeout: 3s, burst: 2}}
`, env{
		"USHER_LISTEN": "127.0.0.1:2", "USHER_MAX_BACKLOG": "", "USHER_SANDBOX": "1", "USHER_TOKEN": "a: #b \r\n",
		"USHER_AGENTS_MAX_LOAD": "5", "USHER_AGENTS_ROLES": "verification, intake,intake", "USHER_COMMUNICATIONS_SMTP_LIMITS_TIMEOUT": "1m",
	})
	require.NoError(t, err)
	want := Default()
	want.Listen, want.MaxBacklog, want.Sandbox, want.AdminToken, want.Token = "127.0.0.1:2", 5000, true, "0123", "a: #b "
	want.Agents.Instances, want.Agents.MaxLoad, want.Agents.Roles = 3, 5, []string{"intake", "verification"}
	smtp := &want.Communications.SMTP
	smtp.Host, smtp.Limits.Timeout, smtp.Limits.Burst = "mail.example", time.Minute, 2
	require.Equal(t, want, cfg)
}

func TestOnlyAnEmptyListTurnsTheBuiltInAgentsOff(t *testing.T) {
	for text, roles := range map[string]int{"agents:\n  roles:\n  # - intake\n": len(Roles), "agents:\n  roles: []\n": 0} {
		cfg, err := load(t, text, nil)
		require.NoError(t, err)
		require.Len(t, cfg.Agents.Roles, roles)
	}
	cfg, err := load(t, "", env{"USHER_AGENTS_ROLES": "[]"})
	require.NoError(t, err)
	require.Empty(t, cfg.Agents.Roles)
}

func TestWhichFileIsRead(t *testing.T) {
	t.Chdir(t.TempDir())
	cfg, err := Load("", env{}.get, nil)
	require.NoError(t, err)
	require.Equal(t, "127.0.0.1:8080", cfg.Listen)
	_, err = Load("absent.yaml", env{}.get, nil)
	require.ErrorIs(t, err, fs.ErrNotExist)

	require.NoError(t, os.WriteFile("usher.yml", []byte("max_backlog: 1"), 0o600))
	_, err = Load("", env{}.get, nil)
	require.ErrorContains(t, err, "usher.yml would be ignored")
	cfg, err = Load("", env{"USHER_CONFIG": "usher.yml"}.get, nil)
	require.NoError(t, err)
	require.Equal(t, 1, cfg.MaxBacklog)
	_, err = Load("usher.yml", env{"USHER_CONFIG": "absent.yaml"}.get, nil)
	require.NoError(t, err)
}

func TestPathsInTheFileStartAtTheFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "settings.yaml")
	require.NoError(t, os.WriteFile(path, []byte(`
playbook: rules/playbook.yaml
policy: ~/policy.yaml
communications: {templates: a}
documents: {cache: a}
verification: {sanctions: {ofac: "https://lists.example/ofac", opensanctions: a, cache: a}}`), 0o600))
	t.Setenv("HOME", filepath.Join(dir, "home"))
	t.Setenv("USERPROFILE", filepath.Join(dir, "home"))
	cfg, err := Load(path, env{}.get, nil)
	require.NoError(t, err)
	require.Equal(t, filepath.Join(dir, "rules", "playbook.yaml"), cfg.Playbook)
	require.Equal(t, filepath.Join(dir, "home", "policy.yaml"), cfg.Policy)
	lists := cfg.Verification.Sanctions
	for _, path := range []string{cfg.Communications.Templates, cfg.Documents.Cache, lists.OpenSanctions, lists.Cache} {
		require.Equal(t, filepath.Join(dir, "a"), path)
	}
	require.Equal(t, "https://lists.example/ofac", lists.OFAC)
	require.Equal(t, "usher-data", cfg.Data, "a default is not in the file")
	cfg, err = Load(path, env{"USHER_PLAYBOOK": "here.yaml"}.get, nil)
	require.NoError(t, err)
	require.Equal(t, "here.yaml", cfg.Playbook)
}

func TestFaultsInTheFileHaveTheirLines(t *testing.T) {
	_, err := load(t, `data: ""
listen: 8080
max_backlog: 0
server: usher.example
agents:
  roles: [billing]
  instances: 1
  max_load: 11
  health_interval: 0s
  drain_timeout: -1s
alerts: {webhook_url: hooks.example/secret}
`, nil)
	require.ErrorAs(t, err, new(yamlfile.Problems))
	require.ErrorContains(t, err, `usher.yaml:1: data must name a folder
usher.yaml:2: listen must be a host and a port, like 127.0.0.1:8080
usher.yaml:3: max_backlog must be at least 1
usher.yaml:4: server must start with http:// or https://
usher.yaml:6: agents.roles has "billing", which is not one of intake,`)
	require.ErrorContains(t, err, `usher.yaml:7: agents.instances must be from 2, so that a hard retry has a standby, to 100
usher.yaml:8: agents.max_load must be from 1 to 10
usher.yaml:9: agents.health_interval must be longer than nothing
usher.yaml:10: agents.drain_timeout must be longer than nothing
usher.yaml:11: alerts.webhook_url must start with http:// or https://`)

	_, err = load(t, "agents:\n  maxload: 3\n  drain_timeout: 30\n", nil)
	require.EqualError(t, err, `usher.yaml:2: unknown key "maxload": did you mean "max_load"?
usher.yaml:3: drain_timeout must be a length of time, like 30s`)
}

func TestFaultsInTheEnvironmentNameTheVariable(t *testing.T) {
	for _, test := range [][3]string{
		{"USHER_MAX_BACKLOG", "100,000", " must be a whole number, like 10"},
		{"USHER_MAX_BACKLOG", " ", " must be a whole number, like 10"},
		{"USHER_AGENTS_INSTANCES", "2.5", " must be a whole number, like 10"},
		{"USHER_SANDBOX", "maybe", " must be true or false"},
		{"USHER_AGENTS_DRAIN_TIMEOUT", "30", " must be a length of time, like 30s"},
		{"USHER_AGENTS_MAX_LOAD", "11", ": agents.max_load must be from 1 to 10"},
		{"USHER_PORTAL_TOTAL", "0", ": portal.total must be from 1 to 10000"},
		{"USHER_PORTAL_PER_ADDRESS", "0", ": portal.per_address must be at least 1"},
		{"USHER_CONSOLE_SESSION_LIFE", "0s", ": console.session_life must be at least 1s"},
		{"USHER_NOTIFY_EVERY", "0s", ": notify.every must be longer than nothing"},
		{"USHER_AUDIT_CHECKPOINT_INTERVAL", "0s", ": audit.checkpoint_interval must be at least 100ms"},
		{"USHER_PUBLIC_URL", "https://usher.example/console", ": public_url must be like https://usher.example.com, with no path"},
	} {
		_, err := load(t, "agents: {max_load: 3}", env{test[0]: test[1]})
		require.EqualError(t, err, test[0]+test[2])
	}
}

func TestASharesFormsInTheFileAndTheEnvironment(t *testing.T) {
	for text, want := range map[string]Share{"0.05": 0.05, "5%": 0.05, "5 %": 0.05, "1": 1, "5": 0, "0": 0, "-0.1": 0, "NaN": 0, "0,05": 0} {
		fromFile, fileErr := load(t, "alerts:\n  error_rate:\n    above: "+text, nil)
		fromEnv, envErr := load(t, "", env{"USHER_ALERTS_ERROR_RATE_ABOVE": text})
		if want == 0 {
			require.ErrorContains(t, fileErr, "such as 0.05 or 5%", text)
			require.ErrorContains(t, envErr, "USHER_ALERTS_ERROR_RATE_ABOVE", text)
			continue
		}
		require.NoError(t, errors.Join(fileErr, envErr), text)
		require.Equal(t, []Share{want, want}, []Share{fromFile.Alerts.ErrorRate.Above, fromEnv.Alerts.ErrorRate.Above}, text)
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	docs, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	var manual []byte
	for _, path := range docs {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		manual = append(manual, text...)
	}
	var walk func(reflect.Type)
	walk = func(settings reflect.Type) {
		for key, field := range yamlfile.Fields(settings) {
			if field.Type.Kind() == reflect.Struct {
				walk(field.Type)
			} else {
				require.True(t, regexp.MustCompile("[`. ]"+key+"[`:]").Match(manual), "%s of %s is in no page of docs/", key, settings)
			}
		}
	}
	walk(reflect.TypeFor[Config]())
}
