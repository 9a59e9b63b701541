package e2e

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"
)

func TestReplayRebuildsAnyMomentWhileTheServerRuns(t *testing.T) {
	t.Parallel()
	s, ids := populated(t)
	id := ids[0]
	history, before := list[event](s.client, "/v1/onboardings/"+id+"/events"), list[event](s.client, "/v1/events")

	shown := strings.Split(s.mustRun("replay", id), "\n")
	require.Greater(t, len(shown), len(history))
	for i, e := range history {
		assert.Regexp(t, fmt.Sprintf(`^ *%d .* %s\b`, i+1, e.Type), shown[i])
	}
	whole := parse[replayed](t, s.mustRun("replay", id, "--json"))
	assert.Equal(t, "completed", whole.Status)
	assert.Len(t, history, whole.Events)
	assert.Equal(t, 12, whole.Checksums, "the application, the documents, and five snapshots with their deltas")
	assert.Equal(t, 8, whole.Decisions, "six requests, the skipped review and the end")
	assert.JSONEq(t, string(s.onboarding(id).State), string(whole.State))

	accepted := 1 + slices.IndexFunc(history, func(e event) bool { return e.Type == "workflow.step_accepted" })
	at := func(n int) replayed {
		return parse[replayed](t, s.mustRun("replay", id, "--json", "--at", strconv.Itoa(n)))
	}
	assert.NotContains(t, string(at(accepted-1).State), `"intake"`)
	assert.Contains(t, string(at(accepted).State), `"intake"`)
	assert.Contains(t, s.mustRun("replay", id, "--at", "1"), `"name": "Sample 90000001 Ltd"`)
	assert.Equal(t, 1, s.run("replay", id, "--at", "1000").code)

	var all []string
	for line := range strings.Lines(s.mustRun("replay", "--all", "--json")) {
		r := parse[replayed](t, line)
		assert.Equal(t, s.onboarding(r.ID).Status, r.Status)
		all = append(all, r.ID)
	}
	assert.Equal(t, ids, all)
	assert.Equal(t, before, list[event](s.client, "/v1/events"), "a replay writes nothing")
	assert.Len(t, s.mail(), 3, "and calls no agent")
}

// flip changes one byte in a column of a stored event. Flipping it again mends it.
func (s *server) flip(e event, column string) {
	s.t.Helper()
	db, err := sql.Open("sqlite", s.file("log.db")+"?_pragma=busy_timeout(60000)")
	require.NoError(s.t, err)
	defer db.Close()
	var (
		value []byte
		kind  string
	)
	const which = " WHERE stream = $1 AND version = $2"
	require.NoError(s.t, db.QueryRow(fmt.Sprintf("SELECT %s, typeof(%[1]s) FROM events", column)+which, e.Stream, e.Version).Scan(&value, &kind))
	value[len(value)-1] ^= 1
	_, err = db.Exec(fmt.Sprintf("UPDATE events SET %s = CAST($3 AS %s)", column, kind)+which, e.Stream, e.Version, value)
	require.NoError(s.t, err)
}

func TestOneChangedByteFailsReplayAndNamesTheEvent(t *testing.T) {
	t.Parallel()
	s := serve(t)
	id := s.apply(application(active))
	s.awaitStatus(id, "completed")
	result, ending := s.events(id, "task.completed")[1], s.events(id, "workflow.ended")[0]
	start := s.events(id, "workflow.started")[0]
	s.process.kill()

	for _, c := range []struct {
		event
		column string
	}{{result, "sealed"}, {result, "clear"}, {result, "actor"}, {result, "type"}, {start, "sealed"}, {start, "workflow"}, {ending, "time_us"}, {ending, "hash"}, {ending, "prev_hash"}} {
		s.flip(c.event, c.column)
		name := fmt.Sprintf("event %d of %s", c.Version, c.Stream)
		one, all := s.run("replay", id), s.run("replay", "--all")
		assert.Equal(t, []int{1, 1}, []int{one.code, all.code}, c.column)
		assert.Contains(t, one.stderr, name, c.column)
		assert.Contains(t, all.stdout, name, c.column)
		s.flip(c.event, c.column)
	}
	s.mustRun("replay", "--all")

	s.flip(result, "sealed")
	divergence := parse[replayed](t, s.run("replay", id, "--json").stdout).Divergence
	require.NotNil(t, divergence)
	assert.Equal(t, result.Stream, divergence.Stream)
	assert.Equal(t, result.Version, divergence.Version)
}

func (s *server) views() map[string][]string {
	views := map[string][]string{}
	for _, path := range lists {
		views[path] = each(list[json.RawMessage](s.client, path), func(item json.RawMessage) string { return string(item) })
	}
	return views
}

func (s *server) deleteViews() {
	s.t.Helper()
	files, err := filepath.Glob(s.file("views.db*"))
	require.NoError(s.t, err)
	require.NotEmpty(s.t, files)
	for _, file := range files {
		require.NoError(s.t, os.Remove(file))
	}
}

func TestRebuiltViewsEqualLiveOnes(t *testing.T) {
	t.Parallel()
	s, ids := populated(t)
	before := s.views()

	db, err := sql.Open("sqlite", s.file("views.db")+"?_pragma=busy_timeout(60000)")
	require.NoError(t, err)
	_, err = db.Exec("DELETE FROM clients; UPDATE workflows SET status = 'rejected'")
	require.NoError(t, err)
	require.NoError(t, db.Close())
	require.NotEqual(t, before, s.views())
	s.mustRun("projections", "rebuild")
	assert.Equal(t, before, s.views(), "beside the running server")

	for _, command := range []bool{true, false} {
		s.process.kill()
		s.deleteViews()
		if command {
			s.mustRun("projections", "rebuild")
		}
		s.start()
		await(t, "the lists to be what they were", func() bool {
			after := s.views()
			// The agents' new lives follow the old entries.
			after["/v1/audit?"] = after["/v1/audit?"][:min(len(after["/v1/audit?"]), len(before["/v1/audit?"]))]
			return assert.ObjectsAreEqual(before, after)
		})
	}
	s.decide(s.awaitReview(ids[4], "low_confidence"), "approve").want(200)
	s.awaitStatus(ids[4], "completed")
}

func TestRebuildDuringWorkMissesNothing(t *testing.T) {
	t.Parallel()
	s := serve(t)
	var ids []string
	for i := range 30 {
		if ids = append(ids, s.apply(application(active+i))); i%10 == 9 {
			s.mustRun("projections", "rebuild")
		}
	}
	s.awaitAll(ids)
	assert.Len(t, s.audit("", "DISPATCH"), 5*len(ids))
	assert.Empty(t, where(list[agent](s.client, "/v1/agents"), func(a agent) bool { return a.Load != 0 }))
}
