package projections

import (
	"context"
	"database/sql"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
)

// intakeStep is the step whose record replaces the application as the client's details.
const intakeStep = "intake"

// ClientSummary is a client in a list.
type ClientSummary struct {
	ID                 domain.ClientID `json:"id"`
	Name               string          `json:"name"`
	Country            string          `json:"country"`
	RegistrationNumber string          `json:"registration_number"`
	ContactName        string          `json:"contact_name"`
	ContactEmail       string          `json:"contact_email"`
}

// Client is a client with its onboardings.
type Client struct {
	ClientSummary
	Onboardings []OnboardingSummary `json:"onboardings"`
}

var clients = listing[ClientSummary]{
	from: "SELECT id, name, country, registration_number, contact_name, contact_email FROM clients", column: "id",
	scan: func(rows *sql.Rows, c *ClientSummary) error {
		return rows.Scan(&c.ID, &c.Name, &c.Country, &c.RegistrationNumber, &c.ContactName, &c.ContactEmail)
	},
	key: func(c ClientSummary) string { return string(c.ID) },
}

// Clients lists clients, oldest first.
func (v *Views) Clients(ctx context.Context, p Paging) (Page[ClientSummary], error) {
	return clients.page(ctx, v, p)
}

// Client returns one client, or domain.ErrNotFound.
func (v *Views) Client(ctx context.Context, id domain.ClientID) (Client, error) {
	found, err := clients.page(ctx, v, Paging{}, filter{"id", string(id)})
	if err != nil {
		return Client{}, err
	}
	if id == "" || len(found.Items) == 0 {
		return Client{}, domain.ErrNotFound
	}
	theirs, err := onboardings.page(ctx, v, Paging{Limit: MaxLimit}, filter{"client_id", string(id)})
	return Client{ClientSummary: found.Items[0], Onboardings: theirs.Items}, err
}

func (u *update) client(r *eventstore.Record, event domain.Event) {
	switch e := event.(type) {
	case domain.WorkflowStarted:
		if a, ok := details(e.Sealed, "application"); ok {
			u.exec("INSERT INTO clients VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
				e.Client, a.Company.Name, a.Company.Country, a.Company.RegistrationNumber, a.Contact.Name, a.Contact.Email)
		}
	case domain.TaskCompleted:
		if a, ok := details(e.Sealed, intakeStep); ok {
			u.exec(`UPDATE clients SET name = $2, country = $3, registration_number = $4, contact_name = $5, contact_email = $6
				WHERE id = (SELECT client_id FROM workflows WHERE id = $1)`,
				r.Workflow, a.Company.Name, a.Company.Country, a.Company.RegistrationNumber, a.Contact.Name, a.Contact.Email)
		}
	}
}

// details reads a client's details from a delta, if it has them at that path.
func details(sealed domain.Sealed, path string) (a onboarding.Application, ok bool) {
	raw := domain.State(sealed.Delta).At(path)
	if raw == nil {
		return a, false
	}
	err := jsonv2.Unmarshal(raw, &a)
	return a, err == nil && a.Company.Name != ""
}
