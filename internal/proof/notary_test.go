package proof

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/internal/testservice"
)

func onBothDatabases(t *testing.T, test func(*rig)) {
	t.Run("sqlite", func(t *testing.T) { test(newRig(t)) })
	t.Run("postgres", func(t *testing.T) {
		r := newRig(t)
		db, err := sqldb.OpenPostgres(t.Context(), testservice.StartPostgres(t).NewDatabase(t), sqldb.Keys)
		require.NoError(t, err)
		defer db.Close()
		r.DB = db
		test(r)
	})
}

// libraryRoot is the root as tlog makes it, from a hash for every node.
func (r *rig) libraryRoot() tlog.Hash {
	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, i := range indexes {
			hashes = append(hashes, stored[i])
		}
		return hashes, nil
	})
	for i, record := range r.log.records {
		more, err := tlog.StoredHashes(int64(i), record.Hash[:], reader)
		require.NoError(r, err)
		stored = append(stored, more...)
	}
	root, err := tlog.TreeHash(int64(len(r.log.records)), reader)
	require.NoError(r, err)
	return root
}

// proveSome proves every seventh record, and the last.
func (r *rig) proveSome(signed Signed) {
	var positions []eventstore.Position
	for i := signed.Size - 1; i >= 0; i -= 7 {
		positions = append(positions, r.log.records[i].Position)
	}
	proved, err := r.Prove(r.Context(), signed, positions)
	require.NoError(r, err)
	require.Len(r, proved, len(positions))
	for _, p := range proved {
		require.Equal(r, r.log.records[p.Index], p.Record)
		require.NoError(r, tlog.CheckRecord(p.Proof, signed.Size, signed.Root, p.Index, tlog.RecordHash(p.Hash[:])))
	}
}

func TestRootsAndProofsAreTheLibrarysAtEverySize(t *testing.T) {
	onBothDatabases(t, func(r *rig) {
		sizes, before := []int{0, 1, 2, 3, 255, 256, 257, 511, 512, 768, 1000, 1024, 1025, 2000, 2817}, 0
		var all []Signed
		for i, size := range sizes {
			r.log.read = 0
			signed := r.signAt(size)
			assert.LessOrEqual(r, r.log.read, size-before+tileSize, "signing reads the new records and one tile")
			assert.Equal(r, r.libraryRoot(), signed.Root, size)
			assert.EqualValues(r, i+1, signed.Number)
			assert.Equal(r, signed.Note, r.signAt(size).Note, "a log that has not grown gets no new checkpoint")
			r.proveSome(signed)
			before, all = size, append(all, signed)
		}
		r.proveSome(all[10]) // though the tiles have gone beyond it
		r.fill(2820)
		v := r.verdict(all...)
		assert.Empty(r, v.List)
		assert.Equal(r, []int{2820, 2817, len(sizes), len(sizes)}, []int{int(v.Events), int(v.Signed), v.Checkpoints, v.Copies})
	})
}

func TestTilesAreSafeToLoseAndALogMayMove(t *testing.T) {
	for name, harm := range map[string]func(*rig){
		"all lost":      func(r *rig) { r.exec("DELETE FROM tiles") },
		"one lost":      func(r *rig) { r.exec("DELETE FROM tiles WHERE tile = 0") },
		"wrong hash":    func(r *rig) { r.exec("UPDATE tiles SET hashes = zeroblob(length(hashes))") },
		"short hash":    func(r *rig) { r.exec("UPDATE tiles SET hashes = x'00'") },
		"wrong place":   func(r *rig) { r.exec("UPDATE tiles SET last_position = '00000300' WHERE tile = 0") },
		"new positions": func(r *rig) { r.log.renumber("x") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			first := r.signAt(1100)
			r.fill(1400)
			harm(r)
			assert.Empty(t, r.verdict(first).List)
			signed := r.signAt(1400)
			assert.Equal(t, r.libraryRoot(), signed.Root)
			harm(r)
			r.proveSome(signed)
		})
	}
}

func TestCheckpointsFollowACopiedLog(t *testing.T) {
	from, to := newRig(t), newRig(t)
	from.signAt(10, 300)
	for range 2 {
		require.NoError(t, CopyCheckpoints(t.Context(), from.DB, to.DB))
	}
	to.Keys, to.log.records = from.Keys, from.log.records
	to.log.renumber("x")
	v := to.verdict()
	assert.Equal(t, []any{true, 2}, []any{v.OK, v.Checkpoints})
}

func TestAnInconsistentLogIsNotSignedUntilAnOperatorStartsOver(t *testing.T) {
	for name, harm := range map[string]func(*rig){
		"cut": func(r *rig) { r.log.records = r.log.records[:400] },
		"cut and regrown": func(r *rig) {
			r.log.records[511].Actor = "another"
			r.log.rechain()
		},
		"checkpoint changed": func(r *rig) { r.exec("UPDATE signed_checkpoints SET note = replace(note, '512', '511')") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			before := r.signAt(100, 512) // the end of a tile, where no record would need to be read again
			r.fill(520)
			harm(r)
			_, err := r.Sign(t.Context())
			require.ErrorIs(t, err, ErrInconsistent)
			require.False(t, r.verdict().OK)

			signed, err := r.StartOver(t.Context())
			require.NoError(t, err)
			assert.Equal(t, r.libraryRoot(), signed.Root)
			r.proveSome(signed)
			v := r.verdict()
			assert.Empty(t, v.List)
			require.NotNil(t, v.StartedOver)
			assert.EqualValues(t, 3, v.StartedOver.Number)
			assert.Equal(t, name == "checkpoint changed", r.verdict(before).OK, "a copy still tells")
		})
	}
	r := newRig(t)
	r.signAt(10)
	r.fill(20)
	signed, err := r.StartOver(t.Context())
	require.NoError(t, err)
	assert.Empty(t, signed.Replaces, "a sound log gives up nothing")
}

func TestAnOldChangeIsNeverSigned(t *testing.T) {
	r := newRig(t)
	r.signAt(600)
	r.fill(700)
	honest, first := r.libraryRoot(), r.log.records[19]
	r.log.records[19].Actor = "another"
	r.log.rechain()
	signed := r.signAt(700)
	assert.Equal(t, honest, signed.Root)
	_, err := r.Prove(t.Context(), signed, []eventstore.Position{first.Position})
	assert.ErrorIs(t, err, ErrInconsistent)
}

func TestSignersMayRace(t *testing.T) {
	onBothDatabases(t, func(r *rig) {
		var signers sync.WaitGroup
		for range 4 {
			signers.Go(func() {
				for range 10 {
					for range 30 {
						r.append("agent-one", "agent.moved", "{}")
					}
					_, err := r.Sign(r.Context())
					assert.NoError(r, err)
				}
			})
		}
		signers.Wait()
		v := r.verdict()
		assert.Empty(r, v.List)
		assert.EqualValues(r, 1200, v.Signed)
	})
}
