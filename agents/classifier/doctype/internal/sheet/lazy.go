package sheet

import (
	"regexp"
	"sync"
	"testing"
)

// Pattern returns a regular expression that is compiled when it is first used.
func Pattern(expr string) func() *regexp.Regexp {
	return lazily(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// lazily spares a process that classifies nothing some megabytes of patterns and vocabularies. A test builds them all
// at once, so that it finds a mistake in one that no sample reaches.
func lazily[T any](build func() T) func() T {
	if testing.Testing() {
		build()
	}
	return sync.OnceValue(build)
}
