package papers

import (
	"slices"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

// openingBytes is how much of a page the opening clause may need.
const openingBytes = 4000

var (
	openingDates = sheet.NewVocabulary(map[float64]string{
		0.94: "made, entered into, executed, agreement date, date of agreement, date of this agreement, vertragsdatum",
		0.92: "dated",
		0.88: "effective, effective date, as of",
		0.82: "date, datum, fecha",
		0.6:  "commencing, commences, commence, beginnt, a compter du, ingang",
	})
	signingDates = sheet.NewVocabulary(map[float64]string{
		0.88: "signed, executed, fait a, fait le, getekend, ondertekend, firmado, unterzeichnet",
		0.82: "date, dated, datum, fecha, den",
	})
	// placeAndDay is how a Spanish contract opens.
	placeAndDay = sheet.NewVocabulary(map[float64]string{0.85: "en, a"})
	notTitle    = sheet.Phrases("exhibit, execution, confidential, page, draft, copy, version, schedule, annex, redacted, omitted, commission")
)

// Contract returns a contract's title, parties, date and governing law.
func Contract(read document.Content, s *sheet.Sheet) document.Fields {
	fields := document.Fields{}
	pages := passages(s, openingBytes)
	opening := pages[:min(len(pages), 5)]
	sheet.Put(fields, document.FieldTitle, title(s, opening[:1]))
	sheet.Put(fields, document.FieldParties, parties(opening))
	sheet.Put(fields, document.FieldDate, contractDate(s, opening))
	sheet.Put(fields, document.FieldGoverningLaw, governingLaw(read))
	return fields
}

var ownName = rule{sheet.Pattern(`(?:This|THIS) ((?:[\p{Lu}&][\pL&,/-]* |and |of |to ){1,8}(?:Agreement|AGREEMENT|Contract|CONTRACT))`), 0.85}

func title(s *sheet.Sheet, opening []passage) document.Field {
	heading := s.ContractTitle()
	if !heading.Found() {
		return first(opening, ownName)
	}
	text := heading.Text()
	// A long title runs over two rows.
	if over := heading.Row.Previous; over != nil && len(over.Cells) == 1 && len(heading.Row.Cells) == 1 && over.All().Shouted() && len(over.Words) <= 8 &&
		(len(heading.Words()) == 1 || slices.Contains([]string{"and", "to", "of", "restated"}, over.Words[len(over.Words)-1].Text)) &&
		!notTitle.In(over.All()) && len(sheet.Companies(over.All())) == 0 {
		text = over.Text + " " + text
	}
	return sheet.Field(document.Value{Text: plaintext.Tidy(text)}, heading.Row.Page, text, 0.92)
}

// contractDate looks in the opening clause, and then at the signatures. Dates further in are those of other things.
func contractDate(s *sheet.Sheet, opening []passage) document.Field {
	for _, p := range opening {
		end := len(p.text)
		if at := between().FindStringIndex(p.text); at != nil {
			end = at[1] + clauseBytes
		} else if p.page != opening[0].page {
			continue
		}
		p.text = p.text[:sheet.Boundary(p.text, end)]
		if at := recitals().FindStringIndex(p.text); at != nil && at[0] > 100 {
			p.text = p.text[:at[0]]
		}
		if date := dateAfter([]passage{p}, openingDates, s); date.Confidence > 0.6 {
			return date
		}
	}
	var signatures []passage
	whole := passages(s, 1<<20)
	for _, p := range whole[max(0, len(whole)-3):] {
		signatures = append(signatures, passage{p.page, p.text[sheet.Boundary(p.text, len(p.text)-openingBytes/2):]})
	}
	top := passage{opening[0].page, opening[0].text[:sheet.Boundary(opening[0].text, 200)]}
	return better(dateAfter(signatures, signingDates, s), dateAfter([]passage{top}, placeAndDay, s), dateAfter(opening[:1], openingDates, s), coverDate(s))
}

// coverDate returns a date that has a row near the top to itself.
func coverDate(s *sheet.Sheet) document.Field {
	for _, date := range s.Dates() {
		if date.Row.Index < 12 && len(date.Words()) == len(date.Row.Words) {
			return date.DateField(sheet.Spot{}, 0.8)
		}
	}
	return document.Field{}
}
