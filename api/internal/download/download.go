// Package download sends long replies to readers who may be slow, or gone.
package download

import (
	"io"
	"log/slog"
	"mime"
	"net/http"
	"slices"
	"time"
)

const (
	// AnyBytes is the media type of a file that a browser is not to interpret.
	AnyBytes = "application/octet-stream"
	// Inert is the content security policy of a file: it loads nothing and runs nothing.
	Inert = "default-src 'none'; frame-ancestors 'self'; sandbox"

	pieceBytes   = 256 << 10
	pieceTimeout = 30 * time.Second
)

// Disposition returns the Content-Disposition with which a browser saves a file, and does not show it.
func Disposition(name string) string {
	return mime.FormatMediaType("attachment", map[string]string{"filename": name})
}

// Send sends a file as it is written. An error before its first byte is returned, with the reply untouched. One after
// that breaks the connection, so that nobody takes the part for the whole.
func Send(w http.ResponseWriter, log *slog.Logger, name, mediaType string, write func(io.Writer) error) error {
	out := &attachment{w: w, name: name, mediaType: mediaType}
	err := write(out)
	if err != nil && out.begun {
		log.Warn("a download was cut short", "error", err)
		panic(http.ErrAbortHandler)
	} else if err == nil {
		out.begin()
	}
	return err
}

type attachment struct {
	w               http.ResponseWriter
	name, mediaType string
	begun           bool
}

func (a *attachment) begin() {
	if h := a.w.Header(); !a.begun {
		h.Set("Content-Type", a.mediaType)
		h.Set("Content-Disposition", Disposition(a.name))
		h.Set("Content-Security-Policy", Inert)
	}
	a.begun = true
}

func (a *attachment) Write(b []byte) (int, error) {
	a.begin()
	return Pace(a.w, b)
}

// Pace writes, and gives up on a reader who takes too long over one piece. The last deadline stands for what is still
// buffered, and the server clears it when the reply ends.
func Pace(w http.ResponseWriter, b []byte) (written int, err error) {
	for piece := range slices.Chunk(b, pieceBytes) {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(pieceTimeout))
		n, err := w.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
