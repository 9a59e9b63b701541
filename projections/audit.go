package projections

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/observe"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// AuditEntry is one decision, with its reason.
type AuditEntry struct {
	Position     string            `json:"position"`
	Time         time.Time         `json:"ts"`
	Decision     string            `json:"decision" example:"DISPATCH"`
	OnboardingID domain.WorkflowID `json:"onboarding_id"`
	TaskID       domain.TaskID     `json:"task_id"`
	AgentID      domain.AgentID    `json:"agent_id"`
	// Actor is the person, the agent or the orchestrator.
	Actor string `json:"actor"`
	// Reason is reason codes, or a person's own words. Those give way to "erased" with their client.
	Reason string `json:"reason" example:"least_loaded_capable_agent"`
}

func (u *update) audit(e AuditEntry) {
	u.markClock(e)
	u.entries = append(u.entries, e)
}

// writeAudit inserts the entries so far. They are most of what the views write, so PostgreSQL gets them in one
// statement. SQLite's driver would only be slowed by that.
func (u *update) writeAudit() {
	var (
		texts [7][]string
		times []int64
	)
	for _, e := range u.entries {
		row := [...]string{e.Position, indexable(e.Decision), string(indexable(e.OnboardingID)), string(e.TaskID), string(indexable(e.AgentID)), indexable(e.Actor), e.Reason}
		if !u.arrays {
			u.exec("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row[0], e.Time.UnixMicro(), row[1], row[2], row[3], row[4], row[5], row[6])
			continue
		}
		for i, text := range row {
			texts[i] = append(texts[i], sqldb.Text(text))
		}
		times = append(times, e.Time.UnixMicro())
	}
	if u.entries = nil; len(times) > 0 {
		u.exec(`INSERT INTO audit SELECT unnest($1::text[]), unnest($2::bigint[]), unnest($3::text[]), unnest($4::text[]),
			unnest($5::text[]), unnest($6::text[]), unnest($7::text[]), unnest($8::text[])`, texts[0], times, texts[1], texts[2], texts[3], texts[4], texts[5], texts[6])
	}
}

func entryFor(r *eventstore.Record, decision, reason string) AuditEntry {
	return AuditEntry{
		Position: string(r.Position), Time: r.Time, Decision: decision, OnboardingID: r.Workflow, TaskID: observe.Task(r), Actor: r.Actor, Reason: reason,
	}
}

// auditEntry returns the decision that an event records. An event that only passes on another's records none.
func auditEntry(r *eventstore.Record, event domain.Event) (AuditEntry, bool) {
	entry := func(decision, reason string, task domain.TaskID, agent domain.AgentID) (AuditEntry, bool) {
		e := entryFor(r, decision, reason)
		e.TaskID, e.AgentID = cmp.Or(task, e.TaskID), agent
		return e, true
	}
	_, id := r.Stream.Split()
	switch e := event.(type) {
	case domain.WorkflowStarted:
		if e.FollowUp != nil {
			return entry("FOLLOW_UP", cmp.Or(e.Sealed.Text, e.FollowUp.Reason), "", "")
		}
		return entry("START", cmp.Or(e.Source, e.Playbook), "", "")
	case domain.WorkflowAmended:
		return entry("AMEND", cmp.Or(e.Sealed.Text, e.Reason), "", "")
	case domain.ClientMerged:
		return entry("LINK", string(e.Into), "", "")
	case domain.HitsCleared:
		return entry("CLEAR_HITS", "approved_by_person", "", "")
	case domain.FileRead:
		return entry("READ_FILE", string(domain.ReadingOf(r.Stream)), "", "")
	case domain.EvidenceExported:
		return entry("EXPORT_EVIDENCE", "evidence_file_made", "", "")
	case domain.ErasureRequested:
		return entry("REQUEST_ERASURE", cmp.Or(e.Sealed.Text, e.Reason), "", "")
	case domain.ClientErased:
		return entry("ERASE", "keys_destroyed", "", "")
	case domain.HoldPlaced:
		return entry("HOLD", e.Sealed.Text, "", "")
	case domain.HoldReleased:
		return entry("RELEASE_HOLD", e.Sealed.Text, "", "")
	case domain.CancellationRequested:
		return entry("CANCEL", cmp.Or(e.Sealed.Text, "no_reason_given"), "", "")
	case domain.StepRequested:
		return entry(requestDecision(e), strings.Join(e.Reasons, ","), e.Task, "")
	case domain.StepSkipped:
		return entry("SKIP", e.Reason, domain.TaskID(id+"."+e.Step), "")
	case domain.StepWithdrawn:
		return entry("WITHDRAW", e.Reason, e.Task, "")
	case domain.SLAAtRisk:
		return entry("SLA_AT_RISK", e.Stage, "", "")
	case domain.SLABreached:
		return entry("SLA_BREACH", e.Stage, "", "")
	case domain.WorkflowEnded:
		return entry("END", string(e.Status), "", "")
	case domain.TaskAssigned:
		return entry("DISPATCH", e.Reason, "", e.Agent)
	case domain.LeaseRenewed:
		return entry("RENEW", "asked_by_agent", "", e.Agent)
	case domain.LeaseExpired:
		return entry("EXPIRE", e.Reason, "", e.Agent)
	case domain.AttemptFailed:
		if e.Retry.At.IsZero() {
			return entry("FAIL", e.Code, "", e.Agent)
		}
		return entry("RETRY", e.Code, "", e.Agent)
	case domain.TaskDeferred:
		return entry("DEFER", e.Code, "", e.Agent)
	case domain.TaskCompleted:
		return entry("ACCEPT", "valid_result", "", e.Agent)
	case domain.TaskDeadLettered:
		return entry("DEAD_LETTER", e.Code, "", "")
	case domain.TaskReferred:
		return entry("ESCALATE", strings.Join(e.Reasons, ","), "", e.Agent)
	case domain.TaskClaimed:
		if e.Assignee != e.By {
			return entry("ASSIGN", "to "+e.Assignee, "", "")
		}
		return entry("CLAIM", "taken_by_person", "", "")
	case domain.TaskReleased:
		return entry("RELEASE", "back_in_queue", "", "")
	case domain.TaskEndorsed:
		return entry("FIRST_APPROVAL", cmp.Or(e.Sealed.Text, "second_approver_needed"), "", "")
	case domain.ClientReminderDue:
		return entry("REMIND", domain.ReminderPart+strconv.Itoa(e.Number), e.Task, "")
	case domain.TaskDecided:
		return entry(strings.ToUpper(string(e.Decision)), e.Sealed.Text, "", "")
	case domain.AgentRegistered:
		return entry("AGENT_"+string(domain.Provisioning), "registered", "", domain.AgentID(id))
	case domain.AgentMoved:
		return entry("AGENT_"+string(e.To), e.Reason, "", domain.AgentID(id))
	case domain.MessageRefused:
		return entry("REFUSE", e.Reason, e.Task, e.Agent)
	case domain.StreamParked:
		return entry("PARK", e.Reason, "", "")
	}
	return AuditEntry{}, false
}

func requestDecision(e domain.StepRequested) string {
	switch {
	case e.Purpose == domain.PurposeRecheck:
		return "RECHECK"
	case e.Purpose == domain.PurposeWork && e.Undo:
		return "UNDO"
	case len(e.Reasons) > 0 && strings.HasPrefix(e.Reasons[0], "replan_"):
		return "REPLAN"
	}
	return "REQUEST"
}
