package grounding

import (
	"slices"
	"strings"
	"unicode"

	"github.com/usher-onboarding/usher/agents/internal/figures"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

const (
	// contextBytes is how much of its row is quoted on each side of a value.
	contextBytes = 100
	// listBytes is the longest passage that is quoted to show all the items of a list.
	listBytes = 1000
)

// States reports whether a passage holds a field's value. An amount's sign is left aside, since a credit note may
// show it in its title alone.
func States(passage string, name document.FieldName, value document.Value) bool {
	if name == document.FieldCurrency {
		passage += " 1.00" // some signs count only beside an amount, which the passage may stop short of
	}
	_, found := find(passage, name, value)
	return found
}

// Locate returns the first page that holds a value, and the passage around it.
func Locate(read document.Content, name document.FieldName, value document.Value) (page int, source string, found bool) {
	for i, p := range read.Pages {
		// The layout comes first, because it keeps a label and its value in one row.
		for _, text := range []string{p.Layout, p.Text} {
			if at, ok := find(text, name, value); ok {
				return i + 1, around(text, at), true
			}
		}
	}
	return 0, "", false
}

func find(text string, name document.FieldName, value document.Value) (span, bool) {
	switch {
	case text == "":
	case name.Kind() == document.DateKind:
		for _, date := range figures.Dates(text) {
			if slices.Contains(date.Readings, value.Text) {
				return span{date.Start, date.End}, true
			}
		}
	case name.Kind() == document.AmountKind:
		return findAmount(text, string(value.Number))
	case name.Kind() == document.ListKind:
		return findAll(Index(text), value.List)
	case name == document.FieldCurrency:
		for _, currency := range figures.Currencies(text) {
			if slices.Contains(currency.Readings, value.Text) {
				return span{currency.Start, currency.End}, true
			}
		}
		fallthrough
	default:
		return Index(text).find(value.Text, true)
	}
	return span{}, false
}

// findAmount prefers a number that is written as money to one that may be a count or part of an address.
func findAmount(text, decimal string) (at span, found bool) {
	size := figures.Size(decimal)
	for _, amount := range figures.Amounts(text) {
		if !slices.ContainsFunc(amount.Readings, func(reading string) bool { return figures.Size(reading) == size }) {
			continue
		}
		if amount.Cents {
			return span{amount.Start, amount.End}, true
		}
		if !found {
			at, found = span{amount.Start, amount.End}, true
		}
	}
	return at, found
}

// findAll returns the passage that covers all items, or the first item's where they stand far apart.
func findAll(words Words, items []string) (span, bool) {
	var first, all span
	for i, item := range items {
		at, found := words.find(item, true)
		if !found {
			return span{}, false
		}
		if i == 0 {
			first, all = at, at
		}
		all = span{min(all.from, at.from), max(all.to, at.to)}
	}
	if all.to-all.from > listBytes {
		all = first
	}
	return all, len(items) > 0
}

// around returns a span with what stands beside it in its row, in whole words.
func around(text string, at span) string {
	before, after := text[max(0, at.from-contextBytes):at.from], text[at.to:min(len(text), at.to+contextBytes)]
	if i := strings.LastIndexByte(before, '\n'); i >= 0 {
		before = before[i:]
	} else if len(before) < at.from {
		before = strings.TrimLeftFunc(before, isInk)
	}
	if i := strings.IndexByte(after, '\n'); i >= 0 {
		after = after[:i]
	} else if at.to+len(after) < len(text) {
		after = strings.TrimRightFunc(after, isInk)
	}
	return plaintext.Tidy(before + text[at.from:at.to] + after)
}

func isInk(r rune) bool { return !unicode.IsSpace(r) }
