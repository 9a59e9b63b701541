package api

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/domain/document"
)

func routerConfig() huma.Config {
	cfg := huma.DefaultConfig("Usher", "1")
	// The interactive docs would load a script from another host, and the hooks add a member to every reply.
	cfg.OpenAPIPath, cfg.DocsPath, cfg.SchemasPath, cfg.CreateHooks = "", "", "", nil
	cfg.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer"}}
	cfg.Security = []map[string][]string{{"bearer": {}}}
	cfg.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	cfg.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[document.Value](), reflect.TypeFor[json.RawMessage]())
	cfg.Transformers = []huma.Transformer{problem.OfParameters, withhold}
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

// openAPIDocument returns the OpenAPI document, with Problem in the place of the router's own form of error.
func (s *server) openAPIDocument() []byte {
	doc := s.api.OpenAPI()
	schemas := doc.Components.Schemas
	content := map[string]*huma.MediaType{problem.MediaType: {Schema: schemas.Schema(reflect.TypeFor[problem.Problem](), true, "")}}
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

func serveJSON(body []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body)
	}
}
