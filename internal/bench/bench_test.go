package bench

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/bench/loop"
	"github.com/usher-onboarding/usher/internal/config"
)

func TestARunLeavesTheWholeWorkInTheLog(t *testing.T) {
	for _, idempotent := range []bool{false, true} {
		t.Run(fmt.Sprint("idempotent=", idempotent), func(t *testing.T) {
			cfg := config.Default()
			cfg.Data = t.TempDir()
			result, err := Run(t.Context(), Options{Dir: cfg.Data, InFlight: 4, Idempotent: idempotent, Limit: loop.Limit{Count: 10}}, slog.New(slog.DiscardHandler))
			require.NoError(t, err)
			assert.Equal(t, 10, result.N)
			assert.Positive(t, result.Replayed)

			storage, err := app.OpenStorage(t.Context(), cfg, app.Change)
			require.NoError(t, err)
			defer storage.Close()
			records, err := storage.Log.ReadAll(t.Context(), "", 1<<20)
			require.NoError(t, err)
			streams := map[string]int{}
			for _, r := range records {
				if kind, _ := r.Stream.Split(); r.Version == 1 {
					streams[kind]++
				}
			}
			workflows, keys := streams[domain.KindWorkflow], 0
			if idempotent {
				keys = workflows
			}
			assert.Greater(t, workflows, result.N, "the warm-up is not counted")
			assert.Equal(t, workflows*len(steps), streams[domain.KindTask])
			assert.Equal(t, keys, streams[domain.KindKey])
		})
	}
}
