package projections

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/embedding"
	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/internal/sleep"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

const (
	embedBatch    = 32
	embedPoll     = time.Second
	maxEmbedPause = time.Minute
	// freshBatch is how many of a client's interactions a search gives vectors to, if Embed has not come to them.
	freshBatch = 8
)

// unembedded is an interaction that has no vectors of the model in use.
type unembedded struct {
	client        domain.ClientID
	digest        string
	subject, text string
}

const selectUnembedded = "SELECT client_id, digest, subject, body FROM interactions WHERE "

func scanUnembedded(rows *sql.Rows, u *unembedded) error {
	return rows.Scan(&u.client, &u.digest, &u.subject, &u.text)
}

// Embed gives vectors to the interactions that have none of the model in use, until the context ends. It stands apart
// from Run, so that no view waits for a model. One process should run it: more would only repeat its calls.
func (v *Views) Embed(ctx context.Context, log *slog.Logger) {
	if v.vectors == nil {
		log.Warn("interactions are searched by full text alone: to add vectors, run CREATE EXTENSION vector in the database and restart", "error", v.noVectors)
		return
	}
	for pause := embedPoll; ctx.Err() == nil; {
		n, err := v.embedSome(ctx)
		deferral, deferred := errors.AsType[*guard.Deferral](err)
		switch {
		case deferred:
			sleep.For(ctx, time.Until(deferral.Until))
		case err != nil && ctx.Err() == nil:
			log.Warn("vectors cannot be made, so new interactions are found by their words alone until they can", "error", err)
			sleep.For(ctx, pause)
			pause = min(2*pause, maxEmbedPause)
		case n < embedBatch:
			pause = embedPoll
			sleep.For(ctx, embedPoll)
		}
	}
}

// embedSome takes new interactions before those with another model's vectors. Two ranges can use the index, where an
// inequality could not.
func (v *Views) embedSome(ctx context.Context) (n int, err error) {
	for _, side := range []string{"<", ">"} {
		waiting, err := sqldb.Read(ctx, v.db, scanUnembedded, selectUnembedded+"model "+side+" $1 ORDER BY model LIMIT $2", v.patient.Name(), embedBatch-n)
		if err == nil {
			err = v.embed(ctx, v.patient, waiting)
		}
		if n += len(waiting); err != nil || n == embedBatch {
			return n, err
		}
	}
	return n, nil
}

func (v *Views) embed(ctx context.Context, model embedding.Model, waiting []unembedded) error {
	if len(waiting) == 0 {
		return nil
	}
	var texts []string
	counts := make([]int, len(waiting))
	for i, u := range waiting {
		passages := embedding.Passages(searchable(u.subject, u.text), model.PassageBytes())
		texts, counts[i] = append(texts, passages...), len(passages)
	}
	made, err := model.Embed(ctx, texts)
	if err != nil {
		return err
	}
	// Each statement does nothing for an interaction that has been deleted meanwhile.
	const which = " WHERE client_id = $1 AND digest = $2"
	var statements []sqldb.Statement
	for i, u := range waiting {
		statements = append(statements,
			statement("UPDATE interactions SET model = $3"+which, u.client, u.digest, model.Name()),
			statement("DELETE FROM vectors"+which, u.client, u.digest))
		for passage, vector := range made[:counts[i]] {
			if vector != nil {
				statements = append(statements, statement("INSERT INTO vectors SELECT client_id, digest, $3, model, $4 FROM interactions"+which,
					u.client, u.digest, passage, v.vectors.Value(vector)))
			}
		}
		made = made[counts[i]:]
	}
	// The checkpoint's lock keeps out other writers, who could otherwise deadlock with this one.
	_, err = v.db.WriteIf(ctx, statement("UPDATE view_checkpoint SET version = version"), statements)
	return err
}

// similar returns, for each text, the cosines from floor up of the client's interactions, by digest. The maps are
// empty when the model does not answer in time.
func (v *Views) similar(ctx context.Context, client domain.ClientID, rows []indexed, texts []string, floor float64) ([]map[string]float64, error) {
	cosines := make([]map[string]float64, len(texts))
	if v.vectors == nil || floor == 0 || len(rows) == 0 {
		return cosines, nil
	}
	var err error
	for i, vector := range v.queryVectors(ctx, client, rows, texts) {
		if vector != nil && err == nil {
			cosines[i], err = v.vectors.Similar(ctx, string(client), v.quick.Name(), vector, floor)
		}
	}
	return cosines, err
}

// queryVectors returns the texts' vectors or none, having first tried to make those that the client's latest
// interactions lack. It reports no failure: Embed meets the same ones, and logs them.
func (v *Views) queryVectors(ctx context.Context, client domain.ClientID, rows []indexed, texts []string) [][]float32 {
	ctx, cancel := context.WithTimeout(ctx, queryBudget)
	defer cancel()
	vectors, err := v.quick.Embed(ctx, texts)
	if err != nil {
		return nil
	}
	if slices.ContainsFunc(rows, func(row indexed) bool { return !row.embedded }) {
		waiting, err := sqldb.Read(ctx, v.db, scanUnembedded, selectUnembedded+"client_id = $1 AND model <> $2 ORDER BY place DESC LIMIT $3", client, v.quick.Name(), freshBatch)
		if err == nil {
			_ = v.embed(ctx, v.quick, waiting)
		}
	}
	return vectors
}
