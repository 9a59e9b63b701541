package api

import (
	"errors"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
)

// auditReadings records a reading before the route that shows it is served, so that what cannot be recorded is not
// shown. The commands that return original files record those themselves.
func (s *server) auditReadings(next http.Handler) http.Handler {
	readings := chi.NewRouter()
	for _, pattern := range []string{
		"/v1/reviews/{id}/draft", "/console/reviews/{id}/draft", "/v1/documents/{id}", "/v1/documents/{id}/events",
		"/v1/onboardings/{id}/events", // which takes a document's id too
	} {
		readings.Get(pattern, next.ServeHTTP)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, found := r.Context(), chi.NewRouteContext()
		var err error
		switch caller, pattern := access.Of(ctx), readings.Find(found, r.Method, r.URL.Path); {
		case strings.HasSuffix(pattern, "/draft"):
			if caller.May(access.Decide) {
				err = s.Commands.NoteDraftRead(ctx, domain.TaskID(found.URLParam("id")), caller.Name)
			}
		case pattern != "" && caller.May(access.Read): // anyone else is shown only the status
			err = s.Commands.NoteContentsRead(ctx, domain.WorkflowID(found.URLParam("id")), caller.Name)
		}
		if err != nil && !errors.Is(err, domain.ErrNotFound) { // the route says that in its own way
			writeProblem(w, s.problemFor(ctx, err))
			return
		}
		next.ServeHTTP(w, r)
	})
}
