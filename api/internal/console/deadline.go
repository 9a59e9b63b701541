package console

import (
	"slices"
	"time"

	"github.com/usher-onboarding/usher/domain"
)

// deadline is one clock of a service level.
type deadline struct {
	domain.Clock
	badge
	// Ticking is set while time counts against it, and Used is then the share that has gone.
	Ticking bool
	Used    string
}

func deadlinesOf(c domain.Case) (list []deadline) {
	for _, clock := range c.Workflow.Clocks {
		list = append(list, deadlineOf(c.Workflow, clock))
	}
	slices.SortFunc(list, func(a, b deadline) int { return a.DueAt.Compare(b.DueAt) })
	return list
}

func deadlineOf(w domain.Workflow, clock domain.Clock) deadline {
	d, open := deadline{Clock: clock}, w.StageOpen(clock.Stage)
	switch d.Ticking = open && w.PausedAt.IsZero(); {
	case d.Ticking:
		allowed := time.Duration(w.Rules.Policy.Tiers[w.Start.Tier][clock.Stage])
		d.Used, d.badge = svgPercent(1-time.Until(clock.DueAt).Seconds()/max(allowed.Seconds(), 1)), badge{due(clock.DueAt), busy}
		if clock.Missed {
			d.Tone = bad
		} else if clock.AtRisk {
			d.Tone = warn
		}
	case open:
		d.badge = badge{"Paused", plain}
	case clock.Missed:
		d.badge = badge{"Missed", bad}
	case w.Stopping != "":
		d.badge = badge{"Stopped", plain}
	default:
		d.badge = badge{"Met", good}
	}
	return d
}
