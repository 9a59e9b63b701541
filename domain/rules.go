package domain

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
)

// Rules are a playbook and a policy as a workflow pins them. They are shared, and never changed.
type Rules struct {
	Playbook Playbook
	Policy   Policy
	// Definitions are the playbook and the policy as they are stored.
	Definitions [2]DefinitionPublished

	hashes [2]Hash
	steps  map[string]*Step
	// before holds each step's direct and indirect needs.
	before map[string][]string
	// judged holds, for each approval by policy, the steps whose results it is the first to weigh.
	judged map[string][]string
}

// Rulebook is what each kind of new workflow pins. Only the kinds in use need be set.
type Rulebook struct {
	Onboarding, Document *Rules
	// Attachment reads an onboarding's file, Record takes in an existing client, and Screening screens one again.
	Attachment, Record, Screening *Rules
}

// NewRules checks a playbook and a policy. The error, if any, is a Faults.
func NewRules(playbook Playbook, policy Policy) (*Rules, error) {
	if faults := append(playbook.Check(), policy.Check(playbook)...); len(faults) > 0 {
		return nil, faults
	}
	playbookBody, err := jsonv2.Marshal(playbook, jsonv2.Deterministic(true))
	if err != nil {
		return nil, fmt.Errorf("encode the playbook: %w", err)
	}
	policyBody, err := jsonv2.Marshal(policy, jsonv2.Deterministic(true))
	if err != nil {
		return nil, fmt.Errorf("encode the policy: %w", err)
	}
	return RestoreRules(DefinitionPublished{Kind: "playbook", Body: playbookBody}, DefinitionPublished{Kind: "policy", Body: policyBody})
}

// RestoreRules reads stored rules. It does not check them again, so a stricter release still runs and replays them.
func RestoreRules(playbook, policy DefinitionPublished) (*Rules, error) {
	r := &Rules{
		Definitions: [2]DefinitionPublished{playbook, policy},
		hashes:      [2]Hash{playbook.Hash(), policy.Hash()},
		steps:       map[string]*Step{},
		judged:      map[string][]string{},
	}
	// A member that this release does not know may be a rule that it would fail to apply.
	if err := jsonv2.Unmarshal(playbook.Body, &r.Playbook, jsonv2.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("read the playbook: %w", err)
	}
	if err := jsonv2.Unmarshal(policy.Body, &r.Policy, jsonv2.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("read the policy: %w", err)
	}
	r.before = r.Playbook.Before()
	for i, step := range r.Playbook.Steps {
		r.steps[step.Name] = &r.Playbook.Steps[i]
	}
	for _, gate := range r.Playbook.Steps {
		if gate.Approval != ByPolicy {
			continue
		}
		judged := slices.Clone(r.before[gate.Name])
		for _, earlier := range r.before[gate.Name] {
			if r.steps[earlier].Approval == ByPolicy {
				judged = slices.DeleteFunc(judged, func(s string) bool { return slices.Contains(r.before[earlier], s) })
			}
		}
		r.judged[gate.Name] = judged
	}
	return r, nil
}

// Hashes returns the hashes of the playbook and of the policy.
func (r *Rules) Hashes() [2]Hash { return r.hashes }

// DefinitionPublished stores a playbook or a policy in the stream that its hash names.
type DefinitionPublished struct {
	Kind string          `json:"kind"`
	Body json.RawMessage `json:"body"`
}

func (DefinitionPublished) EventType() string { return "definition.published" }

// Hash names the definition.
func (d DefinitionPublished) Hash() Hash { return sha256.Sum256(d.Body) }

// Before returns each step's direct and indirect needs. A step on a cycle is among its own.
func (p Playbook) Before() map[string][]string {
	needs := make(map[string][]string, len(p.Steps))
	for _, step := range p.Steps {
		needs[step.Name] = step.Needs
	}
	before := make(map[string][]string, len(p.Steps))
	for name := range needs {
		var found []string
		seen := map[string]bool{}
		for queue := slices.Clone(needs[name]); len(queue) > 0; queue = queue[1:] {
			if _, exists := needs[queue[0]]; exists && !seen[queue[0]] {
				seen[queue[0]], found = true, append(found, queue[0])
				queue = append(queue, needs[queue[0]]...)
			}
		}
		before[name] = found
	}
	return before
}

// weighedLater reports whether an approval by policy comes after the step.
func (r *Rules) weighedLater(step string) bool {
	for _, judged := range r.judged {
		if slices.Contains(judged, step) {
			return true
		}
	}
	return false
}

// Grant is what the holder of one task may see and do.
type Grant struct {
	Role          string
	Reads, Writes Paths
	TimeLimit     time.Duration
	// InputSchema is set for a re-check.
	InputSchema Schema
}

// Grant returns the authority that goes with an agent's task.
func (r *Rules) Grant(req StepRequested) Grant {
	step := r.steps[req.Step]
	if step == nil {
		return Grant{}
	}
	g := r.Playbook.grant(*step)
	if check := r.Playbook.Recheck; req.Purpose == PurposeRecheck && check != nil {
		return Grant{
			Role: check.Role, Reads: slices.Concat(g.Reads, check.Reads), Writes: check.Writes,
			TimeLimit: defaultTimeLimit, InputSchema: step.Input,
		}
	}
	return g
}

func (p Playbook) grant(step Step) Grant {
	role := p.Roles[step.Role]
	g := Grant{Role: step.Role, Reads: step.Reads, Writes: step.Writes, TimeLimit: cmp.Or(time.Duration(step.TimeLimit), defaultTimeLimit)}
	if len(g.Reads) == 0 {
		g.Reads = role.Reads
	}
	if len(g.Writes) == 0 {
		g.Writes = role.Writes
	}
	return g
}

// decisions returns what a person may say of a task.
func (r *Rules) decisions(req StepRequested, stopping bool) []Decision {
	var allowed []Decision
	switch {
	case req.Purpose == PurposeReview:
		allowed = []Decision{Approve}
		if r.askStep() != nil {
			allowed = append(allowed, RequestInfo)
		}
		if r.steps[req.Step].Approval != Always && r.steps[req.Step] != r.askStep() {
			allowed = append(allowed, TryAgain)
		}
	case req.Purpose == PurposeOverdue:
		allowed = []Decision{TryAgain, TakeOver}
	case req.Purpose == PurposeRecheck, r.steps[req.Step].AgentOnly && !req.Undo:
		allowed = []Decision{TryAgain}
	default:
		allowed = []Decision{Complete, TryAgain}
	}
	if !stopping {
		allowed = append(allowed, Reject)
	}
	return allowed
}

// askStep returns the step that carries a reviewer's question to the client, if the playbook has one.
func (r *Rules) askStep() *Step {
	if i := slices.IndexFunc(r.Playbook.Steps, func(s Step) bool { return s.OnRequestInfo }); i >= 0 {
		return &r.Playbook.Steps[i]
	}
	return nil
}
