package alerts

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/metrics"
)

// hold shows the rules one role's figures for a time.
func (r *rig) hold(d time.Duration, whole bool, role metrics.Role) {
	r.mu.Lock()
	role.Name = "intake"
	r.reading = metrics.Reading{Whole: whole, Roles: []metrics.Role{role, {Name: "verification"}}}
	r.mu.Unlock()
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) requireHeard(why string, want ...string) {
	r.Helper()
	_, taken := r.seen()
	var got []string
	for _, a := range taken {
		got = append(got, a.Kind+" "+a.Role+" "+a.Status)
	}
	require.Equal(r, want, got, why)
}

const moment = 2 * ruleInterval

func TestDepthSignalsScaleOutOnce(t *testing.T) {
	withRig(t, func(r *rig) {
		const fired, resolved = "scale_out intake firing", "scale_out intake resolved"
		deep, full := metrics.Role{Depth: 1001}, metrics.Role{Depth: 1000}
		stop := r.start(r.url)
		r.hold(6*time.Minute, true, full)
		r.hold(4*time.Minute, true, deep)
		r.hold(moment, true, full)
		r.hold(4*time.Minute, true, deep)
		r.requireHeard("a dip starts the five minutes again")

		stop()
		stop = r.start(r.url)
		r.hold(time.Minute+moment, true, deep)
		r.requireHeard("a restart does not", fired)
		stop()
		defer r.start(r.url)()
		for range 3 {
			r.hold(6*time.Minute, true, deep)
			r.hold(4*time.Minute, true, full)
		}
		r.requireHeard("hovering is one alert", fired)
		r.hold(time.Minute+moment, true, full)
		r.requireHeard("five quiet minutes", fired, resolved)
		r.hold(5*time.Minute+moment, true, deep)
		r.requireHeard("a second time", fired, resolved, fired)

		_, taken := r.seen()
		require.Equal(r, "Role intake has had more than 1000 tasks waiting for 5m0s, and has 1001 now: give it more agents.", taken[0].Text)
		require.Equal(r, taken[0].ID, taken[1].ID)
		require.NotEqual(r, taken[0].ID, taken[2].ID)
		require.Empty(r, r.paged)
	})
}

func TestErrorRatePagesOnceAndResolves(t *testing.T) {
	withRig(t, func(r *rig) {
		const fired, resolved = "error_rate intake firing", "error_rate intake resolved"
		stop := r.start(r.url)
		r.hold(time.Minute, true, metrics.Role{Attempts: 100, Errors: 5})
		r.hold(time.Minute, true, metrics.Role{Attempts: 4, Errors: 4})
		r.requireHeard("exactly 5%, and one task's failures")

		r.answer(http.StatusBadGateway)
		r.hold(moment, true, metrics.Role{Attempts: 99, Errors: 5})
		require.Len(r, r.paged, 1, "a webhook that is down does not hold up the page")
		r.answer(http.StatusOK)
		stop()
		defer r.start(r.url)()
		r.hold(6*time.Minute, false, metrics.Role{})
		r.hold(6*time.Minute, true, metrics.Role{Depth: 3})
		r.hold(6*time.Minute, true, metrics.Role{Attempts: 2, Errors: 1})
		r.hold(4*time.Minute, true, metrics.Role{Attempts: 100, Errors: 1})
		r.hold(moment, true, metrics.Role{Attempts: 100, Errors: 9})
		r.hold(4*time.Minute, true, metrics.Role{Attempts: 100})
		r.requireHeard("a new process, an open breaker, a small sample and a short recovery resolve nothing", fired)
		r.hold(time.Minute+moment, true, metrics.Role{})
		r.requireHeard("five minutes of health or rest", fired, resolved)

		_, taken := r.seen()
		require.Len(r, r.paged, 2)
		require.JSONEq(r, fmt.Sprintf(`{
			"routing_key": "sample-key", "event_action": "trigger", "dedup_key": %q, "client": "Usher", "client_url": "https://usher.example",
			"payload": {"summary": "Role intake has failed 5 of 99 attempts in the last 5 minutes (5.1%%), and the limit is 5%%.",
				"source": "https://usher.example", "severity": "critical", "timestamp": %q, "component": "intake", "class": "error_rate"}
		}`, taken[0].ID, taken[0].Time.Format(time.RFC3339)), r.paged[0])
		require.JSONEq(r, fmt.Sprintf(`{"routing_key": "sample-key", "event_action": "resolve", "dedup_key": %q}`, taken[0].ID), r.paged[1])
	})
}
