package summarizer

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/usher-onboarding/usher/internal/plaintext"
)

const (
	// After wideStops no space is needed for a sentence to end.
	wideStops = "。！？።။។"
	stops     = ".!?؟۔।॥։" + wideStops
	closers   = `"')]»”’」』）`
	// fullLine is how much of the usual width a line must fill for its sentence to be running on.
	fullLine = 0.6
	// No page sets a line wider than maxLineRunes, so a longer one is a whole paragraph.
	maxLineRunes = 200
)

var abbreviations = strings.Fields(`mr mrs ms dr prof st no nos nr inc ltd co corp llc art sec fig vol vs al approx jr sr sen rep gov gen lt col
	jan feb mar apr aug sep sept oct nov dec bzw ca vgl abs str ggf inkl zzgl mme mlle sra dhr mevr`)

// paragraphs joins the lines that the page's width broke, and leaves headings and rows by themselves.
func paragraphs(text string) []string {
	var lines []string
	var widths []int
	for line := range strings.Lines(text) {
		lines = append(lines, plaintext.Tidy(line))
		if n := utf8.RuneCountInString(lines[len(lines)-1]); n > 0 {
			widths = append(widths, n)
		}
	}
	if len(widths) == 0 {
		return nil
	}
	slices.Sort(widths)
	usual := float64(widths[len(widths)*3/4])
	var all []string
	var open strings.Builder
	for i, line := range append(lines, "") {
		if i > 0 && open.Len() > 0 {
			if line == "" || !runsOn(lines[i-1], line, usual) {
				all = append(all, open.String())
				open.Reset()
			} else if !isUnspaced(firstRune(line)) || !isUnspaced(lastRune(lines[i-1])) {
				open.WriteByte(' ')
			}
		}
		open.WriteString(line)
	}
	return all
}

func runsOn(line, next string, usual float64) bool {
	width := utf8.RuneCountInString(line)
	return unicode.IsLower(firstRune(next)) || width <= maxLineRunes && usual <= maxLineRunes && float64(width) >= fullLine*usual
}

func splitSentences(paragraph string) []string {
	var sentences []string
	start := 0
	for i, r := range paragraph {
		if i < start || !strings.ContainsRune(stops, r) {
			continue
		}
		rest := strings.TrimLeft(paragraph[i:], stops+closers)
		spaced := strings.HasPrefix(rest, " ") && !unicode.IsLower(firstRune(rest[1:]))
		if strings.ContainsRune(wideStops, r) || spaced && (r != '.' || !endsInAbbreviation(paragraph[start:i])) {
			end := len(paragraph) - len(rest)
			sentences, start = append(sentences, strings.TrimSpace(paragraph[start:end])), end
		}
	}
	if last := strings.TrimSpace(paragraph[start:]); last != "" {
		sentences = append(sentences, last)
	}
	return sentences
}

// endsInAbbreviation also takes initials and small numbers, as in "U.S." and "am 3. Mai".
func endsInAbbreviation(text string) bool {
	word := strings.ToLower(text[strings.LastIndexAny(text, " .(_\"")+1:])
	if strings.HasSuffix(text, "."+word) && unicode.IsDigit(firstRune(word)) {
		return false // the decimals of an amount
	}
	initial := utf8.RuneCountInString(word) == 1
	ordinal := len(word) == 2 && unicode.IsDigit(firstRune(word))
	return initial || ordinal || slices.Contains(abbreviations, word)
}

func isFinished(sentence string) bool {
	return strings.ContainsRune(stops, lastRune(strings.TrimRight(sentence, closers)))
}

// isUnspaced reports whether a character's script puts no spaces between words.
func isUnspaced(r rune) bool {
	return r >= 0x0E00 && (unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar) ||
		strings.ContainsRune("、，ー"+wideStops, r))
}

// clip ends a long text after a whole word, so that no figure is cut in two, and marks the cut.
func clip(text string, maxRunes int) string {
	if utf8.RuneCountInString(text) <= maxRunes {
		return text
	}
	text = string([]rune(text)[:maxRunes])
	if whole := strings.TrimRightFunc(text, func(r rune) bool { return r != ' ' && !isUnspaced(r) }); whole != "" {
		text = whole
	}
	return strings.TrimSpace(text) + "…"
}

func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func lastRune(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}
