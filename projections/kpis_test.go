package projections

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/observe"
)

func (r *rig) failTask(id domain.TaskID, failure message.Failure, times int) {
	for range times {
		r.report(id, message.Report{Outcome: message.Failed, Error: &failure, Envelope: message.Envelope{State: []byte("{}")}})
	}
}

func (r *rig) passTasks(ids ...domain.TaskID) {
	for _, id := range ids {
		if id.Step() == "documents" {
			r.command(id, domain.CompleteGathering{Facts: domain.Facts{Confidence: 1}, Delta: domain.State("{}")})
		} else {
			r.complete(id, 1, []byte("{}"))
		}
	}
}

func (r *rig) decideTask(id domain.TaskID, decision domain.Decision) {
	r.command(id, domain.DecideTask{Decision: decision, By: "manager", Reason: "sample", At: r.now})
}

// kpiHistory records, from noon:
//
//	a  needs no retry, is provisioned after exactly 4 h, and ends after exactly 24 h
//	b  fails intake twice, is flagged by verification and reviewed twice, and is provisioned by hand, too late
//	c  is deferred once, climbs the whole ladder in intake, and is rejected
//	d1 and d2 are documents: one costs 3 cents before it is cancelled, and the other is locked
func (r *rig) kpiHistory() {
	outage := message.Failure{Code: "outage"}
	for _, id := range []domain.WorkflowID{"a", "b", "c"} {
		r.start(id, "Sample Ltd")
	}
	r.passTasks("a.intake", "a.documents", "a.verify", "a.create_workspace")
	r.failTask("b.intake", outage, 2)
	r.passTasks("b.intake", "b.documents", "b.create_workspace")
	r.complete("b.verify", 0.5, []byte("{}"))
	r.decideTask("b.review", domain.RequestInfo)
	r.report("b.request_info", message.Report{Outcome: message.Deferred, Error: &outage, Envelope: message.Envelope{State: []byte("{}")}})
	r.passTasks("b.request_info")
	r.decideTask("b.review.2", domain.Approve)
	r.failTask("b.grant_access", message.Failure{Code: "refused", Permanent: true}, 1)

	r.report("c.intake", message.Report{Outcome: message.Deferred, Error: &outage, Envelope: message.Envelope{State: []byte("{}")}})
	r.failTask("c.intake", outage, 4)
	r.passTasks("c.intake.2.recheck")
	r.failTask("c.intake.3", outage, 4)
	r.failTask("c.intake.4", outage, 4)
	r.decideTask("c.intake.5.escalation", domain.Reject)

	r.startDocuments("d1", "d2")
	r.report("d1.extract_html", message.Report{Outcome: message.Completed, CostUSD: 0.03, Envelope: message.Envelope{Confidence: 1, State: []byte("{}")}})
	r.cancel("d1", "sent twice")
	r.failTask("d2.extract_html", message.Failure{Code: document.FaultLocked, Permanent: true}, 1)

	r.now = noon.Add(4 * time.Hour)
	r.passTasks("a.grant_access")
	r.now = noon.Add(6 * time.Hour)
	r.decideTask("b.grant_access", domain.Complete)
	r.now = noon.Add(24 * time.Hour)
	r.passTasks("a.welcome")
	r.now = noon.Add(30 * time.Hour)
	r.passTasks("b.welcome")
}

func testKPIs(r *rig) {
	r.kpiHistory()
	v := r.caughtUp()
	window := KPIWindow{Length: 40 * time.Hour, Until: noon.Add(40 * time.Hour)}
	k := must(v.KPIs(r.Context(), window))(r)

	figures := func(tasks, completed, firstPass, escalations, retries, attempts, errors float64) TaskKPIs {
		return TaskKPIs{
			Tasks: int64(tasks), TasksCompleted: int64(completed), TasksCompletedPerHour: completed / 40, FirstPassSuccessRate: firstPass / tasks,
			Escalations: int64(escalations), EscalationRate: escalations / tasks, MeanRetriesPerTask: retries / tasks,
			Attempts: int64(attempts), Errors: int64(errors), ErrorRate: errors / attempts,
		}
	}
	assert.Equal(r, []AgentKPIs{
		{"communications", figures(3, 3, 3, 0, 0, 3, 0)},
		{"extractor-html", figures(1, 1, 1, 0, 0, 1, 0)},
		{"intake", figures(5, 2, 1, 1, 2+3*3, 1+3+12, 2+12)},
		{"provisioning", figures(4, 3, 3, 1, 0, 4, 1)},
		{"verification", figures(3, 3, 3, 1, 0, 3, 0)},
	}, k.Agents)
	assert.Equal(r, figures(16, 12, 11, 3, 11, 27, 15), k.TaskKPIs)
	assert.Equal(r, []string{
		"document extract_html 0/1", "onboarding create_workspace 0/2", "onboarding grant_access 1/2", "onboarding intake 14/17",
		"onboarding request_info 0/1", "onboarding verify 0/2", "onboarding welcome 0/2",
	}, pluck(k.Stages, func(s StageKPIs) string { return fmt.Sprintf("%s %s %d/%d", s.Playbook, s.Stage, s.Errors, s.Attempts) }))
	assert.Equal(r, OnboardingCounts{Started: 3, Completed: 2, Rejected: 1}, k.Onboardings)
	const h = 3600
	assert.Equal(r, Timing{Count: 2, MeanSeconds: 5 * h, P50Seconds: 4 * h, P95Seconds: 6 * h, TargetSeconds: 4 * h, WithinTarget: 1, WithinTargetRate: 0.5}, k.IntakeToProvisioned)
	assert.Equal(r, Timing{Count: 2, MeanSeconds: 27 * h, P50Seconds: 24 * h, P95Seconds: 30 * h, TargetSeconds: 24 * h, WithinTarget: 1, WithinTargetRate: 0.5}, k.EndToEnd)
	assert.Equal(r, DocumentKPIs{Documents: 2, CostUSD: 0.03, CostPerDocumentUSD: 0.015}, k.DocumentKPIs)

	completed := make([]int64, 40)
	completed[0], completed[4], completed[24], completed[30] = 9, 1, 1, 1
	assert.Equal(r, completed, pluck(k.Series, func(p KPIPoint) int64 { return p.TasksCompleted }))
	assert.Equal(r, []time.Time{noon, noon, noon.Add(40 * time.Hour)}, []time.Time{k.From, k.Series[0].Time, k.To})

	daily := must(v.KPIs(r.Context(), KPIWindow{Length: 3 * day, Until: noon.Add(day)}))(r)
	assert.Equal(r, []int64{0, 10, 2}, pluck(daily.Series, func(p KPIPoint) int64 { return p.TasksCompleted }))
	assert.Equal(r, k.EndToEnd, daily.EndToEnd)
	later := must(v.KPIs(r.Context(), KPIWindow{Until: noon.Add(3 * day)}))(r)
	assert.Equal(r, TaskKPIs{}, later.TaskKPIs)
	assert.Len(r, later.Series, 24)
	_, err := v.KPIs(r.Context(), KPIWindow{Length: 32 * day, Interval: Hourly})
	assert.ErrorContains(r, err, "up to 31d")

	// Replicas take turns at batches of every size, and each has missed what the others applied.
	records := must(r.journal.ReadAll(r.Context(), "", pageSize))(r)
	require.NoError(r, v.empty(r.Context()))
	var after eventstore.Position
	for size := 1; len(records) > 0; size = size%7 + 1 {
		batch := records[:min(size, len(records))]
		if size%2 == 0 {
			v.starts = observe.Starts{}
		}
		require.NoError(r, v.apply(r.Context(), after, batch))
		after, records = batch[len(batch)-1].Position, records[len(batch):]
	}
	assert.Equal(r, k, must(v.KPIs(r.Context(), window))(r))
}

var kpiOnboardings = flag.Int("kpi-onboardings", 2000, "how many onboardings BenchmarkKPIs spreads over 30 days")

// BenchmarkKPIs tallies the records that bear on the KPIs, with no log behind them, and times the answers.
func BenchmarkKPIs(b *testing.B) {
	r := newRig(b, newSQLite(b))
	v, hashes := r.caughtUp(), r.rules.Hashes()
	u := newUpdate(v, 0)
	for n := range *kpiOnboardings {
		id := domain.WorkflowID(fmt.Sprint("w", n))
		at := noon.Add(30 * day / time.Duration(*kpiOnboardings) * time.Duration(n))
		measure := func(stream domain.Stream, event domain.Event) {
			require.NoError(b, u.measure(b.Context(), &eventstore.Record{Stream: stream, Workflow: id, Time: at}, event))
		}
		measure(id.Stream(), domain.WorkflowStarted{PlaybookHash: hashes[0], PolicyHash: hashes[1]})
		at = at.Add(time.Second << (n % 17) * time.Duration(10+n%10) / 10)
		for _, step := range []domain.WorkflowID{"intake", "verify", "create_workspace", provisioningStep, "welcome"} {
			measure(domain.TaskID(id+"."+step).Stream(), domain.TaskCompleted{Agent: "a-1", Attempt: 1})
		}
		measure(id.Stream(), domain.StepAccepted{Task: domain.TaskID(id + "." + provisioningStep), Facts: domain.Facts{Confidence: 1}})
		measure(id.Stream(), domain.WorkflowEnded{Status: domain.Completed})
	}
	require.True(b, must(v.db.WriteIf(b.Context(), statement("UPDATE view_checkpoint SET version = version"), u.finish()))(b))
	for _, length := range []time.Duration{day, 7 * day, 30 * day} {
		b.Run(fmt.Sprint(int(length/day), "d"), func(b *testing.B) {
			for b.Loop() {
				require.NotZero(b, must(v.KPIs(b.Context(), KPIWindow{Length: length, Until: noon.Add(30 * day)}))(b).EndToEnd.Count)
			}
		})
	}
}
