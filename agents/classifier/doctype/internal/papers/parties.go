package papers

import (
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/domain/document"
)

// clauseBytes is how far the parties may stand from the word that introduces them.
const clauseBytes = 1200

var (
	between  = sheet.Pattern(`(?i)\b(?:between|among|amongst|zwischen|entre|reunidos|tussen|ondergetekenden)\b`)
	recitals = sheet.Pattern(`(?i)\b(?:whereas|recitals|witnesseth|w i t n e|background|now,? therefore|as follows|agreed terms|table of contents|präambel|wird folgende|` +
		`a été convenu|préambule|exponen|overwegende|in aanmerking|komen overeen)|§`)
	// asides hold defined terms, and the names of those who are no party.
	asides = sheet.Pattern(`\([^()]*(?:["“”„«]|hereinafter|nachfolgend|ci-après|hierna)[^()]*\)|["“„«][^"“”»]{1,30}["”“»]|` +
		`\b(?:[Aa]n?|AN?) (?:[\pL-]+ ){0,4}(?i:corporation|company|partnership)\b|(?i:subsidiary|affiliate|division|formerly known as|d/b/a)(?: of)? [^,(]{1,50}`)
	// person is a name where a party is due: after the opening word, or after the "and" that follows the first party.
	person = sheet.Pattern(`(?:^|[),;.] ?(?i:and|und|et|y|en)|(?i:de una parte|de otra parte|de otra|d'une part,? et)|\(\d\)|\b\d\.)[ ,:]+` +
		`(?:(?:Mr|Mrs|Ms|Dr|Herrn?|Frau|M|Mme|Monsieur|Madame|D|Don|Doña|de heer|mevrouw)\.? )?(\p{Lu}[\pL'’.-]+(?: (?:van |von |de |der |of )*\p{Lu}[\pL'’.-]*){1,4})`)
	secondOfTwo = sheet.Pattern(`^ (?:and|und|et|y|en) (\p{Lu}[\pL'’.-]+(?: \p{Lu}[\pL'’.-]*){1,4})`)
	notParty    = sheet.Phrases("the, this, that, party, parties, agreement, company, la, les, die, der, el, de una, street, road, section, article")
)

// parties reads the names in the clause that starts with "between".
func parties(opening []passage) document.Field {
	var best document.Field
	for _, p := range opening {
		for _, at := range between().FindAllStringIndex(p.text, 3) {
			clause := p.text[at[1]:max(at[1], sheet.Boundary(p.text, at[1]+clauseBytes))]
			if end := recitals().FindStringIndex(clause); end != nil {
				clause = clause[:end[0]]
			}
			names, end, confidence := namesIn(clause)
			if confidence > best.Confidence {
				best = sheet.Field(document.Value{List: names}, p.page, p.text[at[0]:at[1]+end], confidence)
			}
			if confidence > 0.8 {
				return best
			}
		}
	}
	if top := opening[0]; best.Value.IsZero() {
		if names, end, _ := namesIn(top.text[:sheet.Boundary(top.text, clauseBytes)]); len(names) > 1 {
			best = sheet.Field(document.Value{List: names}, top.page, top.text[max(0, strings.Index(top.text, names[0])):end], 0.6)
		}
	}
	return best
}

// namesIn also returns where the last name ends.
func namesIn(clause string) (names []string, end int, confidence float64) {
	clause = asides().ReplaceAllStringFunc(clause, func(aside string) string { return strings.Repeat(";", len(aside)) })
	var spans [][]int
	for _, company := range sheet.Companies(sheet.Line(clause)) {
		spans = append(spans, []int{company.Start, company.End})
	}
	confidence = 0.9
	if len(spans) < 2 {
		confidence, spans = 0.82, withPeople(clause, spans)
	} else {
		widen(clause, spans)
	}
	for _, span := range spans {
		name := clause[span[0]:span[1]]
		if !slices.ContainsFunc(names, func(seen string) bool { return strings.EqualFold(strings.Trim(seen, "."), strings.Trim(name, ".")) }) {
			names, end = append(names, name), span[1]
		}
	}
	switch {
	case len(names) == 0:
		return nil, 0, 0
	case len(names) == 1:
		confidence = 0.5
	case len(names) > 4 || spans[0][0] > 120:
		confidence = 0.7
	}
	return names, end, confidence
}

// firstHalf is the part before the "and" of a name that starts where a party is due.
var firstHalf = sheet.Pattern(`(?:^|[;,] (?i:and)) ((?:\p{Lu}[\pL'’-]* ){1,5})(?i:and) $`)

// widen takes in the whole of a name such as "Fire and Marine Insurance Company".
func widen(clause string, spans [][]int) {
	from := 0
	for _, span := range spans {
		if at := firstHalf().FindStringSubmatchIndex(clause[from:span[0]]); at != nil {
			span[0] = from + at[2]
		}
		from = span[1]
	}
}

// withPeople adds parties that have no legal form, until there are two.
func withPeople(clause string, spans [][]int) [][]int {
	add := func(start, end int) {
		overlaps := slices.ContainsFunc(spans, func(s []int) bool { return s[0] < end && start < s[1] })
		if _, n := notParty.At(sheet.Words(clause[start:end])); len(spans) < 2 && !overlaps && n == 0 {
			spans = append(spans, []int{start, start + len(strings.TrimRight(clause[start:end], "."))})
		}
	}
	for _, at := range person().FindAllStringSubmatchIndex(clause, 6) {
		add(at[2], at[3])
	}
	if len(spans) == 1 {
		if at := secondOfTwo().FindStringSubmatchIndex(clause[spans[0][1]:]); at != nil {
			add(spans[0][1]+at[2], spans[0][1]+at[3])
		}
	}
	slices.SortFunc(spans, func(a, b []int) int { return a[0] - b[0] })
	return spans
}
