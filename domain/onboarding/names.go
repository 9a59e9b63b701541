package onboarding

// The built-in roles.
const (
	RoleIntake         = "intake"
	RoleVerification   = "verification"
	RoleProvisioning   = "provisioning"
	RoleCommunications = "communications"
)

// The capabilities of the built-in roles.
const (
	CanIntake          = "intake"
	CanVerify          = "verify"
	CanVerifyOffline   = "verify_offline"
	CanRecheck         = "recheck"
	CanCreateWorkspace = "create_workspace"
	CanRemoveWorkspace = "remove_workspace"
	CanGrantAccess     = "grant_access"
	CanRevokeAccess    = "revoke_access"
	CanWelcome         = "welcome"
	CanRequestInfo     = "request_info"
)

// The parts into which a re-plan splits the granting of access.
const (
	PartAccounts  = "accounts"
	PartWorkspace = "workspace"
)
