package names

import (
	"regexp"
	"slices"
	"strings"
)

// Kind says whose name it is.
type Kind string

// The kinds of name.
const (
	Person  Kind = "person"
	Company Kind = "company"
)

// Only so much of a name is compared.
const (
	maxNameBytes = 1000
	maxWords     = 32
	maxWordBytes = 200
)

// role is what a word does in a name.
type role uint8

const (
	proper role = iota
	// filler may be left out: a title, an article, "bin".
	filler
	// vague says little about a company: "Group", "International".
	vague
	number
)

var (
	titles = setOf(`mr mrs ms miss mx dr prof professor sir dame lord lady herr frau mme jr sr president prasident general gen colonel col
		sheikh shaikh shaykh sheik haji hajji mullah maulavi mawlawi maulana`)
	particles    = setOf("al el ul ad ar as ash az bin ibn ben bn bint binti de del della di da do dos das du la le van von der den ter y e ogly oglu")
	articles     = setOf("the of and for de del la le les et und y e al el")
	vagueWords   = setOf("group groupe grupo gruppe holding holdings international branch company co corporation corp uk europe")
	romanNumber  = regexp.MustCompile(`^x{0,3}(ix|iv|v?i{0,3})$`)
	companyWords = map[string]string{
		"1st": "first", "2nd": "second", "3rd": "third", "intl": "international", "natl": "national", "bros": "brothers",
		"mfg": "manufacturing", "assn": "association", "dept": "department", "svcs": "services", "grp": "group", "st": "saint",
		"mgmt": "management", "hldgs": "holdings", "corp": "corporation", "co": "company", "centre": "center",
	}
)

// name is a name made ready for comparing. Its words lie end to end in three spellings, so that a run of words can
// be compared with one word at no cost.
type name struct {
	text, sound, consonants string
	words                   []word
	written                 script
	form                    family
}

// word holds where a word ends in each spelling.
type word struct {
	text, sound, consonants uint16
	role                    role
	letters                 uint32
}

// span is a run of words, read as one.
type span struct {
	text, sound, consonants string
	letters                 uint32
	from, to                int
}

func (s span) size() int     { return s.to - s.from }
func (s span) words() uint32 { return (1<<s.size() - 1) << s.from }

func (n *name) span(from, to int) span {
	var start word
	if from > 0 {
		start = n.words[from-1]
	}
	end := n.words[to-1]
	s := span{n.text[start.text:end.text], n.sound[start.sound:end.sound], n.consonants[start.consonants:end.consonants], 0, from, to}
	for _, w := range n.words[from:to] {
		s.letters |= w.letters
	}
	return s
}

func (n *name) word(i int) string { return n.span(i, i+1).text }

// spell returns the chosen words, with spaces.
func (n *name) spell(chosen uint32) string {
	var words []string
	for i := range n.words {
		if chosen&(1<<i) != 0 {
			words = append(words, n.word(i))
		}
	}
	return strings.Join(words, " ")
}

// having returns the words that have a role.
func (n *name) having(r role) (words uint32) {
	for i, w := range n.words {
		if w.role == r {
			words |= 1 << i
		}
	}
	return words
}

var (
	bracketed = regexp.MustCompile(`\([^()]{5,}\)`)
	gluedForm = regexp.MustCompile(`([a-z]{3})(AG|GmbH|Ltd|LTD|Limited|LLC|Inc|Corp|PLC|SA|BV|NV|AB)\.?$`)
)

// readings returns the ways to read a name: whole, and for a company also with a space before its legal form,
// without a remark in brackets, and each side of a slash by itself.
func readings(kind Kind, text string) (all []name) {
	text = strings.ToValidUTF8(text[:min(len(text), maxNameBytes)], "")
	texts := []string{text}
	if kind == Company {
		if spaced := gluedForm.ReplaceAllString(text, "$1 $2"); spaced != text {
			texts = append(texts, spaced)
		}
		if bare := bracketed.ReplaceAllString(text, " "); bare != text {
			texts = append(texts, bare)
		}
		if left, right, ok := strings.Cut(text, "/"); ok && len(left) > 5 && len(right) > 5 {
			texts = append(texts, left, right)
		}
	}
	for _, text := range texts {
		if n := parse(kind, text); len(n.words) > 0 {
			all = append(all, n)
		}
	}
	return all
}

func parse(kind Kind, text string) (n name) {
	var words []string
	words, n.written = latinWords(text)
	words = words[:min(len(words), 2*maxWords)]
	if kind == Company {
		if len(words) > 1 && words[len(words)-1] == "the" {
			words = words[:len(words)-1]
		}
		words, n.form = withoutForms(words)
	} else if bare, form := withoutForms(words); form != noForm && len(bare) > 1 && len(words[len(words)-1]) > 1 && n.written == alphabetic {
		words = bare // someone who trades under their own name
	} else if surname, given, ok := strings.Cut(text, ","); ok {
		words, _ = latinWords(given + " " + surname)
	}
	if kind == Company && len(words) > 1 {
		words = joinLetters(slices.DeleteFunc(words, func(w string) bool { return w == "and" }))
	}
	for i, w := range words[:min(len(words), maxWords)] {
		if full, ok := companyWords[w]; ok && kind == Company {
			w = full
		}
		w = w[:min(len(w), maxWordBytes)]
		sound := soundOf(w)
		n.text, n.sound, n.consonants = n.text+w, n.sound+sound, n.consonants+consonantsOf(sound)
		n.words = append(n.words, word{uint16(len(n.text)), uint16(len(n.sound)), uint16(len(n.consonants)), roleOf(kind, w, i), lettersOf(sound)})
	}
	return n
}

// joinLetters makes one word of "U.S." or "H&M".
func joinLetters(words []string) (joined []string) {
	letter := func(i int) bool { return i >= 0 && len(words[i]) == 1 && !isDigit(words[i][0]) }
	for i, w := range words {
		if letter(i) && letter(i-1) {
			joined[len(joined)-1] += w
		} else {
			joined = append(joined, w)
		}
	}
	return joined
}

func roleOf(kind Kind, w string, place int) role {
	switch {
	case 2*countDigits(w) >= len(w), kind == Company && place > 1 && romanNumber.MatchString(w):
		return number
	case kind == Company && articles[w] && len(w) > 1, kind == Person && (titles[w] || place > 0 && particles[w] && len(w) > 1):
		return filler
	case kind == Company && vagueWords[w]:
		return vague
	}
	return proper
}
