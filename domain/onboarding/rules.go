package onboarding

import (
	_ "embed" // the built-in rules

	"github.com/usher-onboarding/usher/domain"
)

// The names of the playbooks, and of the default service level.
const (
	Name = "onboarding"
	// RecordName only takes an existing client into the records, and ScreeningName screens one again.
	RecordName    = "record"
	ScreeningName = "screening"
	StandardTier  = "standard"
)

// PlaybookYAML is the built-in playbook.
//
//go:embed playbook.yaml
var PlaybookYAML string

// PolicyYAML is the built-in policy.
//
//go:embed policy.yaml
var PolicyYAML string

// Priority returns the source, with its default filled in, and its place in the queues.
func (s Source) Priority() (Source, domain.Priority) {
	switch s {
	case ContractSigned:
		return s, domain.PriorityContract
	case TrialConversion:
		return s, domain.PriorityTrial
	}
	return InboundEnquiry, domain.PriorityEnquiry
}
