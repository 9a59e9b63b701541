package api

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
)

// auditReadings records a reading before the route that shows it is served, so that what cannot be recorded is not
// shown. The commands that return original files record those themselves.
func (s *server) auditReadings(next http.Handler) http.Handler {
	const draft = "/v1/reviews/{id}/draft"
	readings := chi.NewRouter()
	// An onboarding's history route takes a document's id too.
	for _, pattern := range []string{draft, "/v1/documents/{id}", "/v1/documents/{id}/events", "/v1/onboardings/{id}/events"} {
		readings.Get(pattern, next.ServeHTTP)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, found := r.Context(), chi.NewRouteContext()
		var err error
		switch caller, pattern := access.Of(ctx), readings.Find(found, r.Method, r.URL.Path); {
		case pattern == "" || !caller.May(access.Read):
		case pattern == draft:
			err = s.Commands.NoteDraftRead(ctx, domain.TaskID(found.URLParam("id")), caller.Name)
		default:
			err = s.Commands.NoteContentsRead(ctx, domain.WorkflowID(found.URLParam("id")), caller.Name)
		}
		if err != nil {
			writeProblem(w, s.problemFor(ctx, err))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// streamEvents is the name under which the router takes auditReadings.
func (s *server) streamEvents(next http.Handler) http.Handler { return s.auditReadings(next) }
