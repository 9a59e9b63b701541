package domain

import (
	"encoding/json"
	"time"
)

// Playbook says what a workflow does.
type Playbook struct {
	Name  string          `json:"name" yaml:"name"`
	Roles map[string]Role `json:"roles" yaml:"roles"`
	// Recheck names who examines a step's input after its first stage failure. Without it the step just runs again.
	Recheck *Recheck `json:"recheck,omitempty" yaml:"recheck"`
	Steps   []Step   `json:"steps" yaml:"steps"`
	// ShortLadder gives a failed step its fallback and nothing more. After that the workflow ends as failed, with no
	// person asked.
	ShortLadder bool `json:"short_ladder,omitzero" yaml:"short_ladder"`
}

// Role is the authority of one kind of agent.
type Role struct {
	Capabilities []string `json:"capabilities" yaml:"capabilities"`
	Reads        Paths    `json:"reads,omitempty" yaml:"reads"`
	Writes       Paths    `json:"writes,omitempty" yaml:"writes"`
	// Uses lists the parts of long-term memory that the role may reach.
	Uses []Recall `json:"uses,omitempty" yaml:"uses"`
}

// Recall is a part of long-term memory.
type Recall string

// The parts of long-term memory.
const (
	RecallDuplicates  Recall = "duplicates"
	RecallClearedHits Recall = "cleared_hits"
	RecallHistory     Recall = "history"
	RecallCalendar    Recall = "calendar"
)

// GatherDocuments is the one capability that no agent has: the control loop completes such a step itself, when the
// workflows of the attached files have ended.
const GatherDocuments = "gather_documents"

// Recheck is the work of examining a failed step's input. It sees that input, and Reads beside it.
type Recheck struct {
	Role       string `json:"role" yaml:"role"`
	Capability string `json:"capability" yaml:"capability"`
	Reads      Paths  `json:"reads,omitempty" yaml:"reads"`
	Writes     Paths  `json:"writes,omitempty" yaml:"writes"`
}

// Approval makes a step a person's decision.
type Approval string

// The kinds of approval.
const (
	// ByPolicy asks a person only if the policy finds a reason in the steps that come before.
	ByPolicy Approval = "policy"
	// Always asks a person.
	Always Approval = "always"
)

// Step is an agent's work, or else an approval.
type Step struct {
	Name  string   `json:"name" yaml:"name"`
	Needs []string `json:"needs,omitempty" yaml:"needs"`
	// When is evaluated once, as soon as the needs are met. If it is false the step is skipped.
	When     *Condition `json:"when,omitempty" yaml:"when"`
	Approval Approval   `json:"approval,omitempty" yaml:"approval"`
	// Instructions are shown to the person who approves the step or takes it over.
	Instructions string `json:"instructions,omitempty" yaml:"instructions"`

	Role       string `json:"role,omitempty" yaml:"role"`
	Capability string `json:"capability,omitempty" yaml:"capability"`
	// Reads and Writes narrow the role's paths for this step.
	Reads  Paths `json:"reads,omitempty" yaml:"reads"`
	Writes Paths `json:"writes,omitempty" yaml:"writes"`
	// TimeLimit is the length of a lease (60 s). It is also the longest that a cancellation waits for a silent agent.
	TimeLimit Duration `json:"time_limit,omitzero" yaml:"time_limit"`
	// Input is the JSON Schema against which a re-check tests the step's snapshot.
	Input Schema `json:"input,omitempty" yaml:"input"`
	// Parts, or else the Fallback capability, are the re-plan after the second stage failure.
	Parts    []string `json:"parts,omitempty" yaml:"parts"`
	Fallback string   `json:"fallback,omitempty" yaml:"fallback"`
	// Undo is the capability that takes the step's effects back.
	Undo string `json:"undo,omitempty" yaml:"undo"`
	// AgentOnly keeps a person from marking the step complete, because later steps need what it writes.
	AgentOnly bool `json:"agent_only,omitzero" yaml:"agent_only"`
	// Overwrites clears the step's paths before its delta is applied, so that nothing is left of an earlier run.
	Overwrites bool `json:"overwrites,omitzero" yaml:"overwrites"`
	// Spends marks a step that may spend the budget. An attempt that never reports is taken to have spent all of it.
	Spends bool `json:"spends,omitzero" yaml:"spends"`
	// OnRequestInfo takes the step out of the normal course: it runs whenever a reviewer asks the client for more.
	OnRequestInfo bool `json:"on_request_info,omitzero" yaml:"on_request_info"`
}

const defaultTimeLimit = 60 * time.Second

// Schema is a JSON Schema, which a playbook's YAML may spell as YAML.
type Schema []byte

// MarshalJSON returns the schema itself.
func (s Schema) MarshalJSON() ([]byte, error) { return json.RawMessage(s).MarshalJSON() }

// UnmarshalJSON keeps a copy of the schema.
func (s *Schema) UnmarshalJSON(raw []byte) error { return (*json.RawMessage)(s).UnmarshalJSON(raw) }

// UnmarshalYAML converts the schema to JSON.
func (s *Schema) UnmarshalYAML(decode func(any) error) (err error) {
	var tree map[string]any
	if err := decode(&tree); err != nil {
		return err
	}
	*s, err = json.Marshal(tree)
	return err
}
