package ocr

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/internal/plaintext"
)

// minSupport is the backing below which a place is taken for dirt. Passes seldom agree on what dirt says.
const minSupport = 0.35

// place is one spot on the page, with what each pass read there, if anything.
type place struct {
	readings []phrase
	// line is the first pass's line, or -1 where that pass saw nothing.
	line int
}

// vote keeps the first reading's sure lines and its order, and elsewhere takes what the passes back most.
// It also returns the words that had too little backing.
func vote(first reading, later []reading) (_ reading, rejected phrase) {
	out := slices.Clone(first)
	for i, l := range out {
		if !l.sure() {
			out[i].words = nil
		}
	}
	var added phrase
	for _, p := range places(first, later) {
		best, support := p.best()
		switch {
		case support < minSupport:
			if best.letters(0) > 2 {
				rejected = append(rejected, best...)
			}
		case p.line < 0:
			added = append(added, best...)
		default:
			out[p.line].words = append(out[p.line].words, best...)
		}
	}
	for _, w := range added {
		out = out.with(w)
	}
	return out, rejected
}

// places groups the words that cover one another. Those of the first pass come first, in its order.
func places(first reading, later []reading) []*place {
	type seen struct {
		word
		pass, line, group int
	}
	var all []seen
	for i, l := range first {
		if !l.sure() {
			for _, w := range l.words {
				all = append(all, seen{w, 0, i, len(all)})
			}
		}
	}
	for pass, lines := range later {
		for _, w := range lines.words() {
			all = append(all, seen{w, pass + 1, -1, len(all)})
		}
	}
	root := func(i int) int {
		for all[i].group != i {
			i = all[i].group
		}
		return i
	}
	for i, a := range all {
		for j := 0; all[j].pass < a.pass; j++ {
			if a.covers(all[j].word) {
				one, other := root(i), root(j)
				all[max(one, other)].group = min(one, other)
			}
		}
	}
	var found []*place
	byGroup := map[int]*place{}
	for i, w := range all {
		if root(i) == i {
			byGroup[i] = &place{make([]phrase, 1+len(later)), w.line}
			found = append(found, byGroup[i])
		}
		p := byGroup[root(i)]
		p.readings[w.pass] = append(p.readings[w.pass], w.word)
	}
	return found
}

func (w word) covers(other word) bool {
	shared := min(w.box.Max.X, other.box.Max.X) - max(w.box.Min.X, other.box.Min.X)
	apart := max(w.middle()-other.middle(), other.middle()-w.middle())
	return 2*shared > min(w.box.Dx(), other.box.Dx()) && apart < letterPixels*6/10
}

// best returns the reading that is most confident, most like the others and best formed, and its backing.
func (p *place) best() (best phrase, support float64) {
	longest := 1
	for _, r := range p.readings {
		longest = max(longest, r.letters(0))
	}
	top := -1.0
	for _, r := range p.readings {
		if r == nil {
			continue
		}
		var agreement, backing float64
		for _, other := range p.readings {
			if other != nil {
				like := math.Pow(likeness(r.text(), other.text()), 2)
				agreement, backing = agreement+like*other.confidence(), backing+like*(other.confidence()+0.3)
			}
		}
		whole := math.Sqrt(float64(r.letters(0)+1) / float64(longest+1))
		if score := whole * (r.confidence() + 0.3*agreement + r.form()); score > top {
			best, top, support = r, score, backing/float64(len(p.readings))+r.form()/2
		}
	}
	return best, support
}

var (
	wellFormedFigure = regexp.MustCompile(`^(\D{0,3}\d[\d.,]*[.,]\d\d\D?|\d\d?[./-]\d\d?[./-]\d\d(\d\d)?|\d\d?:\d\d(:\d\d)?)$`)
	wellFormedWord   = regexp.MustCompile(`^(\pP*(\p{Lu}{2,}|\p{Lu}?\p{Ll}{2,}|\d{2,})(\pP+|$))+$`)
)

// form is a bonus for looking like words, amounts, dates and times, and not like a jumble of them.
func (p phrase) form() float64 {
	sum := 0.0
	for _, w := range p {
		switch {
		case wellFormedFigure.MatchString(w.text), isCommon(w.text):
			sum += 0.35 * float64(w.length())
		case wellFormedWord.MatchString(w.text):
			sum += 0.15 * float64(w.length())
		}
	}
	return sum / float64(max(1, p.letters(0)))
}

// likeness is 1 for equal texts, and falls to 0 with the edits between them.
func likeness(one, other string) float64 {
	a, b := []rune(strings.ToLower(one)), []rune(strings.ToLower(other))
	return 1 - float64(plaintext.Edits(a, b))/float64(max(len(a), len(b)))
}
