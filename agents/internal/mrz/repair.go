package mrz

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/language"
)

// Cell says how unlike each character of the Alphabet one position of a picture looks, as a negative log likelihood.
type Cell [len(Alphabet)]float32

// Costs, in a Cell's unit.
const (
	// misplaced is added to a character that its position does not allow. Only a very clear one outweighs it.
	misplaced = 9
	// twin is added when a character is taken for the one that looks like it, because only that one is allowed.
	twin = 0.5
	// letterInNumber is added to a letter where digits, which are far more common there, are allowed too.
	letterInNumber = 1
	// maxDoubt is how much less likely a reading may be than the best, and still be chosen for its check digits.
	maxDoubt = 4
)

// maxChoices bounds the other readings that are tried, since enough tries would satisfy any check digit by chance.
const maxChoices = 8

// twins holds each digit followed by a letter that looks like it, the closest pairs first.
const twins = "0O0D0Q1I2Z5S6G8B"

// Repair returns the likeliest zone for what a picture shows. Each position takes a character that its field
// allows. If check digits then disagree, up to two doubtful characters take their second reading, provided that all
// then agree. A check digit is never changed to fit, nor is a character that is clear, so a false zone stays false.
func Repair(cells [][]Cell) ([]string, error) {
	for _, p := range plans {
		if !fits(p, cells) {
			continue
		}
		costs := p.weigh(slices.Concat(cells...))
		text := p.likeliest(costs)
		if !p.opensWith(text[0]) {
			continue
		}
		var lines []string
		for line := range slices.Chunk(p.settle(text, costs), p.width) {
			lines = append(lines, string(line))
		}
		return lines, nil
	}
	return nil, ErrShape
}

func (c *Cell) of(character byte) *float32 { return &c[strings.IndexByte(Alphabet, character)] }

func (c *Cell) best() byte { return Alphabet[slices.Index(c[:], slices.Min(c[:]))] }

// allowed returns the characters that each position may hold.
func (p plan) allowed() []string {
	sets := slices.Repeat([]string{Alphabet}, p.lines*p.width)
	allow := func(set string, spans ...span) {
		for _, s := range spans {
			for i := s.from; i < s.to; i++ {
				sets[i] = set
			}
		}
	}
	allow(letters+"<", stateSpan, p.name, p.nationality)
	allow(letters, span{0, 1})
	allow(digits+"<", span{p.birth.from, p.birth.to + 1}, span{p.expiry.from, p.expiry.to + 1}, span{p.number.to, p.number.to + 1})
	allow("FMX<", span{p.sex, p.sex + 1})
	if p.layout == TD3 {
		allow(letters+"<", span{1, 2})
	}
	for _, c := range p.extra {
		allow(digits+"<", span{c.digit, c.digit + 1})
	}
	return sets
}

// weigh adds to each cell what its position says.
func (p plan) weigh(seen []Cell) []Cell {
	costs := slices.Clone(seen)
	for i, set := range p.allowed() {
		for j, character := range Alphabet {
			switch {
			case !strings.ContainsRune(set, character):
				costs[i][j] += misplaced
			case set == Alphabet && character >= 'A' && i >= codeSpan.to:
				costs[i][j] += letterInNumber
			}
		}
		for at := range len(twins) {
			read, meant := twins[at], twins[at^1]
			if strings.IndexByte(set, read) < 0 && strings.IndexByte(set, meant) >= 0 {
				*costs[i].of(meant) = min(*costs[i].of(meant), *seen[i].of(read)+twin+float32(at)/100)
			}
		}
		if set == Alphabet {
			// Many typefaces draw O and zero alike, so neither is ever clear.
			zero, o := costs[i].of('0'), costs[i].of('O')
			*zero, *o = min(*zero, *o+maxDoubt/2), min(*o, *zero+maxDoubt/2)
		}
	}
	return costs
}

func (p plan) likeliest(costs []Cell) []byte {
	text := make([]byte, len(costs))
	for i := range costs {
		cell := costs[i]
		if i >= p.name.from+3 && i < p.name.to && string(text[i-3:i]) == "<<<" {
			*cell.of(filler) -= misplaced // the name has ended
		}
		text[i] = cell.best()
	}
	for _, s := range []span{stateSpan, p.nationality} {
		preferCountry(text[s.from:s.to], costs[s.from:s.to])
	}
	return text
}

// otherCodes are those of ICAO that ISO 3166 lacks: Germany, kinds of British national, organisations, people without
// a state, and Utopia, the state of specimens.
const otherCodes = "D<< GBD GBN GBO GBP GBS RKS EUE UNO UNA UNK XBA XCC XCE XCO XDC XEC XES XIM XMP XOM XPO XXA XXB XXC XXX UTO"

func isCountry(code string) bool {
	region, err := language.ParseRegion(code)
	return err == nil && region.IsCountry() && region.ISO3() == code || strings.Contains(otherCodes, code)
}

// preferCountry changes one doubtful letter of a code, which has no check digit, if that makes it a country's.
func preferCountry(code []byte, costs []Cell) {
	read := string(code)
	if isCountry(read) {
		return
	}
	least := float32(maxDoubt)
	for at := range costs {
		for j, cost := range costs[at] {
			other := read[:at] + Alphabet[j:j+1] + read[at+1:]
			if doubt := cost - *costs[at].of(read[at]); doubt < least && isCountry(other) {
				least = doubt
				copy(code, other)
			}
		}
	}
}

// choice is another reading of one position.
type choice struct {
	at        int
	character byte
	doubt     float32
}

// settle returns the likeliest text near to the given one whose check digits agree, or else the given one.
func (p plan) settle(text []byte, costs []Cell) []byte {
	if len(p.failed(string(text))) == 0 {
		return text
	}
	choices := p.choices(text, costs)
	best, least := text, float32(maxDoubt)
	for i, first := range choices {
		for _, second := range choices[i:] {
			doubt := first.doubt
			if second != first {
				doubt += second.doubt
			}
			other := slices.Clone(text)
			other[first.at], other[second.at] = first.character, second.character
			if doubt < least && len(p.failed(string(other))) == 0 {
				best, least = other, doubt
			}
		}
	}
	return best
}

func (p plan) choices(text []byte, costs []Cell) []choice {
	checks := p.checks(string(text))
	var choices []choice
	for at := range text {
		isDigit := slices.ContainsFunc(checks, func(c check) bool { return c.digit == at })
		suspect := slices.ContainsFunc(checks, func(c check) bool { return c.covers(at) && !c.holds(string(text)) })
		if isDigit || !suspect {
			continue
		}
		for j, cost := range costs[at] {
			if doubt := cost - *costs[at].of(text[at]); Alphabet[j] != text[at] && doubt < maxDoubt {
				choices = append(choices, choice{at, Alphabet[j], doubt})
			}
		}
	}
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Compare(a.doubt, b.doubt) })
	return choices[:min(len(choices), maxChoices)]
}

func (c check) covers(at int) bool {
	return slices.ContainsFunc(c.over, func(s span) bool { return s.from <= at && at < s.to })
}
