package api

import (
	"context"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/internal/subscriptions/wire"
	"github.com/usher-onboarding/usher/projections"
)

// Subscriptions keeps webhook subscriptions. Without it there are no such routes.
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
	if s.Subscriptions == nil {
		return
	}
	const one = subscriptionsPath + "/{id}"
	route(s, post[wire.SubscriptionRequest](s, subscriptionsPath, "create-subscription", "Have events sent to a webhook", http.StatusCreated),
		func(ctx context.Context, in *struct{ Raw }) (*subscriptionReply, error) {
			body, err := decode[wire.SubscriptionRequest](&in.Raw)
			if err != nil {
				return nil, err
			}
			made, err := s.Subscriptions.Create(ctx, body, access.Of(ctx).Name)
			return &subscriptionReply{Location: subscriptionsPath + "/" + made.ID, Body: made}, err
		})
	route(s, get(subscriptionsPath, "list-subscriptions", "List subscriptions, oldest first"),
		func(ctx context.Context, in *Paged) (*reply[projections.Page[wire.Subscription]], error) {
			return answer(s.Subscriptions.List(ctx, in.paging()))
		})
	route(s, get(one, "get-subscription", "Read a subscription, with its lag and its last error"),
		func(ctx context.Context, in *ByID) (*reply[wire.Subscription], error) {
			return answer(s.Subscriptions.Get(ctx, in.ID))
		})
	route(s, post[rewindBody](s, one+"/rewind", "rewind-subscription", "Send events again from a position", http.StatusOK),
		func(ctx context.Context, in *command) (*reply[wire.Subscription], error) {
			body, err := decode[rewindBody](&in.Raw)
			if err != nil {
				return nil, err
			}
			return answer(s.Subscriptions.Rewind(ctx, in.ID, body.After))
		})
	route(s, huma.Operation{Method: http.MethodDelete, Path: one, OperationID: "delete-subscription", Summary: "End a subscription"},
		func(ctx context.Context, in *ByID) (*struct{}, error) { return nil, s.Subscriptions.Delete(ctx, in.ID) })
	path := s.api.OpenAPI().Paths[one]
	path.Delete.Responses = map[string]*huma.Response{"204": path.Delete.Responses["204"], "default": {Description: "A problem", Content: map[string]*huma.MediaType{
		problemType: {Schema: s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Problem](), true, "")},
	}}}
}
