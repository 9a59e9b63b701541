package evidence

import (
	"context"
	"fmt"
	"slices"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/proof"
)

// excerpt is the records of one family as a log of their own. It has only what a replay reads.
type excerpt struct {
	eventstore.Store
	streams map[domain.Stream][]eventstore.Record
}

func (e excerpt) Head(context.Context) (eventstore.Position, error) { return "", nil }

func (e excerpt) ReadStream(_ context.Context, stream domain.Stream, after int64) ([]eventstore.Record, error) {
	return slices.DeleteFunc(slices.Clone(e.streams[stream]), func(r eventstore.Record) bool { return after > 0 && r.Version <= after }), nil
}

// familyKey is a key store that holds one family's key, or its tombstone if the key is nil.
type familyKey struct {
	eventstore.Keys
	root domain.WorkflowID
	key  []byte
}

func (k familyKey) Get(_ context.Context, id string) ([]byte, error) {
	switch {
	case id != string(k.root.Stream()):
		return nil, domain.ErrNotFound
	case k.key == nil:
		return nil, domain.ErrErased
	}
	return k.key, nil
}

// Create gives the journal a stand-in for the log's secret, which no archive holds and no replay needs.
func (familyKey) Create(context.Context, string) ([]byte, error) { return make([]byte, 32), nil }

func openExcerpt(ctx context.Context, root domain.WorkflowID, key []byte, records []proof.Included) (*eventstore.Journal, error) {
	e := excerpt{streams: map[domain.Stream][]eventstore.Record{}}
	for i := range records {
		r := records[i].Record
		r.Position = eventstore.Position(fmt.Sprintf("%020d", records[i].Index))
		e.streams[r.Stream] = append(e.streams[r.Stream], r)
	}
	return eventstore.NewJournal(ctx, e, familyKey{root: root, key: key}, nil)
}
