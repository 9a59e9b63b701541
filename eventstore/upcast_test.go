package eventstore_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

func TestOlderRecordsAreUpcastAndNewerOnesRefused(t *testing.T) {
	replace := func(from, to string) func([]byte) ([]byte, error) {
		return func(json []byte) ([]byte, error) { return bytes.ReplaceAll(json, []byte(from), []byte(to)), nil }
	}
	r := newRig(t)
	first := r.notes("first")[0]
	t.Run("in a later release", func(t *testing.T) {
		eventstore.AddUpcast(t, first.Type, replace("manager", "person:manager"), nil)
		second := domain.CancellationRequested{By: "person:manager", Sealed: domain.Sealed{Text: "second"}}
		require.NoError(t, r.Write(t.Context(), workflow.Stream(), first.Head(), origin, second))
		eventstore.AddUpcast(t, first.Type, replace("person:", "staff/"), replace(`"text":"`, `"text":"> `))

		events, err := r.Read(t.Context(), workflow.Stream(), domain.Head{})
		require.NoError(t, err)
		require.Equal(t, domain.CancellationRequested{By: "staff/manager", Sealed: domain.Sealed{Text: "> first"}}, events[0].Event)
		require.Equal(t, domain.CancellationRequested{By: "staff/manager", Sealed: domain.Sealed{Text: "> second"}}, events[1].Event)
		require.Equal(t, first.Hash, events[0].Hash)
	})
	_, err := r.Read(t.Context(), workflow.Stream(), domain.Head{})
	requireCorrupt(t, err, "unknown_type", 2)
	require.ErrorContains(t, err, "upgrade Usher")
}
