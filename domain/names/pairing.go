package names

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
)

// likeness is a way in which two words can be the same.
type likeness uint8

const (
	unlike likeness = iota
	identical
	sameSound
	sameConsonants
	nearSound
	looseSound
	oneEdit
	twoEdits
	shortEdit
	shortened
	initials
	otherNumber
)

// likenesses holds what each costs, in hundredths of the score, and how it is explained.
var likenesses = [...]struct {
	person, company int
	phrase          string
}{
	identical:      {0, 0, "is the same as"},
	sameSound:      {2, 4, "is another spelling of"},
	sameConsonants: {4, 6, "has, in another script, the consonants of"},
	nearSound:      {7, 11, "sounds nearly like"},
	looseSound:     {12, 17, "sounds somewhat like"},
	oneEdit:        {12, 15, "is one letter away from"},
	twoEdits:       {17, 18, "is two letters away from"},
	shortEdit:      {17, 17, "is one letter away from"},
	shortened:      {15, 15, "is a shorter or longer form of"},
	initials:       {7, 12, "agrees, by initials, with"},
	otherNumber:    {15, 15, "is a different number from"},
}

// maxJoined is the most words that may be written as one.
const maxJoined = 4

// pair is words of one name, and the words of the other that they stand for.
type pair struct {
	a, b     uint32
	likeness likeness
	cost     int
	letters  int
}

// pairUp pairs each word at most once, the most alike first. It appends to pairs.
func pairUp(kind Kind, a, b *name, pairs []pair) []pair {
	for i := range a.words {
		for j := range b.words {
			pairs = offer(kind, a, b, a.span(i, i+1), b.span(j, j+1), pairs)
			for n := 2; n <= maxJoined; n++ {
				if j+n <= len(b.words) && a.initial(i) == b.initial(j) {
					pairs = offer(kind, a, b, a.span(i, i+1), b.span(j, j+n), pairs)
				}
				if i+n <= len(a.words) && a.initial(i) == b.initial(j) {
					pairs = offer(kind, a, b, a.span(i, i+n), b.span(j, j+1), pairs)
				}
			}
		}
	}
	slices.SortStableFunc(pairs, func(p, q pair) int { return cmp.Or(p.cost-q.cost, q.letters-p.letters) })
	var usedA, usedB uint32
	return slices.DeleteFunc(pairs, func(p pair) bool {
		if p.a&usedA != 0 || p.b&usedB != 0 {
			return true
		}
		usedA, usedB = usedA|p.a, usedB|p.b
		return false
	})
}

// initial returns a word's first consonant class, or zero for a vowel, so that only likely runs are tried.
func (n *name) initial(i int) byte {
	start := 0
	if i > 0 {
		start = int(n.words[i-1].text)
	}
	return initialClasses[n.text[start]]
}

var initialClasses = func() (classes [256]byte) {
	for _, class := range []string{"bpf", "dt", "cgjkqsxz", "h", "lr", "m", "n", "vw", "0123456789"} {
		for i := range len(class) {
			classes[class[i]] = class[0]
		}
	}
	return classes
}()

func offer(kind Kind, a, b *name, x, y span, pairs []pair) []pair {
	l := liken(kind, a, b, x, y)
	if l == unlike {
		return pairs
	}
	cost := likenesses[l].person
	if kind == Company {
		cost = likenesses[l].company
	}
	if l == initials && x.size()+y.size() > 2 {
		cost-- // "JC" is Jean-Claude before it is anything else
	}
	return append(pairs, pair{x.words(), y.words(), l, cost, min(len(x.text), len(y.text))})
}

func liken(kind Kind, a, b *name, x, y span) likeness {
	single := x.size() == 1 && y.size() == 1
	roleX, roleY := a.words[x.from].role, b.words[y.from].role
	shorter := min(len(x.text), len(y.text))
	switch {
	case x.text == y.text:
		return identical
	case single && roleX == number && roleY == number:
		return otherNumber
	case roleX == number || roleY == number, a.written == han && b.written == han:
		return unlike
	case x.sound == y.sound && (kind == Person && single || shorter > 3):
		return sameSound
	case single && (roleX == filler || roleY == filler):
		return unlike
	case roleX != filler && abbreviates(kind, x, b, y) || roleY != filler && abbreviates(kind, y, a, x):
		return initials
	case shorter < 2:
		return unlike
	}
	if (a.written == consonantal) != (b.written == consonantal) && len(x.consonants) > 0 {
		if x.consonants == y.consonants && (single && len(x.consonants) > 1 || len(x.consonants) > 2 || edits(x.sound, y.sound, 1) == 1) {
			return sameConsonants
		}
		if single && nearConsonants(x.consonants, y.consonants) {
			return looseSound
		}
	}
	distance := farApart
	if bits.OnesCount32(x.letters^y.letters) <= 4 {
		written := edits(x.text, y.text, 2)
		// Short brand names that differ both in sound and widely in spelling are simply different.
		if distance = written; kind == Person || shorter > 8 || written < farApart || x.consonants == y.consonants {
			distance = min(written, edits(x.sound, y.sound, 2))
		}
	}
	sameFrame := x.consonants == y.consonants
	switch {
	case !single && (shorter < 7 || distance > 1):
		return unlike
	case distance <= 1 && (shorter < 4 || kind == Company && shorter < 5):
		return shortEdit
	case distance <= 1 && sameFrame:
		return nearSound
	case distance <= 1:
		return oneEdit
	case distance == 2 && sameFrame && len(x.consonants) > 2 && (kind == Person && shorter > 5 || shorter > 7):
		return looseSound
	case distance == 2 && shorter > 8 && x.sound[0] == y.sound[0]:
		return twoEdits
	case kind == Person && x.from == 0 && y.from == 0 && shorter > 3 && (strings.HasPrefix(x.text, y.text) || strings.HasPrefix(y.text, x.text)):
		return shortened
	}
	return unlike
}

// abbreviates reports whether short is the first letters of the words in long.
func abbreviates(kind Kind, short span, n *name, long span) bool {
	if short.size() != 1 || len(short.text) != long.size() || kind == Company && long.size() == 1 {
		return false
	}
	if kind == Person && long.size() > 1 && (short.from > 0 || long.from > 0 || long.size() > 2 && strings.ContainsAny(short.text, "aeiou")) {
		return false // a short name, such as Ali
	}
	for i := range long.size() {
		if n.word(long.from + i)[0] != short.text[i] {
			return false
		}
	}
	return true
}

// nearConsonants allows one difference in a long word, and in a shorter one that between L and R.
func nearConsonants(a, b string) bool {
	shorter := min(len(a), len(b))
	return edits(a, b, 1) == 1 && (shorter > 3 || shorter == 3 && strings.ReplaceAll(a, "l", "r") == strings.ReplaceAll(b, "l", "r"))
}
