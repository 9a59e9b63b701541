// Package wire holds subscriptions as the API takes and shows them, apart from the stores that the API may not import.
package wire

import (
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/projections"
)

// SubscriptionRequest asks for a subscription.
type SubscriptionRequest struct {
	URL         string            `json:"url"`
	Description string            `json:"description,omitempty"`
	Types       []string          `json:"types,omitempty" doc:"Event types. One that ends in * is a prefix. Without any, all are sent."`
	Workflow    domain.WorkflowID `json:"workflow_id,omitempty"`
	Family      bool              `json:"family,omitempty" doc:"Adds the workflow's attached files, follow-ups and screenings."`
	Personal    bool              `json:"personal,omitempty" doc:"Adds the sealed parts, which hold personal data."`
	After       *string           `json:"after,omitempty" doc:"A position of the feed, now (the default), or an empty string for the log's beginning."`
}

// Terms are what never changes of a subscription.
type Terms struct {
	URL         string `json:"url"`
	Description string `json:"description,omitempty"`
	projections.FeedFilter
	Personal  bool      `json:"personal"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
}

// Subscription is a subscription as it stands.
type Subscription struct {
	ID string `json:"id"`
	Terms
	Status string `json:"status" enum:"active,failing,disabled"`
	// Position is the one up to which every event has been delivered.
	Position string `json:"position"`
	// LagSeconds is the age of the log's first event after Position.
	LagSeconds float64 `json:"lag_seconds"`
	// Failing counts the workflows whose next event waits to be tried again.
	Failing   int            `json:"failing_workflows"`
	Delivered int64          `json:"delivered"`
	LastError *DeliveryError `json:"last_error,omitempty"`
	// Secret is given once, when the subscription is made.
	Secret string `json:"secret,omitempty"`
}

// DeliveryError is a failed attempt. It never quotes the subscriber's reply.
type DeliveryError struct {
	Time    time.Time `json:"time"`
	Message string    `json:"message"`
	// Position and Workflow are the event's.
	Position string            `json:"position,omitempty"`
	Workflow domain.WorkflowID `json:"workflow_id,omitempty"`
}
