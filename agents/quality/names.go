package quality

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/usher-onboarding/usher/agents/internal/figures"
)

const (
	// A name of more than stemRunes may be inflected in its last endingRunes.
	stemRunes   = 5
	endingRunes = 2
)

var (
	// A word is a run of katakana, which Japanese keeps for foreign names and terms, or of cased letters and digits.
	wordPattern = regexp.MustCompile(`[\p{Katakana}ー]{3,}|[\p{Lu}\p{Ll}\p{Lt}0-9][\p{Lu}\p{Ll}\p{Mn}0-9]*`)

	// notNames are written with capitals, and said of any document.
	notNames = strings.Fields("id vat pdf no nr")
	// scales make another figure of the number before them.
	scales = strings.Fields(`hundred thousand million billion trillion tausend millionen milliarde milliarden
		mille millions milliard milliards mil millón millones duizend miljoen miljard`)
	legalForms = strings.Fields("ag bv co corp eg gbr gmbh inc kg limited llc ltd nv ohg plc sa sarl se ug")
	titles     = strings.Fields("mr mrs ms dr herr herrn frau firma mme sr sra dhr")
	// openers begin an English sentence without being a name, as do the words that commonEnding matches.
	openers = strings.Fields(`the this that these those they their there then thus she his her its our you your and but for not nor yet all any
		both each either neither every some such many most much more other another several one two three four five six seven eight nine ten
		first second third next last later earlier after before since until while when where what which who how why with within without
		from into over under upon about above among amid against between through despite because although though however therefore also
		overall moreover furthermore meanwhile otherwise instead here key main total net tax due paid sent made written given held
		invoice receipt contract letter article report paper study text page passport summary bill note price cost date people`)
	commonEnding = regexp.MustCompile(`(ly|ing|ed|ion|ment|ance|ence|ity|ive|al|ful|able|ship|ure|ery|[^aiou]s)$`)
)

type word struct {
	text, lower string
	// opens is set on a sentence's first word, and joined where only a space parts a word from the one before.
	opens, joined bool
}

func wordsOf(text string) []word {
	var words []word
	end := 0
	for _, at := range wordPattern.FindAllStringIndex(text, -1) {
		w, gap := word{text: text[at[0]:at[1]]}, text[end:at[0]]
		w.lower = strings.ToLower(w.text)
		if len(words) == 0 {
			w.opens = !strings.ContainsFunc(gap, func(r rune) bool { return r == '_' || unicode.IsLetter(r) })
		} else {
			w.opens = strings.ContainsAny(gap, ".!?¿¡\n") && !slices.Contains(titles, words[len(words)-1].lower)
		}
		w.joined = gap == " "
		words, end = append(words, w), at[1]
	}
	return words
}

func (w word) capital() bool {
	r, _ := utf8.DecodeRuneInString(w.text)
	return unicode.IsUpper(r)
}

// marked reports whether a word's own shape makes it a name or a code: "ACME", "eBay", "X200".
func (w word) marked() bool {
	r, size := utf8.DecodeRuneInString(w.text)
	rest := w.text[size:]
	return unicode.Is(unicode.Katakana, r) || strings.ContainsFunc(rest, unicode.IsUpper) || w.capital() && strings.ContainsFunc(rest, unicode.IsDigit)
}

// strangeNames returns the names that the document lacks. A name is known by its capitals, so none is seen in a
// script that has no capitals, katakana apart.
func (f facts) strangeNames(text, language string) []string {
	words := wordsOf(text)
	var strange []string
	adjoins := false
	for i, w := range words {
		var before, after word
		if w.joined && i > 0 {
			before = words[i-1]
		}
		if i+1 < len(words) && words[i+1].joined {
			after = words[i+1]
		}
		unknown := f.isName(before, w, after, language) && !f.hasName(w)
		if unknown && adjoins && w.joined {
			strange[len(strange)-1] += " " + w.text
		} else if unknown {
			strange = append(strange, w.text)
		}
		adjoins = unknown
	}
	return strange
}

func (f facts) isName(before, w, after word, language string) bool {
	switch {
	case slices.Contains(notNames, w.lower), slices.Contains(titles, w.lower), utf8.RuneCountInString(w.text) == 1:
		return false
	case w.marked(), slices.Contains(scales, w.lower):
		return true
	case !w.capital():
		return false
	case slices.Contains(legalForms, after.lower) && after.capital(), slices.Contains(titles, before.lower):
		return true
	case language == "de":
		// Every noun has a capital, but two unknown ones in a row are seldom anything but a name.
		pair := func(other word) bool { return other.capital() && !other.opens && !f.hasName(other) }
		return !w.opens && (pair(before) || pair(after))
	case !w.opens:
		return true
	case len(w.lower) <= 2 || slices.Contains(openers, w.lower):
		return false
	case language == "en":
		return !commonEnding.MatchString(w.lower)
	}
	return after.capital() && utf8.RuneCountInString(w.text) > stemRunes
}

func (f facts) hasName(w word) bool {
	letters := []rune(w.text)
	switch {
	case f.words.Has(w.text):
		return true
	case w.marked() || slices.Contains(scales, w.lower):
		return false
	case len(letters) > stemRunes && f.words.HasPrefix(string(letters[:max(stemRunes, len(letters)-endingRunes)])):
		return true
	}
	// A month may stand in the document as a number.
	dates := figures.Dates("15 " + w.text + " 2000")
	return len(dates) == 1 && f.months[dates[0].Readings[0][5:7]]
}
