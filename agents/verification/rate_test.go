package verification_test

import (
	"errors"
	"net/http/httptrace"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/verification"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/guard"
)

// dispatch runs tasks as the control loop does: oldest first, in a number of slots, with everything paused by a deferral.
func dispatch(t *testing.T, tasks, slots int, attempt func(task int) error) (deferrals int) {
	type report struct {
		task int
		err  error
	}
	waiting, reports := make([]int, tasks), make(chan report)
	for i := range waiting {
		waiting[i] = i
	}
	var paused time.Time
	for running := 0; running+len(waiting) > 0; {
		var resume <-chan time.Time
		if time.Now().Before(paused) {
			resume = time.After(time.Until(paused))
		}
		for ; resume == nil && running < slots && len(waiting) > 0; running++ {
			task := waiting[0]
			waiting = waiting[1:]
			go func() { reports <- report{task, attempt(task)} }()
		}
		select {
		case <-resume:
		case r := <-reports:
			running--
			if d, deferred := errors.AsType[*guard.Deferral](r.err); !deferred {
				assert.NoError(t, r.err)
			} else if deferrals++; assert.Less(t, deferrals, 50*tasks, "deferred tasks make no progress") {
				i, _ := slices.BinarySearch(waiting, r.task)
				if waiting = slices.Insert(waiting, i, r.task); d.Until.After(paused) {
					paused = d.Until
				}
			}
		}
	}
	return deferrals
}

// busiest returns the most calls in any window, both of its ends included.
func busiest(calls []time.Time, window time.Duration) (most int) {
	first := 0
	for last := range calls {
		for calls[last].Sub(calls[first]) > window {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

func TestFiveHundredAtOnceKeepToEveryQuota(t *testing.T) {
	const onboardings, defaultSlots = 500, 20
	onlyLEI := func(c *onboarding.Company) { c.Country, c.VATNumber = "", "" }
	for name, c := range map[string]struct {
		company    func(*onboarding.Company)
		unknown    bool
		house, eu  int
		within     time.Duration
		confidence float64
	}{
		"every registry": {func(*onboarding.Company) {}, false, 3 * onboardings, onboardings, 15 * time.Minute, 0.95},
		"only LEIs":      {onlyLEI, false, 0, 0, time.Minute, 0.95},
		"unknown LEIs":   {onlyLEI, true, 0, 0, 20 * time.Minute, 0.1},
	} {
		house, gleif, vies := newWorld(t), newWorld(t), newWorld(t)
		if c.unknown {
			gleif.reply(leiPath, canned{200, `{"data":[]}`})
		}
		synctest.Test(t, func(t *testing.T) {
			role := newRole(t, verification.Config{
				CompaniesHouse: verification.CompaniesHouse{URL: house.url, APIKey: "sample-key"},
				GLEIF:          verification.GLEIF{URL: gleif.url}, VIES: verification.VIES{URL: vies.url},
			})
			var mu sync.Mutex
			calls := map[string][]time.Time{}
			// The servers are outside the fake clock, so calls are timed as they leave.
			ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GetConn: func(host string) {
				mu.Lock()
				defer mu.Unlock()
				calls["http://"+host] = append(calls["http://"+host], time.Now())
			}})
			tasks, confidences := make([]agents.Task, onboardings), make([]float64, onboardings)
			for i := range tasks {
				a := everything(90000001 + i)
				c.company(&a.Company)
				tasks[i] = taskFor(t, a)
			}
			start := time.Now()
			deferrals := dispatch(t, onboardings, defaultSlots, func(i int) error {
				result, err := role.Skills[onboarding.CanVerify](ctx, tasks[i])
				confidences[i] = result.Confidence
				return err
			})
			toHouse, toGLEIF := calls[house.url], calls[gleif.url]
			t.Logf("%s: %s and %d deferrals; at most %d calls to Companies House in 5 minutes; %d to GLEIF, at most %d in a minute",
				name, time.Since(start).Round(time.Second), deferrals, busiest(toHouse, 5*time.Minute), len(toGLEIF), busiest(toGLEIF, time.Minute))

			require.Equal(t, []float64{c.confidence}, slices.Compact(confidences), name)
			assert.Less(t, time.Since(start), c.within, name)
			assert.LessOrEqual(t, busiest(toHouse, 5*time.Minute), 600, name)
			assert.LessOrEqual(t, busiest(toGLEIF, time.Minute), 60, name)
			assert.Len(t, toHouse, c.house, "nothing is fetched twice")
			assert.Len(t, vies.called(""), c.eu, "nothing is fetched twice")
			assert.Len(t, gleif.called(""), len(toGLEIF))
			assert.Equal(t, c.house > 0 || c.unknown, deferrals > 0, name)
		})
	}
}
