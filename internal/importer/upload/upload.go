// Package upload is the shape of a file of applications that has been read for the console. The reader itself uses an
// agent's rules, which the API may not import, so the wiring joins the two.
package upload

import (
	"context"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// The limits on one file. `usher import` has neither.
const (
	MaxBytes = 20 << 20
	MaxRows  = 5000
)

// Reader reads a file of any kind that `usher import` takes. Its errors are for the person who sent the file.
type Reader func(ctx context.Context, name string, content []byte, options Options) (File, error)

// Options says how to read a file. Its zero value finds everything out.
type Options struct {
	Source          onboarding.Source
	Sheet, Encoding string
	// Columns says, by their headers, which field some columns hold.
	Columns map[string]string
}

// File is all that was read.
type File struct {
	// Notes tell of what was guessed or skipped.
	Notes   []string
	Columns []Column
	// Fields are those that a column can hold.
	Fields []string
	Rows   []Row
}

// Column is one column of a spreadsheet, with the field that it was read as.
type Column struct{ Header, Field string }

// Row is one application, or one mail.
type Row struct {
	Number int
	// Shown is normalised and masked. Body is what is to be sent: an application's JSON, or a mail as it came.
	Shown       onboarding.Application
	Body        []byte
	Mail        bool
	Problems    []onboarding.Problem
	PaymentData bool
	// Error says why the row cannot be imported.
	Error string
	// Identity is the same for the same client in any copy of the file.
	Identity string
}

// Key returns the row's idempotency key.
func (r Row) Key(recordOnly bool) string {
	if recordOnly {
		return "import-" + r.Identity + "-record"
	}
	return "import-" + r.Identity
}
