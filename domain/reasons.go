package domain

// Why a person is asked. An agent's flags are reasons too.
const (
	ReasonLowConfidence      = "low_confidence"
	ReasonContradicted       = "check_contradicted"
	ReasonPaymentData        = "payment_data"
	ReasonManualStep         = "manual_step"
	ReasonPermanentError     = "permanent_error"
	ReasonStageFailures      = "stage_failures"
	ReasonUnsoundInput       = "unsound_input"
	ReasonUndoFailed         = "undo_failed"
	ReasonApprovalRequired   = "approval_required"
	ReasonCompletedByHand    = "completed_by_hand"
	ReasonSLABreached        = "sla_breached"
	ReasonClientSilent       = "client_silent"
	ReasonClientAnswered     = "client_answered"
	ReasonManualVerification = "manual_verification"
)

// Why the orchestrator requests, skips or withdraws a step.
const (
	reasonNeedsMet        = "needs_met"
	reasonInfoRequested   = "info_requested"
	reasonReminderDue     = "reminder_due"
	reasonRetryByPerson   = "retry_by_person"
	reasonFirstFailure    = "first_stage_failure"
	reasonInputSound      = "input_sound"
	reasonSplit           = "replan_split"
	reasonFallback        = "replan_fallback"
	reasonNoOtherPlan     = "replan_unchanged"
	reasonUndo            = "undo"
	reasonPolicySatisfied = "policy_satisfied"
	reasonConditionFalse  = "condition_false"
	reasonNoLongerNeeded  = "no_longer_needed"
	reasonReopened        = "reopened"
	reasonUnchanged       = "unchanged"
	reasonApprovalStands  = "approval_stands"
)

// Why a lease expires.
const (
	reasonTimeLimit = "time_limit"
	reasonAgentLost = "agent_lost"
	reasonQueueDown = "queue_down"
)

// Why a report is refused.
const (
	RefusedUnreadable   = "unreadable"
	RefusedUnknownTask  = "unknown_task"
	RefusedNotHolder    = "not_lease_holder"
	RefusedLate         = "lease_ended"
	RefusedChecksum     = "bad_checksum"
	RefusedOutsidePaths = "outside_write_paths"
	RefusedParked       = "workflow_parked"
)

// ParkedUndecidable is why a workflow is parked whose records can be read, but lead to no decision.
const ParkedUndecidable = "undecidable"

// Refusals that callers act on.
const (
	// RefusedKeyReused is for an idempotency key that was first used for something else.
	RefusedKeyReused      = "key_reused"
	RefusedAlreadyDecided = "already_decided"
)
