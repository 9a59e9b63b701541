package projections

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/domain"
)

const (
	day                = 24 * time.Hour
	provisioningTarget = 4 * time.Hour
	endToEndTarget     = day
	// A window of up to hourlyByDefault is drawn by the hour unless it says otherwise.
	hourlyByDefault = 2 * day
	maxHourly       = 31 * day
	maxDaily        = 731 * day
)

// Interval is the time between the points of a series.
type Interval string

// The intervals. Days are those of UTC.
const (
	Hourly Interval = "hour"
	Daily  Interval = "day"
)

// KPIWindow is a run of whole intervals. The zero value is the last 24 hours, the present one included.
type KPIWindow struct {
	// Length is rounded up to whole intervals.
	Length time.Duration
	// Until lies in the last interval, or at its end. It defaults to now.
	Until time.Time
	// Interval defaults to Hourly for up to two days, and to Daily beyond.
	Interval Interval
}

// KPIs are the figures of one window. A rate runs from 0 to 1, and is 0 when there is nothing to divide by.
type KPIs struct {
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	Interval Interval  `json:"interval" enum:"hour,day"`
	// TaskKPIs covers all agents together.
	TaskKPIs
	Agents              []AgentKPIs      `json:"agents"`
	Stages              []StageKPIs      `json:"stages"`
	Onboardings         OnboardingCounts `json:"onboardings"`
	IntakeToProvisioned Timing           `json:"intake_to_provisioned"`
	EndToEnd            Timing           `json:"end_to_end"`
	DocumentKPIs
	// Series has a point for every interval, oldest first.
	Series []KPIPoint `json:"series"`
}

// TaskKPIs describe some agents' tasks.
type TaskKPIs struct {
	// Tasks counts those that were completed, handed to a person or dead-lettered.
	Tasks                 int64   `json:"tasks"`
	TasksCompleted        int64   `json:"tasks_completed"`
	TasksCompletedPerHour float64 `json:"tasks_completed_per_hour"`
	FirstPassSuccessRate  float64 `json:"first_pass_success_rate"`
	Escalations           int64   `json:"escalations"`
	EscalationRate        float64 `json:"escalation_rate"`
	MeanRetriesPerTask    float64 `json:"mean_retries_per_task"`
	Attempts              int64   `json:"attempts"`
	Errors                int64   `json:"errors"`
	ErrorRate             float64 `json:"error_rate"`
}

// AgentKPIs cover all instances of one role.
type AgentKPIs struct {
	Agent string `json:"agent"`
	TaskKPIs
}

// StageKPIs cover one step of one playbook.
type StageKPIs struct {
	Playbook string `json:"playbook"`
	Stage    string `json:"stage"`
	TaskKPIs
}

// OnboardingCounts leave out follow-ups.
type OnboardingCounts struct {
	Started   int64 `json:"started"`
	Completed int64 `json:"completed"`
	Rejected  int64 `json:"rejected"`
	Cancelled int64 `json:"cancelled"`
}

// Timing is how long onboardings took from their applications, against a target. The percentiles are estimates, off
// by a quarter at most.
type Timing struct {
	Count            int64   `json:"count"`
	MeanSeconds      float64 `json:"mean_seconds"`
	P50Seconds       float64 `json:"p50_seconds"`
	P95Seconds       float64 `json:"p95_seconds"`
	TargetSeconds    float64 `json:"target_seconds"`
	WithinTarget     int64   `json:"within_target"`
	WithinTargetRate float64 `json:"within_target_rate"`
}

// DocumentKPIs cover attachments and single documents alike.
type DocumentKPIs struct {
	Documents          int64   `json:"documents"`
	CostUSD            float64 `json:"cost_usd"`
	CostPerDocumentUSD float64 `json:"cost_per_document_usd"`
}

// KPIPoint is the figures of the interval that begins at Time.
type KPIPoint struct {
	Time time.Time `json:"time"`
	TaskKPIs
	Onboardings         OnboardingCounts `json:"onboardings"`
	IntakeToProvisioned Timing           `json:"intake_to_provisioned"`
	EndToEnd            Timing           `json:"end_to_end"`
	DocumentKPIs
}

// KPIs returns the figures of a window, at a cost that follows its length and not the work done in it. A window that
// is too long gives a *domain.Refusal.
func (v *Views) KPIs(ctx context.Context, w KPIWindow) (KPIs, error) {
	now := time.Now()
	k, step, err := w.frame(now)
	if err != nil {
		return k, err
	}
	v.settle(ctx)
	tasks, workflows, err := v.readKPIs(ctx, k)
	if err != nil {
		return k, fmt.Errorf("read the KPIs: %w", err)
	}
	var (
		whole  totals
		points = make([]totals, k.To.Sub(k.From)/step)
		agents = map[string]taskCounts{}
		stages = map[[2]string]taskCounts{}
	)
	at := func(start int64) *totals { return &points[time.Unix(start, 0).Sub(k.From)/step] }
	for _, row := range tasks {
		point, stage := at(row.hour), [2]string{row.playbook, row.step}
		whole.tasks, point.tasks = whole.tasks.plus(row.taskCounts), point.tasks.plus(row.taskCounts)
		agents[row.role], stages[stage] = agents[row.role].plus(row.taskCounts), stages[stage].plus(row.taskCounts)
	}
	for _, row := range workflows {
		whole.add(row)
		at(row.hour).add(row)
	}
	// An interval that is under way counts for the time that has passed of it.
	hours := func(from, to time.Time) float64 {
		if now.After(from) && now.Before(to) {
			to = now
		}
		return max(1, to.Sub(from).Hours())
	}
	length := hours(k.From, k.To)
	all := whole.point(k.From, length)
	k.TaskKPIs, k.Onboardings, k.IntakeToProvisioned, k.EndToEnd, k.DocumentKPIs = all.TaskKPIs, all.Onboardings, all.IntakeToProvisioned, all.EndToEnd, all.DocumentKPIs
	for _, role := range slices.Sorted(maps.Keys(agents)) {
		k.Agents = append(k.Agents, AgentKPIs{Agent: role, TaskKPIs: agents[role].kpis(length)})
	}
	for _, stage := range slices.SortedFunc(maps.Keys(stages), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		k.Stages = append(k.Stages, StageKPIs{Playbook: stage[0], Stage: stage[1], TaskKPIs: stages[stage].kpis(length)})
	}
	for i := range points {
		from := k.From.Add(time.Duration(i) * step)
		k.Series = append(k.Series, points[i].point(from, hours(from, from.Add(step))))
	}
	return k, nil
}

// frame returns KPIs that have only their window, and the length of an interval.
func (w KPIWindow) frame(now time.Time) (k KPIs, step time.Duration, err error) {
	w.Length = cmp.Or(w.Length, day)
	k = KPIs{Interval: Hourly, Agents: []AgentKPIs{}, Stages: []StageKPIs{}}
	step, longest := time.Hour, maxHourly
	if w.Interval == Daily || w.Interval == "" && w.Length > hourlyByDefault {
		k.Interval, step, longest = Daily, day, maxDaily
	}
	if w.Length < 0 || w.Length > longest {
		return k, step, &domain.Refusal{Code: "bad_window", Field: "window", Message: fmt.Sprintf("by the %s, a window can be up to %dd long", k.Interval, longest/day)}
	}
	if w.Until.IsZero() {
		w.Until = now
	}
	k.To = w.Until.UTC().Add(step - 1).Truncate(step)
	k.From = k.To.Add(-w.Length).Truncate(step)
	return k, step, nil
}
