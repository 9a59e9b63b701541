// Package api serves Usher over HTTP. It only translates: requests into commands and queries, and errors into problems.
package api

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5"
	"golang.org/x/sync/semaphore"

	"github.com/usher-onboarding/usher/api/webhook"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/projections"
)

// Config is what the API serves.
type Config struct {
	Commands *commands.Service
	Views    *projections.Views
	// Registry defaults to the views' own.
	Registry Registry
	Tokens   Authenticator
	// Webhooks are the other systems that may send applications, by the name in their route.
	Webhooks      map[string]*webhook.Source
	Evidence      Evidence
	Subscriptions Subscriptions
	Monitor       Monitor
	Console       Console
	SignIn        SignIn
	Portal        Portal
	// Ready closes when the server can be given work. It defaults to that of Commands.
	Ready <-chan struct{}
	// Relay, if set, sees each request that has been authenticated, and may have another replica answer it.
	Relay func(next http.Handler) http.Handler
	// Sandbox, if set, serves /sandbox/, and marks the service as a sandbox.
	Sandbox http.Handler
	// Closing ends event streams and long polls when it is closed, so that a server can shut down.
	Closing <-chan struct{}
	Log     *slog.Logger
}

// Registry lists agents.
type Registry interface {
	Agents(ctx context.Context, p projections.Paging) (projections.Page[projections.RegisteredAgent], error)
}

type server struct {
	Config
	api     huma.API
	router  *chi.Mux
	origins *http.CrossOriginProtection
	// room counts the bytes of the uploads that are in memory.
	room *semaphore.Weighted
}

// New returns the handler of every route.
func New(cfg Config) http.Handler {
	s := &server{Config: cfg, room: semaphore.NewWeighted(uploadRoom)}
	if s.Log == nil {
		s.Log = slog.Default()
	}
	if s.Registry == nil {
		s.Registry = s.Views
	}
	if s.Ready == nil {
		s.Ready = s.Commands.Ready()
	}
	router := chi.NewRouter()
	s.router, s.origins = router, s.SignIn.origins()
	router.Use(s.authenticate, s.auditReadings)
	if s.Relay != nil {
		router.Use(s.Relay)
	}
	router.NotFound(s.noRoute)
	router.MethodNotAllowed(s.noRoute)
	s.api = humachi.New(router, openAPI())
	s.statusRoutes()
	s.applicationRoutes()
	s.mailRoutes()
	s.hookRoutes()
	s.onboardingRoutes()
	s.amendmentRoutes()
	s.documentRoutes()
	s.reviewRoutes()
	s.deskRoutes()
	s.clientRoutes()
	s.viewRoutes()
	s.troubleRoutes()
	s.agentRoutes()
	s.leasedRoutes()
	s.erasureRoutes()
	s.evidenceRoutes()
	s.subscriptionRoutes()
	s.monitorRoutes()
	s.portalRoutes()
	s.signInRoutes()
	s.consoleRoutes()
	router.Get("/openapi.json", serveJSON(s.document()))
	router.Get("/v1/schemas/assignment.json", serveJSON([]byte(message.AssignmentSchema)))
	router.Get("/v1/schemas/report.json", serveJSON([]byte(message.ReportSchema)))
	if cfg.Sandbox != nil {
		router.Handle("/sandbox/*", cfg.Sandbox)
	}
	return router
}

func openAPI() huma.Config {
	cfg := huma.DefaultConfig("Usher", "1")
	// The interactive docs would load a script from another host, and the hooks add a member to every reply.
	cfg.OpenAPIPath, cfg.DocsPath, cfg.SchemasPath, cfg.CreateHooks = "", "", "", nil
	cfg.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer"}}
	cfg.Security = []map[string][]string{{"bearer": {}}}
	cfg.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	cfg.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[document.Value](), reflect.TypeFor[json.RawMessage]())
	cfg.Transformers = []huma.Transformer{parameterProblems, withhold}
	format := huma.Format{Marshal: encode, Unmarshal: json.Unmarshal}
	cfg.Formats = map[string]huma.Format{"application/json": format, "json": format}
	return cfg
}

// schemaName keeps apart the types of the same name in the packages beneath domain.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name := huma.DefaultSchemaNamer(t, hint)
	if _, pkg, beneath := strings.Cut(t.PkgPath(), "/domain/"); beneath && pkg != "message" {
		return strings.ToUpper(pkg[:1]) + pkg[1:] + name
	}
	return name
}

// document returns the OpenAPI document, with Problem in the place of the router's own form of error.
func (s *server) document() []byte {
	doc := s.api.OpenAPI()
	schemas := doc.Components.Schemas
	content := map[string]*huma.MediaType{problemType: {Schema: schemas.Schema(reflect.TypeFor[Problem](), true, "")}}
	delete(schemas.Map(), "ErrorModel")
	for _, schema := range schemas.Map() {
		schema.AdditionalProperties = nil // a client made from this document must take the members that later releases add
	}
	for _, path := range doc.Paths {
		for _, op := range []*huma.Operation{path.Get, path.Post, path.Delete} {
			if op != nil {
				op.Responses["default"] = &huma.Response{Description: "A problem", Content: content}
			}
		}
	}
	return must(doc.MarshalJSON())
}

// encode leaves < and > as they are, so that a delta's bytes still match its checksum.
func encode(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serveJSON(body []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body)
	}
}

// reply is a response that has only a JSON body.
type reply[T any] struct{ Body T }

func answer[T any](body T, err error) (*reply[T], error) { return &reply[T]{Body: body}, err }

// route registers a handler, whose errors become problems.
func route[I, O any](s *server, op huma.Operation, handle func(context.Context, *I) (*O, error)) {
	// The body is described only afterwards, or the router would read it before the handler can.
	body := op.RequestBody
	op.RequestBody = nil
	huma.Register(s.api, op, func(ctx context.Context, in *I) (*O, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, s.problemFor(ctx, err)
		}
		return out, nil
	})
	if body != nil {
		s.api.OpenAPI().Paths[op.Path].Post.RequestBody = body
	}
}

func get(path, id, summary string) huma.Operation {
	return huma.Operation{Method: http.MethodGet, Path: path, OperationID: id, Summary: summary}
}

// post describes a command whose body has the shape of B.
func post[B any](s *server, path, id, summary string, status int) huma.Operation {
	schema := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[B](), true, id)
	return huma.Operation{
		Method: http.MethodPost, Path: path, OperationID: id, Summary: summary, DefaultStatus: status,
		RequestBody: &huma.RequestBody{Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}},
	}
}

// rawResponse describes a body that a handler gives as bytes, which the router would describe as base64.
func rawResponse(description, mediaType string, schema huma.Schema) *huma.Response {
	return &huma.Response{Description: description, Content: map[string]*huma.MediaType{mediaType: {Schema: &schema}}}
}

type serviceStatus struct {
	Status  string `json:"status"`
	Sandbox bool   `json:"sandbox"`
}

func (s *server) statusRoutes() {
	health, ready := get("/health", "health", "Whether the process is alive"), get("/ready", "ready", "Whether the open work has been loaded")
	health.Security, ready.Security = []map[string][]string{{}}, []map[string][]string{{}}
	route(s, health, func(context.Context, *struct{}) (*reply[serviceStatus], error) {
		return answer(serviceStatus{Status: "ok", Sandbox: s.Sandbox != nil}, nil)
	})
	route(s, ready, func(context.Context, *struct{}) (*reply[serviceStatus], error) {
		select {
		case <-s.Ready:
			return answer(serviceStatus{Status: "ready", Sandbox: s.Sandbox != nil}, nil)
		default:
			return nil, problem(http.StatusServiceUnavailable, "", "the open work is still being loaded")
		}
	})
}
