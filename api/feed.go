package api

import (
	"context"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/projections"
)

const feedPath = "/v1/events"

type readFeed struct {
	Limit       int      `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	After       string   `query:"after" maxLength:"400" doc:"A position, or now. Without it the feed starts at the log's beginning."`
	Types       []string `query:"type,explode" doc:"Event types, repeated or with commas between. One that ends in * is a prefix."`
	Workflow    string   `query:"workflow" maxLength:"64" doc:"An onboarding's or a document's id."`
	Family      bool     `query:"family" doc:"Adds the workflow's attached files, follow-ups and screenings."`
	Personal    bool     `query:"personal" doc:"Adds the sealed parts, for a token that may read personal data."`
	Accept      string   `header:"Accept" hidden:"true"`
	LastEventID string   `header:"Last-Event-ID" maxLength:"400" doc:"Where server-sent events resume, in the place of after."`
}

func (in *readFeed) filter() projections.FeedFilter {
	types := strings.FieldsFunc(strings.Join(in.Types, ","), func(r rune) bool { return r == ',' || r == ' ' })
	return projections.FeedFilter{Types: types, Workflow: domain.WorkflowID(in.Workflow), Family: in.Family}
}

func (s *server) feedRoutes() {
	op := get(feedPath, "list-events", "Read the feed in pages, or as server-sent events with Accept: text/event-stream")
	op.Responses = map[string]*huma.Response{"200": {Description: "A page, or a stream of its items", Content: map[string]*huma.MediaType{
		"application/json":  {Schema: s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[projections.FeedPage](), true, "")},
		"text/event-stream": {Schema: &huma.Schema{Type: huma.TypeString}},
	}}}
	route(s, op, s.readFeed)
}

func (s *server) readFeed(ctx context.Context, in *readFeed) (*huma.StreamResponse, error) {
	if in.Personal && !access.Of(ctx).May(access.Read) {
		return nil, problem.New(http.StatusForbidden, "personal", "this token may not read personal data: leave the parameter out")
	}
	if err := in.filter().Check(); err != nil {
		return nil, err
	}
	if wantsStream(in.Accept) {
		return s.streamFeed(ctx, in)
	}
	page, err := s.Views.Feed(ctx, in.filter(), projections.Paging{After: in.After, Limit: in.Limit})
	for i := 0; in.Personal && err == nil && i < len(page.Items); i++ {
		page.Items[i], err = s.Views.Reveal(ctx, page.Items[i])
	}
	return &huma.StreamResponse{Body: func(c huma.Context) {
		c.SetHeader("Content-Type", "application/json")
		_ = encode(c.BodyWriter(), page) // the caller has gone
	}}, err
}
