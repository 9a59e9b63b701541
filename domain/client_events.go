package domain

// A client's stream holds what outlives a workflow. Each sealed part is under the key of the workflow in its record.

// WorkflowLinked lists a workflow in its client's stream. It is appended before the workflow starts, so a crash
// can leave a link to nothing but never a workflow without its link.
type WorkflowLinked struct {
	Workflow WorkflowID `json:"workflow_id"`
}

// ClientNoted is one interaction with the client. Its sealed delta is a memory.Note.
type ClientNoted struct {
	Kind string `json:"kind"`
	// Key is a keyed hash that tells a repeat.
	Key    string `json:"key,omitempty"`
	Sealed Sealed `json:"-"`
}

// ClientMerged is a person's finding that this client is the same as an earlier one.
type ClientMerged struct {
	Into ClientID `json:"into"`
	By   string   `json:"by"`
}

// HitsCleared is a person's finding that sanctions hits are not the client. Its sealed delta lists their keys.
type HitsCleared struct {
	By     string `json:"by"`
	Sealed Sealed `json:"-"`
}

func (WorkflowLinked) EventType() string { return "client.workflow_linked" }
func (ClientNoted) EventType() string    { return "client.noted" }
func (ClientMerged) EventType() string   { return "client.merged" }
func (HitsCleared) EventType() string    { return "client.hits_cleared" }
