package whatif

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// lockstep gives the same inputs to a workflow under both policies, for as long as they ask for the same tasks. After
// that, the recorded results answer questions that would not have been put.
type lockstep struct {
	*Result
	was, would domain.Workflow
	history    []domain.Recorded
}

func (t *Trial) compare(ctx context.Context, result *Result, history []domain.Recorded) error {
	started, ok := history[0].Event.(domain.WorkflowStarted)
	if !ok {
		return diverges(history[0])
	}
	rules, err := t.alternative(ctx, started)
	if err != nil {
		return err
	}
	result.started, result.Playbook, result.NotJudged = started, started.Playbook, rules.notJudged
	l := lockstep{Result: result, was: domain.Workflow{ID: result.ID, Rules: rules.was}, would: domain.Workflow{ID: result.ID, Rules: rules.would}, history: history}
	for rest := history; len(rest) > 0; {
		first := rest[0]
		input, ok := first.Event.(domain.Input)
		if !ok {
			return diverges(first)
		}
		turn := l.was.React(input, first.Time)
		for i, decided := range turn {
			if i == len(rest) || !bytes.Equal(spell(decided), spell(rest[i].Event)) {
				return diverges(rest[min(i, len(rest)-1)])
			}
		}
		if l.Outcome != Different {
			l.step(first, turn)
		}
		l.Reviews += reviews(turn)
		l.was, rest = fold(l.was, turn, first.Time), rest[len(turn):]
	}
	if l.Outcome != Different && l.was.Ended == "" {
		l.earlierTimer(int64(len(history))+1, t.now)
	}
	return nil
}

func diverges(r domain.Recorded) error {
	return &eventstore.CorruptError{
		Stream: r.Stream, Version: r.Version, Type: r.Event.EventType(), Code: "different_decision",
		Detail: "the orchestrator does not decide so even under the pinned policy: usher replay says more",
	}
}

func fold(w domain.Workflow, events []domain.Event, at time.Time) domain.Workflow {
	for _, e := range events {
		w = w.Evolve(e, at)
	}
	return w
}

func spell(e domain.Event) []byte {
	text, _ := jsonv2.Marshal(e, jsonv2.Deterministic(true)) // the log has stored events of every type
	return append(text, e.EventType()...)
}

func forPerson(e domain.Event) bool {
	requested, ok := e.(domain.StepRequested)
	return ok && requested.Capability == ""
}

func reviews(events []domain.Event) (n int) {
	for _, e := range events {
		if forPerson(e) {
			n++
		}
	}
	return n
}

// step takes one recorded input, with the turn that it led to.
func (l *lockstep) step(r domain.Recorded, turn []domain.Event) {
	input := turn[0].(domain.Input)
	if started, ok := input.(domain.WorkflowStarted); ok {
		// Deadlines are worked out from the policy once, and recorded.
		begun, refused := l.would.Begin(domain.StartWorkflow{Tier: started.Tier, State: []byte("{}"), At: r.Time})
		if refused != nil {
			l.part(Difference{Version: 1, Time: r.Time, Recorded: "started", Would: "refused, since the policy has no tier " + started.Tier}, 0, "what would have been sent instead")
			return
		}
		started.Deadlines = begun[0].(domain.WorkflowStarted).Deadlines
		input = started
	} else if l.earlierTimer(r.Version, r.Time) {
		return
	}
	if stage := expires(input); stage != "" && !slices.Contains(expiries(l.would, r.Time), input) {
		l.part(Difference{Version: r.Version, Time: r.Time, Step: stage, Recorded: describe(input), Would: "time left"},
			-reviews(turn), "whether it would have ended in the time left")
		return
	}
	other := l.would.React(input, r.Time)
	for i := 1; i < max(len(turn), len(other)); i++ {
		was, would := at(turn, i), at(other, i)
		d := Difference{Version: r.Version + int64(i), Time: r.Time, Step: cmp.Or(stepOf(was), stepOf(would)), Recorded: describe(was), Would: describe(would)}
		switch {
		case was == nil || would == nil || !bytes.Equal(spell(shape(was)), spell(shape(would))):
			l.partAt(d, turn[min(i, len(turn)):], other[min(i, len(other)):])
			return
		case d.Recorded != d.Would && l.First == nil:
			if l.Outcome, l.First = OtherReasons, &d; forPerson(was) {
				l.CannotTell = "whether a person who was shown other reasons would have decided the same"
			}
		}
	}
	l.would = fold(l.would, other, r.Time)
}

func at(events []domain.Event, i int) domain.Event {
	if i < len(events) {
		return events[i]
	}
	return nil
}

// shape is a decision without its reasons and its times.
func shape(e domain.Event) domain.Event {
	switch e := e.(type) {
	case domain.StepRequested:
		e.Reasons, e.WaitUntil = nil, time.Time{}
		return e
	case domain.StepSkipped:
		return domain.StepSkipped{Step: e.Step}
	}
	return e
}

// partAt takes the rest of a turn under each policy, from the decision at which they part.
func (l *lockstep) partAt(d Difference, was, would []domain.Event) {
	unknown := "what would have followed, since the steps from here on are not those that ran"
	switch change := reviews(would) - reviews(was); {
	case change > 0:
		unknown = "what the reviewer would have decided, or what would have followed"
	case change < 0:
		d.Answer = l.answer(was[slices.IndexFunc(was, forPerson)].(domain.StepRequested), d.Version)
	}
	l.part(d, reviews(would)-reviews(was), unknown)
}

// answer returns the decision that settled a review, or else the last that was made on it.
func (l *lockstep) answer(review domain.StepRequested, from int64) (last domain.Decision) {
	for _, r := range l.history[from-1:] {
		if e, ok := r.Event.(domain.StepAccepted); ok && e.Task.Step() == review.Step && e.Facts.Decision != "" {
			if last = e.Facts.Decision; last == domain.Approve || last == domain.Reject {
				break
			}
		}
	}
	return last
}

func (l *lockstep) part(d Difference, reviewChange int, unknown string) {
	if l.Outcome, l.ReviewChange, l.CannotTell = Different, reviewChange, unknown; l.First == nil {
		l.First = &d
	} else {
		l.Parting = &d
	}
}

// earlierTimer parts the histories if, by some time, a deadline has passed under the other policy only. One that has
// passed under both is left to the record, since a timer always fires a little late.
func (l *lockstep) earlierTimer(version int64, by time.Time) bool {
	both := expiries(l.was, by)
	w := l.would
	for input, when := w.Timer(); input != nil && !when.After(by); input, when = w.Timer() {
		turn := w.React(input, when)
		if stage := expires(input); stage != "" && !slices.Contains(both, input) {
			l.part(Difference{Version: version, Time: when, Step: stage, Recorded: "time left", Would: describe(input)},
				reviews(turn), "what a person would have done about it, or what would have followed")
			return true
		}
		w = fold(w, turn, when)
	}
	return false
}

// expiries returns the deadlines that pass by some time, if nothing else happens.
func expiries(w domain.Workflow, by time.Time) (passed []domain.Input) {
	for input, when := w.Timer(); input != nil && !when.After(by); input, when = w.Timer() {
		if w = fold(w, w.React(input, when), when); expires(input) != "" {
			passed = append(passed, input)
		}
	}
	return passed
}

// expires returns the stage whose time an input says has run out, or "". Other timers bring nobody a review.
func expires(input domain.Input) string {
	switch e := input.(type) {
	case domain.SLABreached:
		return e.Stage
	case domain.ClientWaitExpired:
		return e.Task.Step()
	}
	return ""
}

func stepOf(e domain.Event) string {
	switch e := e.(type) {
	case domain.StepRequested:
		return e.Step
	case domain.StepSkipped:
		return e.Step
	case domain.StepWithdrawn:
		return e.Task.Step()
	}
	return ""
}

func describe(e domain.Event) string {
	switch e := e.(type) {
	case nil:
		return "nothing"
	case domain.StepRequested:
		if forPerson(e) {
			return fmt.Sprintf("a review (%s)", strings.Join(e.Reasons, ", "))
		}
		return fmt.Sprintf("the task %s (%s)", e.Capability, strings.Join(e.Reasons, ", "))
	case domain.StepSkipped:
		return fmt.Sprintf("skipped (%s)", e.Reason)
	case domain.StepWithdrawn:
		return fmt.Sprintf("withdrawn (%s)", e.Reason)
	case domain.WorkflowEnded:
		return "ended as " + string(e.Status)
	case domain.SLABreached:
		return "a missed deadline"
	case domain.ClientWaitExpired:
		return "the end of the wait for the client"
	}
	return e.EventType()
}
