// Package observe is what the log's followers share: one reading of its clear facts, their checkpoints, and their retries.
package observe

import (
	"context"
	"slices"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/eventstore"
)

// Verdict is what an attempt says of its agent's work.
type Verdict int

// The verdicts.
const (
	// Unjudged attempts were deferred, declined, lost with their agent, or given a file that cannot be read.
	Unjudged Verdict = iota
	Succeeded
	Failed
)

// Judge returns the verdict on the attempt that an event ends, and its reason code if it has one.
func Judge(event domain.Event) (verdict Verdict, code string) {
	switch e := event.(type) {
	case domain.TaskCompleted:
		if e.Agent != "" {
			return Succeeded, ""
		}
	case domain.AttemptFailed:
		if document.IsFault(e.Code) {
			return Unjudged, e.Code
		}
		return Failed, e.Code
	case domain.LeaseExpired:
		if e.Retry == nil {
			return Unjudged, e.Reason
		}
		return Failed, e.Reason
	case domain.TaskDeferred:
		return Unjudged, e.Code
	case domain.TaskReferred:
		if e.Agent != "" && slices.Contains(e.Reasons, domain.ReasonPermanentError) {
			return Failed, domain.ReasonPermanentError
		} else if e.Agent != "" {
			return Succeeded, domain.ReasonManualStep
		}
	}
	return Unjudged, ""
}

// Task returns the task whose stream holds a record, or "".
func Task(r *eventstore.Record) domain.TaskID {
	if kind, id := r.Stream.Split(); kind == domain.KindTask {
		return domain.TaskID(id)
	}
	return ""
}

// Before returns the clear parts of the records that precede one in its stream, less any that cannot be read.
func Before(ctx context.Context, store eventstore.Store, r *eventstore.Record) (events []domain.Recorded, err error) {
	records, err := store.ReadStream(ctx, r.Stream, 0)
	for i := range records {
		if event, err := records[i].Event(); err == nil && records[i].Version < r.Version {
			events = append(events, records[i].Recorded(event))
		}
	}
	return events, err
}
