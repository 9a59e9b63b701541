package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
)

type erasureReply struct {
	Status int
	Body   commands.Erasure
}

// erasureRoutes serves clients, and the documents and inbox items that belong to none.
func (s *server) erasureRoutes() {
	for _, kind := range []struct{ path, name string }{{"clients", "client"}, {"documents", "document"}, {"inbox", "inbox-item"}} {
		path := "/v1/" + kind.path + "/{id}/"
		erase := post[reasonBody](s, path+"erase", "erase-"+kind.name, "Erase it for good, and get a receipt", http.StatusOK)
		erase.Responses = map[string]*huma.Response{"202": {Description: "It is recorded, and has yet to be done. The body is as for 200"}}
		route(s, erase, func(ctx context.Context, in *command) (*erasureReply, error) {
			e, err := demand(ctx, in, s.Commands.EraseClient)
			if e.Status != commands.ErasureDone {
				return &erasureReply{Status: http.StatusAccepted, Body: e}, err
			}
			return &erasureReply{Status: http.StatusOK, Body: e}, err
		})
		route(s, get(path+"erasure", "get-"+kind.name+"-erasure", "Read its legal hold, and how far its erasure has come"),
			func(ctx context.Context, in *request.ByID) (*reply[commands.Erasure], error) {
				return answer(s.Commands.Erasure(ctx, domain.ClientID(in.ID)))
			})
		route(s, post[reasonBody](s, path+"hold", "hold-"+kind.name, "Place a legal hold, which blocks erasure", http.StatusOK),
			func(ctx context.Context, in *command) (*reply[commands.Erasure], error) {
				return answer(demand(ctx, in, s.Commands.PlaceHold))
			})
		route(s, post[reasonBody](s, path+"release", "release-"+kind.name, "Release its legal hold", http.StatusOK),
			func(ctx context.Context, in *command) (*reply[commands.Erasure], error) {
				return answer(demand(ctx, in, s.Commands.ReleaseHold))
			})
	}
}

func demand(ctx context.Context, in *command, do func(context.Context, commands.ClientCommand) (commands.Erasure, error)) (commands.Erasure, error) {
	body, err := request.Decode[reasonBody](&in.Raw)
	if err != nil {
		return commands.Erasure{}, err
	}
	return do(ctx, commands.ClientCommand{Client: domain.ClientID(in.ID), By: access.Of(ctx).Name, Reason: body.Reason})
}
