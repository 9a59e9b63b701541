package domain_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	. "github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/rulebook"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

const application = `{"application":{"company":{"name":"Sample Ltd","country":"GB"}}}`

// story is a workflow's history in the making. Tasks are named without the workflow's id.
type story struct {
	t *testing.T
	Case
	now time.Time
	// attachments are the ended cases of the attached files.
	attachments []Case
	// decisions holds what the orchestrator decided in the last act, in short.
	decisions []string
}

// builtIn returns the built-in rules after some edits.
func builtIn(t *testing.T, edits ...func(*Playbook, *Policy)) *Rules {
	rules, err := rulebook.Load("", "")
	require.NoError(t, err)
	for _, edit := range edits {
		edit(&rules.Playbook, &rules.Policy)
	}
	rules, err = NewRules(rules.Playbook, rules.Policy)
	require.NoError(t, err)
	return rules
}

func givenStarted(t *testing.T, state string, edits ...func(*Playbook, *Policy)) *story {
	s := &story{t: t, Case: NewCase("w", builtIn(t, edits...)), now: noon}
	events, err := s.Workflow.Begin(StartWorkflow{Priority: PriorityEnquiry, Tier: "standard", State: []byte(state), At: noon})
	return s.act("", events, err)
}

// givenDone returns an onboarding whose agents have completed some tasks.
func givenDone(t *testing.T, tasks ...TaskID) *story {
	return givenStarted(t, application).completes(tasks...)
}

func (s *story) record(stream Stream, events ...Event) {
	s.t.Helper()
	for _, e := range events {
		version := s.Head(stream).Version + 1
		head := Head{Version: version, Hash: sha256.Sum256(fmt.Append(nil, stream, version))}
		var err error
		s.Case, err = s.Apply(Recorded{Stream: stream, Head: head, Time: s.now, Event: e})
		require.NoError(s.t, err)
		if short := inShort(e); short != "" {
			s.decisions = append(s.decisions, strings.ReplaceAll(short, " w.", " "))
		}
	}
}

func inShort(event Event) string {
	switch e := event.(type) {
	case StepRequested:
		who := e.Capability
		switch who {
		case "":
			who = "a person"
		case GatherDocuments: // it is completed in the same act
			return ""
		}
		return fmt.Sprintf("request %s of %s: %s", e.Task, who, strings.Join(e.Reasons, ", "))
	case StepSkipped:
		return fmt.Sprintf("skip %s: %s", e.Step, e.Reason)
	case StepWithdrawn:
		return fmt.Sprintf("withdraw %s", e.Task)
	case WorkflowEnded:
		return fmt.Sprintf("end %s", e.Status)
	}
	return ""
}

// act records a command's events, and then all that the control loop would add.
func (s *story) act(task TaskID, events []Event, err error) *story {
	s.t.Helper()
	require.NoError(s.t, err)
	stream := s.Workflow.ID.Stream()
	if task != "" {
		stream = ("w." + task).Stream()
	}
	s.decisions = nil
	s.record(stream, events...)
	for {
		act, lacks := s.Lacks(s.now, func(Lease) Loss { return NotLost })
		if task := s.Gathering(); !lacks && task != "" {
			result, err := onboarding.Gather(s.Case, s.attachments)
			require.NoError(s.t, err)
			act.Stream, lacks = task.Stream(), true
			act.Events, err = s.Decide(task, result)
			require.NoError(s.t, err)
		}
		if !lacks {
			return s
		}
		s.record(act.Stream, act.Events...)
	}
}

func (s *story) command(task TaskID, c TaskCommand) *story {
	s.t.Helper()
	events, err := s.Decide("w."+task, c)
	return s.act(task, events, err)
}

func (s *story) task(id TaskID) *Task {
	_, task := s.Task("w." + id)
	require.NotNil(s.t, task, "no task %s", id)
	return task
}

func (s *story) passes(d time.Duration) *story {
	s.now = s.now.Add(d)
	return s.act("", nil, nil)
}

func (s *story) assigns(task TaskID) *story {
	s.t.Helper()
	if until := s.task(task).Wait.Until; until.After(s.now) {
		s.now = until
	}
	return s.command(task, AssignTask{Agent: "a", At: s.now})
}

func report(t *testing.T, agent string, attempt int, at time.Time, r message.Report) ReportTask {
	if r.SourceAgent, r.Lease.Attempt = agent, attempt; r.State == nil {
		r.State = []byte("{}")
	}
	c, err := NewReportTask(r)
	require.NoError(t, err)
	c.At = at
	return c
}

func completed(confidence float64, delta string) message.Report {
	return message.Report{Outcome: message.Completed, Envelope: message.Envelope{Confidence: confidence, State: []byte(delta)}}
}

var failed = message.Report{Outcome: message.Failed, Error: &message.Failure{Code: "outage"}}

func (s *story) reports(task TaskID, r message.Report) *story {
	s.t.Helper()
	if s.task(task).Lease == nil {
		s.assigns(task)
	}
	return s.command(task, report(s.t, "a", s.task(task).Attempt, s.now, r))
}

func (s *story) completes(tasks ...TaskID) *story {
	s.t.Helper()
	for _, task := range tasks {
		s.reports(task, completed(1, "{}"))
	}
	return s
}

func (s *story) deadLetters(task TaskID) *story {
	s.t.Helper()
	return s.reports(task, failed).reports(task, failed).reports(task, failed).reports(task, failed)
}

func (s *story) decides(task TaskID, d Decision) *story {
	s.t.Helper()
	return s.command(task, DecideTask{Decision: d, By: "manager", Reason: "because", At: s.now})
}

func (s *story) cancels() *story {
	events, err := s.Workflow.Cancel(CancelWorkflow{By: "manager", At: s.now})
	return s.act("", events, err)
}

// then checks the orchestrator's decisions in the last act.
func (s *story) then(decisions ...string) *story {
	s.t.Helper()
	require.Equal(s.t, decisions, s.decisions)
	return s
}

func (s *story) is(status Status) *story {
	s.t.Helper()
	require.Equal(s.t, status, s.Status())
	return s
}

// outcome is a decider's answer.
type outcome struct {
	t      *testing.T
	events []Event
	err    error
}

// given returns an onboarding whose first task, intake, has the given history.
func given(t *testing.T, events ...Event) *story {
	s := givenStarted(t, application)
	s.record(TaskID("w.intake").Stream(), events...)
	return s
}

func (s *story) when(c TaskCommand) outcome {
	events, err := s.Decide("w.intake", c)
	return outcome{s.t, events, err}
}

func (o outcome) then(events ...Event) {
	o.t.Helper()
	require.NoError(o.t, o.err)
	require.Equal(o.t, events, o.events)
}

func (o outcome) thenRefused(code string, events ...Event) {
	o.t.Helper()
	var refusal *Refusal
	require.ErrorAs(o.t, o.err, &refusal)
	require.Equal(o.t, code, refusal.Code)
	require.Equal(o.t, events, o.events)
}
