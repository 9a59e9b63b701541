package pdf

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/usher-onboarding/usher/domain/document"
)

// conjunctions follow a hyphen that stands for the rest of a word, as in "pre- and post-tax".
var conjunctions = []string{"and", "or", "und", "oder", "bzw", "sowie", "och", "og", "eller"}

// joinHyphenated mends words that were broken at the end of a line. The layout keeps them as they stand.
func joinHyphenated(pages []document.Page) {
	var known vocabulary
	for i := range pages {
		pieces := strings.Split(pages[i].Text, "-\n")
		if len(pieces) == 1 {
			continue
		}
		if known == nil {
			known = vocabularyOf(pages)
		}
		var text strings.Builder
		for j, piece := range pieces {
			if j > 0 {
				text.WriteString(known.joint(lastLetters(pieces[j-1]), firstLetters(piece)))
			}
			text.WriteString(piece)
		}
		pages[i].Text = text.String()
	}
}

// vocabulary holds a file's unbroken words in lower case, and the pairs that it writes with a hyphen.
type vocabulary map[string]bool

func vocabularyOf(pages []document.Page) vocabulary {
	known := vocabulary{}
	for _, page := range pages {
		broken := false
		for word := range strings.FieldsFuncSeq(strings.ToLower(page.Text), func(r rune) bool { return r != '-' && !inWord(r) }) {
			tail := broken
			if broken = strings.HasSuffix(word, "-"); broken || tail {
				continue
			}
			last := ""
			for part := range strings.SplitSeq(word, "-") {
				known[part] = true
				if last != "" {
					known[last+"-"+part] = true
				}
				last = part
			}
		}
	}
	return known
}

// joint returns what stands between two halves. The file's own spelling says whether the hyphen is part of the word.
func (known vocabulary) joint(head, tail string) string {
	first, _ := utf8.DecodeRuneInString(tail)
	if head == "" || !unicode.IsLower(first) {
		return "-\n"
	}
	head, tail = strings.ToLower(head), strings.ToLower(tail)
	switch {
	case known[head+tail]:
		return ""
	case slices.Contains(conjunctions, tail):
		return "-\n"
	case known[head+"-"+tail], utf8.RuneCountInString(head) == 1, len(head) > 2 && len(tail) > 3 && known[head] && known[tail]:
		return "-"
	}
	return ""
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) }

func firstLetters(text string) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, inWord))]
}

func lastLetters(text string) string { return text[len(strings.TrimRightFunc(text, inWord)):] }
