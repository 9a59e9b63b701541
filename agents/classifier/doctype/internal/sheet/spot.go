package sheet

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// reach is how many rows may part a label from the value under it.
	reach = 3
	// slack is how many columns a value may stand clear of the label over it.
	slack = 4
)

// Spot is a stretch of a row. The zero Spot is nowhere.
type Spot struct {
	Row        *Row
	Start, End int
}

// Found reports whether the spot is anywhere.
func (s Spot) Found() bool { return s.Row != nil }

// Text returns the stretch as it is written.
func (s Spot) Text() string {
	if !s.Found() {
		return ""
	}
	return s.Row.Text[s.Start:s.End]
}

// Words returns the words that start in the stretch.
func (s Spot) Words() []Word {
	if !s.Found() {
		return nil
	}
	words := s.Row.Words
	words = words[sort.Search(len(words), func(i int) bool { return words[i].Start >= s.Start }):]
	return words[:sort.Search(len(words), func(i int) bool { return words[i].Start >= s.End })]
}

// Before returns the row up to the spot.
func (s Spot) Before() Spot { return s.Row.Spot(0, s.Start) }

// After returns the row from the spot's end.
func (s Spot) After() Spot { return s.Row.Spot(s.End, len(s.Row.Text)) }

// Cell widens the spot to the cells that it touches.
func (s Spot) Cell() Spot {
	for _, cell := range s.Row.Cells {
		if cell.Start < s.End && s.Start < cell.End {
			s.Start, s.End = min(s.Start, cell.Start), max(s.End, cell.End)
		}
	}
	return s
}

// Trim drops spaces and the given characters from both ends.
func (s Spot) Trim(characters string) Spot {
	drop := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(characters, r) }
	s.Start = s.End - len(strings.TrimLeftFunc(s.Text(), drop))
	s.End = s.Start + len(strings.TrimRightFunc(s.Text(), drop))
	return s
}

// Beside returns what follows a label in its own cell or, where it ends its cell, the next one.
func (s Spot) Beside() Spot {
	rest := s.After()
	rest.Start = rest.Trim(":.#°|-–=)").Start
	for _, cell := range s.Row.Cells {
		if cell.End > rest.Start {
			return s.Row.Spot(max(cell.Start, rest.Start), cell.End)
		}
	}
	return Spot{}
}

// Above returns the nearest cell over the spot.
func (s Spot) Above() Spot { return s.neighbour(func(r *Row) *Row { return r.Previous }) }

// Below returns the nearest cell under the spot.
func (s Spot) Below() Spot { return s.neighbour(func(r *Row) *Row { return r.Next }) }

func (s Spot) neighbour(step func(*Row) *Row) Spot {
	for row, n := step(s.Row), 0; row != nil && n < reach; row, n = step(row), n+1 {
		if cell := s.Nearest(row.Cells); cell.Found() {
			return cell
		}
	}
	return Spot{}
}

// Nearest returns the one of another row's spots that shares the most columns with this one, if any comes close.
func (s Spot) Nearest(spots []Spot) Spot {
	var best Spot
	left := utf8.RuneCountInString(s.Row.Text[:s.Start])
	right, most, column, at := left+utf8.RuneCountInString(s.Text()), -slack-1, 0, 0
	for _, other := range spots {
		column, at = column+utf8.RuneCountInString(other.Row.Text[at:other.Start]), other.Start
		if shared := min(right, column+utf8.RuneCountInString(other.Text())) - max(left, column); shared > most {
			best, most = other, shared
		}
	}
	return best
}

// Terse reports whether a cell is a label, a heading or a value, rather than part of a sentence.
func (s Spot) Terse() bool {
	words, small := 0, 0
	for _, word := range s.Words() {
		if word.Numeric() {
			continue
		}
		if words++; !s.Row.Capital(word) {
			small++
		}
	}
	// Chinese, Japanese and Thai put no spaces between words.
	return (words < 5 || small*5 < words*2) && (s.End-s.Start < 45 || s.End-s.Start < 14*len(s.Words()))
}

// Capital reports whether one of the row's words starts with a capital.
func (r *Row) Capital(word Word) bool {
	first, _ := utf8.DecodeRuneInString(r.Text[word.Start:])
	return unicode.IsUpper(first)
}

// Shouted reports whether the stretch has capitals and no small letters.
func (s Spot) Shouted() bool {
	return strings.ContainsFunc(s.Text(), unicode.IsUpper) && !strings.ContainsFunc(s.Text(), unicode.IsLower)
}
