package papers

import (
	"regexp"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/agents/internal/figures"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

// passage is part of a page with its line breaks taken out, for what is written in sentences.
type passage struct {
	page int
	text string
}

// passages returns the sheet's pages, each up to the given length.
func passages(s *sheet.Sheet, maxBytes int) []passage {
	var all []passage
	for _, first := range s.Rows {
		if first.Previous != nil {
			continue
		}
		var text strings.Builder
		for row := first; row != nil && text.Len() < maxBytes; row = row.Next {
			text.WriteString(row.Text + " ")
		}
		all = append(all, passage{first.Page, plaintext.Tidy(text.String())})
	}
	return all
}

// rule finds a value in the last group of its pattern that matched.
type rule struct {
	pattern    func() *regexp.Regexp
	confidence float64
}

// first returns the value of the first rule that matches in any of the passages.
func first(in []passage, rules ...rule) document.Field {
	for _, r := range rules {
		for _, p := range in {
			at := r.pattern().FindStringSubmatchIndex(p.text)
			for i := len(at) - 2; i > 0; i -= 2 {
				if at[i] >= 0 {
					return sheet.Field(document.Value{Text: strings.Trim(p.text[at[i]:at[i+1]], ` ,"“”`)}, p.page, p.text[at[0]:at[1]], r.confidence)
				}
			}
		}
	}
	return document.Field{}
}

// leadIn is how far before a date the words that introduce it may start.
const leadIn = 70

// dateAfter returns the date with the best introduction. The vocabulary gives the confidence that each one lends.
func dateAfter(in []passage, introductions sheet.Vocabulary[float64], s *sheet.Sheet) document.Field {
	var best document.Field
	var most float64
	for _, p := range in {
		dates := figures.Dates(p.text)
		order := figures.OrderOf(dates)
		for _, date := range dates {
			from := sheet.Boundary(p.text, date.Start-leadIn)
			found := introductions.Find(sheet.Line(p.text[from:date.Start]))
			var last sheet.Match[float64]
			for _, match := range found {
				// A year in between belongs to an earlier date.
				if gap := match.After().Words(); len(gap) <= 5 && !slices.ContainsFunc(gap, isYear) && match.Meaning > last.Meaning {
					last = match
				}
			}
			if date.Compact || date.Partial || last.Meaning <= most {
				continue
			}
			iso, certainty := s.Settle(date, order)
			most = last.Meaning
			best = sheet.Field(document.Value{Text: iso}, p.page, p.text[from+last.Start:date.End], min(most, certainty))
		}
	}
	return best
}

func isYear(word sheet.Word) bool { return word.Numeric() && len(word.Text) == 4 }
