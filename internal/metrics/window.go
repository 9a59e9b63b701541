package metrics

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/internal/observe"
)

const (
	// Window is the time that rates and quantiles cover. It moves in steps of one slot.
	Window   = 5 * time.Minute
	slotTime = 5 * time.Second
	slots    = int64(Window / slotTime)
	// binRatio is the width of a bin of durations, which puts a quantile within 1% of the truth.
	binRatio = 1.02
)

// Quantiles are those of the durations.
var Quantiles = [...]float64{0.5, 0.95, 0.99}

// window holds one role's recent attempts, in memory that does not grow with their number.
type window struct {
	slots [slots]slot
	total Total
}

type slot struct {
	number           int64
	attempts, errors int
	bins             map[int]int
}

func slotAt(t time.Time) int64 { return max(0, t.Unix()/int64(slotTime/time.Second)) }

func (w *window) add(a observe.Attempt) {
	took := max(a.End.Sub(a.Start), time.Microsecond) // two replicas' clocks may differ
	ms, errors := float64(took)/float64(time.Millisecond), 0
	if a.Verdict == observe.Failed {
		errors = 1
	}
	w.total = Total{Attempts: w.total.Attempts + 1, Errors: w.total.Errors + uint64(errors), DurationMS: w.total.DurationMS + ms}
	number := min(slotAt(a.End), slotAt(time.Now()))
	s := &w.slots[number%slots]
	if s.number < number || s.bins == nil {
		*s = slot{number: number, bins: map[int]int{}}
	}
	if s.number == number {
		s.attempts, s.errors = s.attempts+1, s.errors+errors
		s.bins[int(math.Round(math.Log(ms)/math.Log(binRatio)))]++
	}
}

func (w *window) read(now time.Time) Role {
	role, bins := Role{Total: w.total}, map[int]int{}
	for _, s := range &w.slots {
		if s.number > slotAt(now)-slots {
			role.Attempts, role.Errors = role.Attempts+s.attempts, role.Errors+s.errors
			for bin, n := range s.bins {
				bins[bin] += n
			}
		}
	}
	below := 0
	for _, bin := range slices.Sorted(maps.Keys(bins)) {
		for i, q := range Quantiles {
			if float64(below) < q*float64(role.Attempts) {
				role.DurationsMS[i] = math.Round(1000*math.Pow(binRatio, float64(bin))) / 1000
			}
		}
		below += bins[bin]
	}
	return role
}
