package bill

import (
	"encoding/json"
	"slices"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/domain/document"
)

// labelPoints is what each kind of label says for a sum being the total. A sum that is due ranks below the gross
// one, because a part may have been paid already.
var labelPoints = map[role]float64{gross: 6, due: 5, total: 4.5, paid: 2.5, amount: 2.5, net: 2, tendered: 1.5, unknown: 0.5}

// What else speaks for a sum being the total.
const (
	addsUpPoints  = 3
	changePoints  = 4
	repeatPoints  = 0.5
	largestPoints = 1.5
	// nearby is how many sums before a total its net and tax may stand, or after it in a tax summary.
	nearby = 12
)

// candidate is one value, with all the places where it stands.
type candidate struct {
	// best is the place with the strongest label.
	best     sum
	places   int
	points   float64
	net, tax *sum
}

// chooseTotal adds the total, and the net and tax that add up to it. It returns where the total stands.
func chooseTotal(sums []sum, scanned bool, fields document.Fields) sum {
	candidates := score(sums)
	var first, second *candidate
	for _, c := range candidates {
		switch {
		case first == nil || c.points > first.points:
			first, second = c, first
		case second == nil || c.points > second.points:
			second = c
		}
	}
	if first == nil || first.points < 1 {
		return sum{}
	}
	confidence := 0.4
	switch labelled := labelPoints[first.best.role] >= labelPoints[total]; {
	case second != nil && first.points-second.points < 1, scanned && first.places == 1 && first.net == nil && unpaid(first.best, sums):
		confidence = 0.45
	case labelled && first.points >= 8:
		confidence = 0.97
	case labelled && first.best.exact:
		confidence = 0.91
	case first.points >= 6:
		confidence = 0.82
	}
	fields[document.FieldTotal] = first.best.field(confidence)
	if first.net != nil && first.net.negative() == first.best.negative() && first.tax.negative() == first.best.negative() {
		fields[document.FieldNet], fields[document.FieldTax] = first.net.field(0.95), first.tax.field(0.95)
	}
	return first.best
}

// unpaid reports whether the payments on a receipt fall short of its total, as when a currency sign was read as a digit.
func unpaid(whole sum, sums []sum) bool {
	var payments int64
	for _, s := range sums {
		if s.role == paid || s.role == tendered {
			payments += s.cents
		}
	}
	return payments > 0 && payments < whole.cents
}

func (s sum) negative() bool { return s.decimal[0] == '-' }

func (s sum) field(confidence float64) document.Field {
	var label sheet.Spot
	if s.role != unknown {
		label = s.label
	}
	return s.Field(document.Value{Number: json.Number(s.decimal)}, label, confidence)
}

func (s sum) points() float64 {
	points := labelPoints[s.role]
	if s.role != unknown && s.label.Row != s.Row {
		points *= 0.9
	}
	if !s.exact {
		points /= 2
	}
	if s.cents == 0 {
		points /= 4
	}
	return points
}

// score returns a candidate for each value, in the order of the page.
func score(sums []sum) []*candidate {
	var candidates []*candidate
	byValue := map[int64]*candidate{}
	for i, s := range sums {
		c := byValue[s.cents]
		if c == nil {
			c = &candidate{best: s}
			candidates, byValue[s.cents] = append(candidates, c), c
		}
		if c.places++; s.points() > c.best.points() {
			c.best = s
		}
		if c.net == nil && s.cents > 0 && labelPoints[s.role] > 0 {
			c.net, c.tax = parts(s, sums[max(0, i-nearby):min(len(sums), i+nearby)])
		}
	}
	var largest *candidate
	for _, c := range candidates {
		if c.points = c.best.points(); c.points == 0 || c.best.cents == 0 {
			continue
		}
		c.points += repeatPoints * float64(min(c.places-1, 3))
		if c.net != nil && c.tax.cents > 0 {
			c.points += addsUpPoints
		}
		if c.best.exact && c.best.role != tendered && c.best.role != unknown && (largest == nil || c.best.cents > largest.best.cents) {
			largest = c
		}
	}
	if largest != nil {
		largest.points += largestPoints
	}
	if given, back := cash(sums); given > 0 {
		if c := byValue[given-back]; c != nil {
			c.points += changePoints
		}
		if c := byValue[given]; back > 0 && c.best.role == tendered {
			c.points = 0
		}
	}
	preferLater(sums, byValue)
	preferRounded(candidates, byValue)
	return candidates
}

// parts finds a net sum and a tax that add up to the whole. The tax must be labelled as one.
func parts(whole sum, near []sum) (netPart, taxPart *sum) {
	for i, t := range near {
		if t.role != tax || !t.exact || t.cents*3 > whole.cents {
			continue
		}
		for j, n := range near {
			fits := n.role == net || t.cents > 0 && (n.role == total || n.role == amount || n.role == unknown || n.role == tax)
			if fits && n.exact && n.cents+t.cents == whole.cents && (netPart == nil || n.role == net && netPart.role != net) {
				netPart, taxPart = &near[j], &near[i]
			}
		}
	}
	return netPart, taxPart
}

// cash returns what was handed over and the change, or zeros. The label of the first may be lost.
func cash(sums []sum) (given, back int64) {
	for i := 1; i < len(sums); i++ {
		if before := sums[i-1]; sums[i].role == change && before.cents > sums[i].cents && labelPoints[before.role] > 0 && labelPoints[before.role] <= labelPoints[paid] {
			return before.cents, sums[i].cents
		}
	}
	return 0, 0
}

// maxSteps bounds the taxes and adjustments between one total and the next.
const maxSteps = 4

// preferLater lets a total win over an earlier one from which taxes and adjustments lead to it.
func preferLater(sums []sum, byValue map[int64]*candidate) {
	for i, later := range sums {
		if labelPoints[later.role] < labelPoints[net] || later.cents == 0 {
			continue
		}
		var steps []sum
		for _, earlier := range slices.Backward(sums[max(0, i-nearby):i]) {
			switch {
			case earlier.role == tax || earlier.role == adjustment:
				steps = append(steps, earlier)
			case len(steps) <= maxSteps && earlier.cents != later.cents && labelPoints[earlier.role] >= labelPoints[net] && bridges(steps, later.cents-earlier.cents):
				c := byValue[later.cents]
				c.points = max(c.points, c.best.points()+addsUpPoints, byValue[earlier.cents].points+1)
			}
		}
	}
}

// bridges reports whether some of the steps close a gap. A tax can only be added.
func bridges(steps []sum, gap int64) bool {
	if len(steps) == 0 {
		return gap == 0
	}
	step, rest := steps[0], steps[1:]
	return bridges(rest, gap) || bridges(rest, gap-step.cents) || step.role == adjustment && bridges(rest, gap+step.cents)
}

// preferRounded lets a total that a till has rounded to five cents win over the exact one above it.
func preferRounded(candidates []*candidate, byValue map[int64]*candidate) {
	for _, exact := range candidates {
		rounded := byValue[(exact.best.cents+2)/5*5]
		if rounded != nil && rounded != exact && rounded.best.cents > 0 && exact.points >= labelPoints[total] &&
			rounded.best.Row.Index > exact.best.Row.Index && rounded.best.points() >= labelPoints[tendered] {
			rounded.points = max(rounded.points, exact.points+1)
		}
	}
}
