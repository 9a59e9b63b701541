package app

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/communications"
	"github.com/usher-onboarding/usher/agents/intake"
	"github.com/usher-onboarding/usher/agents/provisioning"
	"github.com/usher-onboarding/usher/agents/verification"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

// BuiltInRole returns a built-in role with its connectors. It contacts nothing.
func BuiltInRole(name string, cfg config.Config) (agents.Role, error) {
	switch name {
	case onboarding.RoleIntake:
		return intake.New(), nil
	case onboarding.RoleVerification:
		return verification.New(cfg.Verification)
	case onboarding.RoleProvisioning:
		return provisioning.New(cfg.Provisioning)
	case onboarding.RoleCommunications:
		return communications.New(cfg.Communications)
	}
	return agents.Role{}, fmt.Errorf("the built-in roles are %s", strings.Join(config.Roles, ", "))
}

// inSandbox points every connector at the sandbox, whatever the settings say, so that a rehearsal can never reach a
// real system. Only the limits are kept.
func inSandbox(cfg config.Config, e sandbox.Endpoints) config.Config {
	cfg.Verification = verification.Config{
		CompaniesHouse: verification.CompaniesHouse{URL: e.RegistryURL, APIKey: e.RegistryKey, Limits: cfg.Verification.CompaniesHouse.Limits, Sandbox: true},
	}
	cfg.Provisioning = provisioning.Config{
		SCIM:      provisioning.SCIM{URL: e.SCIMURL, Token: e.SCIMToken, Limits: cfg.Provisioning.SCIM.Limits, Sandbox: true},
		Workspace: provisioning.Workspace{URL: e.WorkspaceURL, Token: e.WorkspaceToken, Limits: cfg.Provisioning.Workspace.Limits, Sandbox: true},
	}
	cfg.Communications = communications.Config{
		SMTP: communications.SMTP{Host: e.SMTPHost, Port: e.SMTPPort, TLS: "none", Limits: cfg.Communications.SMTP.Limits, Sandbox: true},
		From: cmp.Or(cfg.Communications.From, "onboarding@sandbox.example"), Product: cfg.Communications.Product,
	}
	return cfg
}
