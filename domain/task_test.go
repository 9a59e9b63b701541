package domain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
)

func assigned(attempt int) TaskAssigned {
	return TaskAssigned{Agent: "a", Attempt: attempt, Until: noon.Add(time.Minute)}
}

// failures is the history of n failed attempts, and the assignment of the next.
func failures(n int) (events []Event) {
	for attempt := 1; attempt <= n; attempt++ {
		events = append(events, assigned(attempt), AttemptFailed{Agent: "a", Attempt: attempt, Retry: Retry{At: noon}})
	}
	return append(events, assigned(n+1))
}

func sealed(delta string) Sealed {
	return Sealed{Delta: []byte(delta), Checksum: message.Checksum([]byte(delta))}
}

func TestAWaitingTaskIsLeasedForItsTimeLimit(t *testing.T) {
	given(t).when(AssignTask{Agent: "a", At: noon}).then(assigned(1))
}

func TestATaskHasOneHolder(t *testing.T) {
	given(t, assigned(1)).when(AssignTask{Agent: "b", At: noon}).thenRefused("not_assignable")
	given(t, TaskClosed{}).when(AssignTask{Agent: "b", At: noon}).thenRefused("not_assignable")
}

func TestARetryWaitsForItsTime(t *testing.T) {
	given(t, assigned(1), AttemptFailed{Agent: "a", Retry: Retry{At: noon.Add(time.Second)}}).
		when(AssignTask{Agent: "a", At: noon}).thenRefused("not_assignable")
}

func TestRetriesComeAfterTwoFourAndEightSecondsThenTheDeadLetter(t *testing.T) {
	for n, retry := range []Retry{{At: noon.Add(2 * time.Second)}, {At: noon.Add(4 * time.Second)}, {At: noon.Add(8 * time.Second), Standby: true}} {
		given(t, failures(n)...).when(report(t, "a", n+1, noon, failed)).
			then(AttemptFailed{Agent: "a", Attempt: n + 1, Code: "outage", Retry: retry})
	}
	given(t, failures(3)...).when(report(t, "a", 4, noon, failed)).
		then(AttemptFailed{Agent: "a", Attempt: 4, Code: "outage"}, TaskDeadLettered{Code: "outage", Failures: 4})
}

func TestAResultIsMaskedAndFlagged(t *testing.T) {
	given(t, assigned(1)).when(report(t, "a", 1, noon, completed(1, `{ "intake": "4111 1111 1111 1111" }`))).
		then(TaskCompleted{Agent: "a", Attempt: 1, Facts: Facts{Confidence: 1, Flags: []string{ReasonPaymentData}}, Sealed: sealed(`{"intake":"[card ****1111]"}`)})
}

func TestARepeatedReportChangesNothing(t *testing.T) {
	given(t, assigned(1), TaskCompleted{Agent: "a", Attempt: 1}).when(report(t, "a", 1, noon, completed(1, "{}"))).then()
	given(t, failures(1)...).when(report(t, "a", 1, noon, failed)).then()
}

func TestOnlyTheHolderMayReport(t *testing.T) {
	given(t, assigned(1)).when(report(t, "b", 1, noon, completed(1, "{}"))).thenRefused(RefusedNotHolder)
	given(t, assigned(1), LeaseExpired{Agent: "a", Attempt: 1}, assigned(2)).when(report(t, "a", 1, noon, completed(1, "{}"))).thenRefused(RefusedLate)
}

func TestADeltaOutsideItsPathsOrWithABadChecksumSpendsTheAttempt(t *testing.T) {
	spent := func(code, why string) AttemptFailed {
		return AttemptFailed{Agent: "a", Attempt: 1, Code: code, Retry: Retry{At: noon.Add(2 * time.Second)}, Sealed: Sealed{Text: why}}
	}
	given(t, assigned(1)).when(report(t, "a", 1, noon, completed(1, `{"intake":{},"provisioning":{}}`))).
		thenRefused(RefusedOutsidePaths, spent(RefusedOutsidePaths, "step intake may write [intake], and the delta touches provisioning"))
	damaged := report(t, "a", 1, noon, completed(1, "{}"))
	damaged.BadChecksum = true
	given(t, assigned(1)).when(damaged).thenRefused(RefusedChecksum, spent(RefusedChecksum, message.ErrChecksum.Error()))
}

func TestAPermanentErrorGoesStraightToAPerson(t *testing.T) {
	locked := message.Report{Outcome: message.Failed, Error: &message.Failure{Code: "locked", Detail: "why", Permanent: true}}
	given(t, assigned(1)).when(report(t, "a", 1, noon, locked)).
		then(TaskReferred{Agent: "a", Reasons: []string{ReasonPermanentError, "locked"}, Decisions: []Decision{TryAgain, Reject},
			Urgency: Urgency{Priority: PriorityEnquiry, DueAt: noon.Add(4 * time.Hour)}, Sealed: Sealed{Text: "why"}})
}

func TestADeferralSpendsNoAttemptAndIsBounded(t *testing.T) {
	deferred := message.Report{Outcome: message.Deferred, Error: &message.Failure{Code: "breaker_open"}, RetryAt: noon.AddDate(1, 0, 0)}
	given(t, assigned(1)).when(report(t, "a", 1, noon, deferred)).
		then(TaskDeferred{Agent: "a", Attempt: 1, Code: "breaker_open", Until: noon.Add(time.Hour)})
	assert.Zero(t, given(t).reports("intake", deferred).task("intake").Failures)
}

func TestALeaseThatRunsOutSpendsAnAttemptAndALostAgentDoesNot(t *testing.T) {
	end := noon.Add(time.Minute)
	given(t, assigned(1)).when(ExpireLease{At: noon}).thenRefused("lease_open")
	given(t, assigned(1)).when(ExpireLease{At: end}).
		then(LeaseExpired{Agent: "a", Attempt: 1, Reason: "time_limit", Retry: &Retry{At: end.Add(2 * time.Second)}})
	given(t, failures(3)...).when(ExpireLease{Loss: Restarted, At: noon}).then(LeaseExpired{Agent: "a", Attempt: 4, Reason: "agent_lost"})
}

func TestOnlyAnOpenLeaseOnAWantedTaskIsRenewed(t *testing.T) {
	renew := RenewLease{Agent: "a", Attempt: 1, At: noon.Add(time.Second)}
	given(t, assigned(1)).when(renew).then(LeaseRenewed{Agent: "a", Until: noon.Add(61 * time.Second)})
	given(t, assigned(1), LeaseExpired{Agent: "a", Attempt: 1}).when(renew).thenRefused(RefusedLate)
	given(t, assigned(1), TaskClosed{}).when(renew).thenRefused("task_closed")
}

func TestAPersonDecidesOnceFromTheListAndWithAReason(t *testing.T) {
	referred := TaskReferred{Decisions: []Decision{Complete}, Sealed: sealed(`{"intake":{"by_hand":true}}`)}
	complete := DecideTask{Decision: Complete, By: "manager", Reason: "paid by 4111111111111111", At: noon}
	want := sealed(`{"intake":{"by_hand":true},"decisions":{"intake":{"decision":"complete","by":"manager","reason":"paid by [card ****1111]","at":"2030-01-01T12:00:00Z"}}}`)
	want.Text = "paid by [card ****1111]"
	given(t, referred).when(complete).then(TaskDecided{Decision: Complete, By: "manager", Sealed: want})
	given(t, referred, TaskDecided{Decision: Complete, By: "other"}).when(complete).thenRefused("already_decided")
	given(t, referred, TaskClosed{}).when(complete).thenRefused("not_open")
	given(t).when(complete).thenRefused("not_open")
	given(t, referred).when(DecideTask{Decision: Approve, By: "manager", Reason: "x"}).thenRefused("wrong_decision")
	given(t, referred).when(DecideTask{Decision: Complete, By: "manager", Reason: " "}).thenRefused("no_reason")
}
