package projections

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/internal/embedding/lexicon"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// maxRelevant bounds what Relevant returns for one text.
const maxRelevant = 5

// indexed is an interaction without its text.
type indexed struct {
	digest, place string
	kind          memory.Kind
	terms         lexicon.Terms
}

// hit is an interaction's score in a search.
type hit struct {
	*indexed
	score float64
}

// history reads all that a search looks at. Starting from the client's own rows is what keeps other clients out of
// the results and out of their ranking, and leaves no filter to lose anything to.
func (v *Views) history(ctx context.Context, client domain.ClientID) ([]indexed, []lexicon.Terms, error) {
	rows, err := sqldb.Read(ctx, v.db, func(rows *sql.Rows, i *indexed) error {
		return rows.Scan(&i.digest, &i.place, (*string)(&i.kind), (*string)(&i.terms))
	},
		"SELECT digest, place, kind, terms FROM interactions WHERE client_id = $1", client)
	terms := make([]lexicon.Terms, len(rows))
	for i := range rows {
		terms[i] = rows[i].terms
	}
	return rows, terms, err
}

// Relevant returns, for each text, what the client has said that bears on it, best first. It waits for the views to
// reach the log's end.
func (v *Views) Relevant(ctx context.Context, client domain.ClientID, texts []string) ([][]memory.Interaction, error) {
	if err := v.Wait(ctx); err != nil {
		return nil, err
	}
	rows, terms, err := v.history(ctx, client)
	if err != nil {
		return nil, err
	}
	found := make([][]memory.Interaction, len(texts))
	for t, text := range texts {
		var hits []hit
		for i, match := range v.glossary.Query(text).Rank(terms) {
			if match.Bears && raisedByClient(rows[i].kind) {
				hits = append(hits, hit{&rows[i], match.Score})
			}
		}
		whole, err := v.fetch(ctx, client, best(hits)[:min(len(hits), maxRelevant)])
		if err != nil {
			return nil, err
		}
		for _, i := range whole {
			found[t] = append(found[t], i.Interaction)
		}
	}
	return found, nil
}

// raisedByClient leaves out our own mail, which would raise whatever it had answered, and documents, which come as
// proof: an invoice asks nothing about billing.
func raisedByClient(kind memory.Kind) bool {
	return kind == memory.ApplicationNotes || kind == memory.MailIn || kind == memory.StaffNote
}

// best sorts hits by their scores, and the later of two equal ones first.
func best(hits []hit) []hit {
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(b.place, a.place)) })
	return hits
}

// fetch returns the hits' interactions, in their order.
func (v *Views) fetch(ctx context.Context, client domain.ClientID, hits []hit) ([]Interaction, error) {
	if len(hits) == 0 {
		return []Interaction{}, nil
	}
	digests, order := make([]string, len(hits)), map[string]int{}
	for i, h := range hits {
		digests[i], order[h.digest] = h.digest, i
	}
	found, err := sqldb.Read(ctx, v.db, interactions.scan, interactions.from+" WHERE client_id = $1 AND digest IN (SELECT value FROM "+v.elements+"($2))", client, keyList(digests))
	for i := range found {
		found[i].Score = hits[order[found[i].digest]].score
	}
	slices.SortFunc(found, func(a, b Interaction) int { return order[a.digest] - order[b.digest] })
	return found, err
}
