package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// handAgent is an agent that the test drives over HTTP, one call at a time.
type handAgent struct {
	client
	id, profile string
}

type assignment struct {
	Task       string          `json:"task_id"`
	Workflow   string          `json:"parent_task_id"`
	Capability string          `json:"required_capability"`
	State      json.RawMessage `json:"state_object"`
	Lease      json.RawMessage
	Checksum   string
}

type lease struct {
	Attempt   int
	ExpiresAt time.Time `json:"expires_at"`
}

func checksum(state string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(state))) }

// enlist registers an agent that is always healthy.
func (s *server) enlist(id, role, capability, token string) handAgent {
	s.t.Helper()
	a := handAgent{client: s.as(token), id: id, profile: fmt.Sprintf(
		`{"agent_id": %q, "role": %q, "capabilities": [%q], "max_load": 3, "health_url": "%s/health"}`, id, role, capability, answerOK(s.t))}
	a.send("POST", "/v1/agents", a.profile).want(200)
	return a
}

func (a handAgent) post(action, body string) reply {
	a.t.Helper()
	return a.send("POST", "/v1/agents/"+a.id+"/"+action, body)
}

func (a handAgent) next() assignment {
	a.t.Helper()
	var r reply
	await(a.t, "an assignment", func() bool {
		r = a.post("next?wait=1", "")
		return r.status != 204
	})
	task := parse[assignment](a.t, r.want(200).body)
	require.Equal(a.t, checksum(string(task.State)), task.Checksum)
	return task
}

// result returns the report that completes a task.
func (a handAgent) result(task assignment, delta string) string {
	return fmt.Sprintf(`{"task_id": %q, "parent_task_id": %q, "source_agent": %q, "target_agent": "orchestrator", "outcome": "completed",
		"state_object": %s, "checksum": %q, "confidence_score": 1, "timestamp": %q, "required_capability": %q, "budget_usd": 0, "lease": %s}`,
		task.Task, task.Workflow, a.id, delta, checksum(delta), time.Now().Format(time.RFC3339), task.Capability, task.Lease)
}

func (a handAgent) renew(task assignment) reply {
	return a.post("renew", fmt.Sprintf(`{"task_id": %q, "lease": %s}`, task.Task, task.Lease))
}

// withCRM adds a step for the test's own agents.
func withCRM(timeLimit string) option {
	return playbook(`
extends: onboarding
roles:
  crm: {capabilities: [file_lead], reads: [intake.company], writes: [crm]}
steps:
  - {name: file_lead, needs: [intake], role: crm, capability: file_lead, time_limit: ` + timeLimit + `}`)
}

const filed = `{"crm": {"lead": "L-1"}}`

func crmAgent(t *testing.T, timeLimit string) (*server, handAgent) {
	s := serve(t, withCRM(timeLimit), quickRetries)
	return s, s.enlist("crm-a", "crm", "file_lead", s.agentToken("crm"))
}

func TestHTTPAgentSeesOnlyItsPathsRenewsAndReports(t *testing.T) {
	t.Parallel()
	s, a := crmAgent(t, "10m")
	assert.Equal(t, "REGISTERING", s.agent(a.id).Status)
	id := s.apply(application(active))
	task := a.next()
	assert.JSONEq(t, `{"intake": {"company": {"name": "Sample 90000001 Ltd", "country": "GB", "registration_number": "90000001"}}}`, string(task.State))
	s.awaitAgent(a.id, "ASSIGNED")

	renewed := parse[lease](t, a.renew(task).want(200).body)
	assert.True(t, renewed.ExpiresAt.After(parse[lease](t, string(task.Lease)).ExpiresAt))
	a.post("reports", a.result(task, filed)).want(204)
	a.post("reports", a.result(task, `{"crm": {"lead": "L-2"}}`)).want(204)
	assert.Contains(t, string(s.awaitStatus(id, "completed").State), `"lead":"L-1"`, "a repeat changes nothing")
	assert.Equal(t, "lease_ended", a.renew(task).problem(409).Code)

	a.post("drain", "").want(204)
	assert.Equal(t, "not_registered", a.post("next", "").problem(409).Code)
	s.mustRun("replay", id)
}

func TestHTTPAgentIsHeldToItsCeiling(t *testing.T) {
	t.Parallel()
	s, a := crmAgent(t, "10m")
	for i := range 4 {
		s.awaitStep(s.apply(application(active+i)), "intake", "completed")
	}
	held := []assignment{a.next(), a.next(), a.next()}
	a.post("next?wait=1", "").want(204)
	a.post("reports", a.result(held[0], filed)).want(204)
	assert.NotContains(t, held, a.next())
}

// refused sends a report that must be refused, and audited under the sender's name.
func (s *server) refused(a handAgent, report string, status int, code string) {
	s.t.Helper()
	before := len(s.audit("", "REFUSE"))
	assert.Equal(s.t, code, a.post("reports", report).problem(status).Code)
	var audited []entry
	await(s.t, "the audit of "+code, func() bool {
		audited = s.audit("", "REFUSE")
		return len(audited) > before
	})
	assert.Equal(s.t, []string{a.id, code}, []string{audited[before].Agent, audited[before].Reason})
}

func TestWrongReportsAreRefusedAndAudited(t *testing.T) {
	t.Parallel()
	s, a := crmAgent(t, "10m")
	id := s.apply(application(active))
	task := a.next()
	const forged = `{"crm": {"forged": true}}`

	other := s.enlist("crm-b", "crm", "file_lead", a.token)
	s.refused(other, other.result(task, forged), 403, "not_lease_holder")
	elsewhere := task
	elsewhere.Task = id + ".verify"
	s.refused(a, a.result(elsewhere, forged), 403, "not_lease_holder")
	assert.Equal(t, "not_lease_holder", other.renew(task).problem(403).Code)
	for _, garbage := range []string{"", "<html>", "{}", strings.Repeat("[", 100_000), a.result(task, `"forged"`)} {
		s.refused(a, garbage, 422, "unreadable")
	}
	assert.Empty(t, s.audit(id, "RETRY"), "none of these touches the lease")

	s.refused(a, a.result(task, `{"crm": {}, "verification": {"forged": true}}`), 403, "outside_write_paths")
	task = a.next()
	s.refused(a, strings.Replace(a.result(task, filed), filed, forged, 1), 422, "bad_checksum")
	task = a.next()
	assert.Equal(t, 3, parse[lease](t, string(task.Lease)).Attempt, "each of these spends the attempt")
	a.post("reports", a.result(task, filed)).want(204)
	assert.NotContains(t, string(s.awaitStatus(id, "completed").State), "forged")
	s.mustRun("replay", "--all")
}

func TestLateReportIsRefusedAndAudited(t *testing.T) {
	t.Parallel()
	s, a := crmAgent(t, "1s")
	id := s.apply(application(active))
	task := a.next()
	await(t, "the lease to run out", func() bool {
		return slices.ContainsFunc(s.events(id, "task.lease_expired"), func(e event) bool {
			return e.Stream == "task-"+task.Task && e.Data.Attempt == parse[lease](t, string(task.Lease)).Attempt
		})
	})
	s.refused(a, a.result(task, filed), 409, "lease_ended")
	assert.Equal(t, "time_limit", s.audit(id, "EXPIRE")[0].Reason)
	assert.NotContains(t, string(s.onboarding(id).State), "L-1")
}

func TestRegisteringAgainFreesTheTasksOfTheEarlierLife(t *testing.T) {
	t.Parallel()
	s, a := crmAgent(t, "10m")
	id := s.apply(application(active))
	old := a.next()
	a.send("POST", "/v1/agents", a.profile).want(200)
	task := a.next()
	s.refused(a, a.result(old, filed), 409, "lease_ended")
	for _, action := range []string{"next", "listening", "drain"} {
		assert.Equal(t, "replaced", a.post(action+"?incarnation=1", "").problem(409).Code, "the earlier process cannot speak for this one")
	}
	a.post("reports", a.result(task, filed)).want(204)
	s.awaitStatus(id, "completed")
	assert.Equal(t, []string{"agent_lost"}, each(s.audit(id, "EXPIRE"), reasonOf))
}

func TestOpenRequestsEndWithTheirTokenOrTheirAgent(t *testing.T) {
	t.Parallel()
	s, a := crmAgent(t, "10m")
	// polling returns once the server holds a poll, which is what makes a new agent idle.
	polling := func(a handAgent) <-chan int {
		status := make(chan int, 1)
		go func() {
			r, _ := a.try("POST", "/v1/agents/"+a.id+"/next?wait=60", "")
			status <- r.status
		}()
		s.awaitAgent(a.id, "IDLE")
		return status
	}
	other := s.enlist("crm-b", "crm", "file_lead", adminToken)
	drained, revoked := polling(other), polling(a)
	stream, err := s.as(s.newToken("reader", "--role", "admin")).request("GET", "/v1/events", "", "Accept", "text/event-stream")
	require.NoError(t, err)
	defer stream.Body.Close()

	other.post("drain", "").want(204)
	s.mustRun("token", "revoke", "reader")
	s.mustRun("token", "revoke", "crm")
	s.apply(application(active))
	assert.Equal(t, 204, <-revoked, "it is given no client's data")
	assert.Equal(t, 204, <-drained)
	_, err = io.Copy(io.Discard, stream.Body)
	assert.NoError(t, err)
}

func TestAgentTokenOpensNothingElse(t *testing.T) {
	t.Parallel()
	s, a := crmAgent(t, "10m")
	for _, route := range append(s.routes(), [2]string{"GET", "/sandbox/mail"}, [2]string{"PUT", "/sandbox/faults/smtp"}) {
		if route != [2]string{"POST", "/v1/agents"} && !strings.HasPrefix(route[1], "/v1/agents/") {
			a.send(route[0], route[1], "{}", "Accept", "text/event-stream").problem(403)
		}
	}
	a.send("GET", "/v1/schemas/report.json", "").want(200)

	register := func(old, changed string) reply {
		return a.send("POST", "/v1/agents", strings.Replace(a.profile, old, changed, 1))
	}
	assert.Equal(t, "role", register(`"crm"`, `"verification"`).problem(403).field())
	assert.Equal(t, "id_taken", register(`"crm-a"`, `"verification-001"`).problem(409).Code)
	assert.Equal(t, "max_load", register(`"max_load": 3`, `"max_load": 11`).problem(422).field())
	assert.Equal(t, "health_url", register("/health", "/other").problem(422).field())
	for _, id := range []string{s.enlist("verifier", "verification", "verify_offline", adminToken).id, "verification-001"} {
		for _, action := range []string{"next", "renew", "reports", "drain"} {
			handAgent{client: a.client, id: id}.post(action, "{}").problem(403)
		}
	}

	// To claim another role's capability brings none of its work.
	register(`"file_lead"`, `"verify"`).want(200)
	a.post("next?wait=1", "").want(204)
	id := s.apply(application(active))
	s.awaitStep(id, "welcome", "completed")
	assert.Empty(t, where(s.audit(id, "DISPATCH"), func(e entry) bool { return e.Agent == a.id }))
}
