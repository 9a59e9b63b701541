package api

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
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
	if r.isMultipart() {
		return nil, problem(http.StatusUnsupportedMediaType, "Content-Type", "send the body as JSON")
	}
	return r.readFrom(r.ctx.BodyReader(), "body", limit)
}

// patient allows the caller bodyTimeout for each piece of a body, so that a slow link can send a large one.
type patient struct {
	io.Reader
	ctx huma.Context
}

func (p patient) Read(b []byte) (int, error) {
	_ = p.ctx.SetReadDeadline(time.Now().Add(bodyTimeout))
	return p.Reader.Read(b)
}

// readFrom reads the body, or one part of it.
func (r *Raw) readFrom(from io.Reader, field string, limit int) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(patient{from, r.ctx}, int64(limit)+1))
	switch {
	case err != nil:
		return nil, problem(http.StatusBadRequest, field, "it did not arrive whole")
	case len(body) > limit:
		return nil, tooLarge(field, limit)
	}
	_ = r.ctx.SetReadDeadline(time.Time{})
	return body, nil
}

func tooLarge(field string, limit int) error {
	size := fmt.Sprintf("%d KiB", limit>>10)
	if limit%(1<<20) == 0 {
		size = fmt.Sprintf("%d MiB", limit>>20)
	}
	return problem(http.StatusRequestEntityTooLarge, field, "it is larger than the limit of "+size)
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
