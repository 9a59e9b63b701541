package app

import (
	"github.com/usher-onboarding/usher/agents/provisioning"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

func sandboxProvisioning(given provisioning.Config, e sandbox.Endpoints) provisioning.Config {
	return provisioning.Config{
		SCIM:      provisioning.SCIM{URL: e.SCIMURL, Token: e.SCIMToken, Limits: given.SCIM.Limits, Sandbox: true},
		Workspace: provisioning.Workspace{URL: e.WorkspaceURL, Token: e.WorkspaceToken, Limits: given.Workspace.Limits, Sandbox: true},
	}
}
