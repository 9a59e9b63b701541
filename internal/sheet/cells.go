package sheet

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func (b *book) readSheet(name string, yield func(Row, error) bool) error {
	w, err := b.walk(name, maxSheetBytes)
	if err != nil {
		return err
	}
	defer w.Close()
	var (
		cells                []string
		number, column, size int
		kind, style          string
	)
	for w.next() {
		switch {
		case w.opened == "row":
			stated, _ := strconv.Atoi(w.attribute("r")) // it is optional
			number, column, size, cells = max(stated, number+1), 0, 0, cells[:0]
		case w.opened == "c":
			column, kind, style = max(columnOf(w.attribute("r")), column+1), w.attribute("t"), w.attribute("s")
		case w.closed == "c":
			text, ok := b.show(w.take(), kind, style)
			if size += len(text); !ok || column > MaxColumns || column <= len(cells) || size > MaxRowBytes || number > MaxRows {
				return fmt.Errorf("row %d: %w", number, errDamaged)
			}
			if text != "" {
				cells = append(append(cells, make([]string, column-1-len(cells))...), text)
			}
		case w.closed == "row" && !emit(yield, number, cells):
			return nil
		}
	}
	return w.err
}

// columnOf counts from 1, so that "C7" gives 3.
func columnOf(reference string) (column int) {
	for _, c := range reference {
		if c < 'A' || c > 'Z' || column > MaxColumns {
			break
		}
		column = column*26 + int(c-'A') + 1
	}
	return column
}

// show returns a cell as a person would type it.
func (b *book) show(value, kind, style string) (string, bool) {
	switch {
	case value == "":
		return "", true
	case kind == "s":
		i, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || i < 0 || i >= len(b.ends)-1 {
			return "", false
		}
		return string(b.texts[b.ends[i]:b.ends[i+1]]), true
	case kind == "b":
		return strconv.FormatBool(value == "1"), true
	case kind != "" && kind != "n":
		return value, true
	}
	// Past 15 digits a spreadsheet has rounded a number, and the exponent is left to show it.
	const exact, lastDay = 1e15, 2958465
	n, err := strconv.ParseFloat(value, 64)
	if err != nil || math.Abs(n) >= exact {
		return value, true
	}
	var f format
	if i, _ := strconv.Atoi(style); 0 <= i && i < len(b.formats) { // no style is style 0
		f = b.formats[i]
	}
	if f.date && 0 <= n && n <= lastDay {
		epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
		if b.from1904 {
			epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
		}
		return epoch.AddDate(0, 0, int(n)).Format(time.DateOnly), true
	}
	text := strconv.FormatFloat(n, 'f', -1, 64)
	return strings.Repeat("0", max(0, f.width-len(text))) + text, true
}

// format is as much of a number's format as bears on its meaning.
type format struct {
	date bool
	// width is the number of digits in a format that keeps leading zeros.
	width int
}

var (
	literals  = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)
	zerosOnly = regexp.MustCompile(`^[0 -]{1,40}$`)
	escaped   = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)
)

func (b *book) readFormats(name string) error {
	type numberFormat struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Own   []numberFormat `xml:"numFmts>numFmt"`
		Cells []numberFormat `xml:"cellXfs>xf"`
	}
	if err := decodePart(b, name, &styles); err != nil {
		return err
	}
	byID := map[int]format{14: {date: true}, 15: {date: true}, 16: {date: true}, 17: {date: true}, 22: {date: true}}
	for _, own := range styles.Own {
		code := strings.ToLower(literals.ReplaceAllString(own.Code, ""))
		f := format{date: strings.ContainsAny(code, "dy")}
		if zerosOnly.MatchString(code) {
			f.width = strings.Count(code, "0")
		}
		byID[own.ID] = f
	}
	for _, cell := range styles.Cells {
		b.formats = append(b.formats, byID[cell.ID])
	}
	return nil
}

// unescape restores the characters that XML cannot hold, such as _x000D_.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escaped.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16) // the pattern has checked it
		return string(rune(code))
	})
}
