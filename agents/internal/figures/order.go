package figures

// Order says which comes first in a document's dates, the day or the month.
type Order int

// The orders.
const (
	UnknownOrder Order = iota
	DayFirst
	MonthFirst
)

// OrderOf returns the order that a document's own dates show: by one that can be read in a single way, or by one
// that is also spelled out. It is unknown where they show none, or both equally.
func OrderOf(dates []Date) Order {
	spelled := map[string]bool{}
	for _, date := range dates {
		if date.dayFirst == "" && date.monthFirst == "" {
			spelled[date.Readings[0]] = true
		}
	}
	balance := 0
	for _, date := range dates {
		if date.dayFirst != "" && (date.monthFirst == "" || spelled[date.dayFirst]) {
			balance++
		}
		if date.monthFirst != "" && (date.dayFirst == "" || spelled[date.monthFirst]) {
			balance--
		}
	}
	switch {
	case balance > 0:
		return DayFirst
	case balance < 0:
		return MonthFirst
	}
	return UnknownOrder
}

// In returns the date's reading in a document of the given order, and whether any doubt is left. Where the order
// is unknown, full stops between the parts mean that the day comes first.
func (d Date) In(order Order) (iso string, settled bool) {
	switch {
	case len(d.Readings) == 1:
		return d.Readings[0], true
	case order == MonthFirst:
		return d.monthFirst, true
	}
	return d.dayFirst, order == DayFirst || d.dotted
}
