package projections

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/domain"
)

func TestARebuildOfSeveralPagesAppliesEachRecordOnce(t *testing.T) {
	const pages = 3
	r := newRig(t, newSQLite(t))
	r.register("a-1")
	for page := range pages {
		r.write(domain.TaskID(fmt.Sprint("w1.step", page)).Stream(), domain.Head{}, "w1", slices.Repeat([]domain.Event{domain.TaskAssigned{Agent: "a-1"}}, pageSize)...)
	}
	v, other, all := r.openViews(), r.openViews(), len(must(r.journal.ReadAll(t.Context(), "", 2*pages*pageSize))(t))
	for _, overtaken := range []bool{false, true} {
		applied := 0
		require.NoError(t, v.Rebuild(t.Context(), func(records int) {
			if applied += records; overtaken {
				require.NoError(t, other.CatchUp(t.Context(), nil))
			}
		}))
		require.Equal(t, map[bool]int{false: all, true: pageSize}[overtaken], applied)
		require.Equal(t, pages*pageSize, must(v.Agents(t.Context(), Paging{Limit: 1}))(t).Items[0].CurrentLoad)
	}
}

func testRebuildEqualsLive(r *rig) {
	v := r.running(slog.NewTextHandler(r, nil))
	r.history()
	r.wait(v)
	live, records := r.contents(v, MaxLimit), 0
	require.Len(r, live.Onboardings, 4)

	_, err := v.db.Writer.ExecContext(r.Context(), "UPDATE agents SET current_load = 7")
	require.NoError(r, err)
	require.NoError(r, v.Rebuild(r.Context(), func(n int) { records += n }))
	require.Equal(r, live, r.contents(v, MaxLimit))
	require.Len(r, must(r.journal.ReadAll(r.Context(), "", pageSize))(r), records)
}

// An agent's load is a running sum, so it shows any record that is applied twice or never.
func testRunnersAndARebuildAtOnce(r *rig) {
	const rounds, perRound = 30, 50 // more than a page in all
	log := slog.NewTextHandler(r, nil)
	first, second, rebuilder := r.running(log), r.running(log), r.openViews()
	r.register("a-1")
	var group errgroup.Group
	group.SetLimit(1)
	for round := range rounds {
		if round%5 == 4 {
			group.Go(func() error { return rebuilder.Rebuild(r.Context(), nil) })
		}
		events := make([]domain.Event, perRound)
		for i := range events {
			events[i] = domain.TaskAssigned{Agent: "a-1"}
		}
		r.write(domain.TaskID(fmt.Sprint("w1.step", round)).Stream(), domain.Head{}, "w1", events...)
		r.wait(first, second)
	}
	require.NoError(r, group.Wait())
	got := r.contents(second, MaxLimit)
	require.Equal(r, rounds*perRound, got.Agents[0].CurrentLoad)
	require.Len(r, got.Audit, 1+rounds*perRound)
}
