package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type importLine struct {
	Row                      int
	File, Outcome, ID, Error string
	Ignored                  []string `json:"ignored_columns"`
}

func importLines(t *testing.T, r result, code int) []importLine {
	t.Helper()
	require.Equal(t, code, r.code, r.stdout+r.stderr)
	return parseLines[importLine](t, r.stdout)
}

func (s *server) importText(text string, flags ...string) []importLine {
	s.t.Helper()
	return importLines(s.t, s.run(append([]string{"import", write(s.t, s.dir, "upload", text), "--json", "--server", s.url}, flags...)...), 0)
}

func importRow(number int, user string) string {
	return fmt.Sprintf("Sample %d Ltd,UK,%[1]d,%s@sample-%[1]d.example\n", number, user)
}

const importHeader = "Company,Country,Company number,Email\n"

func TestImportDryRunNeedsNoServerAndGoesOnAfterABadFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, dir, "leads.csv", "Company,Email,Stage\nSample,a@sample.example,Won\nNo Mail Ltd,,Lost\n")
	lines := importLines(t, usher(t, dir, nil, "import", "missing.csv", "leads.csv", "--dry-run", "--json"), 1)
	require.Len(t, lines, 3)
	assert.NotEmpty(t, lines[0].Error)
	assert.Equal(t, []importLine{
		{File: "leads.csv", Row: 2, Ignored: []string{"Stage"}},
		{File: "leads.csv", Row: 3, Ignored: []string{"Stage"}, Error: "contact.email is required"},
	}, lines[1:])
	assert.Equal(t, 2, usher(t, dir, nil, "import", "leads.csv", "--dry-run", "--map", "Stage").code)
}

func TestImportingTwiceCreatesNothingTwice(t *testing.T) {
	t.Parallel()
	s := serve(t)
	a, b, a2 := importRow(90000001, "ada"), importRow(90000002, "bo"), importRow(90000001, "cy")
	first := s.importText(importHeader + a + b + a2)
	ids := each(first, func(l importLine) string { return l.ID })
	require.Len(t, ids, 2)

	resaved := strings.NewReplacer(",", ";", "\n", "\r\n", "UK", "United Kingdom", "ada@", "Ada@").Replace("\ufeff" + importHeader + a + b + a2)
	assert.Equal(t, first, s.importText(resaved))
	reordered := s.importText(importHeader + b + a2 + a)
	assert.Equal(t, []string{ids[1], "already_imported"}, []string{reordered[0].ID, reordered[1].Outcome})
	s.awaitAll(ids)
	assert.Len(t, s.users(), 3)

	record := s.importText(importHeader+importRow(90000003, "di"), "--record-only")
	s.awaitStatus(record[0].ID, "completed")
	assert.Len(t, s.workspaces(), 2)
	s.awaitReview(s.importText(importHeader + importRow(90000003, "ed"))[0].ID, "possible_duplicate")
	s.awaitReview(s.importText("Company,Email,VAT\nSample Gap Ltd,a@gap.example,GB123456789\n")[0].ID, "incomplete_record")
}
