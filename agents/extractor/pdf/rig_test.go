package pdf

import (
	"context"
	"image"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/agenttest"
	"github.com/usher-onboarding/usher/domain/document"
)

// shared serves all tests, so that pdfium is compiled once at most. It uses the user's cache, as do the tests of
// other packages.
var shared = newEngine("")

func TestMain(m *testing.M) {
	m.Run()
	if err := shared.close(); err != nil {
		log.Fatal(err)
	}
}

type ocrFunc func(context.Context, image.Image) (document.Page, error)

func (f ocrFunc) Page(ctx context.Context, picture image.Image) (document.Page, error) {
	return f(ctx, picture)
}

const recognised = "words that were seen in the picture"

// rig returns an extractor whose OCR always sees the same words.
func rig() *extractor {
	x := newExtractor(Config{})
	x.engine = shared
	x.ocr = ocrFunc(func(context.Context, image.Image) (document.Page, error) {
		return document.Page{Text: recognised, OCR: &document.OCR{Confidence: 0.9}}, nil
	})
	return x
}

func (x *extractor) run(t testing.TB, capability string, data []byte, password string) (agents.Result, error) {
	return x.role().Skills[capability](t.Context(), agenttest.Extracting(t, data, password))
}

func (x *extractor) extract(t testing.TB, capability string, data []byte, password string) document.Content {
	t.Helper()
	task := agenttest.Extracting(t, data, password)
	result, err := x.role().Skills[capability](t.Context(), task)
	require.NoError(t, err)
	return agenttest.Extracted(t, task, result)
}

func extract(t testing.TB, data []byte) document.Content {
	t.Helper()
	return rig().extract(t, document.CanPDF, data, "")
}

func assertFault(t *testing.T, err error, code, cause string) {
	t.Helper()
	var failure *agents.Error
	require.ErrorAs(t, err, &failure)
	assert.True(t, failure.Permanent)
	assert.Equal(t, code, failure.Code)
	assert.ErrorContains(t, err, cause)
}
