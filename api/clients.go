package api

import (
	"context"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/projections"
)

func (s *server) clientRoutes() {
	route(s, get("/v1/clients", "list-clients", "List clients, oldest first"),
		func(ctx context.Context, in *Paged) (*reply[projections.Page[projections.ClientSummary]], error) {
			return answer(s.Views.Clients(ctx, in.paging()))
		})
	route(s, get("/v1/clients/{id}", "get-client", "Read a client"),
		func(ctx context.Context, in *ByID) (*reply[projections.Client], error) {
			return answer(s.Views.Client(ctx, domain.ClientID(in.ID)))
		})
}
