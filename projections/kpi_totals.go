package projections

import (
	"context"
	"database/sql"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// In these rows, hour is the start of the interval.
type (
	taskRow struct {
		taskCell
		taskCounts
	}
	workflowRow struct {
		workflowCell
		sum
	}
)

func (v *Views) readKPIs(ctx context.Context, k KPIs) (tasks []taskRow, workflows []workflowRow, err error) {
	tx, err := v.db.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = tx.Rollback() }()
	const within = " WHERE period = $1 AND start_s >= $2 AND start_s < $3"
	window := []any{string(k.Interval), k.From.Unix(), k.To.Unix()}
	tasks, err = sqldb.Collect(ctx, tx, func(rows *sql.Rows, r *taskRow) error {
		return rows.Scan(&r.hour, &r.playbook, &r.step, &r.role, &r.ended, &r.completed, &r.firstPass, &r.escalated, &r.retries, &r.attempts, &r.errors)
	}, "SELECT start_s, playbook, step, role, ended, completed, first_pass, escalated, retries, attempts, errors FROM kpi_tasks"+within, window...)
	if err != nil {
		return nil, nil, err
	}
	workflows, err = sqldb.Collect(ctx, tx, func(rows *sql.Rows, r *workflowRow) error {
		return rows.Scan(&r.hour, &r.figure, &r.bin, &r.n, &r.total)
	}, "SELECT start_s, figure, bin, n, total FROM kpi_workflows"+within, window...)
	return tasks, workflows, err
}

// totals adds up rows.
type totals struct {
	tasks   taskCounts
	figures map[string]histogram
}

func (t *totals) add(row workflowRow) {
	if t.figures == nil {
		t.figures = map[string]histogram{}
	}
	if t.figures[row.figure] == nil {
		t.figures[row.figure] = histogram{}
	}
	t.figures[row.figure][row.bin] = t.figures[row.figure][row.bin].plus(row.sum)
}

func (t *totals) point(at time.Time, hours float64) KPIPoint {
	count := func(figure string) int64 { return t.figures[figure].sum().n }
	cost, documents := t.figures[figureCost].sum().total, count(figureDocuments)
	return KPIPoint{
		Time: at, TaskKPIs: t.tasks.kpis(hours),
		Onboardings: OnboardingCounts{
			Started: count(figureStarted), Completed: count(figureCompleted),
			Rejected: count(string(domain.Rejected)), Cancelled: count(string(domain.Cancelled)),
		},
		IntakeToProvisioned: t.figures[figureProvisioned].timing(provisioningTarget), EndToEnd: t.figures[figureCompleted].timing(endToEndTarget),
		DocumentKPIs: DocumentKPIs{Documents: documents, CostUSD: message.USD(cost), CostPerDocumentUSD: quotient(cost, documents) / 1e6},
	}
}

func (c taskCounts) plus(o taskCounts) taskCounts {
	return taskCounts{
		c.ended + o.ended, c.completed + o.completed, c.firstPass + o.firstPass, c.escalated + o.escalated,
		c.retries + o.retries, c.attempts + o.attempts, c.errors + o.errors,
	}
}

func (c taskCounts) kpis(hours float64) TaskKPIs {
	return TaskKPIs{
		Tasks: c.ended, TasksCompleted: c.completed, TasksCompletedPerHour: float64(c.completed) / hours,
		FirstPassSuccessRate: quotient(c.firstPass, c.ended), MeanRetriesPerTask: quotient(c.retries, c.ended),
		// A review can fall in a later interval than the task that led to it.
		Escalations: c.escalated, EscalationRate: min(1, quotient(c.escalated, c.ended)),
		Attempts: c.attempts, Errors: c.errors, ErrorRate: quotient(c.errors, c.attempts),
	}
}

func quotient(part, whole int64) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// histogram holds the sum of each bin.
type histogram map[int]sum

func (h histogram) sum() (all sum) {
	for _, s := range h {
		all = all.plus(s)
	}
	return all
}

// timing reads a histogram of milliseconds. A percentile is the mean of the bin in which it lies.
func (h histogram) timing(target time.Duration) Timing {
	all := h.sum()
	seconds := func(s sum) float64 { return quotient(s.total, s.n) / 1000 }
	t := Timing{Count: all.n, MeanSeconds: seconds(all), TargetSeconds: target.Seconds()}
	var below int64
	for _, bin := range slices.Sorted(maps.Keys(h)) {
		for share, percentile := range map[float64]*float64{0.5: &t.P50Seconds, 0.95: &t.P95Seconds} {
			if below < int64(math.Ceil(share*float64(all.n))) {
				*percentile = seconds(h[bin])
			}
		}
		if below += h[bin].n; bin <= binOf(target) {
			t.WithinTarget = below
		}
	}
	t.WithinTargetRate = quotient(t.WithinTarget, all.n)
	return t
}
