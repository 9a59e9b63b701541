package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/api/mailbox"
	"github.com/usher-onboarding/usher/api/webhook"
)

// Intake configures the ways in, beside the API.
type Intake struct {
	Mailbox mailbox.Config `yaml:"mailbox"`
	// Webhooks holds each system by the name in its route.
	Webhooks map[string]webhook.Config `yaml:"webhooks"`
}

// readSecrets takes each webhook's secret from its variable, such as USHER_INTAKE_WEBHOOKS_CRM_SECRET.
func (in *Intake) readSecrets(getenv func(string) string) {
	for name, hook := range in.Webhooks {
		if secret := strings.TrimSpace(getenv(variable(webhookSecret(name)))); secret != "" {
			hook.Secret = secret
			in.Webhooks[name] = hook
		}
	}
}

func webhookSecret(name string) string { return "intake.webhooks." + name + ".secret" }

var webhookName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)

func (in *Intake) check(require requirement) {
	if err := in.Mailbox.Check(); err != nil {
		key, rule, _ := strings.Cut(err.Error(), " ")
		require(false, "intake.mailbox."+key, "%s", rule)
	}
	for _, name := range slices.Sorted(maps.Keys(in.Webhooks)) {
		setting := "intake.webhooks." + name
		require(webhookName.MatchString(name), setting, "is part of an address: name it with lower-case letters, digits, dashes and underscores")
		_, found := webhook.New(in.Webhooks[name])
		for _, f := range found {
			require(false, setting+"."+strings.Join(f.Keys, "."), "%s", f.Rule)
		}
	}
}
