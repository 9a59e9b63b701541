package proof

import (
	"context"
	"fmt"
	"slices"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// generation bounds the remembered streams at twice this many.
const generation = 8192

// chains checks each record against its own hash, its stream and the streams that it cites. That needs no checkpoint,
// and names the very event. It remembers the streams of late, and asks the log about the others.
type chains struct {
	log        eventstore.Store
	generation int
	young, old map[domain.Stream]link
}

// link is the last record of a stream. A damaged one has been reported, and nothing is held against its hash.
type link struct {
	version int64
	hash    domain.Hash
	damaged bool
}

func (c *chains) remember(stream domain.Stream, l link) {
	if c.young == nil || len(c.young) >= c.generation {
		c.young, c.old = map[domain.Stream]link{}, c.young
	}
	c.young[stream] = l
}

func (c *chains) recall(stream domain.Stream) (link, bool) {
	l, known := c.young[stream]
	if !known {
		l, known = c.old[stream]
	}
	return l, known
}

// head returns the record of a stream that stands last before a position, looking no further back than a version.
func (c *chains) head(ctx context.Context, stream domain.Stream, before eventstore.Position, from int64) (link, error) {
	if l, known := c.recall(stream); known {
		return l, nil
	}
	records, err := c.log.ReadStream(ctx, stream, from-1)
	if err != nil {
		return link{}, fmt.Errorf("read %s: %w", stream, err)
	}
	for _, r := range slices.Backward(records) {
		if r.Position < before {
			return link{r.Version, r.Hash, r.Verify() != nil}, nil
		}
	}
	return link{version: from - 1}, nil
}

// check returns a *eventstore.CorruptError for a record that fails.
func (c *chains) check(ctx context.Context, r *eventstore.Record) error {
	if err := r.Verify(); err != nil {
		c.remember(r.Stream, link{r.Version, r.Hash, true})
		return err
	}
	before, _ := c.recall(r.Stream)
	if r.Version > 1 {
		var err error
		if before, err = c.head(ctx, r.Stream, r.Position, r.Version-1); err != nil {
			return err
		}
	}
	if r.Version <= before.version && !before.damaged {
		return fault(r, "out_of_order", "it stands after event %d of its stream, so one of them was moved", before.version)
	}
	c.remember(r.Stream, link{version: r.Version, hash: r.Hash})
	switch {
	case before.damaged:
		return nil
	case r.Version > before.version+1:
		return &eventstore.CorruptError{Stream: r.Stream, Version: r.Version - 1, Code: "missing_record", Detail: "it has been removed or moved"}
	}
	if err := r.Follows(domain.Head{Version: before.version, Hash: before.hash}); err != nil {
		return err
	}
	return c.checkCited(ctx, r)
}

func fault(r *eventstore.Record, code, format string, args ...any) error {
	return &eventstore.CorruptError{Stream: r.Stream, Version: r.Version, Type: r.Type, Code: code, Detail: fmt.Sprintf(format, args...)}
}

var citing = []string{domain.StepAccepted{}.EventType(), domain.StepFailed{}.EventType(), domain.StepClosed{}.EventType()}

// checkCited finds a stream that has gone whole, or lost its end: a task has a workflow, which cites the task's result.
func (c *chains) checkCited(ctx context.Context, r *eventstore.Record) error {
	var (
		cited  domain.Stream
		result domain.Hash
	)
	if kind, id := r.Stream.Split(); kind == domain.KindTask && r.Version == 1 {
		cited = domain.TaskID(id).Workflow().Stream()
	} else if !slices.Contains(citing, r.Type) {
		return nil
	} else {
		event, err := r.Event()
		switch e := event.(type) {
		case domain.StepAccepted:
			cited, result = e.Task.Stream(), e.Result
		case domain.StepFailed:
			cited, result = e.Task.Stream(), e.Result
		case domain.StepClosed:
			cited, result = e.Task.Stream(), e.Result
		default:
			return err
		}
	}
	head, err := c.head(ctx, cited, r.Position, 1)
	missing := &eventstore.CorruptError{Stream: cited, Version: head.version + 1, Code: "missing_record"}
	switch {
	case err != nil || head.damaged:
		return err
	case head.version == 0:
		missing.Code, missing.Detail = "missing_stream", fmt.Sprintf("its whole stream has been removed or moved, and event %d of %s depends on it", r.Version, r.Stream)
	case result != domain.Hash{} && result != head.hash:
		missing.Detail = fmt.Sprintf("the stream does not end with the result that event %d of %s cites", r.Version, r.Stream)
	default:
		return nil
	}
	c.remember(cited, link{damaged: true})
	return missing
}
