package importer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/importer/columns"
)

// heard is all that a reading gave.
type heard struct {
	notes, ignored []string
	entries        []Entry
}

func (h *heard) Note(text string) { h.notes = append(h.notes, text) }

func (h *heard) Start(_ int, layout []columns.Column) {
	for _, c := range layout {
		if c.Field == columns.Ignored {
			h.ignored = append(h.ignored, c.Header)
		}
	}
}

func (h *heard) Take(e Entry) error {
	h.entries = append(h.entries, e)
	return nil
}

// brief gives each entry as company|contact|email|country.
func (h *heard) brief() (lines []string) {
	for _, e := range h.entries {
		a := e.Application
		lines = append(lines, strings.Join([]string{a.Company.Name, a.Contact.Name, a.Contact.Email, a.Company.Country}, "|"))
	}
	return lines
}

func try(t *testing.T, content string, options Options) (*heard, error) {
	t.Helper()
	path, h := filepath.Join(t.TempDir(), "file"), &heard{}
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return h, Read(t.Context(), path, options, h)
}

func read(t *testing.T, content string) *heard {
	t.Helper()
	h, err := try(t, content, Options{})
	require.NoError(t, err, content)
	return h
}
