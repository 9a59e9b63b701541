package guard

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/message"
)

var errDown = errors.New("down")

// bubble runs a test on a fake clock, so its sleeps take no time.
func bubble(t *testing.T, limits Limits, test func(*testing.T, *Guard)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, New("sample", limits)) })
}

func answer(err error) func(context.Context) error { return func(context.Context) error { return err } }

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func fail(t *testing.T, g *Guard, times int) {
	t.Helper()
	for range times {
		require.ErrorIs(t, g.Do(t.Context(), answer(errDown)), errDown)
	}
}

// requireDeferred checks that the guard makes no call, and says when to come back.
func requireDeferred(t *testing.T, g *Guard, code string, wait time.Duration) {
	t.Helper()
	var d *Deferral
	require.ErrorAs(t, g.Do(t.Context(), answer(errDown)), &d)
	assert.Equal(t, code, d.Code)
	assert.Equal(t, wait, time.Until(d.Until))
}

func TestASlowCallTimesOutAndCounts(t *testing.T) {
	for timeout, want := range map[time.Duration]time.Duration{0: 10 * time.Second, -1: 10 * time.Second, time.Second: time.Second} {
		bubble(t, Limits{Timeout: timeout, BreakerFailures: 1}, func(t *testing.T, g *Guard) {
			start := time.Now()
			require.ErrorIs(t, g.Do(t.Context(), hang), context.DeadlineExceeded)
			assert.Equal(t, want, time.Since(start))
			assert.Equal(t, "open", g.State().State)
		})
	}
}

func TestTheBreakerOpensAfterFiveFailuresInARow(t *testing.T) {
	bubble(t, Limits{}, func(t *testing.T, g *Guard) {
		fail(t, g, 4)
		require.NoError(t, g.Do(t.Context(), answer(nil)))
		fail(t, g, 4)
		assert.Equal(t, message.Breaker{Service: "sample", State: "closed"}, g.State())
		fail(t, g, 1)
		assert.Equal(t, message.Breaker{Service: "sample", State: "open", PausedUntil: time.Now().Add(time.Minute).UTC()}, g.State())
		time.Sleep(59 * time.Second)
		requireDeferred(t, g, BreakerOpen, time.Second)
	})
}

func TestTheBreakerProbesOnceAfterAMinute(t *testing.T) {
	bubble(t, Limits{}, func(t *testing.T, g *Guard) {
		fail(t, g, 5)
		time.Sleep(time.Minute)
		fail(t, g, 1)
		requireDeferred(t, g, BreakerOpen, time.Minute)

		time.Sleep(time.Minute)
		require.NoError(t, g.Do(t.Context(), func(context.Context) error {
			assert.Equal(t, "half_open", g.State().State)
			requireDeferred(t, g, BreakerOpen, probeWait)
			return nil
		}))
		assert.Equal(t, "closed", g.State().State)
	})
}

func TestRefusalsDeferralsAndCancellationsDoNotCount(t *testing.T) {
	bubble(t, Limits{}, func(t *testing.T, g *Guard) {
		for _, err := range []error{Refused(errDown), &Deferral{Code: RateLimited, Until: time.Now()}, context.Canceled} {
			for range 10 {
				require.ErrorIs(t, g.Do(t.Context(), answer(fmt.Errorf("call: %w", err))), err)
			}
			assert.Equal(t, "closed", g.State().State, err)
		}
		// A deferral is no sign of health either.
		fail(t, g, 4)
		require.Error(t, g.Do(t.Context(), answer(&Deferral{Until: time.Now()})))
		fail(t, g, 1)
		assert.Equal(t, "open", g.State().State)
	})
}

func TestACallerWhoseTimeIsUpMakesNoCall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, New("sample", Limits{}).Do(ctx, answer(errDown)), context.Canceled)
}

func TestTheRateLimitWaitsBrieflyAndThenDefers(t *testing.T) {
	bubble(t, Limits{RatePerSecond: 1, Burst: 2}, func(t *testing.T, g *Guard) {
		start, started := time.Now(), make(chan time.Duration, 4)
		for range cap(started) {
			go func() {
				assert.NoError(t, g.Do(t.Context(), func(context.Context) error { started <- time.Since(start); return nil }))
			}()
		}
		synctest.Wait()
		requireDeferred(t, g, RateLimited, 3*time.Second)
		requireDeferred(t, g, RateLimited, 3*time.Second) // a deferred call takes no turn
		for _, want := range []time.Duration{0, 0, time.Second, 2 * time.Second} {
			assert.Equal(t, want, <-started)
		}
	})
}

func TestTheLongestPauseHolds(t *testing.T) {
	bubble(t, Limits{}, func(t *testing.T, g *Guard) {
		require.Error(t, g.Do(t.Context(), func(ctx context.Context) error {
			require.Error(t, g.Do(ctx, answer(&Deferral{Until: time.Now().Add(time.Minute)})))
			return &Deferral{Until: time.Now().Add(time.Second)}
		}))
		requireDeferred(t, g, RateLimited, time.Minute)
		assert.Equal(t, time.Minute, time.Until(g.State().PausedUntil))
		time.Sleep(time.Minute)
		require.NoError(t, g.Do(t.Context(), answer(nil)))
		assert.Zero(t, g.State().PausedUntil)
	})
}

func TestAPauseStopsCallsThatAreWaitingTheirTurn(t *testing.T) {
	bubble(t, Limits{RatePerSecond: 1}, func(t *testing.T, g *Guard) {
		go func() {
			assert.Error(t, g.Do(t.Context(), func(context.Context) error {
				time.Sleep(time.Second / 2)
				return &Deferral{Until: time.Now().Add(time.Minute)}
			}))
		}()
		synctest.Wait()
		requireDeferred(t, g, RateLimited, time.Minute-time.Second/2)
	})
}
