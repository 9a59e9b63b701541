package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// readTimeout bounds a scrape's look at the database.
const readTimeout = 3 * time.Second

// Sources are what a scrape reads. A figure that cannot be read is left out, and the others are still given.
type Sources struct {
	Read func() Reading
	Lag  func(context.Context) (time.Duration, error)
	// Firing counts the alerts of each kind.
	Firing  func(context.Context) (map[string]int, error)
	Leading func() bool
}

// Handler answers Prometheus.
func Handler(sources Sources) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector(sources), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	duration  = describe("agent_task_duration_ms", "Milliseconds from an attempt's assignment to its report. The quantiles cover 5 minutes.", "agent_class")
	errorRate = describe("agent_error_rate", "The share of the last 5 minutes' attempts that failed.", "agent_class")
	failures  = describe("agent_task_errors_total", "Failed attempts.", "agent_class")
	depth     = describe("queue_depth", "Tasks that wait at the dispatcher for an agent of a class, or for their retry.", "queue")
	lag       = describe("projection_lag_seconds", "The age of the oldest event that the views have yet to apply.")
	firing    = describe("usher_alerts_firing", "Alerts that have fired and have yet to resolve.", "kind")
	leader    = describe("usher_leader", "1 on the replica that dispatches, and 0 on a standby.")
)

type collector Sources

func (collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{duration, errorRate, failures, depth, lag, firing, leader} {
		out <- desc
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	for _, role := range c.Read().Roles {
		quantiles := map[float64]float64{}
		for i, q := range Quantiles {
			quantiles[q] = role.DurationsMS[i]
		}
		out <- prometheus.MustNewConstSummary(duration, role.Total.Attempts, role.Total.DurationMS, quantiles, role.Name)
		out <- prometheus.MustNewConstMetric(failures, prometheus.CounterValue, float64(role.Total.Errors), role.Name)
		gauge(errorRate, role.ErrorRate(), role.Name)
		gauge(depth, float64(role.Depth), role.Name)
	}
	if c.Leading() {
		gauge(leader, 1)
	} else {
		gauge(leader, 0)
	}
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	if behind, err := c.Lag(ctx); err == nil {
		gauge(lag, behind.Seconds())
	}
	if kinds, err := c.Firing(ctx); err == nil {
		for kind, n := range kinds {
			gauge(firing, float64(n), kind)
		}
	}
}
