package columns

import (
	_ "embed"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

//go:embed words.txt
var wordList string

var vocabulary = sync.OnceValue(func() map[string]string {
	words := map[string]string{}
	for line := range strings.Lines(wordList) {
		if meaning, list, ok := strings.Cut(line, ":"); ok && line[0] != '#' {
			for word := range strings.FieldsSeq(list) {
				folded, _ := fold(word)
				words[folded] = meaning
			}
		}
	}
	return words
})

// fold returns a header's letters in lower case and without accents, and the places at which its words start and end.
func fold(header string) (letters string, edges map[int]bool) {
	runes := []rune(norm.NFKD.String(strings.NewReplacer("ß", "ss", "ø", "o", "ł", "l", "ı", "i", "#", " no ", "°", "o").Replace(header)))
	edges = map[int]bool{0: true}
	var out []byte
	for i, r := range runes {
		if unicode.IsMark(r) {
			continue
		}
		// "billingCountry" and "POCountry" have two words each.
		capital := i > 0 && unicode.IsUpper(r) && (unicode.IsLower(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1]))
		if capital || !unicode.IsLetter(r) {
			edges[len(out)] = true
		}
		if unicode.IsLetter(r) {
			out = utf8.AppendRune(out, unicode.ToLower(r))
		}
	}
	edges[len(out)] = true
	return string(out), edges
}

// meanings holds what a header's words mean, each with the last place at which it stands, from 1.
type meanings map[string]int

func (m meanings) has(name string) bool { return m[name] > 0 }

// heads reports whether a header names an a that belongs to a b, as in "Contact's company" and "Company of the contact".
func (m meanings) heads(a, b string) bool {
	switch {
	case !m.has(a) || !m.has(b):
		return m.has(a)
	case m["name"] == m[a]+1, m["full"] == m[a]+1:
		return true
	case m["name"] == m[b]+1, m["full"] == m[b]+1:
		return false
	}
	return m[a] > m[b] != (min(m[a], m[b]) < m["of"] && m["of"] < max(m[a], m[b]))
}

// understand splits a header into the fewest known words, and returns nil if it cannot. Compounds such as "Firmenname"
// split anywhere, but a word of one or two letters must stand alone.
func understand(header string) meanings {
	const maxHeader, minCompound = 120, 3
	if len(header) > maxHeader {
		return nil
	}
	letters, edges := fold(strings.TrimSuffix(header, "__c")) // Salesforce's mark on a custom field
	best := map[int][]string{0: {}}
	for end := 1; end <= len(letters); end++ {
		for start := range end {
			before, reached := best[start]
			meaning := vocabulary()[letters[start:end]]
			if !reached || meaning == "" || end-start < minCompound && (!edges[start] || !edges[end]) {
				continue
			}
			if known, ok := best[end]; !ok || len(before)+1 < len(known) {
				best[end] = append(before[:len(before):len(before)], meaning)
			}
		}
	}
	if len(best[len(letters)]) == 0 {
		return nil
	}
	found := meanings{}
	for i, meaning := range best[len(letters)] {
		found[meaning] = i + 1
	}
	return found
}

// take removes meanings, and reports whether any was there.
func (m meanings) take(names ...string) (found bool) {
	for _, name := range names {
		found = found || m.has(name)
		delete(m, name)
	}
	return found
}

// are reports whether the meanings hold one, and besides it only some of the optional ones.
func (m meanings) are(needed string, optional ...string) bool {
	n := 1
	for _, name := range optional {
		if m.has(name) {
			n++
		}
	}
	return m.has(needed) && len(m) == n
}
