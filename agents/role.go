// Package agents is the runtime that every agent shares. A role supplies skills; the runtime receives
// assignments, checks them, keeps to the ceiling and the lease, and reports.
package agents

import (
	"context"
	"encoding/json"
	"fmt"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain/message"
)

// Role is a kind of agent. One value serves all of its instances in a process, so skills run concurrently.
type Role struct {
	Name string
	// Skills holds the work behind each capability.
	Skills map[string]Skill
	// Breakers, if set, reports on the outside services that the role calls.
	Breakers func() []message.Breaker
	// Probes check the role's outside services for an operator.
	Probes []Probe
}

// Probe checks that one service can be used, and changes nothing. Its error says what to do.
type Probe struct {
	Name string
	Run  func(context.Context) error
}

// Skill makes one attempt at a task. The context ends before the lease does, and the skill must then return: until
// it does, it keeps its slot and holds up a shutdown. Delivery is at least once, so a skill must find its own earlier
// effects by a key made from Task.WorkflowID.
//
// A plain error spends the attempt. Use Fail, Permanent or Defer to say more.
type Skill func(ctx context.Context, task Task) (Result, error)

// Task is one attempt's input.
type Task struct {
	// ID is the same for all attempts of a task, and changes when the step is run again or re-planned.
	ID string
	// WorkflowID never changes, not even in a follow-up.
	WorkflowID string
	Step       string
	// Part, if set, names the only part of the step to do.
	Part    string
	Attempt int
	// Snapshot is the part of the state that the step may read.
	Snapshot json.RawMessage
	// InputSchema is set on a re-check, where Step names the step that failed.
	InputSchema json.RawMessage
	// Traceparent is the attempt's place in its onboarding's trace, in the form of W3C Trace Context.
	Traceparent string
	Files       Files
	Memory      Memory
	Budget      *Budget
}

// Result is one attempt's output.
type Result struct {
	// Delta is a JSON merge patch of the state. It may touch only the step's own paths.
	Delta json.RawMessage
	// Confidence runs from 0 to 1. Below the policy's threshold, a person decides.
	Confidence float64
	Scores     map[string]float64
	Checks     []message.Check
	Flags      []string
	// Manual hands the step to a person. Delta then takes effect only when that person attests it.
	Manual *message.Instruction
}

// Read decodes a task's snapshot. A snapshot of the wrong shape is a permanent error.
func Read[T any](task Task) (T, error) {
	var state T
	if err := jsonv2.Unmarshal(task.Snapshot, &state); err != nil {
		return state, Permanent("bad_snapshot", err)
	}
	return state, nil
}

// Done returns the result that writes delta with full confidence.
func Done[T any](delta T) (Result, error) {
	raw, err := jsonv2.Marshal(delta, jsonv2.Deterministic(true))
	if err != nil {
		return Result{}, fmt.Errorf("encode delta: %w", err)
	}
	return Result{Delta: raw, Confidence: 1}, nil
}
