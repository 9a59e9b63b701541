package letters

import "time"

// Data is what a template may say. Only Question and a topic's Text can span lines.
type Data struct {
	Product, Company, Contact, Email, Question string
	// Missing names the documents that a request for information asks for, and Reminder says that it has gone out before.
	Missing  []string
	Reminder bool
	// Link is the client's page, if the service has a public address.
	Link      string
	LinkUntil time.Time
	// Workspace is set only if it is active.
	Workspace *Workspace
	// Accounts holds only the active ones, and each user once.
	Accounts []Account
	// Values holds what the provisioned systems returned, by system and name. SignIn holds the sign-in links in it.
	Values map[string]map[string]string
	SignIn []string
	Topics []Topic
	// Call is nil in a welcome that carries no invitation.
	Call    *Call
	Sandbox bool
}

// Workspace is the client's space in the product.
type Workspace struct{ URL string }

// Account is one user's.
type Account struct {
	UserName string
	Existing bool
}

// Topic is the answer to something that the client raised.
type Topic struct{ Title, Text, Link string }

// Call is the kickoff call, in the reader's time zone.
type Call struct {
	Start, End time.Time
	Host, Link string
	Moved      bool
}

// When spells the time out in English.
func (c Call) When() string {
	return c.Start.Format("Monday 2 January 2006, 15:04") + " to " + c.End.Format("15:04") + " (" + c.Start.Location().String() + ")"
}

// Sample returns data in which everything is set.
func Sample() Data {
	const signIn = "https://app.vendor.example/sign-in"
	start := time.Date(2030, 1, 7, 10, 0, 0, 0, time.UTC)
	return Data{
		Company: "Sample Ltd", Contact: "Sample Contact", Email: "contact@sample.example", Question: "Who owns the company?",
		Missing: []string{"The certificate of incorporation"}, Link: "https://onboarding.vendor.example/client/sample", LinkUntil: start,
		Workspace: &Workspace{URL: "https://app.vendor.example/sample"}, Accounts: []Account{{UserName: "contact@sample.example"}},
		SignIn: []string{signIn}, Values: map[string]map[string]string{"product": {"sign_in_url": signIn}},
		Topics: []Topic{{Title: "Sample topic", Text: "The answer to what the client asked.", Link: "https://vendor.example/help"}},
		Call:   &Call{Start: start, End: start.Add(30 * time.Minute), Host: "Sample Host", Link: "https://meet.vendor.example/sample"},
	}
}
