package verification

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDefaultRateKeepsToTheQuota(t *testing.T) {
	for sandbox, want := range map[bool]int{false: 600, true: 1000} {
		synctest.Test(t, func(t *testing.T) {
			registry, err := newCompaniesHouse(CompaniesHouse{APIKey: "sample-key", Sandbox: sandbox})
			require.NoError(t, err)
			start, calls := time.Now(), 0
			for range 1000 {
				require.NoError(t, registry.guard.Do(t.Context(), func(context.Context) error {
					if time.Since(start) < 5*time.Minute {
						calls++
					}
					return nil
				}))
			}
			assert.Equal(t, want, calls)
		})
	}
}
