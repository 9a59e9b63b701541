package projections

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strconv"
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
	// embedded says that it has the vectors of the model in use.
	embedded bool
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
		return rows.Scan(&i.digest, &i.place, (*string)(&i.kind), (*string)(&i.terms), &i.embedded)
	}, "SELECT digest, place, kind, terms, model = $2 FROM interactions WHERE client_id = $1", client, v.quick.Name())
	terms := make([]lexicon.Terms, len(rows))
	for i := range rows {
		terms[i] = rows[i].terms
	}
	return rows, terms, err
}

// Search returns a client's interactions that answer a query, best first, or domain.ErrNotFound.
func (v *Views) Search(ctx context.Context, client domain.ClientID, query string, p Paging) (page Page[Interaction], err error) {
	skip, err := strconv.Atoi(cmp.Or(p.After, "0"))
	if err != nil || skip < 0 {
		return page, &domain.Refusal{Code: "bad_cursor", Field: "after", Message: "give the next of the page before"}
	}
	if query = sqldb.Text(query); len(lexicon.Words(query)) == 0 {
		return page, &domain.Refusal{Code: "no_query", Field: "q", Message: "give some words to search for"}
	}
	v.settle(ctx)
	if _, err := v.clientRow(ctx, client); err != nil {
		return page, err
	}
	rows, terms, err := v.history(ctx, client)
	if err != nil {
		return page, err
	}
	cosines, err := v.similar(ctx, client, rows, []string{query}, v.searchFloor)
	if err != nil {
		return page, err
	}
	var byWords, byVector []hit
	raised := map[*indexed]float64{}
	for i, match := range v.glossary.Query(query).Rank(terms) {
		row := &rows[i]
		if byWords, byVector = append(byWords, hit{row, match.Score}), append(byVector, hit{row, cosines[0][row.digest]}); match.Bears && raisedByClient(row.kind) {
			raised[row] = 1
		}
	}
	// The client's question comes before our answer to it, which tends to use the query's words more often.
	hits := fuse(byWords, byVector)
	for i, h := range hits {
		hits[i].score = (h.score + raised[h.indexed]) / 2
	}
	if hits = best(hits)[min(skip, len(hits)):]; len(hits) > p.limit() {
		hits, page.Next = hits[:p.limit()], strconv.Itoa(skip+p.limit())
	}
	page.Items, err = v.fetch(ctx, client, hits)
	return page, err
}

// Relevant returns, for each text, what the client has said that bears on it, best first. It waits for the views to
// reach the log's end.
func (v *Views) Relevant(ctx context.Context, client domain.ClientID, texts []string) ([][]memory.Interaction, error) {
	if err := v.current(ctx); err != nil {
		return nil, err
	}
	rows, terms, err := v.history(ctx, client)
	if err != nil {
		return nil, err
	}
	cosines, err := v.similar(ctx, client, rows, texts, v.topicFloor)
	if err != nil {
		return nil, err
	}
	found := make([][]memory.Interaction, len(texts))
	for t, text := range texts {
		var byWords, byVector []hit
		for i, match := range v.glossary.Query(text).Rank(terms) {
			if row := &rows[i]; raisedByClient(row.kind) {
				if byVector = append(byVector, hit{row, cosines[t][row.digest]}); match.Bears {
					byWords = append(byWords, hit{row, match.Score})
				}
			}
		}
		hits := fuse(byWords, byVector)
		whole, err := v.fetch(ctx, client, hits[:min(len(hits), maxRelevant)])
		if err != nil {
			return nil, err
		}
		for _, i := range whole {
			found[t] = append(found[t], i.Interaction)
		}
	}
	return found, nil
}

// fuse joins two rankings by reciprocal rank, which needs no common scale, and leaves out what scores nothing. First
// in both comes to 1. Words count for a little more, and so settle a tie.
func fuse(byWords, byVector []hit) (fused []hit) {
	const damping, wordsShare = 60.0, 0.55
	scores := map[*indexed]float64{}
	add := func(share float64, ranking []hit) {
		for rank, h := range best(slices.DeleteFunc(ranking, func(h hit) bool { return h.score <= 0 })) {
			scores[h.indexed] += share * damping / (damping + float64(rank))
		}
	}
	add(wordsShare, byWords)
	add(1-wordsShare, byVector)
	for row, score := range scores {
		fused = append(fused, hit{row, score})
	}
	return best(fused)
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
	found, err := sqldb.Read(ctx, v.db, interactions.scan, interactions.from+" WHERE client_id = $1 AND "+v.among("digest", "SELECT value FROM "+v.elements+"($2)"), client, keyList(digests))
	for i := range found {
		found[i].Score = hits[order[found[i].digest]].score
	}
	slices.SortFunc(found, func(a, b Interaction) int { return order[a.digest] - order[b.digest] })
	return found, err
}
