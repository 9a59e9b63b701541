package tail

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/eventstore"
)

// othersRows is a store whose records reach it from outside this process.
type othersRows struct {
	eventstore.Store
	rows chan eventstore.Record
}

func (s othersRows) ReadAll(context.Context, eventstore.Position, int) ([]eventstore.Record, error) {
	select {
	case r := <-s.rows:
		return []eventstore.Record{r}, nil
	default:
		return nil, nil
	}
}

func TestHintSparesTheWaitForAPoll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tail Tail
		tail.Add(1, []eventstore.Record{{Position: Position(1)}})
		store, heard, ended := othersRows{rows: make(chan eventstore.Record, 1)}, errors.New("heard"), make(chan error)
		go func() {
			ended <- tail.Follow(t.Context(), store, Position(1), func([]eventstore.Record) error { return heard })
		}()
		synctest.Wait()
		start := time.Now()
		store.rows <- eventstore.Record{Position: Position(2)}
		tail.Hint()
		require.ErrorIs(t, <-ended, heard)
		require.Equal(t, start, time.Now())
	})
}
