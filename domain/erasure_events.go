package domain

// Erasure is recorded in the client's stream. A document or an inbox item that belongs to no client stands as a client
// of its own id.

// ErasureRequested asks for a client to be forgotten. Its sealed text is the person's reason, which goes with the rest.
type ErasureRequested struct {
	By string `json:"by"`
	// Reason is requested or retention.
	Reason string `json:"reason"`
	Sealed Sealed `json:"-"`
}

// ErasureBegun is the point of no return: the keys of these workflows are about to be destroyed.
type ErasureBegun struct {
	Workflows []WorkflowID `json:"workflow_ids"`
}

// ClientErased says that the keys, the files and the views' text are gone.
type ClientErased struct {
	Workflows []WorkflowID `json:"workflow_ids"`
}

// HoldPlaced keeps a client from being erased. Its sealed text says why.
type HoldPlaced struct {
	By     string `json:"by"`
	Sealed Sealed `json:"-"`
}

// HoldReleased ends a legal hold. Its sealed text says why.
type HoldReleased struct {
	By     string `json:"by"`
	Sealed Sealed `json:"-"`
}

func (ErasureRequested) EventType() string { return "client.erasure_requested" }
func (ErasureBegun) EventType() string     { return "client.erasure_begun" }
func (ClientErased) EventType() string     { return "client.erased" }
func (HoldPlaced) EventType() string       { return "client.hold_placed" }
func (HoldReleased) EventType() string     { return "client.hold_released" }
