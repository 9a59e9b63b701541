package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
	for _, r := range parseLines[replayed](t, s.mustRun("replay", "--all", "--json")) {

		assert.Equal(t, s.onboarding(r.ID).Status, r.Status)
		all = append(all, r.ID)
	}
	assert.Equal(t, ids, all)
	assert.Equal(t, before, list[event](s.client, "/v1/events"), "a replay writes nothing")
	assert.Len(t, s.mail(), 3, "and calls no agent")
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
