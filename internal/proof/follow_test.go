package proof

import (
	"context"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/eventstore"
)

// rewrite cuts the log, and lets it grow again with other records.
func (r *rig) rewrite(from, size int) {
	r.fill(size)
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	r.log.records = r.log.records[:size]
	for i := from; i < size; i++ {
		r.log.records[i].Actor = "another"
	}
	r.log.rechain()
}

// The keeper has signed 600 records, and has followed the log to 2,000, when something happens.
func TestFollowingSparesReadsAndSignsNoOtherLog(t *testing.T) {
	for name, c := range map[string]struct {
		happens  func(*rig)
		mostRead int
		refused  bool
	}{
		"nothing":                 {func(*rig) {}, 2 * tileSize, false},
		"another process signs":   {func(r *rig) { r.signAt(2100) }, tileSize, false},
		"the tiles are lost":      {func(r *rig) { r.exec("DELETE FROM tiles") }, 4000, false},
		"unsigned records go":     {func(r *rig) { r.rewrite(1500, 1800) }, 2000, false},
		"and others replace them": {func(r *rig) { r.rewrite(1990, 3000) }, 3000, false},
		"signed records go":       {func(r *rig) { r.rewrite(590, 3000) }, 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t)
				r.fill(600)
				k := &Keeper{Notary: r.Notary, Interval: time.Hour, Log: slog.New(slog.DiscardHandler)}
				ctx, stop := context.WithCancel(t.Context())
				go k.Run(ctx)
				synctest.Wait()
				r.fill(2000)
				time.Sleep(time.Second)
				synctest.Wait() // the follower sees none of it half done
				c.happens(r)
				time.Sleep(time.Second)
				stop()
				synctest.Wait()

				r.log.read = 0
				signed, _ := k.sign(t.Context())
				if require.Equal(t, c.refused, k.refused); !c.refused {
					assert.LessOrEqual(t, r.log.read, c.mostRead)
					assert.Equal(t, r.libraryRoot(), signed.Root)
					r.proveSome(signed)
					assert.Empty(t, r.verdict().List)
				}
			})
		})
	}
}

// remembering is a log whose followers first hear of some records from memory.
type remembering struct {
	*editable
	memory []eventstore.Record
}

func (l remembering) Follow(ctx context.Context, _ eventstore.Position, handle func([]eventstore.Record) error) error {
	if err := handle(l.memory); err != nil {
		return err
	}
	return l.editable.Follow(ctx, l.memory[len(l.memory)-1].Position, handle)
}

// A signing that has waited out a failover is followed at once by the records that were lost, and then by others.
func TestRecordsThatOnlyMemoryHoldsAreNotSigned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		signed := r.signAt(600)
		r.fill(601)
		r.Log = remembering{r.log, slices.Clone(r.log.records[600:])}
		r.fill(2000)
		r.log.records[600].Hash[0]++ // no later record is chained to the lost one
		interval, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		signed, err := r.sign(t.Context(), false, r.follow(interval, signed))
		require.NoError(t, err)
		assert.Equal(t, r.libraryRoot(), signed.Root)
	})
}
