package yamlfile

import (
	"fmt"
	"strings"
)

// Suggest offers the known key that a misspelt one is nearest to, or else all of them.
func Suggest(typed string, known []string) string {
	const maxEdits = 2
	typed = strings.ReplaceAll(strings.ToLower(typed), "-", "_")
	best, edits := "", maxEdits+1
	for _, key := range known {
		if len(typed) <= len(key)+maxEdits {
			if d := distance(typed, key); d < edits {
				best, edits = key, d
			}
		}
	}
	if best == "" {
		return "the keys here are " + strings.Join(known, ", ")
	}
	return fmt.Sprintf("did you mean %q?", best)
}

// distance is the Levenshtein distance.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			substitution := diagonal
			if a[i] != b[j] {
				substitution++
			}
			diagonal, row[j+1] = row[j+1], min(substitution, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
