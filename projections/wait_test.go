package projections

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLagIsTheAgeOfTheFirstRecordNotApplied(t *testing.T) {
	r := newRig(t, newSQLite(t))
	v := r.caughtUp()
	r.now = time.Now().Add(-time.Hour)
	r.start("w1", "One Ltd")
	assert.InDelta(t, 60, must(v.Lag(t.Context()))(t).Minutes(), 5)
	require.NoError(t, v.CatchUp(t.Context(), nil))
	assert.Zero(t, must(v.Lag(t.Context()))(t))
}
