package projections

import (
	"context"
	"errors"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Find narrows a list that runs from the newest to the oldest.
type Find struct {
	// Text is parts of a name in any order, a whole mail address of a client's, or a workflow's id.
	Text   string
	Status domain.Status
}

const maxSearchWords = 8

var plainLetters = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i", "ς", "σ")

// searchKey keeps a name's letters and digits, without case or accents. So it holds nothing that LIKE reads as a pattern.
func searchKey(name string) string {
	return plainLetters.Replace(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(name)))
}

// Matches reports whether the text would find a workflow by its name or its id.
func (f Find) Matches(id domain.WorkflowID, name string) bool {
	key := searchKey(name)
	for _, word := range f.words() {
		if !strings.Contains(key, word) {
			return strings.TrimSpace(f.Text) == string(id)
		}
	}
	return true
}

func (f Find) words() (words []string) {
	for word := range strings.FieldsSeq(f.Text) {
		if word = searchKey(word); word != "" && len(words) < maxSearchWords {
			words = append(words, word)
		}
	}
	return words
}

// statusByRow keeps a query off the index of statuses, through which reading many rows costs more than reading all.
const statusByRow = "status || '' = %s"

// narrow returns the conditions on the table of workflows. A search by name reads the table, newest first, until the
// page is full: an index of words would cost every start of a workflow more than it saves here.
func (v *Views) narrow(ctx context.Context, f Find) (w where, err error) {
	text := strings.TrimSpace(f.Text)
	if f.Status != "" && text == "" {
		w.and("status = %s", string(f.Status))
	} else if f.Status != "" {
		w.and(statusByRow, string(f.Status))
	}
	if text == "" {
		return w, nil
	}
	has := func(query, arg string) bool {
		var found []string
		found, err = sqldb.Read(ctx, v.db, sqldb.One[string], query+" LIMIT 1", arg)
		return len(found) > 0
	}
	const byAddress = "SELECT client_id FROM client_keys WHERE key = "
	switch address := storedKey(addressKey(text)); {
	case domain.WorkflowID(text).Valid() && has("SELECT id FROM workflows WHERE id = $1", text):
		w.and("workflows.id = %s", text)
	case strings.Contains(text, "@") && has(byAddress+"$1", address):
		w.and(v.among("client_id", byAddress+"%s"), address)
	case len(f.words()) == 0:
		w.and("1 = 0")
	default:
		for _, word := range f.words() {
			w.and("search LIKE %s", "%"+word+"%")
		}
	}
	return w, err
}

func find[T any](ctx context.Context, v *Views, l listing[T], condition string, f Find, p Paging) (Page[T], error) {
	v.settle(ctx)
	w, err := v.narrow(ctx, f)
	if err != nil {
		return Page[T]{}, err
	}
	w.and(condition)
	return l.newest(ctx, v, w, p)
}

// FindOnboardings lists onboardings, newest first.
func (v *Views) FindOnboardings(ctx context.Context, f Find, p Paging) (Page[OnboardingSummary], error) {
	return find(ctx, v, onboardings, "playbook = '"+onboarding.Name+"'", f, p)
}

// FindDocuments lists documents, newest first. An attached file stands at the place of its onboarding.
func (v *Views) FindDocuments(ctx context.Context, f Find, p Paging) (Page[DocumentSummary], error) {
	v.settle(ctx)
	w, err := v.narrow(ctx, Find{Text: f.Text})
	if err != nil {
		return Page[DocumentSummary]{}, err
	}
	if w.and("playbook = '" + document.Name + "'"); f.Status != "" { // a parameter would not select the partial index
		w.and(statusByRow, string(f.Status))
	}
	// The ids come first, since the index alone has all that finds them.
	w.given("id < %s", p.After)
	w.conditions = []string{v.among("id", "SELECT id FROM workflows"+w.first(p.limit()+1, "id DESC"))}
	return documents.newest(ctx, v, w, Paging{Limit: p.Limit})
}

// FindClients lists the clients that have a matching workflow, newest first. So a former name finds a client too.
func (v *Views) FindClients(ctx context.Context, f Find, p Paging) (Page[ClientSummary], error) {
	found, err := find(ctx, v, onboardings, "client_id || '' <> ''", f, p)
	// A family's ids stand together, so the next page starts below its root.
	page := Page[ClientSummary]{Items: []ClientSummary{}, Next: string(domain.WorkflowID(found.Next).Root())}
	for i, o := range found.Items {
		if i > 0 && found.Items[i-1].ClientID == o.ClientID {
			continue
		}
		if row, err := v.clientRow(ctx, o.ClientID); err == nil {
			page.Items = append(page.Items, row.summary())
		} else if !errors.Is(err, domain.ErrNotFound) && !errors.Is(err, domain.ErrErased) {
			return page, err
		}
	}
	return page, err
}

// LatestInteractions lists a client's history, newest first.
func (v *Views) LatestInteractions(ctx context.Context, client domain.ClientID, p Paging) (Page[Interaction], error) {
	var w where
	w.and("client_id = %s", string(client))
	v.settle(ctx)
	return interactions.newest(ctx, v, w, p)
}

// FindDeadLetters lists the dead letters of the matching workflows, newest first.
func (v *Views) FindDeadLetters(ctx context.Context, cases Cases, f Find, p Paging) (Page[DeadLetter], error) {
	l := deadLetters
	l.from = "SELECT position, d.id FROM dead_letters d CROSS JOIN workflows" // SQLite keeps the order of a cross join
	ofTask := "workflows.id = substr(d.id, 1, instr(d.id, '.') - 1)"
	if v.dialect == postgresDialect {
		ofTask = "workflows.id = split_part(d.id, '.', 1)"
	}
	listed, err := find(ctx, v, l, ofTask, f, p)
	if err != nil {
		return listed, err
	}
	return describeDeadLetters(ctx, cases, "", listed)
}

// Names returns what each of the workflows is about: a company, or a file.
func (v *Views) Names(ctx context.Context, ids ...domain.WorkflowID) (map[domain.WorkflowID]string, error) {
	names := map[domain.WorkflowID]string{}
	for _, id := range ids {
		if _, known := names[id]; known || !id.Valid() {
			continue
		}
		found, err := sqldb.Read(ctx, v.db, sqldb.One[string], "SELECT company FROM workflows WHERE id = $1", id)
		if err != nil {
			return nil, err
		}
		names[id] = strings.Join(found, "")
	}
	return names, nil
}

// FindReviews lists the open reviews of the matching workflows, newest first.
func (v *Views) FindReviews(ctx context.Context, cases Cases, f Find, p Paging) (page Page[Review], err error) {
	l := reviewIDs
	l.from, l.column = "SELECT r.id FROM reviews r CROSS JOIN workflows", "r.id"
	ids, err := find(ctx, v, l, "workflows.id = r.workflow_id", f, p)
	if page.Next = ids.Next; err == nil {
		page.Items, err = v.openReviews(ctx, cases, ids.Items)
	}
	return page, err
}
