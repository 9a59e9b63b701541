package onboarding

import (
	_ "embed" // the built-in rules
)

// The names of the playbooks, and of the default service level.
const (
	Name = "onboarding"
	// RecordName only takes an existing client into the records, and ScreeningName screens one again.
	RecordName    = "record"
	ScreeningName = "screening"
	// InboxName holds what has arrived and cannot be placed without a person.
	InboxName    = "inbox"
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
