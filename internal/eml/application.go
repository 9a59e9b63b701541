package eml

import "github.com/usher-onboarding/usher/domain/onboarding"

// Application returns what the mail says of its sender and their company. It may lack the company's name.
func (m Message) Application() onboarding.Application {
	return onboarding.Application{Contact: onboarding.Contact{Name: m.FromName, Email: m.From}, Notes: clip(m.Text, onboarding.MaxNotes)}
}
