package app

import (
	"github.com/usher-onboarding/usher/agents/provisioning"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

// sandboxProvisioning leaves out every other system, and groups, which the sandbox does not have.
func sandboxProvisioning(given provisioning.Config, e sandbox.Endpoints) provisioning.Config {
	return provisioning.Config{
		SCIM:      provisioning.System{URL: e.SCIMURL, Token: e.SCIMToken, Limits: given.SCIM.Limits, Sandbox: true},
		Workspace: provisioning.System{URL: e.WorkspaceURL, Token: e.WorkspaceToken, Limits: given.Workspace.Limits, Sandbox: true},
	}
}
