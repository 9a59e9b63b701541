package projections

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/testservice"
)

var suite = map[string]func(*rig){
	"Onboardings":                 testOnboardings,
	"Clients":                     testClients,
	"Duplicates":                  testDuplicates,
	"DuplicatesFollowCorrections": testDuplicatesFollowCorrections,
	"DuplicatesAndLinks":          testDuplicatesAndLinks,
	"Senders":                     testSenders,
	"Interactions":                testInteractions,
	"Search":                      testSearch,
	"Relevant":                    testRelevant,
	"EmbeddingServer":             testEmbeddingServer,
	"Reviews":                     testReviews,
	"AgentsAndOpenWork":           testAgentsAndOpenWork,
	"Audit":                       testAudit,
	"DeadLetters":                 testDeadLetters,
	"HistoryAndReplay":            testHistoryAndReplay,
	"Paging":                      testPaging,
	"AwkwardText":                 testAwkwardText,
	"UnreadableRecord":            testUnreadableRecord,
	"RebuildEqualsLive":           testRebuildEqualsLive,
	"RunnersAndARebuildAtOnce":    testRunnersAndARebuildAtOnce,
	"ViewsOfAnotherLogAreEmpty":   testViewsOfAnotherLogAreEmptied,
}

func TestOnSQLite(t *testing.T) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) { test(newRig(t, newSQLite(t))) })
	}
}

func TestOnPostgres(t *testing.T) {
	server := testservice.StartPostgres(t)
	for name, test := range suite {
		t.Run(name, func(t *testing.T) { test(newRig(t, newPostgres(t, server.NewDatabase(t)))) })
	}
	t.Run("WithoutPgvector", func(t *testing.T) { testWithoutPgvector(t, server) })
	t.Run("Restart", func(t *testing.T) {
		r := newRig(t, newPostgres(t, server.NewDatabase(t)))
		v := r.running(slog.DiscardHandler)
		r.start("w1", "One Ltd")
		server.Restart(testservice.Immediate)
		r.start("w2", "Two Ltd")
		r.wait(v)
		require.Len(t, r.contents(v, MaxLimit).Onboardings, 2)
	})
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

func testViewsOfAnotherLogAreEmptied(r *rig) {
	r.start("w1", "One Ltd")
	want := r.contents(r.caughtUp(), MaxLimit)
	require.Equal(r, want, r.contents(r.openViews(), MaxLimit), "the log's own views are kept")

	// The other log has the same streams at the same positions.
	other := newRig(r.TB, newSQLite(r.TB))
	other.views = r.views
	other.start("w1", "Another Ltd")
	v := other.openViews()
	workflows, _, at, err := v.OpenWork(r.Context())
	require.NoError(r, err)
	require.Empty(r, workflows)
	require.Equal(r, eventstore.Position(""), at)
	require.NoError(r, v.CatchUp(r.Context(), nil))
	require.Equal(r, []string{"Another Ltd"}, pluck(other.contents(v, MaxLimit).Clients, func(c ClientSummary) string { return c.Name }))
}
