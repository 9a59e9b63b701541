package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

const problemType = "application/problem+json"

// Problem is an RFC 9457 problem.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Code is a reason code, for a command that the rules refuse.
	Code string `json:"code,omitempty"`
	// Errors names each field or parameter at fault, and never repeats its value.
	Errors []*huma.ErrorDetail `json:"errors,omitempty"`

	retryAfter string
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (p *Problem) ContentType(string) string { return problemType }

// GetHeaders implements huma.HeadersError.
func (p *Problem) GetHeaders() http.Header {
	if p.retryAfter == "" {
		return nil
	}
	return http.Header{"Retry-After": {p.retryAfter}}
}

func problem(status int, field, message string) *Problem {
	if field == "" {
		return &Problem{Title: http.StatusText(status), Status: status, Detail: message}
	}
	return fieldProblems(status, onboarding.Problem{Field: field, Message: message})
}

func fieldProblems(status int, list ...onboarding.Problem) *Problem {
	p := &Problem{Title: http.StatusText(status), Status: status, Detail: list[0].Field + ": " + list[0].Message}
	for _, each := range list {
		p.Errors = append(p.Errors, &huma.ErrorDetail{Location: each.Field, Message: each.Message})
	}
	return p
}

// parameterProblems rewrites the router's own complaints, which repeat values and name parameters in their own way.
func parameterProblems(_ huma.Context, _ string, body any) (any, error) {
	complaint, ok := body.(*huma.ErrorModel)
	if !ok || len(complaint.Errors) == 0 {
		return body, nil
	}
	var list []onboarding.Problem
	for _, each := range complaint.Errors {
		_, name, _ := strings.Cut(each.Location, ".") // such as query.limit
		list = append(list, onboarding.Problem{Field: cmp.Or(name, each.Location), Message: each.Message})
	}
	return fieldProblems(complaint.Status, list...), nil
}

func (s *server) problemFor(ctx context.Context, err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	if refusal, ok := errors.AsType[*domain.Refusal](err); ok {
		p := problem(refusalStatus(refusal), refusal.Field, refusal.Message)
		p.Code = refusal.Code
		return p
	}
	switch {
	case errors.Is(err, domain.ErrCorrupt):
		s.Log.Error("a request met a corrupt record", "error", err)
		return problem(http.StatusInternalServerError, "", err.Error())
	case errors.Is(err, domain.ErrNotFound):
		return problem(http.StatusNotFound, "id", "nothing has this id")
	case errors.Is(err, commands.ErrBacklogFull):
		p := problem(http.StatusTooManyRequests, "", "too many tasks are waiting, and nothing was stored: send it again later")
		p.retryAfter = "10"
		return p
	case ctx.Err() == nil:
		s.Log.Error("a request failed", "error", err)
	}
	p := problem(http.StatusServiceUnavailable, "", "the store cannot be used just now (the server's log says why): send the same request again later")
	p.retryAfter = "5"
	return p
}

// Unavailable answers with a 503 problem that asks for the request again.
func Unavailable(w http.ResponseWriter, detail string) {
	p := problem(http.StatusServiceUnavailable, "", detail)
	p.retryAfter = "1"
	writeProblem(w, p)
}

func refusalStatus(r *domain.Refusal) int {
	switch {
	case r.Code == domain.RefusedErased:
		return http.StatusGone
	case r.Code == domain.RefusedNotHolder || r.Code == domain.RefusedOutsidePaths:
		return http.StatusForbidden
	case r.Field != "" || r.Code == domain.RefusedChecksum:
		return http.StatusUnprocessableEntity
	}
	return http.StatusConflict
}

func writeProblem(w http.ResponseWriter, p *Problem) {
	if p.retryAfter != "" {
		w.Header().Set("Retry-After", p.retryAfter)
	}
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = encode(w, p) // the caller has gone
}
