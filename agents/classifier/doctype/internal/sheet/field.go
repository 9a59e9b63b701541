package sheet

import (
	"math"

	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

// maxSourceBytes is the length past which evidence leaves the label out.
const maxSourceBytes = 200

// Field returns a value that stands at the spot. Its evidence starts at the label, if there is one close enough.
func (s Spot) Field(value document.Value, label Spot, confidence float64) document.Field {
	cell := s.Cell()
	if cell.End-cell.Start > maxSourceBytes/2 {
		cell = s
	}
	field := Field(value, s.Row.Page, cell.Text(), min(confidence, s.Row.trust))
	if !label.Found() || label.Row.page != s.Row.page {
		return field
	}
	from := min(label.Row.offset+label.Start, s.Row.offset+cell.Start)
	// A wide gap stays, so that a figure in the column before does not run into the value.
	if source := wideGap().ReplaceAllString(s.Row.page[from:s.Row.offset+cell.End], "  "); len(source) <= maxSourceBytes {
		field.Source = source
	}
	return field
}

var wideGap = Pattern(`\s{2,}|[\t\n]`)

// TextField returns the spot's own text as a field.
func (s Spot) TextField(label Spot, confidence float64) document.Field {
	return s.Field(document.Value{Text: plaintext.Tidy(s.Text())}, label, confidence)
}

// Field returns a value that was read in a passage of a page.
func Field(value document.Value, page int, passage string, confidence float64) document.Field {
	return document.Field{Value: value, Evidence: document.Evidence{
		Page: page, Source: plaintext.Tidy(passage), Confidence: math.Round(confidence*100) / 100, Origin: document.FromPage,
	}}
}

// Put adds a field, unless it is empty.
func Put(fields document.Fields, name document.FieldName, field document.Field) {
	if !field.Value.IsZero() {
		fields[name] = field
	}
}
