package download

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFailureNeverPassesForAWholeFile(t *testing.T) {
	fault, w := errors.New("the store is down"), httptest.NewRecorder()
	failAfter := func(text string) error {
		return Send(w, slog.New(slog.DiscardHandler), "audit.csv", "text/csv", func(out io.Writer) error {
			if text != "" {
				_, _ = io.WriteString(out, text)
			}
			return fault
		})
	}
	assert.ErrorIs(t, failAfter(""), fault)
	assert.Empty(t, w.Header(), "the caller can still answer with a problem")
	assert.PanicsWithValue(t, http.ErrAbortHandler, func() { _ = failAfter("a row\n") })
}
