package papers

import (
	"strings"
	"time"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/agents/internal/mrz"
	"github.com/usher-onboarding/usher/domain/document"
)

// Identity returns what the document's machine-readable zone says, or nothing if it has none. Of several zones, the
// first whose check digits agree is read.
func Identity(read document.Content, s *sheet.Sheet, today time.Time) document.Fields {
	var doubtful document.Fields
	for _, found := range zones(read, s) {
		zone, err := mrz.Parse(found.lines)
		if err == nil && len(zone.Failed) == 0 {
			return zoneFields(zone, found, 0.97, today)
		}
		if err == nil && doubtful == nil {
			doubtful = zoneFields(zone, found, 0.5, today)
		}
	}
	return doubtful
}

type zoneLines struct {
	page  int
	lines []string
}

// zones returns those that an extractor found in pictures, then the runs of rows that could be one.
func zones(read document.Content, s *sheet.Sheet) []zoneLines {
	var found []zoneLines
	for i, page := range read.Pages {
		if len(page.MRZ) > 0 {
			found = append(found, zoneLines{i + 1, page.MRZ})
		}
	}
	for _, row := range s.Rows {
		var lines []string
		for next := row; next != nil && len(lines) < 3; next = next.Next {
			line := strings.TrimSpace(next.Text)
			if strings.Trim(line, mrz.Alphabet) != "" || len(lines) == 0 && !strings.Contains(line, "<") {
				break
			}
			if lines = append(lines, line); len(lines) > 1 {
				found = append(found, zoneLines{row.Page, lines})
			}
		}
	}
	return found
}

func zoneFields(zone mrz.Zone, found zoneLines, confidence float64, today time.Time) document.Fields {
	evidence := document.Evidence{Page: found.page, Source: strings.Join(found.lines, "\n"), Confidence: confidence, Origin: document.FromMRZ}
	fields := document.Fields{document.FieldMRZ: {Value: document.Value{List: found.lines}, Evidence: evidence}}
	put := func(name document.FieldName, text string) {
		sheet.Put(fields, name, document.Field{Value: document.Value{Text: text}, Evidence: evidence})
	}
	birth, expiry := zone.Dates(today)
	put(document.FieldDocumentNumber, zone.DocumentNumber)
	put(document.FieldBirthDate, birth)
	put(document.FieldExpiryDate, expiry)
	// No check digit covers the rest.
	evidence.Confidence = min(confidence, 0.9)
	put(document.FieldSurname, zone.Surname)
	put(document.FieldGivenNames, zone.GivenNames)
	put(document.FieldNationality, zone.Nationality)
	put(document.FieldIssuingState, zone.IssuingState)
	return fields
}
