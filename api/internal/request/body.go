// Package request holds the parts of which the API's requests are made, and reads their bodies. The router fills an
// embedded struct only if its type is exported, which here promises nothing to outsiders.
package request

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/domain/strictjson"
)

const (
	// maxCommandBytes and maxCommandDepth bound every body but an application's and a report's.
	maxCommandBytes = 32 << 10
	maxCommandDepth = 4
	// BodyTimeout is how long a caller may take over each piece of a body.
	BodyTimeout = 30 * time.Second
)

// Raw gives a handler its request's body. The router's own reader is not used, since it accepts repeated and
// wrongly cased members and echoes values in its errors.
type Raw struct{ ctx huma.Context }

// RawOf is for a handler that the router does not fill requests for.
func RawOf(w http.ResponseWriter, r *http.Request) *Raw { return &Raw{humachi.NewContext(nil, r, w)} }

// Resolve implements huma.Resolver.
func (r *Raw) Resolve(ctx huma.Context) []error {
	r.ctx = ctx
	return nil
}

// Header returns one of the request's headers.
func (r *Raw) Header(name string) string { return r.ctx.Header(name) }

// HTTP returns the request itself.
func (r *Raw) HTTP() *http.Request {
	req, _ := humachi.Unwrap(r.ctx)
	return req
}

// Read takes JSON under any content type, because curl labels it as a form unless it is told otherwise.
func (r *Raw) Read(limit int) ([]byte, error) {
	if r.IsMultipart() {
		return nil, problem.New(http.StatusUnsupportedMediaType, "Content-Type", "send the body as JSON")
	}
	return r.ReadAny(limit)
}

// ReadAny reads a body of any type.
func (r *Raw) ReadAny(limit int) ([]byte, error) { return r.readFrom(r.ctx.BodyReader(), limit) }

// Discard reads up to so many bytes of a body that is not wanted.
func (r *Raw) Discard(body io.Reader, limit int64) {
	_, _ = io.CopyN(io.Discard, patient{body, r.ctx}, limit)
}

// patient allows the caller BodyTimeout for each piece of a body, so that a slow link can send a large one.
type patient struct {
	io.Reader
	ctx huma.Context
}

func (p patient) Read(b []byte) (int, error) {
	_ = p.ctx.SetReadDeadline(time.Now().Add(BodyTimeout))
	return p.Reader.Read(b)
}

// readFrom reads the body, or one part of it.
func (r *Raw) readFrom(from io.Reader, limit int) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(patient{from, r.ctx}, int64(limit)+1))
	switch {
	case err != nil:
		return nil, problem.New(http.StatusBadRequest, "body", "it did not arrive whole")
	case len(body) > limit:
		return nil, tooLarge(limit)
	}
	_ = r.ctx.SetReadDeadline(time.Time{})
	return body, nil
}

func tooLarge(limit int) error {
	size := fmt.Sprintf("%d KiB", limit>>10)
	if limit%(1<<20) == 0 {
		size = fmt.Sprintf("%d MiB", limit>>20)
	}
	return problem.New(http.StatusRequestEntityTooLarge, "body", "it is larger than the limit of "+size)
}

// Decode reads a command's body. An empty one leaves every field at zero.
func Decode[T any](r *Raw) (value T, err error) {
	body, err := r.Read(maxCommandBytes)
	if err != nil || len(bytes.TrimSpace(body)) == 0 {
		return value, err
	}
	value, fault := strictjson.Decode[T](body, maxCommandDepth)
	if fault != nil {
		return value, problem.New(http.StatusUnprocessableEntity, fault.Field, fault.Message)
	}
	return value, nil
}
