package e2e

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/testservice"
)

// scrape returns the value of each series at /metrics.
func (c client) scrape() map[string]float64 {
	c.t.Helper()
	values := map[string]float64{}
	for line := range strings.Lines(c.send("GET", "/metrics", "").want(200).body) {
		if i := strings.LastIndex(line, " "); line[0] != '#' {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[i:]), 64)
			require.NoError(c.t, err)
			values[line[:i]] = value
		}
	}
	return values
}

func (c client) awaitMetric(series string, want float64) {
	c.t.Helper()
	await(c.t, series, func() bool {
		got, listed := c.scrape()[series]
		return listed && got == want
	})
}

// highest returns the highest value that a metric has had. Its dimensions are names and values in turn.
func (c cloud) highest(metric string, dimensions ...string) (value float64, published bool) {
	c.t.Helper()
	input := &cloudwatch.GetMetricStatisticsInput{
		Namespace: new("Usher/test"), MetricName: &metric, Statistics: []types.Statistic{types.StatisticMaximum},
		StartTime: new(time.Now().Add(-time.Hour)), EndTime: new(time.Now().Add(time.Hour)), Period: new(int32(7200)),
	}
	for i := 0; i < len(dimensions); i += 2 {
		input.Dimensions = append(input.Dimensions, types.Dimension{Name: &dimensions[i], Value: &dimensions[i+1]})
	}
	got, err := cloudwatch.NewFromConfig(c.config(testservice.MotoRegion)).GetMetricStatistics(c.t.Context(), input)
	require.NoError(c.t, err)
	for _, point := range got.Datapoints {
		value, published = max(value, *point.Maximum), true
	}
	return value, published
}

func TestAnErrorRateIsMeasuredOnEveryReplicaAndPagesOnceAcrossATakeover(t *testing.T) {
	t.Parallel()
	_, database := onPostgres(t)
	amazon, pager, hook := onAWS(t), newOutlet(t), newOutlet(t)
	outside, connectors := outsideWorld(t)
	leader, standby := replicas(t, database, connectors, quickRetries, noBreakers, roles(strings.Join(onboardingRoles, ",")), set(amazon.Env()...), hook.getsAlerts, set(
		"USHER_METRICS_CLOUDWATCH_NAMESPACE=Usher/test", "USHER_ALERTS_PAGERDUTY_ROUTING_KEY=0123456789abcdef0123456789abcdef",
		"USHER_ALERTS_PAGERDUTY_URL="+pager.url+"/v2/enqueue", "USHER_ALERTS_ERROR_RATE_ABOVE=0.5", "USHER_ALERTS_RESOLVE_AFTER=1ms"))
	const (
		rate = `agent_error_rate{agent_class="provisioning"}`
		p99  = `agent_task_duration_ms{agent_class="provisioning",quantile="0.99"}`
	)
	assert.Subset(t, standby.scrape(), map[string]float64{rate: 0, p99: 0, `queue_depth{queue="summarizer"}`: 0, "usher_leader": 0})
	assert.Contains(t, standby.scrape(), "projection_lag_seconds")
	assert.Contains(t, standby.run("doctor").stdout, "ok    PagerDuty")
	assert.Empty(t, pager.bodies.String()+hook.bodies.String(), "the doctor pages nobody")

	outside.fault("scim", `{"status": 500, "count": 6, "delay_ms": 50}`)
	leader.awaitStatus(leader.apply(application(active)), "completed")
	for _, s := range []*server{leader, standby} {
		s.awaitMetric(rate, 6.0/8) // the workspace and the last grant succeed
		s.awaitMetric(`usher_alerts_firing{kind="error_rate"}`, 1)
	}
	slowest := standby.scrape()[p99]
	assert.GreaterOrEqual(t, slowest, 49.0)
	assert.Subset(t, leader.scrape(), map[string]float64{p99: slowest, "usher_leader": 1})
	pager.await("", 1)
	hook.await("error_rate", 1)
	letter := hook.await("dead_letter", 2)
	assert.Equal(t, []string{"firing", "resolved", letter[0].ID}, []string{letter[0].Status, letter[1].Status, letter[1].ID})

	leader.process.stop() // a kill could fall between an alert's sending and the note of it
	await(t, "the new leader's metrics", func() bool {
		value, _ := amazon.highest("agent.error_rate", "Role", "provisioning")
		return value == 0.75
	})
	duration, _ := amazon.highest("agent.task.duration_ms", "Role", "provisioning", "Percentile", "p99")
	assert.Equal(t, slowest, duration)
	_, depth := amazon.highest("queue.depth", "Role", "summarizer")
	_, lag := amazon.highest("projection.lag_seconds")
	assert.True(t, depth && lag)

	for _, id := range applyAll(t, 1, 2, standby) {
		standby.awaitStatus(id, "completed")
	}
	paged := pager.await("", 2)
	id := hook.await("error_rate", 2)[0].ID
	assert.Equal(t, []alert{{Action: "trigger", DedupKey: id}, {Action: "resolve", DedupKey: id}}, paged)
	standby.awaitMetric(`usher_alerts_firing{kind="error_rate"}`, 0)

	type figures struct {
		Agent     string
		Completed int     `json:"tasks_completed"`
		FirstPass float64 `json:"first_pass_success_rate"`
		Retries   float64 `json:"mean_retries_per_task"`
	}
	kpis := get[struct {
		Agents   []figures
		EndToEnd struct {
			Within int `json:"within_target"`
		} `json:"end_to_end"`
	}](standby.client, "/v1/kpis?window=7d")
	assert.Contains(t, kpis.Agents, figures{"provisioning", 6, 5.0 / 7, (3.0 + 2) / 7})
	assert.Equal(t, 3, kpis.EndToEnd.Within)
}

func TestABacklogSignalsScaleOutOnceAcrossARestart(t *testing.T) {
	t.Parallel()
	hook := newOutlet(t)
	s := serve(t, roles("[]"), hook.getsAlerts, set(

		"USHER_ALERTS_QUEUE_DEPTH_ABOVE=2", "USHER_ALERTS_QUEUE_DEPTH_FOR=1ms", "USHER_ALERTS_RESOLVE_AFTER=1ms"))
	applyAll(t, 0, 3, s)
	s.awaitMetric(`queue_depth{queue="intake"}`, 3)
	id := hook.await("scale_out", 1)[0].ID
	s.process.stop()
	s.start(roles(strings.Join(onboardingRoles, ",")), set("USHER_ALERTS_QUEUE_DEPTH_ABOVE=100"))
	assert.Equal(t, []string{id + " intake firing", id + " intake resolved"},
		each(hook.await("scale_out", 2), func(a alert) string { return a.ID + " " + a.Role + " " + a.Status }))
	for query, field := range map[string]string{
		"window=soon": "window", "window=0h": "window", "window=99999d": "window", "window=32d&interval=hour": "window",
		"interval=week": "interval", "until=today": "until", "until=0002-01-01T00:00:00Z": "until",
	} {
		assert.Equal(t, field, s.send("GET", "/v1/kpis?"+query, "").problem(422).field(), query)
	}
}
