package quality

import (
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents/internal/grounding"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

// checkSources follows each field's evidence: the passage must be where it is said to be, and hold the value.
func checkSources(doc subject) (findings []finding, ran bool) {
	for _, name := range slices.Sorted(maps.Keys(doc.fields)) {
		field := doc.fields[name]
		if field.Origin == document.FromReviewer {
			continue
		}
		ran = true
		place := pageList([]int{field.Page})
		if field.Origin == document.FromXML {
			place = "the embedded invoice"
		}
		if !doc.quotes(field.Evidence) {
			findings = append(findings, found(scoreContradicted, "source_not_found", name,
				"The passage given for the %s (%s) is not in %s. Find the value in the document, and correct it.", label(name), shown(field.Value), place))
		} else if !doc.states(name, field) {
			findings = append(findings, found(scoreContradicted, "value_not_in_source", name,
				"The %s is given as %s, but %s says %q. Correct it.", label(name), shown(field.Value), place, plaintext.Tidy(field.Source)))
		}
	}
	return findings, ran
}

func (s subject) quotes(e document.Evidence) bool {
	passage := plaintext.Squeeze(e.Source)
	switch {
	case passage == "":
		return false
	case e.Origin == document.FromXML:
		return strings.Contains(plaintext.Squeeze(s.InvoiceXML), passage)
	case e.Page < 1 || e.Page > len(s.Pages):
		return false
	}
	return onPage(s.Pages[e.Page-1], passage)
}

// onPage takes a passage without its white space.
func onPage(page document.Page, passage string) bool {
	return slices.ContainsFunc([]string{strings.Join(page.MRZ, ""), page.Text, page.Layout}, func(text string) bool {
		return strings.Contains(plaintext.Squeeze(text), passage)
	})
}

var markup = regexp.MustCompile(`<!\[CDATA\[|\]\]>|<[^<>]*>`)

func (s subject) states(name document.FieldName, field document.Field) bool {
	switch {
	case field.Origin == document.FromMRZ:
		return zoneStates(s.zoneOf(field.Page), name, field.Value)
	case field.Origin == document.FromXML:
		passage := field.Source
		if name != document.FieldCurrency { // which may be an attribute
			passage = markup.ReplaceAllLiteralString(passage, "\n")
		}
		return grounding.States(html.UnescapeString(passage), name, field.Value)
	case grounding.States(field.Source, name, field.Value):
		return true
	case name.Kind() == document.ListKind:
		// One passage cannot show items that stand far apart.
		words := grounding.Index(s.Pages[field.Page-1].Text)
		return len(field.Value.List) > 0 && !slices.ContainsFunc(field.Value.List, func(item string) bool { return !words.Has(item) })
	}
	return false
}

// checkEmbedded compares the embedded invoice, which is what gets booked, with the pages, which are what people see.
func checkEmbedded(doc subject) (findings []finding, ran bool) {
	for _, name := range []document.FieldName{document.FieldInvoiceNumber, document.FieldDate, document.FieldTotal, document.FieldCurrency} {
		field := doc.fields[name]
		if field.Origin != document.FromXML {
			continue
		}
		ran = true
		if _, _, shows := grounding.Locate(doc.Content, name, field.Value); !shows {
			findings = append(findings, found(scoreContradicted, "xml_differs_from_page", name,
				"The embedded invoice gives the %s as %s, which no page shows. Compare the two, and ask the seller if they differ.", label(name), shown(field.Value)))
		}
	}
	return findings, ran
}
