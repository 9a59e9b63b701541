package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/projections"
)

// errorAlarm is the error rate above which a figure is marked.
const errorAlarm = 0.05

// figures are the KPIs of one window, ready to be shown.
type figures struct {
	projections.KPIs
	Timings, Work                               []tile
	FlowChart, TaskChart, ErrorChart, TimeChart chart
}

// tile is one headline figure. Its value is a dash when there is nothing to measure.
type tile struct {
	Label, Value, Note string
	Tone               tone
}

// seconds keeps each number with its unit.
func seconds(s float64) string {
	return strings.ReplaceAll(span(time.Duration(s*float64(time.Second))), " ", "\u00a0")
}

func timingTile(name string, t projections.Timing) tile {
	if t.Count == 0 {
		return tile{name, "–", "Target " + seconds(t.TargetSeconds), plain}
	}
	figure := tile{name, seconds(t.P50Seconds), fmt.Sprintf("Median, %s within %s", percent(t.WithinTargetRate), seconds(t.TargetSeconds)), plain}
	if t.P50Seconds > t.TargetSeconds {
		figure.Tone = bad
	}
	return figure
}

func (v *visit) figures(w projections.KPIWindow) (figures, error) {
	k, err := v.Views.KPIs(v.ctx, w)
	if err != nil {
		return figures{}, err
	}
	of := func(n int64, value string) string {
		if n == 0 {
			return "–"
		}
		return value
	}
	f := figures{
		KPIs:    k,
		Timings: []tile{timingTile("Intake to provisioned", k.IntakeToProvisioned), timingTile("End to end", k.EndToEnd)},
		Work: []tile{
			{"First-pass success", of(k.Tasks, percent(k.FirstPassSuccessRate)), "Of " + plural(int(k.Tasks), "task"), plain},
			{"Escalation rate", of(k.Tasks, percent(k.EscalationRate)), number(int(k.Escalations)) + " went to a person", plain},
			{"Tasks per hour", of(k.Tasks, decimal(k.TasksCompletedPerHour)), number(int(k.TasksCompleted)) + " completed", plain},
			{"Error rate", of(k.Attempts, percent(k.ErrorRate)), "Of " + plural(int(k.Attempts), "attempt"), plain},
			{"Retries per task", of(k.Tasks, fmt.Sprintf("%.2f", k.MeanRetriesPerTask)), "Mean", plain},
			{"Cost per document", of(k.Documents, dollars(k.CostPerDocumentUSD)), "Over " + plural(int(k.Documents), "document"), plain},
		},
	}
	if k.ErrorRate > errorAlarm {
		f.Work[3].Tone = bad
	}
	type point = projections.KPIPoint
	f.FlowChart = chartOf(k, "Onboardings", counts,
		series{"Started", plain, func(p point) float64 { return float64(p.Onboardings.Started) }},
		series{"Completed", busy, func(p point) float64 { return float64(p.Onboardings.Completed) }})
	f.TaskChart = chartOf(k, "Tasks completed per hour", counts, series{"Tasks per hour", busy, func(p point) float64 { return p.TasksCompletedPerHour }})
	f.ErrorChart = chartOf(k, "Error rate", rates, series{"Error rate", bad, func(p point) float64 { return p.ErrorRate }})
	f.TimeChart = chartOf(k, "Median time from the application", durations,
		series{"To provisioned", plain, func(p point) float64 { return p.IntakeToProvisioned.P50Seconds }},
		series{"End to end", busy, func(p point) float64 { return p.EndToEnd.P50Seconds }})
	// An onboarding's stages come first, in their order.
	rank := func(s projections.StageKPIs) uint {
		return uint(slices.IndexFunc(v.Rules.Playbook.Steps, func(step domain.Step) bool { return s.Playbook == onboarding.Name && step.Name == s.Stage }))
	}
	slices.SortStableFunc(f.Stages, func(a, b projections.StageKPIs) int { return cmp.Compare(rank(a), rank(b)) })
	return f, nil
}

var windows = map[string]time.Duration{"7d": 7 * 24 * time.Hour, "30d": 30 * 24 * time.Hour, "90d": 90 * 24 * time.Hour}

func (v *visit) kpis() error {
	f, err := v.figures(projections.KPIWindow{Length: windows[v.Query("window")]})
	if err != nil {
		return err
	}
	return v.show("kpis", "KPIs", f)
}
