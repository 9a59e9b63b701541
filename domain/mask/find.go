package mask

import "bytes"

// minDigits is the fewest digits that anything masked has: those of a sort code.
const minDigits = 6

// maxIndent is how far a wrapped number's second line may be indented or quoted.
const maxIndent = 12

// span is a stretch of folded text to hide.
type span struct {
	from, to int
	kind     string
	tail     [4]byte
}

func newSpan(kind string, text []byte, from, to int) span {
	sp := span{from: from, to: to, kind: kind}
	for i, n := to-1, len(sp.tail); n > 0; i-- {
		if isAlnum(text[i]) {
			n--
			sp.tail[n] = upper(text[i])
		}
	}
	return sp
}

// find returns what to hide in folded text, in order and without overlaps. It allocates only when it finds
// something. The label stands for whatever precedes the text.
func find(text, label []byte) []span {
	if countDigits(text) < minDigits {
		return nil
	}
	if spans := findAsWritten(text, label); len(spans) > 0 {
		return spans
	}
	if repaired := repairOCR(text); repaired != nil {
		return findAsWritten(repaired, label)
	}
	return nil
}

func findAsWritten(text, label []byte) []span {
	var spans []span
	banking := mentionsBank(text)
	for from := 0; from < len(text); {
		to, next := nextIdentifier(text, from)
		plain := text[:to]
		for i := from; i < to; {
			if end := ibanAt(plain, i); end > 0 {
				spans, i = append(spans, newSpan("iban", text, i, end)), end
				continue
			}
			if !isDigit(text[i]) {
				i++
				continue
			}
			r := readRun(plain, i, label)
			before := len(spans)
			if spans = r.appendCards(spans); len(spans) == before {
				spans = r.appendAccount(spans, banking)
			}
			if len(spans) == before {
				spans = r.appendSecurityCode(spans)
			}
			if i = r.to; len(spans) > 0 {
				i = max(i, spans[len(spans)-1].to)
			}
		}
		from = next
	}
	return spans
}

// nextIdentifier finds the next UUID or hexadecimal digest, whose digits are random and so prove nothing.
func nextIdentifier(text []byte, from int) (start, end int) {
	const (
		uuidTail = "-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
		// An IBAN can hold 31 digits in a row, so a shorter digest must be a word with letters inside it.
		minDigest, minWord = 32, 20
	)
	for i := from; i < len(text); i++ {
		start = i
		lettered := false
		for ; i < len(text) && isHex(text[i]); i++ {
			lettered = lettered || i-start >= 2 && !isDigit(text[i])
		}
		whole := !isAlnum(at(text, start-1)) && !isAlnum(at(text, i))
		switch n := i - start; {
		case n >= 8 && matchesHex(text[i:], uuidTail):
			return i - 8, i + len(uuidTail)
		case n >= minDigest, n >= minWord && whole && lettered:
			return start, i
		}
	}
	return len(text), len(text)
}

func matchesHex(text []byte, pattern string) bool {
	for i := range len(pattern) {
		if c := at(text, i); pattern[i] == '-' && c != '-' || pattern[i] == 'x' && !isHex(c) {
			return false
		}
	}
	return true
}

// run is a series of groups of digits with separators between them, text[from:to].
type run struct {
	text     []byte
	from, to int
	digits   int
	// before is the text that leads up to the run.
	before []byte
}

func readRun(text []byte, from int, label []byte) run {
	r := run{text: text, from: from, before: text[:from]}
	if from == 0 {
		r.before = label
	}
	for i := from; ; {
		g := readGroup(text, i)
		r.to, r.digits = g.end, r.digits+g.end-i
		if g.separator == 0 {
			return r
		}
		i = g.next
	}
}

// group describes the digits that start at some place: where they end, and how the next group is joined on.
// The separator is zero for the last group of a run.
type group struct {
	end, next int
	separator byte
}

func readGroup(text []byte, from int) group {
	const printed = 4
	end := skipDigits(text, from)
	if separator, next := readSeparator(text, end); isDigit(at(text, next)) {
		return group{end: end, next: next, separator: separator}
	}
	// A form has a box for each of a card's groups.
	if next := skipColumnGap(text, end); end-from == printed && skipDigits(text, next)-next == printed {
		return group{end: end, next: next, separator: ' '}
	}
	return group{end: end}
}

func skipDigits(text []byte, i int) int {
	for isDigit(at(text, i)) {
		i++
	}
	return i
}

// skipColumnGap passes what stands between two cells of a table.
func skipColumnGap(text []byte, i int) int {
	const maxGap = 40
	for from := i; i < from+maxGap && (at(text, i) == ' ' || at(text, i) == '\t' || at(text, i) == '|'); {
		i++
	}
	return i
}

// readSeparator reads a little white space, a dash that may have some around it, or one bare mark. White space
// includes what mail puts at a line's end and start.
func readSeparator(text []byte, i int) (separator byte, next int) {
	const maxWidth = 5
	if c := at(text, i); c == '.' || c == '/' || c == '_' {
		return c, i + 1
	}
	next = i
	for range maxWidth {
		width := 1
		switch c := at(text, next); {
		case c == '-' && separator != '-':
			separator = '-'
		case c == ' ', c == '\t', c == '\r', c == '=' && (at(text, next+1) == '\r' || at(text, next+1) == '\n'):
		case c == '\n':
			for width < maxIndent && (at(text, next+width) == '>' || at(text, next+width) == ' ') {
				width++
			}
		case c == '&' && bytes.HasPrefix(text[next:], []byte("&nbsp;")):
			width = len("&nbsp;")
		default:
			return separator, next
		}
		separator, next = max(separator, ' '), next+width
	}
	return separator, next
}

func countDigits(text []byte) (n int) {
	for _, c := range text {
		if isDigit(c) {
			n++
		}
	}
	return n
}

// at is text[i], or zero outside the text.
func at(text []byte, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isAlnum(c byte) bool  { return isDigit(c) || isLetter(c) }
func isHex(c byte) bool    { return isDigit(c) || isLetter(c) && upper(c) <= 'F' }

func upper(c byte) byte {
	if isLower(c) {
		return c - 'a' + 'A'
	}
	return c
}
