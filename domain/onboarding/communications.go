package onboarding

// Communications is what the Communications role writes.
type Communications struct {
	Welcome     *Mail `json:"welcome,omitempty"`
	InfoRequest *Mail `json:"info_request,omitempty"`
}

// Mail is a message that a mail server accepted, or that a person attests having sent.
type Mail struct {
	To        string `json:"to"`
	Subject   string `json:"subject"`
	MessageID string `json:"message_id"`
	// Text is the plain-text body.
	Text    string `json:"text"`
	ByHand  bool   `json:"by_hand,omitzero"`
	Sandbox bool   `json:"sandbox,omitzero"`
}
