package quality

import (
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents/internal/mrz"
	"github.com/usher-onboarding/usher/domain/document"
)

// checkZones tests the zone that is reported, which a reviewer may have typed.
func checkZones(doc subject) ([]finding, bool) {
	field, has := doc.fields[document.FieldMRZ]
	if !has {
		return nil, false
	}
	zone, err := mrz.Parse(field.Value.List)
	switch {
	case err != nil:
		return []finding{found(scoreContradicted, "mrz_malformed", document.FieldMRZ, "The zone cannot be read: %v. Type it again from the document.", err)}, true
	case len(zone.Failed) > 0:
		return []finding{found(scoreContradicted, "mrz_check_digit", document.FieldMRZ,
			"These check digits of the machine-readable zone do not agree: %s. Compare the zone with the picture: it is misread or altered.",
			strings.ReplaceAll(list(zone.Failed), "_", " "))}, true
	}
	return nil, true
}

// zoneOf returns the lines of a page's zone.
func (s subject) zoneOf(page int) []string {
	if lines := s.Pages[page-1].MRZ; len(lines) > 0 {
		return lines
	}
	return s.fields[document.FieldMRZ].Value.List
}

func hasSoundZone(page document.Page) bool {
	zone, err := mrz.Parse(page.MRZ)
	return err == nil && len(zone.Failed) == 0
}

// zoneStates reports whether a value is what the zone has in that field's own place.
func zoneStates(lines []string, name document.FieldName, value document.Value) bool {
	if name == document.FieldMRZ {
		return slices.Equal(lines, value.List)
	}
	zone, err := mrz.Parse(lines)
	text := value.Text
	if name.Kind() == document.DateKind && len(text) == len("2006-01-02") {
		text = strings.ReplaceAll(text[2:], "-", "")
	}
	want := map[document.FieldName]string{
		document.FieldDocumentNumber: zone.DocumentNumber, document.FieldSurname: zone.Surname, document.FieldGivenNames: zone.GivenNames,
		document.FieldNationality: zone.Nationality, document.FieldIssuingState: zone.IssuingState,
		document.FieldBirthDate: zone.BirthDate, document.FieldExpiryDate: zone.ExpiryDate,
	}[name]
	return err == nil && strings.EqualFold(text, want)
}
