package onboarding

import (
	_ "embed" // the built-in rules

	"github.com/usher-onboarding/usher/domain"
)

// Name is the name of the onboarding playbook, and StandardTier that of the default service level.
const (
	Name         = "onboarding"
	StandardTier = "standard"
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
