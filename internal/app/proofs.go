package app

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/evidence"
	"github.com/usher-onboarding/usher/internal/proof"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Notary returns the signer of the stores' log. Without their keys, it can only verify against a given public key.
func (s *Stores) Notary() proof.Notary {
	return proof.Notary{Log: s.Log, Keys: s.Keys, DB: s.Operations}
}

// LogTable opens the log's database for reading, until the stores are closed. EventStoreDB has none.
func (s *Stores) LogTable(ctx context.Context, cfg config.Config) (table *sqldb.DB, err error) {
	switch {
	case cfg.EventStore != "":
		return nil, nil
	case cfg.Database != "":
		table, err = sqldb.ReadPostgres(ctx, cfg.Database, sqldb.Log)
	default:
		table, err = sqldb.ReadSQLite(ctx, filepath.Join(cfg.Data, logFile), sqldb.Log)
	}
	return table, keep(&s.closers, table, err)
}

// OpenSigned opens the stores with their keys, and without the views.
func OpenSigned(ctx context.Context, cfg config.Config, access Access) (*Stores, error) {
	s, err := OpenStores(ctx, cfg, access)
	if err != nil {
		return nil, err
	}
	if _, err := s.openJournal(ctx, cfg, access); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Exporter returns a maker of evidence files that needs no server. The storage must be open for change.
func (s *Storage) Exporter(ctx context.Context) (evidence.Exporter, error) {
	mode, err := s.settled(ctx, modeSetting)
	return evidence.Exporter{Journal: s.Journal, Views: s.Views, Notary: s.Notary(), Sandbox: Mode(mode) == Sandbox, Alone: true}, err
}

func (s *Server) openEvidence(ctx context.Context) (evidence.Exporter, error) {
	exporter, err := s.engine.Exporter(ctx)
	exporter.Alone = false
	return exporter, err
}

// AddSigner gives the engine the duty of signing checkpoints. Call finish after Run, for the last one.
func (e *Engine) AddSigner(cfg config.Audit) (finish func() error) {
	keeper := &proof.Keeper{Notary: e.Notary(), Interval: cfg.CheckpointInterval, Folder: cfg.CheckpointFolder, Log: e.log}
	e.Duties = append(e.Duties, keeper.Run)
	return keeper.Close
}
