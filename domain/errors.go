package domain

import (
	"errors"
	"fmt"
)

var (
	// ErrNotFound is returned for a workflow, task, agent, key or file that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrErased is returned for a key that has been destroyed on purpose, and for what needs one.
	ErrErased error = &Refusal{Code: RefusedErased, Message: "the client has been erased"}
	// ErrCorrupt is wrapped by every error about a record that cannot be trusted or understood.
	ErrCorrupt = errors.New("corrupt record")
)

// Refusal is a command that the rules do not allow in the present state. Trying again will not help.
type Refusal struct {
	// Code is a reason code, and Field names the command's field that is at fault, if one is.
	Code, Field, Message string
}

func (r *Refusal) Error() string { return r.Message }

func refuse(code, format string, args ...any) error {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}
