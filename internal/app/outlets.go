package app

import (
	"context"
	"log/slog"
	"sync"

	watermill "github.com/ThreeDotsLabs/watermill/message"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/dispatch"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/alerts"
	"github.com/usher-onboarding/usher/internal/cloud"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/metrics"
	"github.com/usher-onboarding/usher/projections"
	"github.com/usher-onboarding/usher/projections/dynamodb"
)

// outlets are what the leading replica feeds from the log. registry and cloudWatch may be nil.
type outlets struct {
	alerts     *alerts.Sender
	registry   *dynamodb.Registry
	cloudWatch *cloud.Metrics
}

func openOutlets(ctx context.Context, cfg config.Config, storage *Storage, m messages, read func() metrics.Reading, log *slog.Logger) (o outlets, err error) {
	a := cfg.Alerts
	sinks := alerts.Sinks{Webhook: alerts.Webhook(a.WebhookURL), Pager: alerts.PagerDuty(a.PagerDuty.URL, a.PagerDuty.RoutingKey, cfg.PublicURL)}
	if arn := a.SNSTopicARN; arn != "" {
		topic, err := cloud.NewTopic(ctx, cfg.AWS, arn)
		if err != nil {
			return o, err
		}
		sinks.Topic = alerts.AsJSON(func(ctx context.Context, a alerts.Alert, body []byte) error {
			return topic.Publish(ctx, "Usher: "+a.Kind+" "+a.Status, body)
		})
	}
	if m.deadLetters != nil {
		sinks.DeadLetters = alerts.AsJSON(func(_ context.Context, a alerts.Alert, body []byte) error {
			return m.deadLetters.Publish(message.DeadLettersTopic, watermill.NewMessage(a.ID, body))
		})
	}
	o.alerts = alerts.New(alerts.Config{Store: storage.Journal, DB: storage.Operations, Sinks: sinks, Read: read, Log: log, Rules: alerts.Rules{
		Depth: a.QueueDepth.Above, DepthFor: a.QueueDepth.For, ErrorRate: float64(a.ErrorRate.Above), MinErrors: a.ErrorRate.MinErrors, ResolveAfter: a.ResolveAfter,
	}})
	if namespace := cfg.Metrics.CloudWatch.Namespace; namespace != "" {
		if o.cloudWatch, err = cloud.NewMetrics(ctx, cfg.AWS, namespace); err != nil {
			return o, err
		}
	}
	if o.registry, err = OpenRegistry(ctx, cfg); o.registry != nil && o.registry.Check(ctx) != nil {
		if err := o.registry.Rebuild(ctx, storage.Views); err != nil {
			log.Error("the agent registry cannot be made yet", "error", err)
		}
	}
	return o, err
}

// OpenRegistry returns the agents' table in DynamoDB, or nil if the registry is in the database.
func OpenRegistry(ctx context.Context, cfg config.Config) (*dynamodb.Registry, error) {
	if cfg.Registry != config.InDynamoDB {
		return nil, nil
	}
	home, err := cfg.AWS.Load(ctx, "")
	if err != nil {
		return nil, err
	}
	return dynamodb.Open(home, cfg.DynamoDB.Table), nil
}

// roster returns how dispatch reads the registry, or nil if that is made from the same log in the same database.
func (o outlets) roster() func(context.Context) (dispatch.Roster, error) {
	if o.registry == nil {
		return nil
	}
	return func(ctx context.Context) (dispatch.Roster, error) {
		roster := dispatch.Roster{}
		for paging := (projections.Paging{Limit: 1000}); ; {
			page, err := o.registry.Agents(ctx, paging)
			for _, agent := range page.Items {
				if agent.Status == domain.Idle {
					roster[agent.ID] = agent.Capabilities
				}
			}
			if paging.After = page.Next; err != nil || page.Next == "" {
				return roster, err
			}
		}
	}
}

func (e *Engine) feedOutlets(ctx context.Context) {
	var wg sync.WaitGroup
	defer wg.Wait()
	if e.outlets.registry != nil {
		wg.Go(func() { e.outlets.registry.Run(ctx, e.Views, e.log) })
	}
	if e.outlets.cloudWatch != nil {
		wg.Go(func() { e.publishMetrics(ctx) })
	}
	if e.tracer != nil {
		wg.Go(func() { e.tracer.Follow(ctx, e.Journal, e.Operations) })
	}
	e.outlets.alerts.Run(ctx)
}
