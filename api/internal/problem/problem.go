// Package problem turns errors into the RFC 9457 problems with which the API answers.
package problem

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// MediaType is that of a problem.
const MediaType = "application/problem+json"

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

// RetryAfter asks the caller to wait so many seconds, and to send the same request again.
func (p *Problem) RetryAfter(seconds int) *Problem {
	p.retryAfter = strconv.Itoa(seconds)
	return p
}

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (p *Problem) ContentType(string) string { return MediaType }

// GetHeaders implements huma.HeadersError.
func (p *Problem) GetHeaders() http.Header {
	if p.retryAfter == "" {
		return nil
	}
	return http.Header{"Retry-After": {p.retryAfter}}
}

// New returns a problem with one field, or with none if that is empty.
func New(status int, field, message string) *Problem {
	if field == "" {
		return &Problem{Title: http.StatusText(status), Status: status, Detail: message}
	}
	return OfFields(status, onboarding.Problem{Field: field, Message: message})
}

// OfFields returns a problem with at least one field.
func OfFields(status int, list ...onboarding.Problem) *Problem {
	p := &Problem{Title: http.StatusText(status), Status: status, Detail: list[0].Field + ": " + list[0].Message}
	for _, each := range list {
		p.Errors = append(p.Errors, &huma.ErrorDetail{Location: each.Field, Message: each.Message})
	}
	return p
}

// OfParameters rewrites the router's own complaints, which repeat values and name parameters in their own way.
func OfParameters(_ huma.Context, _ string, body any) (any, error) {
	complaint, ok := body.(*huma.ErrorModel)
	if !ok || len(complaint.Errors) == 0 {
		return body, nil
	}
	var list []onboarding.Problem
	for _, each := range complaint.Errors {
		_, name, _ := strings.Cut(each.Location, ".") // such as query.limit
		list = append(list, onboarding.Problem{Field: cmp.Or(name, each.Location), Message: each.Message})
	}
	return OfFields(complaint.Status, list...), nil
}

// For returns the problem that an error stands for, and logs the error if it is not the caller's.
func For(ctx context.Context, log *slog.Logger, err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	if refusal, ok := errors.AsType[*domain.Refusal](err); ok {
		p := New(refusalStatus(refusal), refusal.Field, refusal.Message)
		p.Code = refusal.Code
		return p
	}
	switch {
	case errors.Is(err, domain.ErrCorrupt):
		log.Error("a request met a corrupt record", "error", err)
		return New(http.StatusInternalServerError, "", err.Error())
	case errors.Is(err, domain.ErrNotFound):
		return New(http.StatusNotFound, "id", "nothing has this id")
	case errors.Is(err, commands.ErrBacklogFull):
		return New(http.StatusTooManyRequests, "", "too many tasks are waiting, and nothing was stored: send it again later").RetryAfter(10)
	case ctx.Err() == nil:
		log.Error("a request failed", "error", err)
	}
	return New(http.StatusServiceUnavailable, "", "the store cannot be used just now (the server's log says why): send the same request again later").RetryAfter(5)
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

// Write answers with the problem, where the router does not.
func (p *Problem) Write(w http.ResponseWriter) {
	maps.Copy(w.Header(), p.GetHeaders())
	w.Header().Set("Content-Type", MediaType)
	w.WriteHeader(p.Status)
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(p) // the caller has gone
}
