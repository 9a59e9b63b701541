// Package contain keeps a panic from ending the process. The runtime catches one only in a skill's own goroutine.
package contain

import (
	"fmt"

	"github.com/usher-onboarding/usher/agents"
)

// Panic returns f's error, or its panic as an attempt's failure.
func Panic(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = agents.Fail("panic", fmt.Errorf("%v", cause))
		}
	}()
	return f()
}
