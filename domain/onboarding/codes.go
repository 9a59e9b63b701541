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
	CanScreen          = "screen"
	CanCancelKickoff   = "cancel_kickoff"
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

// The parts into which a re-plan splits the welcome.
const (
	PartMail    = "mail"
	PartKickoff = "kickoff"
)

// Why an onboarding needs a person, beside the reasons that any workflow has.
const (
	ReasonUntrustedSource      = "untrusted_source"
	ReasonIncompleteRecord     = "incomplete_record"
	ReasonPossibleDuplicate    = "possible_duplicate"
	ReasonSanctionsHit         = "sanctions_hit"
	ReasonSanctionsUnavailable = "sanctions_unavailable"
	ReasonDocumentUnread       = "document_unread"
	ReasonDocumentMissing      = "document_missing"
	ReasonMailBounced          = "mail_bounced"
	ReasonAmbiguousMail        = "ambiguous_mail"
)

// Why an onboarding is amended or followed up.
const (
	AmendedByCorrection = "correction"
	AmendedByDocument   = "late_document"
	AmendedByMail       = "mail"
	AmendedByClient     = "client_answer"
	AmendedByKickoff    = "kickoff_request"
	AmendedByList       = "sanctions_list_changed"
)
