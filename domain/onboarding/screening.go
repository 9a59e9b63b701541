package onboarding

// Screening is the check of the company, the contact and the owners against the sanctions lists.
type Screening struct {
	Hits []Hit `json:"hits,omitempty"`
}

// Hit is a listed name that may be the client's.
type Hit struct {
	// Key is the same whenever the same subject meets the same entry. A person's approval clears it.
	Key string `json:"key"`
}
