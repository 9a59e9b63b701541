package api

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/projections"
)

// AuditQuery holds the parameters that narrow the audit log.
type AuditQuery struct {
	Onboarding string `query:"onboarding" maxLength:"64" doc:"An onboarding's or a document's id."`
	Family     bool   `query:"family" doc:"Adds the onboarding's attached files, follow-ups and screenings."`
	Task       string `query:"task" maxLength:"400"`
	Agent      string `query:"agent" maxLength:"64"`
	Person     string `query:"person" maxLength:"400" doc:"The name of a token, or of someone signed in."`
	Decision   string `query:"decision" maxLength:"64" example:"APPROVE"`
	From       string `query:"from" maxLength:"64" doc:"The first time that counts, in RFC 3339, or the first day in UTC."`
	To         string `query:"to" maxLength:"64" doc:"The first time that does not count, or the last day in UTC that does."`
	Order      string `query:"order" enum:"oldest,newest" default:"oldest"`
}

func (q AuditQuery) filter() (f projections.AuditFilter, err error) {
	f = projections.AuditFilter{
		Onboarding: domain.WorkflowID(q.Onboarding), Family: q.Family, Task: domain.TaskID(q.Task), Agent: domain.AgentID(q.Agent),
		Person: strings.TrimSpace(q.Person), Decision: strings.TrimSpace(q.Decision), NewestFirst: q.Order == "newest",
	}
	if f.From, err = parseMoment("from", q.From, 0); err != nil {
		return f, err
	}
	if f.To, err = parseMoment("to", q.To, 1); err != nil {
		return f, err
	}
	if !f.To.IsZero() && f.To.Before(f.From) {
		return f, problem(http.StatusUnprocessableEntity, "to", "it is before from")
	}
	return f, nil
}

// parseMoment takes a date for the midnight that many days after its start.
func parseMoment(field, text string, days int) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day.AddDate(0, 0, days), nil
	}
	// The plus of a zone arrives as a space unless its sender escaped it.
	t, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "+", 1))
	if err != nil {
		return t, problem(http.StatusUnprocessableEntity, field, "give a date like 2030-01-31, or a time with its zone like 2030-01-31T09:00:00Z")
	}
	return t, nil
}

type listAudit struct {
	Paged
	AuditQuery
}

type exportAudit struct {
	AuditQuery
	Format string `query:"format" enum:"jsonl,csv" default:"jsonl"`
}

func (s *server) auditRoutes() {
	route(s, get("/v1/audit", "list-audit", "List decisions with their reasons"),
		func(ctx context.Context, in *listAudit) (*reply[projections.Page[projections.AuditEntry]], error) {
			f, err := in.filter()
			if err != nil {
				return nil, err
			}
			return answer(s.Views.Audit(ctx, f, in.paging()))
		})
	export := get("/v1/audit/export", "export-audit", "Download the audit log as JSON Lines or CSV")
	text := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}
	export.Responses = map[string]*huma.Response{"200": {Description: "The file", Content: map[string]*huma.MediaType{"application/jsonl": text, "text/csv": text}}}
	route(s, export, func(_ context.Context, in *exportAudit) (*huma.StreamResponse, error) {
		f, err := in.filter()
		return &huma.StreamResponse{Body: func(c huma.Context) { s.exportAudit(c, f, projections.AuditFormat(in.Format)) }}, err
	})
}

func (s *server) exportAudit(c huma.Context, f projections.AuditFilter, format projections.AuditFormat) {
	w, _ := c.BodyWriter().(http.ResponseWriter)
	ctx, cancel := s.hold(c.Context())
	defer cancel()
	w.Header().Set("Content-Type", format.MediaType())
	w.Header().Set("Content-Disposition", `attachment; filename="audit.`+string(format)+`"`)
	out := &pacedWriter{w: w}
	switch err := s.Views.ExportAudit(ctx, f, format, out); {
	case err == nil:
	case !out.begun:
		w.Header().Del("Content-Disposition")
		writeProblem(w, s.problemFor(ctx, err))
	default:
		s.Log.Warn("an export of the audit log was cut short", "error", err)
		panic(http.ErrAbortHandler) // breaks the connection, so that nobody takes the part for the whole
	}
}

// pacedWriter allows a reader writeTimeout for each piece of a long reply.
type pacedWriter struct {
	w     http.ResponseWriter
	begun bool
}

func (p *pacedWriter) Write(b []byte) (int, error) {
	p.begun = true
	_ = http.NewResponseController(p.w).SetWriteDeadline(time.Now().Add(writeTimeout))
	return p.w.Write(b)
}
