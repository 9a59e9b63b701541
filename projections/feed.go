package projections

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

const (
	// FeedEnd stands, in the place of a position, for the log's end at the time of the call.
	FeedEnd = "now"
	// maxScan is how many records one page looks at, however few of them meet its filter.
	maxScan      = 10_000
	maxFeedTypes = 100
)

// FeedFilter narrows the feed. The zero filter lets everything through.
type FeedFilter struct {
	// Types are event types, of which any may end in * to stand for all that begin so.
	Types []string `json:"types,omitempty"`
	// Family adds the workflows that share the root of Workflow: attached files, follow-ups and screenings.
	Workflow domain.WorkflowID `json:"workflow_id,omitempty"`
	Family   bool              `json:"family,omitzero"`
}

// Check refuses a filter that no event could meet, since a slip of the pen would otherwise look like a quiet log.
func (f FeedFilter) Check() error {
	if len(f.Types) > maxFeedTypes {
		return &domain.Refusal{Code: "bad_filter", Field: "type", Message: fmt.Sprintf("give at most %d types", maxFeedTypes)}
	}
	for i, pattern := range f.Types {
		if !slices.ContainsFunc(domain.Events(), func(e domain.Event) bool { return isOfType(e.EventType(), pattern) }) {
			return &domain.Refusal{Code: "bad_filter", Field: "type", Message: fmt.Sprintf("number %d matches no event: give a type like workflow.ended, or a prefix like task.*", i+1)}
		}
	}
	if f.Workflow != "" && !f.Workflow.Valid() {
		return &domain.Refusal{Code: "bad_filter", Field: "workflow", Message: "this is not the id of an onboarding or a document"}
	}
	return nil
}

func isOfType(name, pattern string) bool {
	prefix, open := strings.CutSuffix(pattern, "*")
	return name == pattern || open && strings.HasPrefix(name, prefix)
}

func (f FeedFilter) meets(r *eventstore.Record) bool {
	if f.Workflow != "" && r.Workflow != f.Workflow && (!f.Family || r.Workflow.Root() != f.Workflow.Root()) {
		return false
	}
	return len(f.Types) == 0 || slices.ContainsFunc(f.Types, func(pattern string) bool { return isOfType(r.Type, pattern) })
}

// FeedPage is one page of the feed. A filtered page may be short, or empty, and still have a Next.
type FeedPage struct {
	Items []Event `json:"items"`
	// Next is empty at the log's end.
	Next string `json:"next"`
	// Position is how far the log has been read. It is the place to go on from, now or at any later time.
	Position string `json:"position"`
}

// Feed returns the events after a position that meet the filter, without their sealed parts.
func (v *Views) Feed(ctx context.Context, f FeedFilter, p Paging) (page FeedPage, err error) {
	if err := f.Check(); err != nil {
		return page, err
	}
	page.Items = []Event{}
	if page.Position, err = v.FeedPosition(ctx, p.After); err != nil {
		return page, err
	}
	for scanned, size := 0, p.limit()+1; ; size = pageSize {
		records, err := v.journal.ReadAll(ctx, eventstore.Position(page.Position), size)
		if err != nil {
			return page, cursorError(err)
		}
		for i := range records {
			r := &records[i]
			wanted := f.meets(r)
			if scanned++; scanned > maxScan || wanted && len(page.Items) == p.limit() {
				page.Next = page.Position
				return page, nil
			}
			if page.Position = string(r.Position); wanted {
				page.Items = append(page.Items, eventOf(r, nil))
			}
		}
		if len(records) < size {
			return page, nil
		}
	}
}

// FeedPosition checks a reader's position, and resolves FeedEnd. A position past the end is refused, because its
// reader would miss the events that come to stand before it.
func (v *Views) FeedPosition(ctx context.Context, after string) (string, error) {
	if after == "" {
		return "", nil
	}
	head, err := v.journal.Head(ctx)
	if err != nil || after == FeedEnd {
		return string(head), err
	}
	if _, err := v.journal.ReadAll(ctx, eventstore.Position(after), 1); err != nil {
		return "", cursorError(err)
	}
	if after > string(head) {
		return "", &domain.Refusal{Code: "bad_cursor", Field: "after", Message: "this is past the log's end: it is from another log, or from before a backup was restored"}
	}
	return after, nil
}

// FollowFeed hands the events after a position that meet the filter to handle, until it or the context fails. With
// each batch, which may be empty, comes the position up to which the log has been read.
func (v *Views) FollowFeed(ctx context.Context, f FeedFilter, after string, handle func(events []Event, position string) error) error {
	return cursorError(v.journal.Follow(ctx, eventstore.Position(after), func(records []eventstore.Record) error {
		var events []Event
		for i := range records {
			if f.meets(&records[i]) {
				events = append(events, eventOf(&records[i], nil))
			}
		}
		return handle(events, string(records[len(records)-1].Position))
	}))
}

// Reveal adds its sealed part to an event of the feed, or says that the part is erased or unreadable.
func (v *Views) Reveal(ctx context.Context, e Event) (Event, error) {
	if e.record == nil {
		return e, nil
	}
	opened, err := v.journal.Decode(ctx, e.record)
	if _, corrupt := errors.AsType[*eventstore.CorruptError](err); corrupt {
		e.Unreadable = true
		return e, nil
	} else if err != nil {
		return e, err
	}
	return eventOf(e.record, opened.Event), nil
}

func cursorError(err error) error {
	if errors.Is(err, eventstore.ErrBadPosition) {
		return &domain.Refusal{Code: "bad_cursor", Field: "after", Message: "this is not a position that the feed gave"}
	}
	return err
}
