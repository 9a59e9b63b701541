package proof

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

func (l *editable) swap(i, j int) {
	a, b := &l.records[i], &l.records[j]
	*a, *b = *b, *a
	a.Position, b.Position = b.Position, a.Position
}

func (l *editable) removeStream(stream domain.Stream) {
	l.records = slices.DeleteFunc(l.records, func(r eventstore.Record) bool { return r.Stream == stream })
}

func TestEachKindOfTamperingIsFoundAndPlaced(t *testing.T) {
	// Record 608, counted from 0, is version 3 of agent-30-0, and lies in the tile of events 513 to 768.
	event := func(code string, version int64) Finding {
		return Finding{Code: code, Stream: "agent-30-0", Version: version}
	}
	inTile := Finding{Code: "root_mismatch", First: 513, Last: 768}
	for name, c := range map[string]struct {
		tamper func(*editable)
		first  Finding
	}{
		"changed":            {func(l *editable) { l.records[608].Actor = "x" }, event("hash_mismatch", 3)},
		"changed with hash":  {func(l *editable) { l.records[608].Actor = "x"; l.records[608].Hash = l.records[608].Sum() }, event("broken_chain", 4)},
		"changed with chain": {func(l *editable) { l.records[608].Actor = "x"; l.rechain() }, inTile},
		"removed":            {func(l *editable) { l.records = slices.Delete(l.records, 608, 609) }, event("missing_record", 3)},
		"stream's last gone": {func(l *editable) { l.records = slices.Delete(l.records, 616, 617) }, inTile},
		"stream removed":     {func(l *editable) { l.removeStream("agent-30-0") }, inTile},
		"moved in a stream":  {func(l *editable) { l.swap(608, 612) }, event("missing_record", 3)},
		"moved across":       {func(l *editable) { l.swap(608, 609) }, inTile},
		"inserted": {func(l *editable) {
			l.records = slices.Insert(l.records, 608, eventstore.Record{Stream: "agent-new"})
			l.renumber("")
			l.rechain()
		}, inTile},
		"changed in the last tile": {func(l *editable) { l.records[1095].Actor = "x"; l.rechain() }, Finding{Code: "root_mismatch", First: 1025, Last: 1100}},
		"cut":                      {func(l *editable) { l.records = l.records[:1099] }, Finding{Code: "log_too_short", First: 1025, Last: 1100}},
		"emptied":                  {func(l *editable) { l.records = nil }, Finding{Code: "log_too_short", First: 1, Last: 1100}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.signAt(100, 1100)
			c.tamper(r.log)
			v := r.verdict()
			require.NotEmpty(t, v.List)
			v.List[0].Message = ""
			assert.Equal(t, c.first, v.List[0])
			assert.LessOrEqual(t, v.Count, 5, "one cause gives few findings")
		})
	}
}

func TestAnyChangeToSignedEventsFallsInTheRangeThatIsNamed(t *testing.T) {
	r := newRig(t)
	r.signAt(1, 40, 256, 300, 301, 900)
	honest, dice := r.log.records, rand.New(rand.NewPCG(1, 2))
	for range 60 {
		r.log.records = slices.Clone(honest)
		i := dice.IntN(len(honest) - 1)
		switch dice.IntN(3) {
		case 0:
			r.log.records[i].Actor = "x"
		case 1:
			r.log.records = slices.Delete(r.log.records, i, i+1)
		case 2:
			r.log.swap(i, i+1)
		}
		r.log.rechain()
		v, err := r.Verify(t.Context(), Verification{})
		require.NoError(t, err)
		require.NotEmpty(t, v.List, i)
		f := v.List[0]
		require.True(t, f.First <= int64(i+1) && int64(i+1) <= f.Last && f.Last-f.First < tileSize, "event %d: %+v", i+1, f)
	}
}

func TestUnsignedEventsHaveTheirChainsAndCitations(t *testing.T) {
	for name, c := range map[string]struct {
		tamper func(*editable)
		want   []Finding
	}{
		"untouched":        {func(*editable) {}, nil},
		"task removed":     {func(l *editable) { l.removeStream("task-w.verify") }, []Finding{{Code: "missing_stream", Stream: "task-w.verify", Version: 1}}},
		"workflow removed": {func(l *editable) { l.removeStream("workflow-w") }, []Finding{{Code: "missing_stream", Stream: "workflow-w", Version: 1}}},
		"result removed":   {func(l *editable) { l.records = slices.Delete(l.records, 12, 13) }, []Finding{{Code: "missing_record", Stream: "task-w.verify", Version: 2}}},
		"result changed":   {func(l *editable) { l.records[12].Hash[0]++ }, []Finding{{Code: "hash_mismatch", Stream: "task-w.verify", Version: 2}}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.signAt(10)
			r.append("workflow-w", "workflow.started", "{}")
			r.append("task-w.verify", "task.assigned", "{}")
			result := r.append("task-w.verify", "task.completed", "{}")
			r.append("workflow-w", "workflow.step_accepted", fmt.Sprintf(`{"task_id":"w.verify","result":"%s"}`, result))
			c.tamper(r.log)
			v := r.verdict()
			for i := range v.List {
				v.List[i].Message = ""
			}
			assert.Equal(t, c.want, v.List)
			assert.EqualValues(t, 10, v.Signed)
		})
	}
}

func TestTamperingWithCheckpointsIsFound(t *testing.T) {
	for statement, want := range map[string][]string{
		"DELETE FROM signed_checkpoints":                                                            {"no_checkpoint"},
		"DELETE FROM signed_checkpoints WHERE number = 1":                                           {"missing_checkpoint"},
		"DELETE FROM signed_checkpoints WHERE number = 2":                                           {"missing_checkpoint"},
		"UPDATE signed_checkpoints SET restart = 1, note = x'00' WHERE number = 2":                  {"bad_signature"},
		"UPDATE signed_checkpoints SET note = replace(note, 'number 3', 'number 4')":                {"bad_signature"},
		"UPDATE signed_checkpoints SET note = (SELECT note FROM signed_checkpoints WHERE number=1)": {"missing_checkpoint", "missing_checkpoint"},
		"DELETE FROM keys": {"missing_key"},
	} {
		r := newRig(t)
		r.signAt(10, 20, 30)
		r.exec(statement)
		assert.Equal(t, want, codes(r.verdict()), statement)
	}
}

func TestOnlyACopyFindsALogThatWasCutOrRewrittenWithItsCheckpoints(t *testing.T) {
	r := newRig(t)
	kept := r.signAt(100, 600)
	honest := slices.Clone(r.log.records)

	r.log.records = r.log.records[:300]
	r.exec("DELETE FROM signed_checkpoints WHERE number = 2")
	assert.True(t, r.verdict().OK)
	assert.Equal(t, []string{"log_too_short"}, codes(r.verdict(kept)))

	r.log.records = honest
	r.log.records[5].Actor = "x"
	r.log.rechain()
	r.exec("DELETE FROM signed_checkpoints")
	r.signAt(700)
	assert.True(t, r.verdict().OK)
	assert.Equal(t, []string{"root_mismatch"}, codes(r.verdict(kept)))

	r.exec("DELETE FROM signed_checkpoints; DELETE FROM keys")
	r.signAt(700)
	assert.Equal(t, []string{"bad_signature"}, codes(r.verdict(kept)), "signed with a new key")
	v, err := r.Verify(t.Context(), Verification{Key: &kept.Key})
	require.NoError(t, err)
	assert.Equal(t, []string{"bad_signature"}, codes(v))
}

func TestFindingsAreBounded(t *testing.T) {
	r := newRig(t)
	r.signAt(300)
	for i := range r.log.records {
		r.log.records[i].Actor = "x"
	}
	v := r.verdict()
	assert.Equal(t, []int{300, maxFindings}, []int{v.Count, len(v.List)})
}
