package document

import (
	_ "embed" // the built-in playbook
	"slices"
)

// Name is the name of the document playbook.
const Name = "document"

// DefaultBudgetMicros is what a document may cost in model calls, unless the settings or the request say otherwise.
const DefaultBudgetMicros = 50_000

// PlaybookYAML is the playbook.
//
//go:embed playbook.yaml
var PlaybookYAML string

// IsFault reports whether a failure's code blames the file, and so needs no operator.
func IsFault(code string) bool {
	return slices.Contains([]string{FaultEmpty, FaultUnsupported, FaultDamaged, FaultLocked, FaultTooLarge}, code)
}
