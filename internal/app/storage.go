// Package app is the wiring: it alone knows which back ends are in use, and joins them into a running program.
package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/folder"
	"github.com/usher-onboarding/usher/eventstore/sqlite"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/projections"
)

// The contents of a data folder.
const (
	logFile    = "log.db"
	keysFile   = "keys.db"
	viewsFile  = "views.db"
	filesDir   = "files"
	sandboxDir = "sandbox"
	modeFile   = "mode"
	lockFile   = "lock"
	tokenFile  = "admin.token"
)

// closers closes things in the reverse order of their opening.
type closers []func() error

func (cs closers) Close() (err error) {
	for _, closeOne := range slices.Backward(cs) {
		err = errors.Join(err, closeOne())
	}
	return err
}

// Storage is an open data folder.
type Storage struct {
	Journal *eventstore.Journal
	// Views and Operations are nil when the folder is only being read. Operations holds tokens and checkpoints.
	Views      *projections.Views
	Operations *sqldb.DB
	closers
}

// Access is what may be done to a data folder.
type Access int

// Any number of processes may read or change a folder beside its server.
const (
	Read Access = iota
	Change
	Create
)

// OpenStorage opens a data folder.
func OpenStorage(ctx context.Context, dir string, access Access) (*Storage, error) {
	if access == Create {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	} else if _, err := os.Stat(filepath.Join(dir, logFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no Usher data: name the server's folder with --data", dir)
	}
	s := &Storage{}
	if err := s.open(ctx, dir, access); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Storage) open(ctx context.Context, dir string, access Access) error {
	var options []sqlite.Option
	if access == Read {
		options = append(options, sqlite.ReadOnly())
	}
	log, err := sqlite.OpenLog(ctx, filepath.Join(dir, logFile), options...)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, log.Close)
	keys, err := sqlite.OpenKeys(ctx, filepath.Join(dir, keysFile), options...)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, keys.Close)
	if s.Journal, err = eventstore.NewJournal(ctx, log, keys, folder.New(filepath.Join(dir, filesDir))); err != nil || access == Read {
		return err
	}
	if s.Operations, err = sqldb.OpenSQLite(ctx, filepath.Join(dir, keysFile), sqldb.Keys); err != nil {
		return err
	}
	s.closers = append(s.closers, s.Operations.Close)
	if s.Views, err = projections.OpenSQLite(ctx, filepath.Join(dir, viewsFile), s.Journal); err != nil {
		return err
	}
	s.closers = append(s.closers, s.Views.Close)
	return nil
}
