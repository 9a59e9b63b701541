package eml

import (
	"regexp"
	"sync"
)

// pattern compiles a regular expression at its first use. Those of this package take megabytes, and most runs of the
// program read no mail.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// group returns what a pattern's first group first matches, or "".
func group(of *regexp.Regexp, text string) string {
	if found := of.FindStringSubmatch(text); found != nil {
		return found[1]
	}
	return ""
}
