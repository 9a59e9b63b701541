// Package whatif runs recorded history under another policy. It reads clear facts only, and writes nothing.
package whatif

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
)

// Outcome is how a workflow would have gone.
type Outcome string

// The outcomes.
const (
	Same Outcome = "same"
	// OtherReasons has the same steps and the same reviews, but a person would have been shown other reasons.
	OtherReasons Outcome = "other_reasons"
	// Different parts from its history at a decision.
	Different Outcome = "different"
	// Unknown is a follow-up of a workflow that is Different, and so might never have started.
	Unknown Outcome = "unknown"
	// Unreadable has a history that fails under its own policy, which is a divergence and no result.
	Unreadable Outcome = "unreadable"
)

// Result is one workflow under the other policy.
type Result struct {
	ID       domain.WorkflowID `json:"id"`
	Playbook string            `json:"playbook,omitempty"`
	Outcome  Outcome           `json:"outcome"`
	// First is the first decision that differs. Parting is the one at which the steps differ, where that is a later one.
	First   *Difference `json:"first_difference,omitempty"`
	Parting *Difference `json:"parting,omitempty"`
	// Reviews counts the tasks that the orchestrator gave to people, and ReviewChange how many more it would have given
	// as far as history can tell.
	Reviews      int `json:"reviews"`
	ReviewChange int `json:"review_change"`
	// CannotTell says what history does not show.
	CannotTell string `json:"cannot_tell,omitempty"`
	// NotJudged names the settings that differ from the pinned policy, and whose effect history cannot show.
	NotJudged  []string `json:"not_judged,omitempty"`
	Divergence string   `json:"divergence,omitempty"`

	started domain.WorkflowStarted
}

// Difference is a decision that would not have been made as it was.
type Difference struct {
	// Version is the place in the workflow's stream at which the decision stands, or would have stood.
	Version  int64     `json:"version"`
	Time     time.Time `json:"time"`
	Step     string    `json:"step,omitempty"`
	Recorded string    `json:"recorded"`
	Would    string    `json:"would"`
	// Answer is what a person made of a review that would not have been opened.
	Answer domain.Decision `json:"recorded_answer,omitempty"`
}

// Totals sums results.
type Totals struct {
	Workflows    int `json:"workflows"`
	Same         int `json:"same"`
	OtherReasons int `json:"other_reasons"`
	Different    int `json:"different"`
	Unknown      int `json:"unknown"`
	Unreadable   int `json:"unreadable"`
	Reviews      int `json:"reviews"`
	More         int `json:"more_reviews"`
	Fewer        int `json:"fewer_reviews"`
	ReviewChange int `json:"review_change"`
	// Rejected counts the workflows that a person rejected in a review that would not have been opened.
	Rejected  int      `json:"rejected_but_not_reviewed"`
	NotJudged []string `json:"not_judged,omitempty"`
}

// Add counts a result.
func (t *Totals) Add(r Result) {
	t.Workflows++
	*map[Outcome]*int{Same: &t.Same, OtherReasons: &t.OtherReasons, Different: &t.Different, Unknown: &t.Unknown, Unreadable: &t.Unreadable}[r.Outcome]++
	t.Reviews, t.ReviewChange = t.Reviews+r.Reviews, t.ReviewChange+r.ReviewChange
	t.More, t.Fewer = t.More+max(r.ReviewChange, 0), t.Fewer+max(-r.ReviewChange, 0)
	if slices.ContainsFunc([]*Difference{r.First, r.Parting}, func(d *Difference) bool { return d != nil && d.Answer == domain.Reject }) {
		t.Rejected++
	}
	t.NotJudged = slices.Compact(slices.Sorted(slices.Values(append(t.NotJudged, r.NotJudged...))))
}

// Trial is one log under one other policy. It is not safe for concurrent use.
type Trial struct {
	journal *eventstore.Journal
	book    domain.Rulebook
	now     time.Time
	rules   map[[2]domain.Hash]alternative
}

// New takes the rules that a server would pin under the other policy. Only their policies are used, each with the
// playbook that a workflow did pin. The clocks of open workflows run until now.
func New(journal *eventstore.Journal, book domain.Rulebook, now time.Time) *Trial {
	return &Trial{journal: journal, book: book, now: now, rules: map[[2]domain.Hash]alternative{}}
}

// One returns domain.ErrNotFound if there is no such workflow.
func (t *Trial) One(ctx context.Context, id domain.WorkflowID) (Result, error) {
	result, err := t.alone(ctx, id)
	// A follow-up inherits what was approved before it. A screening inherits nothing.
	seen := map[domain.WorkflowID]bool{}
	for link := result.started.FollowUp; err == nil && link != nil && !seen[link.Of] && result.Playbook != onboarding.ScreeningName && result.Outcome != Unreadable; {
		var earlier Result
		if earlier, err = t.alone(ctx, link.Of); earlier.Outcome == Different || errors.Is(err, domain.ErrNotFound) {
			return Result{
				ID: id, Playbook: result.Playbook, Outcome: Unknown, Reviews: result.Reviews, NotJudged: result.NotJudged,
				CannotTell: fmt.Sprintf("whether or how it would have begun, since it carries on from %s", link.Of),
			}, nil
		}
		seen[link.Of], link = true, earlier.started.FollowUp
	}
	return result, err
}

// All tries every workflow that had started at the call, but for those that no policy sends to a person: the reading of
// attachments, and clients taken in as records. It tells progress of each page of the log.
func (t *Trial) All(ctx context.Context, each func(Result), progress func(records int)) error {
	const pageSize = 1000
	head, err := t.journal.Head(ctx)
	for after := eventstore.Position(""); err == nil && after < head; {
		var records []eventstore.Record
		if records, err = t.journal.ReadAll(ctx, after, pageSize); len(records) == 0 {
			break
		}
		for i := 0; i < len(records) && after < head; i++ {
			after = records[i].Position
			if kind, id := records[i].Stream.Split(); kind == domain.KindWorkflow && records[i].Version == 1 {
				result, err := t.One(ctx, domain.WorkflowID(id))
				if err != nil {
					return err
				}
				if result.Outcome == Unreadable || !t.rules[hashesOf(result.started)].advisory {
					each(result)
				}
			}
		}
		progress(len(records))
	}
	return err
}

func hashesOf(started domain.WorkflowStarted) [2]domain.Hash {
	return [2]domain.Hash{started.PlaybookHash, started.PolicyHash}
}

func (t *Trial) alone(ctx context.Context, id domain.WorkflowID) (Result, error) {
	result := Result{ID: id, Outcome: Same}
	history, err := t.read(ctx, id)
	if err == nil {
		err = t.compare(ctx, &result, history)
	}
	if corrupt, ok := errors.AsType[*eventstore.CorruptError](err); ok {
		return Result{ID: id, Outcome: Unreadable, Divergence: corrupt.Error()}, nil
	}
	return result, err
}

// read needs no key.
func (t *Trial) read(ctx context.Context, id domain.WorkflowID) (history []domain.Recorded, err error) {
	records, err := t.journal.ReadStream(ctx, id.Stream(), 0)
	if err == nil && len(records) == 0 {
		err = domain.ErrNotFound
	}
	for head := (domain.Head{}); err == nil && len(records) > 0; records = records[1:] {
		var event domain.Event
		if event, err = records[0].Event(); err == nil {
			err = records[0].Follows(head)
		}
		head, history = records[0].Head(), append(history, records[0].Recorded(event))
	}
	return history, err
}
