package app

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/usher-onboarding/usher/agents/communications"
	"github.com/usher-onboarding/usher/agents/provisioning"
	"github.com/usher-onboarding/usher/agents/verification"
	"github.com/usher-onboarding/usher/internal/apiclient"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/sandbox"
	"github.com/usher-onboarding/usher/internal/sleep"
)

// inSandbox points every connector at the sandbox, whatever the settings say, so that a rehearsal can never reach a
// real system. Only the limits are kept.
func inSandbox(cfg config.Config, e sandbox.Endpoints) config.Config {
	cfg.Verification = sandboxVerification(cfg.Verification, e)
	cfg.Provisioning = sandboxProvisioning(cfg.Provisioning, e)
	cfg.Communications = sandboxCommunications(cfg.Communications, e)
	return cfg
}

// sandboxVerification keeps no setting that would reach an outside host. Sanctions lists that are given by path stay.
func sandboxVerification(given verification.Config, e sandbox.Endpoints) verification.Config {
	lists := given.Sanctions
	for _, where := range []*string{&lists.OFAC, &lists.OpenSanctions} {
		if *where = strings.TrimSpace(*where); strings.Contains(*where, "://") {
			*where = ""
		}
	}
	lists.Sandbox = lists.OFAC == "" && lists.OpenSanctions == ""
	return verification.Config{
		CompaniesHouse: verification.CompaniesHouse{URL: e.RegistryURL, APIKey: e.RegistryKey, Limits: given.CompaniesHouse.Limits, Sandbox: true},
		Cache:          given.Cache,
		Sanctions:      lists,
	}
}

// sandboxProvisioning leaves out every other system, and groups, which the sandbox does not have.
func sandboxProvisioning(given provisioning.Config, e sandbox.Endpoints) provisioning.Config {
	return provisioning.Config{
		SCIM:      provisioning.System{URL: e.SCIMURL, Token: e.SCIMToken, Limits: given.SCIM.Limits, Sandbox: true},
		Workspace: provisioning.System{URL: e.WorkspaceURL, Token: e.WorkspaceToken, Limits: given.Workspace.Limits, Sandbox: true},
	}
}

// sandboxCommunications keeps what the mails say, and replaces the mail server and the hosts with their calendars.
func sandboxCommunications(c communications.Config, e sandbox.Endpoints) communications.Config {
	c.SMTP = communications.SMTP{Host: e.SMTPHost, Port: e.SMTPPort, TLS: "none", Limits: c.SMTP.Limits, Sandbox: true}
	c.From = cmp.Or(c.From, "onboarding@sandbox.example")
	c.Kickoff.Hosts = []communications.Host{{
		Name: "Sample Host", Email: "host@sandbox.example", MeetingURL: "https://meet.sandbox.example/{room}", Unlimited: true,
		TimeZone: "UTC", Hours: "00:00-24:00", Days: []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"},
	}}
	if len(c.Topics) == 0 {
		c.Topics = []communications.Topic{{Name: "sso", Search: "single sign-on", Section: communications.Section{
			Title: "Single sign-on (SSO)", Link: "https://help.sandbox.example/sso",
			Text: "Your staff can sign in through your own identity provider. This is a sample answer.",
		}}}
	}
	return c
}

// followSandbox points the connectors at the server's sandbox, if it is one.
func followSandbox(ctx context.Context, client *apiclient.Client, cfg config.Config) (config.Config, error) {
	for {
		switch endpoints, err := apiclient.Get[sandbox.Endpoints](ctx, client, "/sandbox/endpoints"); {
		case err == nil:
			return inSandbox(cfg, endpoints), nil
		case apiclient.Status(err) == http.StatusNotFound:
			return cfg, nil
		case apiclient.Status(err) != http.StatusServiceUnavailable || !sleep.For(ctx, registerRetry):
			return cfg, fmt.Errorf("reach the server (check --server and USHER_TOKEN): %w", err)
		}
	}
}
