package console

import (
	"github.com/usher-onboarding/usher/projections"
)

type overviewPage struct {
	Census census
	Counts projections.DeskCounts
	Queue  []queued
	KPIs   figures
}

func (v *visit) overview() (err error) {
	p := overviewPage{Census: v.takeCensus()}
	if v.MayRead() {
		var desk projections.Desk
		desk, err = v.Views.Desk(v.ctx, v.Commands, projections.DeskFilter{Viewer: v.Caller.Name}, projections.Paging{Limit: nearest})
		for _, r := range desk.Items {
			if r.WaitingUntil.IsZero() {
				p.Queue = append(p.Queue, queuedOf(r))
			}
		}
		p.Counts = desk.Counts
	} else {
		p.Counts, err = v.Views.DeskCounts(v.ctx, v.Caller.Name)
	}
	if err != nil {
		return err
	}
	if p.KPIs, err = v.figures(projections.KPIWindow{}); err != nil {
		return err
	}
	return v.show("overview", "Overview", p)
}

// NeedPerson counts the reviews that do not wait for a client.
func (p overviewPage) NeedPerson() int { return p.Counts.All - p.Counts.Waiting }

// Bars returns a stage's share of the busiest one's, as the lengths of its parts from the left.
func (p overviewPage) Bars(s stage) (bars []bar) {
	most, from := 1, 0
	for _, each := range p.Census.Stages {
		most = max(most, each.All)
	}
	for _, part := range []struct {
		n    int
		tone tone
	}{{s.Agents, busy}, {s.Person, warn}, {s.Client, plain}} {
		if part.n > 0 {
			bars = append(bars, bar{X: svgPercent(float64(from) / float64(most)), Width: svgPercent(float64(part.n) / float64(most)), Tone: part.tone})
		}
		from += part.n
	}
	return bars
}
