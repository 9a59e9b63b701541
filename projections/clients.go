package projections

import (
	"context"
	"database/sql"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// ClientSummary is a client in a list.
type ClientSummary struct {
	ID                 domain.ClientID `json:"id"`
	Name               string          `json:"name"`
	Country            string          `json:"country"`
	RegistrationNumber string          `json:"registration_number"`
	ContactName        string          `json:"contact_name"`
	ContactEmail       string          `json:"contact_email"`
	// Erased is set on a client that has been erased, of which only ids and statuses remain.
	Erased bool `json:"erased,omitzero"`
	// LinkedTo is the client that a person has found this one to be.
	LinkedTo domain.ClientID `json:"linked_to,omitempty"`
}

// Client is a client's master record. Its details are Intake's, or the application's until Intake has read that.
type Client struct {
	ClientSummary
	onboarding.Application
	// Status is that of its first onboarding.
	Status domain.Status `json:"status" enum:"running,needs_review,waiting_for_client,completed,rejected,cancelled"`
	// RecordOnly says that it was loaded as an existing client, with no onboarding.
	RecordOnly bool `json:"record_only"`
	// Onboardings begin with the first, or with the loading of the record. Its follow-ups and later screenings follow.
	Onboardings []OnboardingSummary `json:"onboardings"`
	// Links are those from this client and those to it.
	Links []Link `json:"links"`
}

// Link is a person's finding that one client is the same as another.
type Link struct {
	Client domain.ClientID `json:"client_id"`
	To     domain.ClientID `json:"linked_to"`
	By     string          `json:"by"`
	At     time.Time       `json:"at"`
}

type clientRow struct {
	id, mergedInto      domain.ClientID
	workflow            domain.WorkflowID
	position, corrected string
	stopped             domain.Status
	erased              bool
	details             onboarding.Record
}

const selectClients = "SELECT id, workflow_id, position, corrected, stopped, merged_into, erased = 1, details FROM clients"

func scanClient(rows *sql.Rows, c *clientRow) error {
	var details []byte
	if err := rows.Scan(&c.id, &c.workflow, &c.position, &c.corrected, &c.stopped, &c.mergedInto, &c.erased, &details); err != nil {
		return err
	}
	return jsonv2.Unmarshal(details, &c.details)
}

func (c clientRow) summary() ClientSummary {
	company, contact := c.details.Company, c.details.Contact
	return ClientSummary{
		ID: c.id, Name: sqldb.Text(company.Name), Country: company.Country, RegistrationNumber: company.RegistrationNumber,
		ContactName: contact.Name, ContactEmail: contact.Email, LinkedTo: c.mergedInto, Erased: c.erased,
	}
}

var clients = listing[ClientSummary]{
	from: selectClients, column: "id",
	scan: func(rows *sql.Rows, summary *ClientSummary) error {
		var c clientRow
		err := scanClient(rows, &c)
		*summary = c.summary()
		return err
	},
	key: func(c ClientSummary) string { return string(c.ID) },
}

// Clients lists clients, oldest first.
func (v *Views) Clients(ctx context.Context, p Paging) (Page[ClientSummary], error) {
	return clients.page(ctx, v, p)
}

func (v *Views) clientRow(ctx context.Context, id domain.ClientID) (clientRow, error) {
	found, err := sqldb.Read(ctx, v.db, scanClient, selectClients+" WHERE id = $1", sqldb.Text(string(id)))
	if err != nil {
		return clientRow{}, err
	}
	if len(found) == 0 {
		return clientRow{}, domain.ErrNotFound
	}
	return found[0], nil
}

// Client returns one client, or domain.ErrNotFound.
func (v *Views) Client(ctx context.Context, id domain.ClientID) (Client, error) {
	v.settle(ctx)
	return v.client(ctx, id)
}

func (v *Views) client(ctx context.Context, id domain.ClientID) (Client, error) {
	row, err := v.clientRow(ctx, id)
	if err != nil {
		return Client{}, err
	}
	c := Client{ClientSummary: row.summary(), Application: row.details.Application}
	if c.Onboardings, err = sqldb.Read(ctx, v.db, onboardings.scan, onboardings.from+" WHERE client_id = $1 ORDER BY started_us, id", id); err != nil {
		return c, err
	}
	_, err = sqldb.Read(ctx, v.db, func(rows *sql.Rows, _ *struct{}) error { return rows.Scan(&c.Status, &c.RecordOnly) },
		"SELECT status, playbook = $2 FROM workflows WHERE id = $1", row.workflow, onboarding.RecordName)
	if err != nil {
		return c, err
	}
	const links = "SELECT id, merged_into, merged_by, merged_us FROM clients WHERE merged_into <> '' AND "
	c.Links, err = sqldb.Read(ctx, v.db, func(rows *sql.Rows, l *Link) error { return rows.Scan(&l.Client, &l.To, &l.By, (*micros)(&l.At)) },
		links+"id = $1 UNION ALL "+links+"merged_into = $1 ORDER BY 4, 1", id)
	return c, err
}

// FirstWorkflow returns the workflow that brought a client into the records, or domain.ErrNotFound. It reads the log.
func (v *Views) FirstWorkflow(ctx context.Context, id domain.ClientID) (domain.WorkflowID, error) {
	if !domain.WorkflowID(id).Valid() { // a client's id has the same form
		return "", domain.ErrNotFound
	}
	records, err := v.journal.ReadStream(ctx, id.Stream(), 0)
	if err != nil {
		return "", err
	}
	if len(records) == 0 || records[0].Type != (domain.WorkflowLinked{}).EventType() {
		return "", domain.ErrNotFound
	}
	return records[0].Workflow, nil
}
