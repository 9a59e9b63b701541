package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/alerts"
	"github.com/usher-onboarding/usher/internal/cloud"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/metrics"
	"github.com/usher-onboarding/usher/internal/tracing"
	"github.com/usher-onboarding/usher/internal/webhook"
)

const metricsInterval = 30 * time.Second

func (e *Engine) metricsHandler() http.Handler {
	return metrics.Handler(metrics.Sources{Read: e.meter.Read, Lag: e.Views.Lag, Firing: e.outlets.alerts.Firing, Leading: e.staffed.Load})

}

// rolesOf returns the roles that are measured from the start: the built-in ones, and those that the playbook adds.
func rolesOf(rules domain.Rulebook) []string {
	roles := slices.Clone(config.Roles)
	if rules.Onboarding != nil {
		for _, step := range rules.Onboarding.Playbook.Steps {
			if step.Role != "" && step.Capability != domain.GatherDocuments {
				roles = append(roles, step.Role)
			}
		}
	}
	return roles
}

func (e *Engine) publishMetrics(ctx context.Context) {
	tick := time.NewTicker(metricsInterval)
	defer tick.Stop()
	for {
		if err := e.outlets.cloudWatch.Put(ctx, e.cloudWatchData(ctx)...); err != nil && ctx.Err() == nil {
			e.log.Warn("the metrics could not be published", "error", err)
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			return
		}
	}
}

func (e *Engine) cloudWatchData(ctx context.Context) (data []cloud.Datum) {
	for _, role := range e.meter.Read().Roles {
		data = append(data,
			cloud.Datum{Metric: cloud.DepthMetric, Role: role.Name, Value: float64(role.Depth)},
			cloud.Datum{Metric: cloud.ErrorRateMetric, Role: role.Name, Value: role.ErrorRate()})
		for i, q := range metrics.Quantiles {
			data = append(data, cloud.Datum{Metric: cloud.DurationMetric, Role: role.Name, Percentile: fmt.Sprintf("p%.0f", 100*q), Value: role.DurationsMS[i]})
		}
	}
	ctx, cancel := context.WithTimeout(ctx, cloud.CallTimeout)
	defer cancel()
	if lag, err := e.Views.Lag(ctx); err == nil { // the views log their own trouble
		data = append(data, cloud.Datum{Metric: cloud.LagMetric, Value: lag.Seconds()})
	}
	return data
}

func tracingConfig(t config.Tracing) tracing.Config {
	return tracing.Config{Endpoint: t.Endpoint, Headers: t.Headers, SampleRatio: float64(t.SampleRatio)}
}

// openTracer returns nil unless tracing is on.
func openTracer(ctx context.Context, cfg config.Config, service string, log *slog.Logger) (*tracing.Tracer, error) {
	if cfg.Tracing.Endpoint == "" {
		return nil, nil
	}
	return tracing.New(ctx, tracingConfig(cfg.Tracing), service, log)
}

func openEngineTracer(ctx context.Context, cfg config.Config, storage *Storage, log *slog.Logger) (*tracing.Tracer, error) {
	if cfg.Tracing.Endpoint != "" {
		if err := tracing.Begin(ctx, storage.Journal, storage.Operations); err != nil {
			return nil, err
		}
	}
	return openTracer(ctx, cfg, "usher", log)
}

var routingKeyPattern = regexp.MustCompile(`^[A-Za-z0-9]{32}$`)

// monitorChecks raise no alert, and send no span.
func monitorChecks(cfg config.Config) (checks []agents.Probe) {
	if address := cfg.Alerts.WebhookURL; address != "" {
		checks = append(checks, agents.Probe{Name: "alert webhook", Run: func(ctx context.Context) error {
			return webhook.Reach(ctx, address, "alerts.webhook_url")
		}})
	}
	if pager := cfg.Alerts.PagerDuty; pager.RoutingKey != "" {
		checks = append(checks, agents.Probe{Name: "PagerDuty", Run: func(ctx context.Context) error {
			if !routingKeyPattern.MatchString(pager.RoutingKey) {
				return errors.New("alerts.pagerduty.routing_key is not 32 letters and digits: copy the integration key of an Events API v2 integration")
			}
			return webhook.Reach(ctx, cmp.Or(pager.URL, alerts.PagerDutyURL), "alerts.pagerduty.url")
		}})
	}
	if t := cfg.Tracing.OrOpenTelemetry(os.Getenv); t.Endpoint != "" {
		checks = append(checks, agents.Probe{Name: "trace collector", Run: tracingConfig(t).Check})
	}
	return checks
}
