// Package interruptible lets a context end a long read of something that knows no context.
package interruptible

import (
	"context"
	"io"
)

// piece bounds what a parser gets to work on between two looks at the context.
const piece = 16 << 10

// Reader returns a reader that fails once the context has ended.
func Reader(ctx context.Context, r io.Reader) io.Reader { return reader{ctx, r} }

type reader struct {
	ctx context.Context
	io.Reader
}

func (r reader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p[:min(len(p), piece)])
}
