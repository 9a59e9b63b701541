package agents

import (
	"time"

	"github.com/usher-onboarding/usher/internal/guard"
)

// Error is a skill's failure with a reason code.
type Error struct {
	// Code is stored in the clear: lower-case letters, digits and underscores, and nothing about a client.
	Code string
	// Permanent means that another attempt would fail in the same way.
	Permanent bool
	// Err is sealed, and shown to the person who takes the task over.
	Err error
}

func (e *Error) Error() string {
	if e.Err == nil {
		return e.Code
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Fail spends the attempt, under a reason code. If err wraps a deferral, the deferral wins.
func Fail(code string, err error) error { return &Error{Code: code, Err: err} }

// Permanent sends the task straight to a person.
func Permanent(code string, err error) error { return &Error{Code: code, Permanent: true, Err: err} }

// Defer gives the task back without spending an attempt, and pauses its capability until the given time.
func Defer(code string, until time.Time) error { return &guard.Deferral{Code: code, Until: until} }
