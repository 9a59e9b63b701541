package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var upToReplan = []string{"DEAD_LETTER", "RECHECK:first_stage_failure", "REQUEST:input_sound", "DEAD_LETTER"}

func TestSoftRetryRescuesALostReply(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.fault("workspace", `{"status": 500, "method": "POST", "count": 1, "after_acting": true}`)
	id := s.apply(application(active))
	s.awaitStatus(id, "completed")

	tries := s.dispatches(id, "create_workspace")
	require.Equal(t, []string{"least_loaded_capable_agent", "soft_retry_on_same_agent"}, each(tries, reasonOf))
	assert.Equal(t, tries[0].Agent, tries[1].Agent)
	failure := s.events(id, "task.attempt_failed")[0]
	assert.Equal(t, 2*time.Second, failure.Data.Retry.At.Sub(failure.Time))
	assert.False(t, tries[1].Time.Before(failure.Data.Retry.At))
	s.provisionedOnce(1)
}

func TestHardRetryRescuesOnTheStandby(t *testing.T) {
	t.Parallel()
	s := serve(t, quickRetries)
	s.fault("registry", `{"status": 500, "count": 3}`)
	id := s.apply(application(active))
	s.awaitStatus(id, "completed")

	tries := s.dispatches(id, "verify")
	require.Equal(t, []string{"least_loaded_capable_agent", "soft_retry_on_same_agent", "soft_retry_on_same_agent", "standby_instance"}, each(tries, reasonOf))
	assert.Equal(t, tries[0].Agent, tries[2].Agent)
	assert.NotEqual(t, tries[0].Agent, tries[3].Agent)
	assert.Empty(t, s.rungs(id))
}

type deadLetter struct {
	ID, Step, Status, Error string
	Review                  string `json:"review_id"`
	Failures                int
	Snapshot                json.RawMessage
	Events                  []event
}

func TestDeadLetterAlertsAndARecheckRunsTheStepAgain(t *testing.T) {
	t.Parallel()
	hook := newOutlet(t)
	s := serve(t, quickRetries, hook.getsAlerts)
	s.fault("scim", `{"status": 500, "count": 4}`)
	id := s.apply(application(active))
	s.awaitStatus(id, "completed")

	assert.Equal(t, upToReplan[:3], s.rungs(id))
	a := hook.await("dead_letter", 1)[0]
	assert.Equal(t, id, a.OnboardingID)
	assert.Contains(t, a.Text, "grant_access")
	assert.Equal(t, "superseded", get[deadLetter](s.client, "/v1/dead-letters/"+id+".grant_access").Status)
	s.provisionedOnce(1)
	s.mustRun("replay", id)
}

func TestUnsoundInputGoesToAPerson(t *testing.T) {
	t.Parallel()
	s := serve(t, quickRetries)
	s.fault("scim", `{"status": 500}`)
	id := s.apply(application(active, `"users": [{"email": "pat@nodomain"}]`))
	s.decide(s.awaitReview(id, "incomplete_record"), "approve").want(200)

	r := s.awaitReview(id, "unsound_input")
	assert.Equal(t, "grant_access", r.Step)
	assert.Equal(t, 4, s.caught("scim"), "the step did not run again")
	assert.Contains(t, string(s.onboarding(id).State), "users[0].email is not a usable address")
	s.decide(r, "complete").want(200)
	s.awaitStatus(id, "completed")
}

func TestSplitRescuesTheWelcomeFromACalendarThatIsDown(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	calendar := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprint(w, "BEGIN:VCALENDAR\nEND:VCALENDAR\n")
	}))
	defer calendar.Close()
	outside, connectors := outsideWorld(t)
	s := serve(t, connectors, policy("retry_delays: []"), set(
		`USHER_COMMUNICATIONS_KICKOFF_HOSTS={email: host@sandbox.example, time_zone: UTC, meeting_url: "https://meet.example/1", calendar_url: "`+calendar.URL+`"}`))
	id := s.apply(application(active))
	r := s.awaitReview(id, "stage_failures")

	assert.Equal(t, append(upToReplan, "REPLAN:replan_split", "REPLAN:replan_split", "DEAD_LETTER", "ESCALATE:stage_failures"), s.rungs(id))
	outside.provisionedOnce(1)

	up.Store(true)
	s.decide(r, "retry").want(200)
	s.awaitStatus(id, "completed")
	assert.NotZero(t, s.kickoffState(id).Communications.Kickoff.Start)
	assert.Len(t, where(outside.mail(), func(m mail) bool { return strings.Contains(m.MessageID, ".welcome.") }), 1)
	s.mustRun("replay", id)
}

func TestFallbackTakesAnOutageToAReview(t *testing.T) {
	t.Parallel()
	s := serve(t, quickRetries, noBreakers)
	s.fault("registry", `{"status": 500}`)
	id := s.apply(application(active))
	r := s.awaitReview(id, "low_confidence")

	assert.Equal(t, append(upToReplan, "REPLAN:replan_fallback", "ESCALATE:low_confidence"), s.rungs(id))
	assert.Contains(t, s.onboarding(id).step("verify").Result.Checks, check{"company_exists", "unavailable"})
	s.decide(r, "approve").want(200)
	s.awaitStatus(id, "completed")
	s.mustRun("replay", id)
}

func TestThirdFailureReachesTheManagerWhoSendsTheDeadLetterAgain(t *testing.T) {
	t.Parallel()
	s := serve(t, quickRetries, noBreakers, playbook("extends: onboarding\nsteps: [{name: welcome, parts: []}]"))
	s.fault("smtp", `{"status": 451}`)
	id := s.apply(application(active))
	r := s.awaitReview(id, "stage_failures")
	assert.Equal(t, append(upToReplan, "REPLAN:replan_unchanged", "DEAD_LETTER", "ESCALATE:stage_failures"), s.rungs(id))
	assert.Equal(t, 12, s.caught("smtp"))
	assert.Contains(t, r.Instructions, "451")

	letters := list[deadLetter](s.client, "/v1/dead-letters")
	require.Equal(t, []string{"superseded", "superseded", "open"}, each(letters, func(d deadLetter) string { return d.Status }))
	open := get[deadLetter](s.client, "/v1/dead-letters/"+letters[2].ID)
	assert.Equal(t, r.ID, open.Review)
	assert.Equal(t, 4, open.Failures)
	assert.Contains(t, open.Error, "451")
	assert.Contains(t, string(open.Snapshot), "contact@sample-90000001.example")
	assert.Len(t, where(open.Events, func(e event) bool { return e.Type == "task.attempt_failed" }), 4)

	s.mend("smtp")
	assert.Equal(t, "superseded", s.send("POST", "/v1/dead-letters/"+letters[0].ID+"/retry", "").problem(409).Code)
	s.send("POST", "/v1/dead-letters/"+open.ID+"/retry", "").want(202)
	s.awaitStatus(id, "completed")
	assert.Empty(t, list[deadLetter](s.client, "/v1/dead-letters?status=open"))
	s.provisionedOnce(1)
	s.mustRun("replay", id)
}

func TestPermanentErrorGoesStraightToAPerson(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.fault("smtp", `{"status": 550, "count": 1}`)
	id := s.apply(application(active))
	r := s.awaitReview(id, "permanent_error")
	assert.Empty(t, s.audit(id, "RETRY"))
	s.decide(r, "retry").want(200)
	s.awaitStatus(id, "completed")
}

func TestFailedUndoReachesAPerson(t *testing.T) {
	t.Parallel()
	s := serve(t, quickRetries)
	s.fault("workspace", `{"status": 500, "method": "DELETE"}`)
	id := s.apply(application(dissolved))
	s.awaitStep(id, "create_workspace", "completed")
	s.decide(s.awaitReview(id, "low_confidence"), "reject").want(200)

	r := s.awaitReview(id, "undo_failed")
	assert.True(t, r.Undo)
	assert.Equal(t, "rejected", s.onboarding(id).EndingAs)
	assert.Len(t, s.workspaces(), 1)
	s.mend("workspace")
	s.decide(r, "retry").want(200)
	s.awaitStatus(id, "rejected")
	assert.Empty(t, s.workspaces())
	s.mustRun("replay", id)
}
