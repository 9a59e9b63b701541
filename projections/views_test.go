package projections

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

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
	"Desk":                        testDesk,
	"Find":                        testFind,
	"FindOtherLists":              testFindOtherLists,
	"KPIs":                        testKPIs,
	"FeedFilters":                 testFeedFilters,
	"FeedReveals":                 testFeedReveals,
	"StalledReaders":              testStalledReaders,
	"Audit":                       testAudit,
	"AuditFilters":                testAuditFilters,
	"AuditExport":                 testAuditExport,
	"DeadLetters":                 testDeadLetters,
	"HistoryAndReplay":            testHistoryAndReplay,
	"Paging":                      testPaging,
	"AwkwardText":                 testAwkwardText,
	"UnreadableRecord":            testUnreadableRecord,
	"RebuildEqualsLive":           testRebuildEqualsLive,
	"RunnersAndARebuildAtOnce":    testRunnersAndARebuildAtOnce,
	"ViewsOfAnotherLogAreEmptied": testViewsOfAnotherLogAreEmptied,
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

// onBoth runs a benchmark on each database.
func onBoth(b *testing.B, run func(*testing.B, *rig)) {
	b.Run("sqlite", func(b *testing.B) { run(b, newRig(b, newSQLite(b))) })
	b.Run("postgres", func(b *testing.B) { run(b, newRig(b, newPostgres(b, testservice.StartPostgres(b).NewDatabase(b)))) })
}
