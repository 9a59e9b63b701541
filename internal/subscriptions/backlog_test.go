package subscriptions

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/projections"
)

// Lanes deliver at random, and the backlog is saved and resumed at any moment, also while it is reading again.
func TestASavedBacklogResumesWithNoGapAndNoRepeat(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 5))
		var log []projections.Event
		want, got := map[string][]string{}, map[string][]string{}
		for i := range 60 {
			e := projections.Event{Position: fmt.Sprintf("%03d", i+1)}
			if random.IntN(4) > 0 { // the filter drops the rest
				e.Workflow = domain.WorkflowID(fmt.Sprint("w", random.IntN(5)))
				want[laneOf(e)] = append(want[laneOf(e)], e.Position)
			}
			log = append(log, e)
		}
		var p progress
		for b := newBacklog(p); p.start() != "060"; {
			switch unread := slices.IndexFunc(log, func(e projections.Event) bool { return e.Position > b.read }); {
			case random.IntN(12) == 0:
				b.mark(&p)
				saved := asJSON(p)
				p = progress{}
				require.NoError(t, json.Unmarshal([]byte(saved), &p))
				b = newBacklog(p)
			case random.IntN(2) == 0 && unread >= 0:
				read := log[unread:min(len(log), unread+1+random.IntN(6))]
				b.add(slices.DeleteFunc(slices.Clone(read), func(e projections.Event) bool { return e.Workflow == "" }), read[len(read)-1].Position)
			case len(b.lanes) > 0:
				l := b.lanes[slices.Sorted(maps.Keys(b.lanes))[random.IntN(len(b.lanes))]]
				got[l.name] = append(got[l.name], l.events[0].Position)
				b.delivered(l)
			}
		}
		require.Equal(t, want, got, "seed %d", seed)
	}
}

func TestPausesDoubleUpToTheirCeiling(t *testing.T) {
	for failures, want := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 5: 16 * time.Second, 7: time.Minute, 1 << 30: time.Minute} {
		pause := backoff(time.Second, time.Minute, failures)
		assert.LessOrEqual(t, pause, want)
		assert.GreaterOrEqual(t, pause, want*4/5)
	}
}

func TestASubscriberThatIsDownIsSparedARequestForEveryLane(t *testing.T) {
	s := &Service{cfg: Config{FirstRetry: time.Hour, MaxRetry: 10 * time.Hour, Log: quiet}}
	d := &delivery{Service: s, backlog: newBacklog(progress{})}
	for i := range 50 {
		position := fmt.Sprintf("%03d", i)
		d.backlog.add([]projections.Event{{Position: position, Workflow: domain.WorkflowID(position)}}, position)
	}
	var last *lane
	failAll := func(now time.Time) (tried int) {
		for l, _ := d.ready(now); l != nil; l, _ = d.ready(now) {
			d.settle(outcome{l, &failure{}})
			tried++
		}
		return tried
	}
	now := time.Now().Add(time.Minute)
	assert.Equal(t, parallel+1, failAll(now))
	assert.Equal(t, 1, failAll(now.Add(time.Hour)))

	now = now.Add(2 * time.Hour)
	last, _ = d.ready(now)
	d.settle(outcome{last, nil})
	for range parallel {
		last, _ = d.ready(now.Add(time.Hour))
		require.NotNil(t, last)
	}
	last, _ = d.ready(now.Add(time.Hour))
	assert.Nil(t, last, "no more than its share at once")
}
