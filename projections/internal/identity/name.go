package identity

import (
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/internal/embedding/lexicon"
)

var (
	legalForms = set(`
		ab ag aps as asa bv bvba cic cio co company corp corporation cv cyf cyfyngedig dac doo eg ehf eirl eurl ev gbr gk gmbh
		inc incorporated kft kg kgaa kk lda limited llc llp lp ltd ltda mbh nv ohg ooo ou oy oyj pc plc pllc pte pty pvt sa
		sarl sas sasu sdnbhd se sia sl slu snc spa spzoo sprl srl sro uab ug ulc unlimited zrt
		publiclimitedcompany privatelimited limitedliabilitycompany limitedliabilitypartnership limitedpartnership
		communityinterestcompany aktiengesellschaft gesellschaftmitbeschrankterhaftung`)
	// leadingForms stand before the name in some countries.
	leadingForms = set(`jsc llc oao ojsc ooo oy pao pjsc pt sarl sia tov uab zao ооо оао зао пао тов`)
	joiners      = set(`and the of und et de la le y`)
	// fillers come and go between the ways in which one business gives its name.
	fillers = set(`
		america asia canada company deutschland emea enterprise europe european france gb germany global group grupo groupe
		gruppe holding international intl ireland uk us usa worldwide`)
	// trades say what a company does or claims to be, and so tell nothing by themselves.
	trades = set(`
		accountancy accountant accounting advanced advertising advisor advisory agency ai analytic architect asset associate
		auto automotive bakery bank bar brand brewery brewing brother builder building business cafe capital care catering
		center central centre city cleaning clinic cloud coffee commerce commercial communication construction consultancy
		consultant consulting contractor creative cyber data dental design development digital direct distribution east
		education electric electrical electronic energy engineer engineering entertainment estate event export farm fashion
		finance financial first fitness food foundation freight fund general health healthcare home hospitality hotel import
		industrial industry innovation insurance investment it lab laboratory law legal logistic management manufacturing
		marine marketing media medical mobile motor national network new north office online partner pharma plumbing premier
		print product production professional project property publishing quality real recruitment research resource
		restaurant retail robotic security service shipping shop smart software solicitor solution son south store studio
		supply system tech technology telecom trade trader trading training transport travel trust united venture west work`)
	abbreviations = map[string]string{
		"assoc": "associate", "bro": "brother", "mfg": "manufacturing", "mgmt": "management", "svc": "service", "tech": "technology",
		"consultancy": "consulting", "consultant": "consulting", "trader": "trading", "laboratory": "lab", "center": "centre",
	}
)

const (
	// maxFormWords is the most words that a legal form takes, as in "G.m.b.H." or "Sp. z o.o.".
	maxFormWords = 4
	// minLetters is what the distinctive words need when the names differ in trade words, and minLeading when they
	// differ in other distinctive words.
	minLetters = 4
	minLeading = 6
	// maxLeading is the most words by which a longer name is found from a shorter one.
	maxLeading = 3
)

type name struct {
	// whole is the name without its spaces and legal form.
	whole               string
	distinctive, trades []string
}

func nameOf(text string) (n name) {
	words := slices.DeleteFunc(lexicon.Words(text), func(word string) bool { return word == "the" || word == "and" || word == "und" })
	words = withoutLegalForms(words)
	n.whole = strings.Join(words, "")
	if slices.ContainsFunc(words, lexicon.Unspaced) {
		return n // its characters are not words that could be left out or put in another order
	}
	for _, word := range joinInitials(words) {
		word = singular(word)
		if full, short := abbreviations[word]; short {
			word = full
		}
		switch {
		case joiners[word] || fillers[word]:
		case trades[word]:
			n.trades = append(n.trades, word)
		default:
			n.distinctive = append(n.distinctive, word)
		}
	}
	return n
}

// withoutLegalForms takes a form off the start, and off the end as many as "GmbH & Co. KG" has.
func withoutLegalForms(words []string) []string {
	if len(words) > 1 && leadingForms[words[0]] {
		words = words[1:]
	}
	for n := min(maxFormWords, len(words)-1); n > 0; n-- {
		if legalForms[strings.Join(words[len(words)-n:], "")] {
			words = words[:len(words)-n]
			n = min(maxFormWords, len(words)-1) + 1
		}
	}
	return words
}

// joinInitials makes one word of "A.B.C.", which is then not "C.B.A." in another order.
func joinInitials(words []string) (joined []string) {
	initial := func(word string) bool { return len(word) == 1 && !isDigit(rune(word[0])) }
	for i, word := range words {
		if i > 0 && initial(word) && initial(words[i-1]) {
			joined[len(joined)-1] += word
		} else {
			joined = append(joined, word)
		}
	}
	return joined
}

func singular(word string) string {
	switch {
	case len(word) <= 3 || strings.HasSuffix(word, "ss"):
		return word
	case strings.HasSuffix(word, "ies"):
		return strings.TrimSuffix(word, "ies") + "y"
	}
	return strings.TrimSuffix(word, "s")
}

func sorted(words []string) string { return strings.Join(slices.Sorted(slices.Values(words)), " ") }

func letters(words []string) int { return len(strings.Join(words, "")) }

// leads returns the openings of the distinctive words that could be a shorter name of the same company. A number is
// never left out: "Fund 2" is not "Fund".
func (n name) leads() (leads []string) {
	for i := 1; i < len(n.distinctive) && i <= maxLeading; i++ {
		if letters(n.distinctive[:i]) >= minLeading && !slices.ContainsFunc(n.distinctive[i:], isNumber) {
			leads = append(leads, sorted(n.distinctive[:i]))
		}
	}
	return leads
}

func isNumber(word string) bool {
	return strings.ContainsFunc(word, isDigit) || strings.Trim(word, "ivx") == ""
}

func (n name) keys() []string { return append(n.leads(), sorted(n.distinctive)) }

// resembles reports whether one name is the other with words left out, and enough remains to tell a company by.
func (n name) resembles(other name) bool { return n.shortens(other) || other.shortens(n) }

func (n name) shortens(long name) bool {
	if len(n.distinctive) == 0 || slices.ContainsFunc(n.trades, func(word string) bool { return !slices.Contains(long.trades, word) }) {
		return false
	}
	if words := sorted(n.distinctive); words != sorted(long.distinctive) {
		return slices.Contains(long.leads(), words)
	}
	return letters(n.distinctive) >= minLetters || len(n.trades) == len(long.trades)
}
