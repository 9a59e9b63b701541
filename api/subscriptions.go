package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/internal/subscriptions/wire"
	"github.com/usher-onboarding/usher/projections"
)

// Subscriptions keeps webhook subscriptions.
type Subscriptions interface {
	Create(ctx context.Context, req wire.SubscriptionRequest, by string) (wire.Subscription, error)
	List(ctx context.Context, p projections.Paging) (projections.Page[wire.Subscription], error)
	Get(ctx context.Context, id string) (wire.Subscription, error)
	Rewind(ctx context.Context, id string, after *string) (wire.Subscription, error)
	Delete(ctx context.Context, id string) error
}

const subscriptionsPath = "/v1/subscriptions"

type rewindBody struct {
	After *string `json:"after,omitempty" doc:"A position of the feed, now, or an empty string for the log's beginning. Without it, delivery goes on from where it stands."`
}

type subscriptionReply struct {
	Location string `header:"Location"`
	Body     wire.Subscription
}

func (s *server) subscriptionRoutes() {
	const one = subscriptionsPath + "/{id}"
	route(s, post[wire.SubscriptionRequest](s, subscriptionsPath, "create-subscription", "Have events sent to a webhook", http.StatusCreated),
		func(ctx context.Context, in *struct{ request.Raw }) (*subscriptionReply, error) {
			body, err := request.Decode[wire.SubscriptionRequest](&in.Raw)
			if err != nil {
				return nil, err
			}
			made, err := s.Subscriptions.Create(ctx, body, access.Of(ctx).Name)
			return &subscriptionReply{Location: subscriptionsPath + "/" + made.ID, Body: made}, err
		})
	route(s, get(subscriptionsPath, "list-subscriptions", "List subscriptions, oldest first"),
		func(ctx context.Context, in *request.Paged) (*reply[projections.Page[wire.Subscription]], error) {
			return answer(s.Subscriptions.List(ctx, in.Paging()))
		})
	route(s, get(one, "get-subscription", "Read a subscription, with its lag and its last error"),
		func(ctx context.Context, in *request.ByID) (*reply[wire.Subscription], error) {
			return answer(s.Subscriptions.Get(ctx, in.ID))
		})
	route(s, post[rewindBody](s, one+"/rewind", "rewind-subscription", "Send events again from a position", http.StatusOK),
		func(ctx context.Context, in *command) (*reply[wire.Subscription], error) {
			body, err := request.Decode[rewindBody](&in.Raw)
			if err != nil {
				return nil, err
			}
			return answer(s.Subscriptions.Rewind(ctx, in.ID, body.After))
		})
	route(s, huma.Operation{Method: http.MethodDelete, Path: one, OperationID: "delete-subscription", Summary: "End a subscription"},
		func(ctx context.Context, in *request.ByID) (*struct{}, error) {
			return nil, s.Subscriptions.Delete(ctx, in.ID)
		})
}
