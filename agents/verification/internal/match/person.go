package match

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/usher-onboarding/usher/domain/names"
)

const (
	// maxJoined is the most words that may be written as one, as in "van der Berg".
	maxJoined = 3
	// minStem is the fewest letters of a shortened word that count as more than an initial.
	minStem = 3
	// maxWords is more than any name has, and bounds the work on text that is none.
	maxWords = 16
	// sameSound is the score of Yuri against Iurii, and is above that of Maria against Mario.
	sameSound = 0.97
	// otherScript is the score that is needed where a script does not give a name's letters one by one.
	otherScript = 0.9
)

var (
	titles    = strings.Fields("mr mrs ms miss mx dr prof professor sir dame rev herr frau mme phd mba obe mbe cbe esq jr sr")
	particles = strings.Fields("al bin binti da de del della den der di dos du el la le van von zu")
	// marked holds the spellings by which a machine-readable zone may keep Ü and Ñ apart from U and N.
	marked = strings.NewReplacer("uxx", "u", "nxx", "n")
)

// Person is a person's name. A name that was typed as one text is all in Given.
type Person struct {
	Family, Given string
	// Cut says that the name filled the space for it, so words may be shortened.
	Cut bool
}

// Written takes a name as one text, in any order or as "Family, Given".
func Written(name string) Person {
	if family, given, found := strings.Cut(name, ","); found && len(wordsOf(Person{Given: given}, 0)) > 0 {
		return Person{Family: family, Given: given}
	}
	return Person{Given: name}
}

func (p Person) String() string {
	return strings.TrimSpace(strings.TrimSpace(p.Given) + " " + p.Family)
}

// Full reports whether the name has more than one word that is no initial.
func (p Person) Full() bool {
	return !p.alphabetic() || len(slices.DeleteFunc(wordsOf(p, 0), word.initial)) > 1
}

type word struct {
	text        string
	family, cut bool
}

func (w word) initial() bool { return utf8.RuneCountInString(w.text) == 1 }

func wordsOf(p Person, spelling int) (all []word) {
	for i, part := range []string{p.Given, p.Family} {
		for _, text := range words(marked.Replace(spellings(part)[spelling])) {
			if len(all) < maxWords && (i == 1 || !slices.Contains(titles, text)) {
				all = append(all, word{text, i == 1, p.Cut})
			}
		}
	}
	return all
}

// People reports whether two names are one person's. It overlooks order, case, accents, scripts and their
// transliterations, titles, hyphens and spaces, further names on one side, a middle initial, and words that were cut
// short. A family name and a given name must both agree.
func People(a, b Person) bool {
	if a.alphabetic() != b.alphabetic() {
		return names.Compare(names.Person, a.String(), b.String()).Score >= otherScript
	}
	for _, x := range slices.CompactFunc([][]word{wordsOf(a, 0), wordsOf(a, 1)}, slices.Equal) {
		for _, y := range slices.CompactFunc([][]word{wordsOf(b, 0), wordsOf(b, 1)}, slices.Equal) {
			short := joinLike(x, y)
			long := joinLike(y, short)
			if len(short) > len(long) {
				short, long = long, short
			}
			if len(short) > 0 && within(short, long) {
				return true
			}
		}
	}
	return false
}

// Alike reports whether two names could be one person's, which only someone who looks can tell.
func Alike(a, b Person) bool { return names.Compare(names.Person, a.String(), b.String()).Match }

func (p Person) alphabetic() bool {
	return !strings.ContainsFunc(p.String(), func(r rune) bool {
		return unicode.IsLetter(r) && !unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Common)
	})
}

// joinLike joins the runs of words that the other name writes as one.
func joinLike(name, other []word) (joined []word) {
	for i := 0; i < len(name); i++ {
		w, run, from := name[i], name[i].text, i
		for j := from + 1; j < min(from+maxJoined, len(name)); j++ {
			if run += name[j].text; slices.ContainsFunc(other, func(o word) bool { return o.text == run }) {
				w.text, i = run, j
			}
		}
		joined = append(joined, w)
	}
	return joined
}

// within reports whether each word of the shorter name has its own in the longer, and enough of them are whole.
func within(short, long []word) bool {
	left, free := slices.Clone(short), slices.Clone(long)
	var agreedShort, agreedLong []word
	pair := func(fits func(a, b word) bool, whole bool) {
		left = slices.DeleteFunc(left, func(w word) bool {
			i := slices.IndexFunc(free, func(o word) bool { return fits(w, o) })
			if i < 0 {
				return false
			}
			if whole && !w.initial() && (len(long) == 2 || !slices.Contains(particles, w.text)) {
				agreedShort, agreedLong = append(agreedShort, w), append(agreedLong, free[i])
			}
			free = slices.Delete(free, i, i+1)
			return true
		})
	}
	// The best fits pair first, so that an initial cannot take another word's place.
	pair(func(a, b word) bool { return a.text == b.text }, true)
	pair(func(a, b word) bool { return a.shortens(b, minStem) || b.shortens(a, minStem) }, true)
	pair(func(a, b word) bool { return names.Compare(names.Person, a.text, b.text).Score >= sameSound }, true)
	pair(func(a, b word) bool { return a.shortens(b, 1) || b.shortens(a, 1) }, false)
	return len(left) == 0 && len(agreedShort) >= min(2, len(long)) && bothParts(short, agreedShort) && bothParts(long, agreedLong)
}

func (w word) shortens(other word, least int) bool {
	return (w.cut || w.initial()) && utf8.RuneCountInString(w.text) >= least && strings.HasPrefix(other.text, w.text)
}

// bothParts reports whether the agreed words come from each part that the name has.
func bothParts(name, agreed []word) bool {
	return !slices.ContainsFunc(name, func(w word) bool {
		return !slices.ContainsFunc(agreed, func(o word) bool { return o.family == w.family })
	})
}
