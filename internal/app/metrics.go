package app

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/cloud"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/metrics"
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
