package metrics

import (
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/usher-onboarding/usher/internal/observe"
)

func attempt(took time.Duration, verdict observe.Verdict) observe.Attempt {
	return observe.Attempt{Start: time.Now().Add(-took), End: time.Now(), Verdict: verdict}
}

func TestQuantilesAreWithinOnePercent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			w      window
			truth  []float64
			random = rand.New(rand.NewPCG(1, 2))
		)
		for range 1000 {
			took := time.Millisecond + time.Duration(random.ExpFloat64()*float64(time.Second))
			truth = append(truth, took.Seconds()*1000)
			w.add(attempt(took, observe.Succeeded))
			time.Sleep(200 * time.Millisecond)
		}
		slices.Sort(truth)
		got := w.read(time.Now()).DurationsMS
		assert.InEpsilonSlice(t, []float64{truth[499], truth[949], truth[989]}, got[:], 0.01)
	})
}

func TestTheWindowRollsAndTheTotalsStay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w window
		rate := func() float64 { return w.read(time.Now()).ErrorRate() }
		assert.Zero(t, w.read(time.Now()))
		old := attempt(time.Second, observe.Failed)
		w.add(old)
		time.Sleep(4 * time.Minute)
		for range 3 {
			w.add(attempt(-time.Second, observe.Succeeded))
		}
		time.Sleep(time.Minute - time.Second)
		assert.Equal(t, 0.25, rate())
		time.Sleep(time.Second)
		assert.Zero(t, rate())
		w.add(attempt(time.Second, observe.Failed))
		w.add(old)
		assert.Equal(t, 0.25, rate(), "an attempt that is heard of too late falls in no slot")
		time.Sleep(Window)
		assert.Equal(t, Role{Total: w.total}, w.read(time.Now()))
		assert.Equal(t, []uint64{6, 3}, []uint64{w.total.Attempts, w.total.Errors})
	})
}
