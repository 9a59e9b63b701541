package onboarding

import "time"

// Communications is what the Communications role writes.
type Communications struct {
	Welcome     *Mail    `json:"welcome,omitempty"`
	InfoRequest *Mail    `json:"info_request,omitempty"`
	Kickoff     *Kickoff `json:"kickoff,omitempty"`
	// Invitation is the latest mail to the contact that was about the kickoff call alone.
	Invitation *Mail `json:"invitation,omitempty"`
}

// Mail is a message that a mail server accepted, or that a person attests having sent.
type Mail struct {
	To        string `json:"to"`
	Subject   string `json:"subject"`
	MessageID string `json:"message_id"`
	// Text is the plain-text body.
	Text    string        `json:"text"`
	Topics  []RaisedTopic `json:"topics,omitempty"`
	ByHand  bool          `json:"by_hand,omitzero"`
	Sandbox bool          `json:"sandbox,omitzero"`
}

// RaisedTopic is a configured topic, with the ids of the interactions in which the client raised it.
type RaisedTopic struct {
	Name         string   `json:"name"`
	Interactions []string `json:"interactions"`
}

// KickoffStatus is the state of the kickoff call.
type KickoffStatus string

// The states of the kickoff call.
const (
	KickoffUnscheduled KickoffStatus = "unscheduled"
	KickoffBooked      KickoffStatus = "booked"
	KickoffCancelled   KickoffStatus = "cancelled"
)

// Kickoff is the kickoff call, as its invitations last gave it.
type Kickoff struct {
	Status KickoffStatus `json:"status"`
	// UID names the event in every calendar, and Sequence counts its changes.
	UID      string    `json:"uid,omitempty"`
	Sequence int       `json:"sequence"`
	Start    time.Time `json:"start,omitzero"`
	End      time.Time `json:"end,omitzero"`
	// Host and Attendee are mail addresses.
	Host     string        `json:"host,omitempty"`
	HostName string        `json:"host_name,omitempty"`
	Attendee string        `json:"attendee,omitempty"`
	Link     string        `json:"link,omitempty"`
	Topics   []RaisedTopic `json:"topics,omitempty"`
	// Reserved holds the starts of the host's slots that the call takes up.
	Reserved []time.Time `json:"reserved,omitempty"`
	// Request is the number of the latest KickoffRequest that has been dealt with.
	Request int             `json:"request,omitzero"`
	Problem *KickoffProblem `json:"problem,omitempty"`
	ByHand  bool            `json:"by_hand,omitzero"`
	Sandbox bool            `json:"sandbox,omitzero"`
}

// KickoffProblem is what could not be done about the call. It opens a review, with Reason as its reason.
type KickoffProblem struct {
	Reason string    `json:"reason"`
	Detail string    `json:"detail"`
	At     time.Time `json:"at"`
}

// The reasons of a KickoffProblem.
const (
	ReasonKickoffNoHost        = "kickoff_no_host"
	ReasonKickoffNoCommonHours = "kickoff_no_common_hours"
	ReasonKickoffNoFreeTime    = "kickoff_no_free_time"
	ReasonKickoffTimeNotFree   = "kickoff_time_not_free"
	ReasonKickoffMailRefused   = "kickoff_mail_refused"
)
