package projections

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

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
