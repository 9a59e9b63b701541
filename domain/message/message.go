// Package message defines what passes between the control plane and agents. Each kind of message has a
// published JSON Schema, and whoever receives one checks it against that schema and its checksum.
package message

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"time"
)

// Orchestrator is the source of every assignment and the target of every report.
const Orchestrator = "orchestrator"

// CapabilityAttribute is the transport attribute that repeats an assignment's required capability.
const CapabilityAttribute = "required_capability"

// DeadLettersTopic is the queue of messages that could not be read, and of tasks whose attempts all failed.
const DeadLettersTopic = "dead-letters"

// ReportsTopic names the queue on which a region's agents report. The region is empty where there are none.
func ReportsTopic(region string) string { return inRegion("reports", region) }

// AgentTopic names the queue of one life of one agent, so that nothing queued for an earlier life reaches a later one.
func AgentTopic(role, id string, incarnation int, region string) string {
	return inRegion(fmt.Sprintf("agent-%s--%s--%d", role, id, incarnation), region)
}

func inRegion(queue, region string) string {
	if region == "" {
		return queue
	}
	return queue + "@" + region
}

// Envelope holds the fields that every message has.
type Envelope struct {
	TaskID       string `json:"task_id"`
	ParentTaskID string `json:"parent_task_id"`
	SourceAgent  string `json:"source_agent"`
	TargetAgent  string `json:"target_agent"`
	// State is the snapshot in an assignment, and the delta (a JSON merge patch) in a report.
	State json.RawMessage `json:"state_object"`
	// Checksum covers the bytes of State exactly as sent. Encode fills it in.
	Checksum           string    `json:"checksum"`
	Confidence         float64   `json:"confidence_score"`
	Timestamp          time.Time `json:"timestamp"`
	RequiredCapability string    `json:"required_capability"`
	BudgetUSD          float64   `json:"budget_usd"`
	Lease              Lease     `json:"lease"`
}

// Lease is an agent's right to one attempt at one task.
type Lease struct {
	Token     string    `json:"token"`
	Attempt   int       `json:"attempt"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Holder is an agent's proof that it holds a task.
type Holder struct {
	TaskID  string
	Agent   string
	Attempt int
	Token   string
}

// Holder returns the proof that comes with the assignment.
func (a Assignment) Holder() Holder {
	return Holder{TaskID: a.TaskID, Agent: a.TargetAgent, Attempt: a.Lease.Attempt, Token: a.Lease.Token}
}

// Micros converts dollars, as messages carry them, to the millionths in which they are counted.
func Micros(usd float64) int64 { return int64(math.Round(usd * 1e6)) }

// USD converts millionths of a dollar to dollars.
func USD(micros int64) float64 { return float64(micros) / 1e6 }

// Assignment asks one agent for one attempt.
type Assignment struct {
	Envelope
	Step string `json:"step"`
	// Part is set when a re-plan has split the step, and names the only part to do.
	Part string `json:"part,omitempty"`
	// InputSchema is set on a re-check: it is the JSON Schema that the failed step's input must meet.
	InputSchema json.RawMessage `json:"input_schema,omitzero"`
	// Traceparent is the attempt's place in its onboarding's trace, in the form of W3C Trace Context.
	Traceparent string `json:"traceparent,omitempty"`
}

// Outcome is how an attempt ended.
type Outcome string

// The outcomes of an attempt.
const (
	// Completed carries a delta.
	Completed Outcome = "completed"
	// Failed spends the attempt; a permanent failure goes straight to a person.
	Failed Outcome = "failed"
	// Deferred spends no attempt, and pauses the capability until RetryAt.
	Deferred Outcome = "deferred"
	// Declined spends no attempt: the agent was full, draining or unable, and did not start.
	Declined Outcome = "declined"
	// Manual hands the step to a person. The delta takes effect only when that person attests it.
	Manual Outcome = "manual"
)

// Report is an agent's answer to an assignment.
type Report struct {
	Envelope
	Outcome Outcome `json:"outcome"`
	// CostUSD is what the attempt spent of the assignment's budget, whatever its outcome.
	CostUSD float64 `json:"cost_usd,omitzero"`
	// Scores are named confidences, such as "business". Each must meet its threshold by itself.
	Scores map[string]float64 `json:"scores,omitempty"`
	Checks []Check            `json:"checks,omitempty"`
	// Flags are reason codes, such as "payment_data". Each one opens a review.
	Flags   []string     `json:"flags,omitempty"`
	Error   *Failure     `json:"error,omitempty"`
	RetryAt time.Time    `json:"retry_at,omitzero"`
	Manual  *Instruction `json:"manual,omitempty"`
}

// Verdict is what one check found.
type Verdict string

// The verdicts of a check. Only Confirmed speaks for the client, and only Contradicted against.
const (
	Confirmed    Verdict = "confirmed"
	Contradicted Verdict = "contradicted"
	NotFound     Verdict = "not_found"
	NotCovered   Verdict = "not_covered"
	Unavailable  Verdict = "unavailable"
	NotRun       Verdict = "not_run"
)

// Check is the part of a check that is stored in the clear, so it holds codes and no client's text.
type Check struct {
	Name    string  `json:"name"`
	Outcome Verdict `json:"outcome"`
}

// Failure explains an attempt that gave no result. Code is stored in the clear and Detail is sealed.
type Failure struct {
	Code      string `json:"code"`
	Detail    string `json:"detail,omitempty"`
	Permanent bool   `json:"permanent,omitzero"`
}

// Instruction tells a person what to do in place of a connector.
type Instruction struct {
	Text  string `json:"instructions"`
	Draft *Draft `json:"draft,omitempty"`
}

// Draft is a file that the person needs, such as a mail ready to send.
type Draft struct {
	Name      string `json:"name"`
	MediaType string `json:"media_type"`
	Content   []byte `json:"content"`
}

// Checksum returns the checksum of a snapshot or delta. There is no canonical form: the bytes count.
func Checksum(state []byte) string {
	sum := sha256.Sum256(state)
	const prefix = "sha256:"
	return string(hex.AppendEncode(append(make([]byte, 0, len(prefix)+2*len(sum)), prefix...), sum[:]))
}

// Reply starts the report for an assignment, with an empty delta.
func (a Assignment) Reply(outcome Outcome, at time.Time) Report {
	e := a.Envelope
	e.SourceAgent, e.TargetAgent = a.TargetAgent, Orchestrator
	e.State, e.Checksum, e.Confidence, e.Timestamp = json.RawMessage("{}"), "", 0, at
	return Report{Envelope: e, Outcome: outcome}
}
