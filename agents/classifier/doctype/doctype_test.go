package doctype_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/classifier/doctype"
	"github.com/usher-onboarding/usher/agents/internal/agenttest"
	"github.com/usher-onboarding/usher/agents/internal/content"
	"github.com/usher-onboarding/usher/agents/internal/grounding"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

// sample is an invented document in testdata: "=== name", what is expected of it, "---", and its text. An expected
// value that ends in "?" must be given as a guess, and any other with confidence.
type sample struct {
	name, form, text string
	kind             document.Type
	fields           map[document.FieldName]string
}

func samples(t testing.TB) []sample {
	t.Helper()
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	var all []sample
	for _, file := range files {
		raw, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, entry := range strings.Split(strings.ReplaceAll(string(raw), "\r", ""), "=== ")[1:] {
			head, text, _ := strings.Cut(entry, "\n---\n")
			lines := strings.Split(head, "\n")
			s := sample{name: filepath.Base(file) + " " + lines[0], text: text, fields: map[document.FieldName]string{}}
			for _, line := range lines[1:] {
				key, value, _ := strings.Cut(line, ":")
				switch value = strings.TrimSpace(value); key {
				case "type":
					s.kind = document.Type(value)
				case "form":
					s.form = value
				default:
					s.fields[document.FieldName(key)] = value
				}
			}
			all = append(all, s)
		}
	}
	return all
}

func (s sample) content(text string) document.Content {
	page := document.Page{Text: text, Layout: text}
	switch s.form {
	case "web":
		page.Layout = ""
	case "scan":
		page.OCR = &document.OCR{Confidence: 0.9}
	}
	return document.Content{Pages: []document.Page{page}}
}

// classify also checks what holds for every result: each field belongs to the type, and its evidence is true.
func classify(t testing.TB, read document.Content) document.Classification {
	t.Helper()
	task := agenttest.Reading(t, read, document.State{})
	result, err := doctype.New().Skills[document.CanType](t.Context(), task)
	require.NoError(t, err)
	assert.Equal(t, 1.0, result.Confidence)
	_, masked, err := content.Load(t.Context(), task)
	require.NoError(t, err)
	got := *agenttest.Delta(t, result).Classification
	for name, field := range got.Fields {
		assert.Contains(t, got.Type.FieldNames(), name)
		assert.True(t, field.Confidence > 0 && field.Confidence <= 1, "%s has confidence %v", name, field.Confidence)
		within := masked.InvoiceXML
		if field.Origin != document.FromXML {
			page := masked.Pages[field.Page-1]
			within = page.Text + page.Layout + strings.Join(page.MRZ, "")
		}
		assert.Contains(t, plaintext.Squeeze(within), plaintext.Squeeze(field.Source), name)
		if field.Origin == document.FromPage {
			assert.True(t, grounding.States(field.Source, name, field.Value), "%s: %q does not state %v", name, field.Source, field.Value)
		}
	}
	return got
}

func shown(field document.Field) string {
	return field.Value.Text + string(field.Value.Number) + strings.Join(field.Value.List, "; ")
}

func TestSamplesGiveTheirTypeAndFields(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(s.name, func(t *testing.T) {
			got := classify(t, s.content(s.text))
			require.Equal(t, s.kind, got.Type)
			if s.kind != document.Other {
				assert.GreaterOrEqual(t, got.Confidence, 0.8)
			}
			for name, want := range s.fields {
				field := got.Fields[name]
				value := shown(field)
				if value != "" && field.Confidence < 0.8 {
					value += "?"
				}
				assert.Equal(t, want, value, "%s, at %v", name, field.Evidence)
			}
		})
	}
}

func TestTheWayATextWasSavedChangesNothing(t *testing.T) {
	for way, save := range map[string]func(string) string{
		"CRLF":       func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"spaced out": func(text string) string { return "\n\n   " + strings.ReplaceAll(text, "\n", " \n\n   ") },
		"no-break":   strings.NewReplacer(" €", "\u00a0€", " :", "\u00a0:", "° ", "°\u00a0").Replace,
	} {
		for _, s := range samples(t) {
			got := classify(t, s.content(save(s.text)))
			assert.Equal(t, s.kind, got.Type, "%s, %s", s.name, way)
			for name, want := range s.fields {
				assert.Equal(t, strings.TrimSuffix(want, "?"), shown(got.Fields[name]), "%s, %s: %s", s.name, way, name)
			}
		}
	}
}

func TestAZoneFoundInAPictureIsRead(t *testing.T) {
	zone := []string{"I<UTOD231458907<<<<<<<<<<<<<<<", "7408122F1204159UTO<<<<<<<<<<<6", "ERIKSSON<<ANNA<MARIA<<<<<<<<<<"}
	got := classify(t, document.Content{Pages: []document.Page{{}, {MRZ: zone}}})
	assert.Equal(t, document.IdentityDocument, got.Type)
	assert.Equal(t, zone, got.Fields[document.FieldMRZ].Value.List)
	assert.Equal(t, 2, got.Fields[document.FieldDocumentNumber].Page)
}

func TestASpecimenZoneDoesNotMakeAnEssayAPassport(t *testing.T) {
	text := "Abstract\n" + strings.Repeat("The zone at the foot of the page is read by a machine at the border.\n", 60) +
		"P<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<\nL898902C36UTO7408122F1204159ZE184226B<<<<<10"
	got := classify(t, sample{}.content(text))
	assert.Equal(t, document.Article, got.Type)
	assert.Empty(t, got.Fields)
}

func TestAPoorScanLowersConfidence(t *testing.T) {
	read := sample{form: "scan"}.content("RECEIPT\nDate: 23/11/2020\nTotal  14.50\nCash  20.00\nChange  5.50")
	read.Pages[0].OCR.Confidence = 0.5
	date := classify(t, read).Fields[document.FieldDate]
	assert.Equal(t, "2020-11-23", date.Value.Text)
	assert.Less(t, date.Confidence, 0.8)
}

// long returns a document that has many pages between its first and its last.
func long(first, filler, last string, pages int) document.Content {
	read := document.Content{Pages: make([]document.Page, pages)}
	for i := range read.Pages {
		read.Pages[i] = document.Page{Text: filler, Layout: filler}
	}
	read.Pages[0], read.Pages[pages-1] = document.Page{Text: first, Layout: first}, document.Page{Text: last, Layout: last}
	return read
}

func longInvoice(pages int) document.Content {
	return long("INVOICE\nInvoice no: 77\nDate: 5 May 2024", strings.Repeat("Bolts, zinc plated      12      1.50      18.00\n", 40), "Total due   €9,000.00", pages)
}

func TestALongInvoiceHasItsTotalOnTheLastPage(t *testing.T) {
	total := classify(t, longInvoice(30)).Fields[document.FieldTotal]
	assert.Equal(t, "9000.00", shown(total))
	assert.Equal(t, 30, total.Page)
}

func TestGoverningLawIsFoundBeforeTheAnnexes(t *testing.T) {
	read := long("SUPPLY AGREEMENT\nThis Agreement is made between the parties, who agree as follows.", "Annex", "Annex", 40)
	read.Pages[19].Text = "The laws of Scotland shall govern this Agreement."
	law := classify(t, read).Fields[document.FieldGoverningLaw]
	assert.Equal(t, "Scotland", shown(law))
	assert.Equal(t, 20, law.Page)
}

func TestNoTextIsOther(t *testing.T) {
	for _, read := range []document.Content{{}, {Pages: []document.Page{{Text: " \n"}}}} {
		assert.Equal(t, document.Other, classify(t, read).Type)
	}
}

func TestATaskWithoutTextFailsForGood(t *testing.T) {
	_, err := doctype.New().Skills[document.CanType](t.Context(), agents.Task{Snapshot: []byte("{}")})
	var failure *agents.Error
	require.ErrorAs(t, err, &failure)
	assert.True(t, failure.Permanent)
}

func FuzzEvidenceIsAlwaysTrue(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(s.text[:len(s.text)*2/3], s.form)
	}
	f.Fuzz(func(t *testing.T, text, form string) { classify(t, sample{form: form}.content(text)) })
}

// Past eight pages, only decoding the content adds to the cost.
func BenchmarkInvoice(b *testing.B) {
	for _, pages := range []int{2, 10, document.MaxPages} {
		b.Run(fmt.Sprint(pages, " pages"), func(b *testing.B) {
			task, skill := agenttest.Reading(b, longInvoice(pages), document.State{}), doctype.New().Skills[document.CanType]
			for b.Loop() {
				_, err := skill(b.Context(), task)
				require.NoError(b, err)
			}
		})
	}
}
