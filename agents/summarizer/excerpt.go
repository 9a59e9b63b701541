package summarizer

import (
	"slices"
	"strings"
	"unicode"

	"github.com/usher-onboarding/usher/agents/internal/grounding"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

const (
	// openingBytes is how much of a document is searched for its telling sentences.
	openingBytes = 24 << 10
	// formPages is how many pages are searched for a row that shows a field of the embedded invoice.
	formPages   = 5
	maxRowRunes = 160
	// firstRows is how many rows stand for a document that has neither sentences nor fields.
	firstRows = 5
)

// excerpt returns passages of the document, one a line.
func excerpt(doc subject) string {
	var passages []string
	if isForm(doc.Type) {
		passages = tellingRows(doc)
	}
	if len(passages) < 2 {
		text := opening(doc.Pages)
		more := keySentences(text, doc)
		if len(more) == 0 || doc.Type != document.IncorporationCertificate && isForm(doc.Type) {
			more = openingRows(text)
		}
		passages = addNew(more, passages...)
	}
	if doc.Type == document.Contract {
		passages = append(unsaid(doc.Fields, strings.Join(passages, "\n")), passages...)
	}
	return strings.Join(passages, "\n")
}

// isForm reports whether a kind of document says what matters in rows, and not in sentences.
func isForm(kind document.Type) bool { return kind != document.Contract && kind.FieldNames() != nil }

// tellingOrder lists the fields whose rows make a form's summary.
var tellingOrder = []document.FieldName{
	document.FieldSeller, document.FieldCompanyName, document.FieldHolder, document.FieldSurname, document.FieldGivenNames,
	document.FieldInvoiceNumber, document.FieldRegistrationNumber, document.FieldDocumentNumber, document.FieldDate,
	document.FieldPeriodStart, document.FieldPeriodEnd, document.FieldBirthDate, document.FieldExpiryDate,
	document.FieldJurisdiction, document.FieldTotal,
}

func tellingRows(doc subject) []string {
	front := document.Content{Pages: doc.Pages[:min(len(doc.Pages), formPages)]}
	var rows []string
	for _, name := range tellingOrder {
		field, has := doc.Fields[name]
		if !has {
			continue
		}
		row := field.Source
		if field.Origin != document.FromPage {
			_, row, _ = grounding.Locate(front, name, field.Value)
		}
		if !strings.Contains(row, "<<") {
			rows = addNew(rows, clip(plaintext.Tidy(row), maxRowRunes))
		}
	}
	return addNew(rows, doc.Fields[document.FieldMRZ].Value.List...)
}

// unsaid returns a contract's title and parties where they stand in rows of their own, and so in no sentence.
func unsaid(fields document.Fields, said string) []string {
	words := grounding.Index(said)
	var rows []string
	for _, name := range append([]string{fields[document.FieldTitle].Value.Text}, fields[document.FieldParties].Value.List...) {
		if len(rows) < firstRows && !words.Has(name) {
			rows = addNew(rows, clip(name, maxRowRunes))
		}
	}
	return rows
}

// addNew appends the rows that are not part of one that is there already.
func addNew(rows []string, more ...string) []string {
	for _, row := range more {
		if row != "" && !slices.ContainsFunc(rows, func(old string) bool { return strings.Contains(old, row) }) {
			rows = append(rows, row)
		}
	}
	return rows
}

func opening(pages []document.Page) string {
	var text strings.Builder
	for _, page := range pages {
		if room := openingBytes - text.Len(); len(page.Text) > room {
			cut := strings.ToValidUTF8(page.Text[:max(room, 0)], "")
			text.WriteString(strings.TrimRightFunc(cut, func(r rune) bool { return unicode.IsDigit(r) || r == '.' || r == ',' }))
			break
		}
		text.WriteString(page.Text)
		text.WriteString("\n\n")
	}
	return text.String()
}

func openingRows(text string) []string {
	var rows []string
	for line := range strings.Lines(text) {
		if len(rows) == firstRows {
			break
		}
		if strings.ContainsFunc(line, plaintext.Alphanumeric) {
			rows = addNew(rows, clip(plaintext.Tidy(line), maxRowRunes))
		}
	}
	return rows
}
