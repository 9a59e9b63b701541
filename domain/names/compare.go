// Package names compares the names of people and companies: strictly with SameCompany, and as a screening must with
// Compare and Index.
package names

import (
	"fmt"
	"math/bits"
)

// Match is how alike two names are.
type Match struct {
	// Score is 1 for names that differ only in case, accents, punctuation, spacing or order.
	Score float64 `json:"score"`
	// Match says that the score is 0.8 or more: a person should look.
	Match bool `json:"match"`
	// Reasons explain the score, in sentences that quote the names.
	Reasons []string `json:"reasons"`
}

// Costs, in hundredths of the score.
const (
	// tolerance is the most that a match may cost.
	tolerance = 20
	// refusal is the cost of what rules a match out.
	refusal      = 30
	extraWord    = 4
	maxExtra     = 12
	vagueWord    = 10
	otherForm    = 6
	otherOrder   = 6
	missingWord  = 18
	ampleLetters = 6
)

// Compare says whether two names may be one person's or one company's. It allows for word order, other scripts and
// transliterations, typing errors, initials, middle names, titles and legal forms. It leans towards a match, as a
// screening must: one letter's difference usually matches, so read the Score, or use SameCompany, to show that two
// names are the same. The order of a and b does not matter.
func Compare(kind Kind, a, b string) Match {
	return explain(kind, readings(kind, a), readings(kind, b))
}

func explain(kind Kind, as, bs []name) Match {
	best := verdict{cost: 101, reasons: []string{"One of the names has no letters or digits."}}
	for i := range as {
		for j := range bs {
			v := verdict{explained: true}
			if i+j > 0 {
				v.charge(extraWord, "A legal form, or words in brackets or beyond a slash, are left out.")
			}
			if v.judge(kind, &as[i], &bs[j]); v.cost < best.cost {
				best = v
			}
		}
	}
	if len(best.reasons) == 0 {
		best.reasons = []string{"The names have the same words."}
	}
	return Match{Score: float64(max(0, 100-best.cost)) / 100, Match: best.cost <= tolerance, Reasons: best.reasons}
}

// verdict adds up the differences between two names. Reasons cost time, so a search asks for none at first.
type verdict struct {
	cost      int
	explained bool
	reasons   []string
}

func (v *verdict) charge(cost int, reason string) {
	if v.cost = min(100, v.cost+cost); v.explained {
		v.reasons = append(v.reasons, reason)
	}
}

// chargeFor quotes words of a name in the reason.
func (v *verdict) chargeFor(cost int, format string, n *name, words uint32) {
	if v.explained {
		format = fmt.Sprintf(format, n.spell(words))
	}
	v.charge(cost, format)
}

// alignment is two names with their words paired.
type alignment struct {
	a, b  *name
	pairs []pair
	// restA and restB are the words, other than fillers, that found no pair.
	restA, restB uint32
	// firm counts the letters of the pairs that are certain, and parts the names or initials that are paired.
	firm, parts int
}

func (v *verdict) judge(kind Kind, a, b *name) {
	if a.text > b.text || a.text == b.text && len(a.words) > len(b.words) {
		a, b = b, a // so that ties fall the same way in either order
	}
	if a.form != b.form && min(a.form, b.form) > anyForm {
		v.charge(otherForm, "The legal forms are of different kinds.")
	}
	if a.text == b.text {
		return
	}
	var room [16]pair
	al := alignment{a: a, b: b, pairs: pairUp(kind, a, b, room[:0])}
	al.restA, al.restB = ^a.having(filler)&(1<<len(a.words)-1), ^b.having(filler)&(1<<len(b.words)-1)
	for _, p := range al.pairs {
		parts := max(bits.OnesCount32(p.a&al.restA), bits.OnesCount32(p.b&al.restB))
		if al.parts += parts; p.likeness <= nearSound && parts > 0 && p.a&a.having(vague) == 0 {
			al.firm += p.letters
		}
		al.restA, al.restB = al.restA&^p.a, al.restB&^p.b
		if v.cost = min(100, v.cost+p.cost); v.explained && p.likeness != identical {
			v.reasons = append(v.reasons, fmt.Sprintf("%q %s %q.", a.spell(p.a), likenesses[p.likeness].phrase, b.spell(p.b)))
		}
	}
	switch {
	case len(al.pairs) == 0:
		v.charge(100, "The names have no word in common.")
	case al.restA != 0 && al.restB != 0:
		v.chargeFor(refusal/2*bits.OnesCount32(al.restA), "Only one name has %q.", a, al.restA)
		v.chargeFor(refusal/2*bits.OnesCount32(al.restB), "Only the other has %q.", b, al.restB)
	case kind == Company:
		v.judgeCompanies(&al)
	default:
		v.judgePeople(&al)
	}
}

// longer returns the name that has words left over, those words, and the other name.
func (al *alignment) longer() (long *name, rest uint32, short *name) {
	if al.restA != 0 {
		return al.a, al.restA, al.b
	}
	return al.b, al.restB, al.a
}

func (al *alignment) has(l likeness) bool {
	for _, p := range al.pairs {
		if p.likeness == l {
			return true
		}
	}
	return false
}

func (v *verdict) judgePeople(al *alignment) {
	long, rest, _ := al.longer()
	if rest != 0 {
		v.chargeFor(min(maxExtra, extraWord*bits.OnesCount32(rest)), "Only one name has %q.", long, rest)
	}
	switch {
	case al.parts < 2 && (rest != 0 || v.cost > likenesses[nearSound].person || al.firm < 3), len(al.pairs) < 2 && rest != 0 && al.pairs[0].likeness > sameSound:
		v.charge(refusal, "One word is too little to go on.")
	case al.firm < 2 && len(al.pairs) > 1, al.has(initials) && al.firm < 3, al.has(shortEdit) && al.firm < ampleLetters:
		v.charge(refusal, "Too little of the names is certain.")
	case al.fatherAndSon():
		v.charge(refusal, "Each is named as the child of the other.")
	}
}

// fatherAndSon reports whether the names are "X bin Y" and "Y bin X".
func (al *alignment) fatherAndSon() bool {
	sonOf := func(n *name) bool { return len(n.words) > 2 && n.span(1, 2).sound == "bn" }
	if !sonOf(al.a) || !sonOf(al.b) {
		return false
	}
	crossed := 0
	for _, p := range al.pairs {
		if p.a == 1 && p.b > 2 || p.b == 1 && p.a > 2 {
			crossed++
		}
	}
	return crossed == 2
}

func (v *verdict) judgeCompanies(al *alignment) {
	long, rest, short := al.longer()
	switch n := bits.OnesCount32(rest); {
	case n == 0:
	case rest&^long.having(vague) == 0 && al.firm >= ampleLetters:
		v.chargeFor(vagueWord*n, "Only one name has %q, which says little.", long, rest)
	default:
		v.chargeFor(missingWord*(n+1), "Only one name has %q.", long, rest)
	}
	if !al.inOrder() {
		cost := otherOrder
		if al.firm < ampleLetters {
			cost = refusal
		}
		v.charge(cost, "The words are in another order.")
	}
	// An acronym alone fits too many names, so the legal forms must agree too.
	acronym := len(al.pairs) == 1 && len(short.text) > 2 && len(long.text) > 2 && al.a.form == al.b.form && al.a.form > anyForm
	switch {
	case al.parts == 0, al.has(shortEdit) && al.firm < ampleLetters, al.has(initials) && al.firm < ampleLetters && !acronym:
		v.charge(refusal, "Too little of the names is certain.")
	case al.has(otherNumber) && (al.parts < 3 || al.firm < ampleLetters):
		v.charge(refusal, "The number is what tells these names apart.")
	}
}

func (al *alignment) inOrder() bool {
	fillers := al.a.having(filler)
	for _, p := range al.pairs {
		for _, q := range al.pairs {
			if p.a < q.a && p.b > q.b && (p.a|q.a)&fillers == 0 {
				return false
			}
		}
	}
	return true
}
