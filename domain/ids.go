package domain

import (
	"regexp"
	"strings"
)

// WorkflowID identifies a workflow. Workflow ids sort by the time of their making, and hold no dot.
type WorkflowID string

// TaskID is a workflow's id, a dot and a step's name; a later task for the same step adds more behind another dot.
type TaskID string

// ClientID identifies a client, which outlives its workflows.
type ClientID string

// AgentID identifies one instance of an agent, such as "intake-001".
type AgentID string

// Stream names a stream: its kind, a dash and an id.
type Stream string

// The kinds of stream.
const (
	KindWorkflow = "workflow"
	KindTask     = "task"
	KindClient   = "client"
	KindAgent    = "agent"
	// KindKey streams each claim one idempotency key.
	KindKey = "key"
	// KindDefinition streams each hold one playbook or policy, and are named by its hash.
	KindDefinition = "definition"
	// KindIncident streams each hold one refused message, parked stream or reading of a file.
	KindIncident = "incident"
	// KindSlot streams each hold the reservations of one host at one time.
	KindSlot = "slot"
)

// NewStream names a stream.
func NewStream(kind, id string) Stream { return Stream(kind + "-" + id) }

// Split returns the stream's kind and id.
func (s Stream) Split() (kind, id string) {
	kind, id, _ = strings.Cut(string(s), "-")
	return kind, id
}

// Stream names the workflow's stream.
func (id WorkflowID) Stream() Stream { return NewStream(KindWorkflow, string(id)) }

// Child names a workflow that belongs to this one's family, and so shares its key and its files.
func (id WorkflowID) Child(name string) WorkflowID { return id.Root() + "--" + WorkflowID(name) }

// Root returns the first workflow of the family.
func (id WorkflowID) Root() WorkflowID {
	root, _, _ := strings.Cut(string(id), "--")
	return WorkflowID(root)
}

// Stream names the task's stream.
func (id TaskID) Stream() Stream { return NewStream(KindTask, string(id)) }

// Stream names the client's stream.
func (id ClientID) Stream() Stream { return NewStream(KindClient, string(id)) }

// Stream names the agent's stream.
func (id AgentID) Stream() Stream { return NewStream(KindAgent, string(id)) }

// Workflow returns the task's parent.
func (id TaskID) Workflow() WorkflowID {
	workflow, _, _ := strings.Cut(string(id), ".")
	return WorkflowID(workflow)
}

// Step returns the name of the task's step.
func (id TaskID) Step() string {
	_, rest, _ := strings.Cut(string(id), ".")
	step, _, _ := strings.Cut(rest, ".")
	return step
}

var (
	idPattern   = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,63}$`)
	codePattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)
	rolePattern = regexp.MustCompile(`^[a-z](?:-?[a-z0-9_]){0,47}$`) // no double dash, which ends the role in a queue's name
)

// Valid reports whether the id has the form of a workflow's.
func (id WorkflowID) Valid() bool { return idPattern.MatchString(string(id)) }

// Valid reports whether the id can name an agent, and with it a queue.
func (id AgentID) Valid() bool { return idPattern.MatchString(string(id)) }
