package alerts

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/usher-onboarding/usher/internal/webhook"
)

// Sink sends one alert somewhere.
type Sink func(context.Context, Alert) error

// Sinks are the places beside the server's log to which alerts go. Any may be nil.
type Sinks struct {
	// Webhook and Topic are given every alert.
	Webhook, Topic Sink
	// Pager is given those of error rates, and DeadLetters each dead letter as it fires.
	Pager, DeadLetters Sink
}

// AsJSON returns a sink that hands each alert to send, with its JSON.
func AsJSON(send func(ctx context.Context, a Alert, body []byte) error) Sink {
	return func(ctx context.Context, a Alert) error {
		return send(ctx, a, []byte(a.json()))
	}
}

// Webhook returns the sink that posts to an address, or nil if the address is empty.
func Webhook(address string) Sink {
	if address == "" {
		return nil
	}
	post := webhook.Poster("the alert webhook", address, "alerts.webhook_url")
	return AsJSON(func(ctx context.Context, _ Alert, body []byte) error { return post(ctx, body) })
}

// PagerDutyURL is where the Events API v2 is, for accounts outside the EU's service region.
const PagerDutyURL = "https://events.pagerduty.com/v2/enqueue"

type pagerEvent struct {
	RoutingKey string        `json:"routing_key"`
	Action     string        `json:"event_action"`
	DedupKey   string        `json:"dedup_key"`
	Payload    *pagerPayload `json:"payload,omitempty"`
	Client     string        `json:"client,omitempty"`
	ClientURL  string        `json:"client_url,omitempty"`
}

type pagerPayload struct {
	Summary   string `json:"summary"`
	Source    string `json:"source"`
	Severity  string `json:"severity"`
	Timestamp string `json:"timestamp"`
	Component string `json:"component"`
	Class     string `json:"class"`
}

// PagerDuty returns the sink that triggers and resolves incidents, or nil if the routing key is empty. The address
// defaults to PagerDutyURL. home is where people reach this service, if that is known.
func PagerDuty(address, routingKey, home string) Sink {
	if routingKey == "" {
		return nil
	}
	post := webhook.Poster("PagerDuty", cmp.Or(address, PagerDutyURL), "alerts.pagerduty")
	return func(ctx context.Context, a Alert) error {
		event := pagerEvent{RoutingKey: routingKey, Action: "resolve", DedupKey: a.ID}
		if a.Status == Firing {
			event.Action, event.Client, event.ClientURL = "trigger", "Usher", home
			event.Payload = &pagerPayload{
				Summary: a.Text, Source: cmp.Or(home, "usher"), Severity: "critical", Timestamp: a.Time.Format(time.RFC3339), Component: a.Role, Class: a.Kind,
			}
		}
		body, err := json.Marshal(event)
		if err != nil {
			return err
		}
		return post(ctx, body)
	}
}
