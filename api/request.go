package api

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/domain/strictjson"
	"github.com/usher-onboarding/usher/projections"
)

const (
	// maxCommandBytes and maxCommandDepth bound every body but an application's and a report's.
	maxCommandBytes = 32 << 10
	maxCommandDepth = 4
	bodyTimeout     = 30 * time.Second
)

// Raw gives a handler its request's body. The router's own reader is not used, since it accepts repeated and
// wrongly cased members and echoes values in its errors.
type Raw struct{ ctx huma.Context }

// Resolve implements huma.Resolver.
func (r *Raw) Resolve(ctx huma.Context) []error {
	r.ctx = ctx
	return nil
}

// read takes JSON under any content type, because curl labels it as a form unless it is told otherwise.
func (r *Raw) read(limit int) ([]byte, error) {
	if strings.HasPrefix(strings.ToLower(r.ctx.Header("Content-Type")), "multipart/") {
		return nil, problem(http.StatusUnsupportedMediaType, "Content-Type", "send the body as JSON")
	}
	_ = r.ctx.SetReadDeadline(time.Now().Add(bodyTimeout))
	body, err := io.ReadAll(io.LimitReader(r.ctx.BodyReader(), int64(limit)+1))
	switch {
	case err != nil:
		return nil, problem(http.StatusBadRequest, "body", "it did not arrive whole")
	case len(body) > limit:
		return nil, problem(http.StatusRequestEntityTooLarge, "body", fmt.Sprintf("it is larger than the limit of %d KiB", limit>>10))
	}
	_ = r.ctx.SetReadDeadline(time.Time{})
	return body, nil
}

// decode reads a command's body. An empty one leaves every field at zero.
func decode[T any](r *Raw) (value T, err error) {
	body, err := r.read(maxCommandBytes)
	if err != nil || len(bytes.TrimSpace(body)) == 0 {
		return value, err
	}
	value, fault := strictjson.Decode[T](body, maxCommandDepth)
	if fault != nil {
		return value, problem(http.StatusUnprocessableEntity, fault.Field, fault.Message)
	}
	return value, nil
}

// Paged holds the parameters of a list.
type Paged struct {
	Limit int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	After string `query:"after" maxLength:"400" doc:"The next of the page before."`
}

func (p Paged) paging() projections.Paging { return projections.Paging{After: p.After, Limit: p.Limit} }

// ByID holds the id in a path.
type ByID struct {
	ID string `path:"id"`
}

// command is a request to do something to what an id names.
type command struct {
	ByID
	Raw
}
