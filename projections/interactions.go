package projections

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/embedding/lexicon"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// maxIndexedBytes is how much of one interaction's text can be found by its words.
const maxIndexedBytes = 256 << 10

// Interaction is one entry of a client's history.
type Interaction struct {
	memory.Interaction
	// From is who wrote a note or a mail that came in.
	From string `json:"from,omitempty"`
	// Subject is a mail's subject, or a document's name.
	Subject string `json:"subject,omitempty"`

	digest, place string
}

var interactions = listing[Interaction]{
	from: "SELECT digest, place, id, kind, time_us, workflow_id, author, subject, body FROM interactions", column: "place",
	scan: func(rows *sql.Rows, i *Interaction) error {
		return rows.Scan(&i.digest, &i.place, &i.ID, &i.Kind, (*micros)(&i.Time), &i.Workflow, &i.From, &i.Subject, &i.Text)
	},
	key: func(i Interaction) string { return i.place },
}

// Interactions lists a client's history, oldest first, or returns domain.ErrNotFound. An empty kind lists all.
func (v *Views) Interactions(ctx context.Context, client domain.ClientID, kind memory.Kind, p Paging) (Page[Interaction], error) {
	page, err := interactions.page(ctx, v, p, filter{"client_id", string(client)}, filter{"kind", string(kind)})
	if err == nil {
		_, err = v.clientRow(ctx, client)
	}
	if err != nil {
		return Page[Interaction]{}, err
	}
	return page, nil
}

// entry is an interaction on its way into the index.
type entry struct {
	kind memory.Kind
	// suffix tells apart the entries of one record. Entries with the same source and text are one.
	suffix, source      string
	from, subject, text string
}

func (u *update) interaction(client domain.ClientID, r *eventstore.Record, e entry) {
	if strings.TrimSpace(e.subject+e.text) == "" {
		return
	}
	u.exec(`INSERT INTO interactions (client_id, digest, place, kind, terms, id, time_us, workflow_id, author, subject, body)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT DO NOTHING`,
		client, storedKey(string(e.kind), e.source, e.subject, e.text), string(r.Position)+e.suffix, e.kind,
		lexicon.TermsOf(searchable(e.subject, e.text)), r.ID+e.suffix, r.Time.UnixMicro(), r.Workflow, e.from, e.subject, e.text)
}

func searchable(subject, text string) string {
	return sqldb.Text(strings.TrimSpace(subject + "\n\n" + text[:min(len(text), maxIndexedBytes)]))
}

func (u *update) applicationNotes(client domain.ClientID, r *eventstore.Record, notes string) {
	u.interaction(client, r, entry{kind: memory.ApplicationNotes, text: notes})
}

func (u *update) noted(client domain.ClientID, r *eventstore.Record, e domain.ClientNoted) {
	var note memory.Note
	if jsonv2.Unmarshal(e.Sealed.Delta, &note) != nil {
		return
	}
	if note.Answer != "" && !strings.HasPrefix(strings.ToLower(note.Text), note.Answer) {
		note.Text = strings.TrimSpace(note.Answer + "\n\n" + note.Text)
	}
	u.interaction(client, r, entry{kind: memory.Kind(e.Kind), source: r.ID, from: note.From, subject: note.Subject, text: note.Text})
}

// results takes the documents and the mail from a task's delta. A step that runs again repeats earlier ones.
func (u *update) results(client domain.ClientID, r *eventstore.Record, delta domain.State) {
	var documents onboarding.Documents
	if raw := delta.At("documents"); raw != nil && jsonv2.Unmarshal(raw, &documents) == nil {
		for _, d := range documents.Files {
			u.interaction(client, r, entry{kind: memory.DocumentSummary, suffix: ":" + string(indexable(d.ID)), source: string(d.ID), subject: d.Name, text: d.Summary})
		}
	}
	var sent map[string]jsontext.Value
	if raw := delta.At("communications"); raw == nil || jsonv2.Unmarshal(raw, &sent) != nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(sent)) {
		var mail struct {
			MessageID string `json:"message_id"`
			Subject   string `json:"subject"`
			Text      string `json:"text"`
		}
		if jsonv2.Unmarshal(sent[name], &mail) == nil {
			u.interaction(client, r, entry{kind: memory.MailOut, suffix: ":" + indexable(name), source: cmp.Or(mail.MessageID, name), subject: mail.Subject, text: mail.Text})
		}
	}
}
