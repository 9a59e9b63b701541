// Package onboarding holds the shapes of an onboarding's state: the application that starts it, and the
// section that each built-in role writes.
package onboarding

import (
	"encoding/json"

	"github.com/usher-onboarding/usher/domain"
)

// Source is how the application came about. It sets the onboarding's priority.
type Source string

// The sources, most urgent first.
const (
	ContractSigned  Source = "contract_signed"
	TrialConversion Source = "trial_conversion"
	InboundEnquiry  Source = "inbound_enquiry"
)

// Priority returns the source, with its default filled in, and its place in the queues.
func (s Source) Priority() (Source, domain.Priority) {
	switch s {
	case ContractSigned:
		return s, domain.PriorityContract
	case TrialConversion:
		return s, domain.PriorityTrial
	}
	return InboundEnquiry, domain.PriorityEnquiry
}

// Application is what a client or a CRM sends. Only the company's name and the contact's email are needed.
type Application struct {
	Source  Source `json:"source,omitempty" enum:"contract_signed,trial_conversion,inbound_enquiry"`
	SLATier string `json:"sla_tier,omitempty" example:"standard"`
	// PinnedRegion keeps the onboarding's tasks to the agents and queues of one of the server's regions.
	PinnedRegion string  `json:"pinned_region,omitempty"`
	Company      Company `json:"company"`
	Contact      Contact `json:"contact"`
	Owners       []Owner `json:"owners,omitempty"`
	Users        []User  `json:"users,omitempty"`
	Notes        string  `json:"notes,omitempty"`
	// Custom belongs to the integrator, and is kept as it came.
	Custom map[string]json.RawMessage `json:"custom,omitempty"`
}

// Company is the business being onboarded.
type Company struct {
	Name    string `json:"name" example:"Sample 90000001 Ltd"`
	Country string `json:"country,omitempty" example:"GB"`
	// Region is the state or province of registration, where that matters.
	Region             string `json:"region,omitempty"`
	RegistrationNumber string `json:"registration_number,omitempty" example:"90000001"`
	VATNumber          string `json:"vat_number,omitempty"`
	LEI                string `json:"lei,omitempty"`
	Website            string `json:"website,omitempty"`
	Address            string `json:"address,omitempty"`
}

// Contact is the person who receives the welcome.
type Contact struct {
	Name     string `json:"name,omitempty"`
	Email    string `json:"email" example:"contact@sample-90000001.example"`
	Phone    string `json:"phone,omitempty"`
	TimeZone string `json:"time_zone,omitempty" example:"Europe/London"`
}

// Owner is a beneficial owner.
type Owner struct {
	Name      string `json:"name,omitempty"`
	BirthDate string `json:"birth_date,omitempty" example:"1980-04-02"`
}

// User is a person who gets an account.
type User struct {
	Name  string `json:"name,omitempty"`
	Email string `json:"email"`
	Role  string `json:"role,omitempty" example:"admin"`
}

// Problem is something wrong with one field, such as "company.vat_number" or "users[2].email".
type Problem struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}
