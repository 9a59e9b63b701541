package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/projections"
)

// happening is one event, told.
type happening struct {
	// Number counts from 1, as `usher replay --at` does.
	Number       int
	Time         time.Time
	Type, Actor  string
	Title, Quote string
	Detail       string
	Tone         tone
	// Routine ones are shown only when every event is asked for.
	Routine bool
	Changes []change
}

// tell returns the moment at an index, with what it changed in the state.
func tell(moments []projections.Moment, i int) happening {
	m := moments[i]
	h := describe(m)
	h.Number, h.Time, h.Type, h.Actor, h.Tone = i+1, m.Time, m.Event.EventType(), m.Actor, cmp.Or(h.Tone, plain)
	switch m.Event.(type) {
	case domain.WorkflowStarted:
		h.Changes = diff(nil, shownState(m.Case))
	case domain.WorkflowAmended, domain.StepAccepted:
		h.Changes = diff(shownState(moments[i-1].Case), shownState(m.Case))
	}
	if accepted, ok := m.Event.(domain.StepAccepted); ok {
		// The words and the name are in the task's own last record.
		for _, earlier := range moments[:i] {
			if earlier.Task == accepted.Task {
				h.Actor = earlier.Actor
				if decided, ok := earlier.Event.(domain.TaskDecided); ok {
					h.Quote = decided.Sealed.Text
				}
			}
		}
	}
	return h
}

// shownState leaves out a document's password.
func shownState(c domain.Case) []byte { return projections.Describe(c).State }

var decided = map[domain.Decision]badge{
	domain.Approve: {"approved", good}, domain.Reject: {"rejected", bad}, domain.RequestInfo: {"asked the client for more", busy},
	domain.TryAgain: {"had it tried again", busy}, domain.Complete: {"completed it by hand", good}, domain.TakeOver: {"took the work over", busy},
}

func describe(m projections.Moment) happening {
	step := func(task domain.TaskID) string {
		if request, _ := m.Case.Task(task); request != nil && request.Undo {
			return "Undo of " + strings.ToLower(stepName(task.Step()))
		}
		return stepName(task.Step())
	}
	routine := func(format string, args ...any) happening {
		return happening{Title: fmt.Sprintf(format, args...), Routine: true}
	}
	switch e := m.Event.(type) {
	case domain.WorkflowStarted:
		if e.FollowUp != nil {
			return happening{Title: "Follow-up started", Detail: label(e.FollowUp.Reason), Quote: e.Sealed.Text, Tone: busy}
		}
		return happening{Title: "Received", Detail: label(e.Source), Tone: busy}
	case domain.WorkflowAmended:
		return happening{Title: label(e.Reason), Quote: e.Sealed.Text, Detail: reopened(e.Reopened), Tone: busy}
	case domain.CancellationRequested:
		return happening{Title: e.By + " cancelled", Quote: e.Sealed.Text, Tone: bad}
	case domain.StepAccepted:
		if e.Facts.By != "" {
			return happening{Title: step(e.Task) + ": " + e.Facts.By + " " + decided[e.Facts.Decision].Label, Tone: decided[e.Facts.Decision].Tone}
		}
		h := happening{Title: step(e.Task) + " done", Detail: reasonWords(strings.Join(e.Facts.Flags, ",")), Tone: good}
		if e.Facts.Confidence < 1 {
			h.Detail = strings.TrimSuffix("Confidence "+percent(e.Facts.Confidence)+". "+h.Detail, ". ")
		}
		return h
	case domain.StepSkipped:
		return happening{Title: stepName(e.Step) + " not needed", Detail: label(e.Reason), Routine: e.Reason == "condition_false"}
	case domain.TaskReferred:
		if !e.WaitUntil.IsZero() {
			return happening{Title: "Waiting for the client", Detail: "The clock stands still until they answer."}
		}
		return happening{Title: step(m.Task) + " sent to the review desk", Detail: reasonWords(strings.Join(e.Reasons, ",")), Tone: warn}
	case domain.AttemptFailed:
		return happening{Title: fmt.Sprintf("%s: attempt %d failed", step(m.Task), e.Attempt), Detail: cmp.Or(sentence(e.Sealed.Text), label(e.Code)), Tone: warn}
	case domain.LeaseExpired:
		return happening{Title: fmt.Sprintf("%s: attempt %d ended with no report", step(m.Task), e.Attempt), Detail: label(e.Reason), Tone: warn}
	case domain.TaskDeferred:
		return happening{Title: step(m.Task) + " put off", Detail: label(e.Code), Routine: e.Declined}
	case domain.TaskDeadLettered:
		return happening{Title: step(m.Task) + " gave up after " + plural(e.Failures, "attempt"), Detail: label(e.Code), Tone: bad}
	case domain.SLAAtRisk:
		return happening{Title: "Deadline at risk: " + strings.ToLower(stageName(e.Stage)), Detail: "Its tasks move to the front of every queue.", Tone: warn}
	case domain.SLABreached:
		return happening{Title: "Deadline missed: " + strings.ToLower(stageName(e.Stage)), Tone: bad}
	case domain.ClientWaitExpired:
		return happening{Title: "The client did not answer in time", Tone: warn}
	case domain.WorkflowStopping:
		return happening{Title: "Stopping", Detail: "What was set up is taken back."}
	case domain.WorkflowEnded:
		return happening{Title: badgeFor(string(e.Status)).Label, Tone: badgeFor(string(e.Status)).Tone}
	case domain.TaskClaimed:
		if e.Assignee == e.By {
			return happening{Title: e.By + " claimed the case"}
		}
		return happening{Title: e.By + " assigned the case to " + e.Assignee}
	case domain.TaskReleased:
		return happening{Title: e.By + " put the case back in the queue"}
	case domain.TaskEndorsed:
		return happening{Title: e.By + " gave the first of two approvals", Quote: e.Sealed.Text, Tone: good}
	case domain.ClientReminderDue:
		return happening{Title: fmt.Sprintf("Reminder %d to the client is due", e.Number)}
	case domain.StepRequested:
		return happening{Title: step(e.Task) + " requested", Detail: reasonWords(strings.Join(e.Reasons, ",")), Routine: true}
	case domain.StepWithdrawn:
		return happening{Title: step(e.Task) + " withdrawn", Detail: label(e.Reason), Routine: true}
	case domain.TaskAssigned:
		return happening{Title: fmt.Sprintf("%s given to %s", step(m.Task), e.Agent), Detail: label(e.Reason), Routine: true}
	case domain.TaskDecided:
		return happening{Title: step(m.Task) + ": " + e.By + " " + decided[e.Decision].Label, Quote: e.Sealed.Text, Routine: true}
	case domain.TaskCompleted:
		return routine("%s reported its result", step(m.Task))
	case domain.TaskCharged:
		return routine("%s cost %s", step(m.Task), dollars(float64(e.CostMicros)/1e6))
	case domain.StepFailed:
		return routine("%s failed", step(e.Task))
	case domain.StepClosed:
		return routine("%s came to rest", step(e.Task))
	case domain.TaskClosed:
		return routine("%s closed", step(m.Task))
	case domain.ConditionEvaluated:
		return routine("Checked whether %s applies", strings.ToLower(stepName(e.Step)))
	}
	return happening{Title: words(strings.ReplaceAll(m.Event.EventType(), ".", " ")), Routine: true}
}

func reopened(steps []string) string {
	if len(steps) == 0 {
		return ""
	}
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = strings.ToLower(stepName(step))
	}
	return "Runs again: " + strings.Join(names, ", ")
}

// history returns a workflow's moments, to be shown with its state.
func (v *visit) history(id domain.WorkflowID) ([]projections.Moment, error) {
	moments, err := v.Views.Moments(v.ctx, id)
	if err != nil {
		return nil, err
	}
	return moments, v.Commands.NoteContentsRead(v.ctx, moments[len(moments)-1].Case, v.Caller.Name)
}

// Replaces reports whether the event changed or removed a value, and did not only add some.
func (h happening) Replaces() bool {
	return slices.ContainsFunc(h.Changes, func(c change) bool { return c.Old != "" })
}

type timelinePage struct {
	heading
	Happenings []happening
	Events     int
}

func (v *visit) timeline() error {
	moments, err := v.history(v.workflow())
	if err != nil {
		return err
	}
	p := timelinePage{heading: headingOf(moments[len(moments)-1].Case, "/timeline"), Events: len(moments)}
	for i := range moments {
		if h := tell(moments, i); !h.Routine || v.Query("all") != "" {
			p.Happenings = append(p.Happenings, h)
		}
	}
	return v.show("timeline", "Timeline of "+p.Name, p)
}

type statePage struct {
	heading
	At             happening
	Events         int
	Previous, Next int
	Then           domain.Status
	Graph          graph
	Sections       []section
}

func (v *visit) stateAt() error {
	moments, err := v.history(v.workflow())
	if err != nil {
		return err
	}
	at, err := strconv.Atoi(v.Query("at"))
	if err != nil {
		at = len(moments)
	}
	at = min(max(at, 1), len(moments))
	then := moments[at-1].Case
	p := statePage{
		heading: headingOf(moments[len(moments)-1].Case, "/state"), At: tell(moments, at-1), Events: len(moments),
		Previous: max(at-1, 1), Next: min(at+1, len(moments)), Then: then.Status(), Graph: graphOf(then),
	}
	p.Sections = sections(shownState(then), p.At.Changes)
	return v.show("state", "State of "+p.Name, p)
}
