package request

import (
	"net/http"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/api/internal/problem"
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

// Filter returns what the parameters ask for.
func (q AuditQuery) Filter() (f projections.AuditFilter, err error) {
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
		return f, problem.New(http.StatusUnprocessableEntity, "to", "it is before from")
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
		return t, problem.New(http.StatusUnprocessableEntity, field, "give a date like 2030-01-31, or a time with its zone like 2030-01-31T09:00:00Z")
	}
	return t, nil
}
