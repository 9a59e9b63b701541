package eventstore_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
)

func TestDamageOnDiskIsNamed(t *testing.T) {
	for code, statement := range map[string]string{
		"hash_mismatch":  "UPDATE events SET clear = replace(clear, 'manager', 'manages') WHERE version = 2",
		"missing_record": "DELETE FROM events WHERE version = 2",
	} {
		r := newRig(t)
		r.notes("one", "two", "three")
		r.damage("log.db", statement)
		_, err := r.Read(t.Context(), workflow.Stream(), domain.Head{})
		requireCorrupt(t, err, code, 2)
		require.ErrorContains(t, err, "event 2 of workflow-w1")
	}
}

func TestALostKeyStoreIsNotReplaced(t *testing.T) {
	r := newRig(t)
	r.notes("one")
	for range 2 {
		_, err := r.open("empty.db")
		require.ErrorContains(t, err, "restore the key store")
	}
}
