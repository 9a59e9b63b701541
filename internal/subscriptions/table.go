package subscriptions

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/internal/subscriptions/wire"
)

// row is a subscription as it is stored.
type row struct {
	id         string
	terms      wire.Terms
	generation int64
	progress   progress
}

// progress says which events have been delivered: all up to Read, except in the lanes that are Behind.
type progress struct {
	Read string `json:"read"`
	// Behind holds, for each such lane, the position after which its events are still owed.
	Behind    map[string]string   `json:"behind,omitempty"`
	Failing   int                 `json:"failing,omitzero"`
	Delivered int64               `json:"delivered,omitzero"`
	Disabled  bool                `json:"disabled,omitzero"`
	LastError *wire.DeliveryError `json:"last_error,omitempty"`
}

// start returns the position up to which nothing is owed.
func (p progress) start() string {
	start := p.Read
	for _, after := range p.Behind {
		start = min(start, after)
	}
	return start
}

func (p progress) owes(lane, position string) bool {
	after, behind := p.Behind[lane]
	return position > p.Read || behind && position > after
}

// move replaces each of the positions.
func (p *progress) move(to func(string) string) {
	p.Read = to(p.Read)
	for lane, after := range p.Behind {
		p.Behind[lane] = to(after)
	}
}

const selectRows = "SELECT id, terms, generation, progress FROM subscriptions"

func scanRow(rows *sql.Rows, r *row) error {
	var terms, progress []byte
	if err := rows.Scan(&r.id, &terms, &r.generation, &progress); err != nil {
		return err
	}
	return errors.Join(json.Unmarshal(terms, &r.terms), json.Unmarshal(progress, &r.progress))
}

func asJSON[T wire.Terms | progress](value T) string {
	text, _ := json.Marshal(value) // neither type can fail
	return string(text)
}

func (s *Service) load(ctx context.Context, id string) (row, error) {
	rows, err := sqldb.Read(ctx, s.cfg.DB, scanRow, selectRows+" WHERE id = $1", sqldb.Text(id))
	if err != nil {
		return row{}, err
	}
	if len(rows) == 0 {
		return row{}, domain.ErrNotFound
	}
	return rows[0], nil
}

// save does nothing to a subscription that has been rewound or deleted since the row was read.
func (s *Service) save(ctx context.Context, r row, progress string) error {
	_, err := s.cfg.DB.Writer.ExecContext(ctx, "UPDATE subscriptions SET progress = $1 WHERE id = $2 AND generation = $3", progress, r.id, r.generation)
	return err
}
