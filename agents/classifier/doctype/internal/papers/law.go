package papers

import (
	"strings"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

const (
	// The clause on governing law can stand anywhere before the annexes, so more is searched than for other fields.
	lawSearchBytes = 1 << 20
	maxLawClauses  = 40
	// lawReach is how far from its verb the clause may name the law.
	lawReach = 260

	place = `(\p{Lu}[\pL'’-]+(?: (?:(?:and|AND|of|OF|des|de|du) )?\p{Lu}[\pL'’-]+){0,3})`
)

var (
	// lawVerbs are cheap to look for, and the rules are run only around them.
	lawVerbs = []string{
		"governed", "governing law", "construed", "shall govern", "will govern", "interpreted", "applicable law.", "subject to the law", "accordance with the law",
		"recht der ", "recht des ", "ches recht", "chem recht", "chen recht", "zer recht", "régi", "soumis", "droit applicable", "regirá", "se rige",
		"aplicable", "recht van toepassing", "beheerst",
	}
	lawRules = []rule{
		{sheet.Pattern(`(?i:(?:govern|constru|interpret|subject to)[^.;]{0,160}?\blaws? (?:of|in force in|in effect in) (?:the )?(?:(?:state|commonwealth|province) of )?)` + place), 0.93},
		{sheet.Pattern(`(?i:laws? of (?:the )?(?:(?:state|commonwealth|province) of )?)` + place + `[^.;]{0,120}?(?i:govern|shall apply)`), 0.9},
		{sheet.Pattern(`(?i:(?:governed|construed|interpreted)[^.;]{0,80}? (?:by|with|under),? )` + place + ` (?i:law)`), 0.9},
		{sheet.Pattern(`(?:dispute|interpretation|construction)[^.;]{0,200}?laws of (?:the )?(?:(?:State|Commonwealth|Province) of )?` + place), 0.82},
		{sheet.Pattern(`Recht (?:der|des) (\p{Lu}\pL+(?: Deutschland| Österreich| Liechtenstein| Luxemburg)?)[ .,]`), 0.85},
		{sheet.Pattern(`(?i)((?:deutsche|österreichische|schweizerische|französische|englische|niederländische)[smn] Recht|Schweizer Recht)`), 0.9},
		{sheet.Pattern(`(?i)(?:régie?s?|soumise?s?|applicable)[^.;]{0,60}?\b((?:droit|loi) (?:français|belge|suisse|luxembourgeois|anglais|allemand|espagnol|québécois|néerlandais)e?)`), 0.92},
		{sheet.Pattern(`(?i)(?:regirá|rige|aplicable)[^.;]{0,120}?\b((?:ley|leyes|legislación|derecho) (?:español|mexican|argentin|chilen|colombian|peruan|frances|aleman|ingles)\pL*)`), 0.92},
		{sheet.Pattern(`(?:regirá|rige)[^.;]{0,120}?leyes de (?:la |los )?` + place), 0.9},
		{sheet.Pattern(`(?i)\b((?:Nederlands|Belgisch|Duits|Engels|Frans)e? recht)`), 0.92},
	}
	// runOn is where a place's name has run into the rest of a clause that is all in capitals.
	runOn = sheet.Pattern(` (?:AND (?:THE|ANY|ALL|SHALL|EACH|WITHOUT)|WITHOUT|APPLICABLE|EXCLUDING|AS|IN|THAT|WHICH|SHALL|WITH|EXCEPT|REGARDLESS|FOR|TO|OTHER)\b.*| AND$`)
)

// governingLaw returns the law's place, or its name, as the contract writes it.
func governingLaw(read document.Content) document.Field {
	var clauses []passage
	budget := lawSearchBytes
	for i, page := range read.Pages {
		if budget <= 0 || len(clauses) >= maxLawClauses {
			break
		}
		text := page.Text[:sheet.Boundary(page.Text, budget)]
		budget -= len(page.Text)
		clauses = append(clauses, lawClauses(i+1, text, maxLawClauses-len(clauses))...)
	}
	law := first(clauses, lawRules...)
	law.Value.Text = runOn().ReplaceAllString(law.Value.Text, "")
	return law
}

func lawClauses(page int, text string, most int) []passage {
	// Only ASCII is folded, so that offsets stay the same.
	folded := []byte(text)
	for i, c := range folded {
		if c >= 'A' && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		} else if c == '\n' {
			folded[i] = ' '
		}
	}
	lower := string(folded)
	var clauses []passage
	for _, verb := range lawVerbs {
		for from := 0; len(clauses) < most; {
			at := strings.Index(lower[from:], verb)
			if at < 0 {
				break
			}
			from += at + len(verb)
			start, end := sheet.Boundary(text, from-lawReach), sheet.Boundary(text, from+lawReach)
			if namesLaw(lower[start:end]) {
				clauses = append(clauses, passage{page, plaintext.Tidy(text[start:end])})
			}
		}
	}
	return clauses
}

func namesLaw(text string) bool {
	for _, word := range []string{" law", "recht", "droit", " loi", " ley", "legislaci", "derecho"} {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}
