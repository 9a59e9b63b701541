package e2e

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (s *server) views() map[string][]string {
	views := map[string][]string{}
	for _, path := range lists {
		views[path] = each(list[json.RawMessage](s.client, path), func(item json.RawMessage) string { return string(item) })
	}
	return views
}

func TestRebuiltViewsEqualLiveOnes(t *testing.T) {
	t.Parallel()
	s, ids := populated(t)
	before := s.views()

	s.edit("views.db", "DELETE FROM clients; UPDATE workflows SET status = 'rejected'")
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
