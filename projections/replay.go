package projections

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/observe"
)

// Replayed is a workflow as a replay rebuilt it.
type Replayed struct {
	ID     domain.WorkflowID `json:"id"`
	Status domain.Status     `json:"status,omitempty"`
	// Events counts the events that were replayed, Checksums the snapshots and deltas that were checked, and
	// Decisions the orchestrator's decisions that came out the same.
	Events    int `json:"events"`
	Checksums int `json:"checksums"`
	Decisions int `json:"decisions"`
	// Erased says that the sealed parts are gone, and NotChecked names the checks that needed them.
	Erased     bool     `json:"erased,omitzero"`
	NotChecked []string `json:"not_checked,omitempty"`
	// Divergence names the first event that is not what it should be. It is nil if all are.
	Divergence *Divergence     `json:"divergence,omitempty"`
	State      json.RawMessage `json:"state,omitempty"`
}

// Divergence is an event that fails a check.
type Divergence struct {
	Stream  domain.Stream `json:"stream"`
	Version int64         `json:"version"`
	Code    string        `json:"code"`
	Message string        `json:"message"`
}

func divergenceOf(err error) (*Divergence, error) {
	if corrupt, ok := errors.AsType[*eventstore.CorruptError](err); ok {
		return &Divergence{Stream: corrupt.Stream, Version: corrupt.Version, Code: corrupt.Code, Message: corrupt.Error()}, nil
	}
	return nil, err
}

// ReplayOptions narrow and show a replay.
type ReplayOptions struct {
	// At stops the replay after that many events. Zero replays all.
	At int
	// Each, if set, sees every event once it has passed its checks, with the decision that it records, if any.
	Each func(n int, event Event, decision *AuditEntry)
}

var errReached = errors.New("the replay has reached its event")

// Replay rebuilds a workflow from the log, checks every hash and checksum, and runs the orchestrator again over the
// recorded results. It calls no agent and writes nothing.
func Replay(ctx context.Context, journal *eventstore.Journal, id domain.WorkflowID, opts ReplayOptions) (Replayed, error) {
	p := replay{Replayed: Replayed{ID: id}}
	c, err := walk(ctx, journal, id, func(before domain.Case, r *eventstore.Record, event domain.Event) error {
		if opts.At > 0 && p.Events == opts.At {
			return errReached
		}
		if code, detail := p.check(before, r, event); code != "" {
			return &eventstore.CorruptError{Stream: r.Stream, Version: r.Version, Type: r.Type, Code: code, Detail: detail}
		}
		if p.Events++; opts.Each != nil {
			var decision *AuditEntry
			if entry, audited := auditEntry(r, event); audited {
				decision = &entry
			}
			opts.Each(p.Events, eventOf(r, event), decision)
		}
		return nil
	})
	switch {
	case errors.Is(err, errReached):
		err = nil
	case err == nil && len(p.expected) > 0:
		err = &eventstore.CorruptError{
			Stream: id.Stream(), Version: c.Workflow.Head.Version + 1, Code: "missing_record", Detail: "it is missing, and the orchestrator decides " + spell(p.expected[0]),
		}
	case err == nil && c.Workflow.Start.Client != "":
		_, err = journal.Read(ctx, c.Workflow.Start.Client.Stream(), domain.Head{})
	}
	if c.Erased {
		p.Erased, p.NotChecked = true, []string{"state", "snapshot_checksums", "delta_checksums", "write_paths", "conditions"}
		if err == nil {
			err = checkErased(ctx, journal, id)
		}
	}
	if p.Events > 0 {
		p.Status, p.State = c.Status(), json.RawMessage(c.State)
	}
	p.Divergence, err = divergenceOf(err)
	return p.Replayed, err
}

// checkErased keeps a tombstone that nobody asked for from passing as an erasure.
func checkErased(ctx context.Context, journal *eventstore.Journal, id domain.WorkflowID) error {
	owner, err := journal.Owner(ctx, id)
	if errors.Is(err, domain.ErrNotFound) || err == nil && !owner.Begun {
		return &eventstore.CorruptError{Stream: id.Stream(), Version: 1, Code: "unrecorded_erasure", Detail: "its key has been destroyed, and the log has no erasure of its client"}
	}
	return err
}

type replay struct {
	Replayed
	// expected holds the decisions that must come next in the workflow's stream.
	expected []domain.Event
}

// check returns a code and an explanation if the event is not what the history before it calls for.
func (p *replay) check(c domain.Case, r *eventstore.Record, event domain.Event) (code, detail string) {
	if sealed := eventstore.SealedPart(event); sealed != nil && sealed.Checksum != "" {
		covered := []byte(sealed.Delta)
		if _, assigned := event.(domain.TaskAssigned); assigned {
			covered = c.Snapshot(observe.Task(r))
		}
		if p.Checksums++; message.Checksum(covered) != sealed.Checksum {
			return "checksum_mismatch", "its checksum is not that of the state rebuilt from the log"
		}
	}
	if completed, ok := event.(domain.TaskCompleted); ok {
		request, _ := c.Task(observe.Task(r))
		if _, found := domain.State(completed.Sealed.Delta).Outside(c.Workflow.Rules.Grant(request.StepRequested).Writes); found {
			return domain.RefusedOutsidePaths, "its delta goes beyond the step's paths"
		}
	}
	if observe.Task(r) != "" {
		return "", ""
	}
	if len(p.expected) > 0 {
		if !same(p.expected[0], event) {
			return "different_decision", fmt.Sprintf("it records %s, and the orchestrator decides %s", r.Clear, spell(p.expected[0]))
		}
		p.expected = p.expected[1:]
		p.Decisions++
		return "", ""
	}
	input, ok := event.(domain.Input)
	if !ok {
		return "different_decision", "the orchestrator decides nothing here"
	}
	if !warranted(c, r, input) {
		return "unwarranted_input", "the history before it does not bear it out"
	}
	p.expected = c.Workflow.React(input, r.Time)[1:]
	return "", ""
}

// warranted reports whether an input says what the tasks, the state or the clock said at the time.
func warranted(c domain.Case, r *eventstore.Record, input domain.Input) bool {
	observed := func(id domain.TaskID) bool {
		_, task := c.Task(id)
		return same(task.Observation(), input)
	}
	switch e := input.(type) {
	case domain.StepAccepted:
		return observed(e.Task)
	case domain.StepFailed:
		return observed(e.Task)
	case domain.StepClosed:
		return observed(e.Task)
	case domain.ConditionEvaluated:
		step := c.Workflow.Unevaluated()
		return step != nil && step.Name == e.Step && (c.Erased || step.When.Holds(c.State) == e.Holds)
	case domain.SLAAtRisk, domain.SLABreached, domain.ClientWaitExpired, domain.ClientReminderDue:
		timer, at := c.Workflow.Timer()
		return timer == input && !r.Time.Before(at)
	case domain.WorkflowStarted:
		return r.Version == 1
	}
	return c.Workflow.Ended == ""
}

// same compares two events as the log would store them.
func same(a, b domain.Event) bool {
	return a.EventType() == b.EventType() && bytes.Equal(clearPart(a), clearPart(b))
}

func clearPart(e domain.Event) []byte {
	text, err := jsonv2.Marshal(e, jsonv2.Deterministic(true))
	if err != nil {
		return []byte(err.Error())
	}
	return text
}

func spell(e domain.Event) string { return fmt.Sprintf("%s %s", e.EventType(), clearPart(e)) }

// ReplayAll replays every workflow that had started at the call, and checks the hash of every record, including those
// that belong to no workflow. A bad record that no replay names comes to each as a result with no ID.
func ReplayAll(ctx context.Context, journal *eventstore.Journal, each func(Replayed)) error {
	head, err := journal.Head(ctx)
	if err != nil {
		return err
	}
	type place struct {
		stream  domain.Stream
		version int64
	}
	named := map[place]bool{}
	for after := eventstore.Position(""); after < head; {
		records, err := journal.ReadAll(ctx, after, pageSize)
		if err != nil || len(records) == 0 {
			return err
		}
		for i := 0; i < len(records) && after < head; i++ {
			r := &records[i]
			after = r.Position
			result := Replayed{}
			if kind, id := r.Stream.Split(); kind == domain.KindWorkflow && r.Version == 1 && r.Verify() == nil {
				result, err = Replay(ctx, journal, domain.WorkflowID(id), ReplayOptions{})
			} else if result.Divergence, _ = divergenceOf(r.Verify()); result.Divergence == nil || named[place{r.Stream, r.Version}] {
				continue
			}
			if err != nil {
				return err
			}
			if d := result.Divergence; d != nil {
				named[place{d.Stream, d.Version}] = true
			}
			each(result)
		}
	}
	return nil
}
