// Package app is the wiring: it alone knows which back ends are in use, and joins them into a running program.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/esdb"
	"github.com/usher-onboarding/usher/eventstore/folder"
	"github.com/usher-onboarding/usher/eventstore/postgres"
	"github.com/usher-onboarding/usher/eventstore/s3"
	"github.com/usher-onboarding/usher/eventstore/sqlite"
	"github.com/usher-onboarding/usher/internal/config"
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

// Storage is the log with its keys, files and views, on whichever back ends the settings name.
type Storage struct {
	Journal *eventstore.Journal
	// Views is nil when the storage is only being read.
	Views *projections.Views
	Stores
}

// Stores are the back ends themselves.
type Stores struct {
	Log eventstore.Store
	// Keys is nil until the master key has been found.
	Keys  KeyStore
	Files eventstore.Files
	// Operations is the keys' database, which also holds tokens, checkpoints and settings.
	Operations *sqldb.DB
	closers
}

// KeyStore is a store of keys that are wrapped by a master key.
type KeyStore interface {
	eventstore.Keys
	Rewrap(context.Context) (int, error)
	io.Closer
}

// Access is what may be done to a storage.
type Access int

// Any number of processes may read or change a storage beside its servers.
const (
	Read Access = iota
	Change
	Create
)

// OpenStorage opens the storage that the settings name.
func OpenStorage(ctx context.Context, cfg config.Config, access Access) (*Storage, error) {
	stores, err := OpenStores(ctx, cfg, access)
	if err != nil {
		return nil, err
	}
	s := &Storage{Stores: *stores}
	if s.Journal, err = s.openJournal(ctx, cfg, access); err == nil && access != Read {
		if cfg.Database != "" {
			s.Views, err = projections.OpenPostgres(ctx, cfg.Database, s.Journal, projections.WithMemory(cfg.Memory))
		} else {
			s.Views, err = projections.OpenSQLite(ctx, filepath.Join(cfg.Data, viewsFile), s.Journal, projections.WithMemory(cfg.Memory))
		}
		err = keep(&s.closers, s.Views, err)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Stores) openJournal(ctx context.Context, cfg config.Config, access Access) (*eventstore.Journal, error) {
	secrets, err := s.masterSecrets(ctx, cfg, access)
	if err == nil {
		err = s.openKeys(ctx, cfg, access, secrets)
	}
	if err != nil {
		return nil, err
	}
	journal, err := eventstore.NewJournal(ctx, s.Log, s.Keys, s.Files)
	if err == nil {
		err = s.openNewestKey(ctx)
	}
	return journal, explainMaster(cfg, err)
}

// OpenStores opens the back ends without joining them, and so needs no master key and writes no secret into a new one.
func OpenStores(ctx context.Context, cfg config.Config, access Access) (*Stores, error) {
	s := &Stores{}
	err := findFolder(cfg, access)
	if err == nil {
		err = s.openLog(ctx, cfg, access)
	}
	if err == nil {
		err = s.openOperations(ctx, cfg, access)
	}
	if err == nil {
		s.Files, err = openFiles(ctx, cfg)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func findFolder(cfg config.Config, access Access) error {
	if cfg.Database != "" {
		return nil
	}
	if access == Create {
		return os.MkdirAll(cfg.Data, 0o700)
	}
	if _, err := os.Stat(filepath.Join(cfg.Data, keysFile)); errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Join(cfg.Data, logFile)); err != nil {
			return fmt.Errorf("%s holds no Usher data: name the server's folder with --data, or its database with --database", cfg.Data)
		}
	}
	return nil
}

// keep has something closed with the rest, if its opening succeeded.
func keep(cs *closers, opened io.Closer, err error) error {
	if err == nil {
		*cs = append(*cs, opened.Close)
	}
	return err
}

// readOnly returns a back end's option for reading, if that is all that the access allows.
func readOnly[O any](access Access, option O) []O {
	if access == Read {
		return []O{option}
	}
	return nil
}

func (s *Stores) openLog(ctx context.Context, cfg config.Config, access Access) (err error) {
	var log interface {
		eventstore.Store
		io.Closer
	}
	switch {
	case cfg.EventStore != "":
		log, err = esdb.Open(ctx, cfg.EventStore, readOnly(access, esdb.ReadOnly())...)
	case cfg.Database != "":
		log, err = postgres.OpenLog(ctx, cfg.Database, readOnly(access, postgres.ReadOnly())...)
	default:
		log, err = sqlite.OpenLog(ctx, filepath.Join(cfg.Data, logFile), readOnly(access, sqlite.ReadOnly())...)
	}
	s.Log = log
	return keep(&s.closers, log, err)
}

func (s *Stores) openOperations(ctx context.Context, cfg config.Config, access Access) (err error) {
	switch url, path := cmp.Or(cfg.KeysDatabase, cfg.Database), filepath.Join(cfg.Data, keysFile); {
	case url != "" && access == Read:
		s.Operations, err = sqldb.ReadPostgres(ctx, url, sqldb.Keys)
	case url != "":
		s.Operations, err = sqldb.OpenPostgres(ctx, url, sqldb.Keys)
	case access == Read:
		s.Operations, err = sqldb.ReadSQLite(ctx, path, sqldb.Keys)
	default:
		s.Operations, err = sqldb.OpenSQLite(ctx, path, sqldb.Keys)
	}
	return keep(&s.closers, s.Operations, err)
}

func (s *Stores) openKeys(ctx context.Context, cfg config.Config, access Access, masterSecrets []string) (err error) {
	master := eventstore.NewMasterKeys(masterSecrets...)
	if url := cmp.Or(cfg.KeysDatabase, cfg.Database); url != "" {
		s.Keys, err = postgres.OpenKeys(ctx, url, append(readOnly(access, postgres.ReadOnly()), postgres.WrappedBy(master))...)
	} else {
		s.Keys, err = sqlite.OpenKeys(ctx, filepath.Join(cfg.Data, keysFile), append(readOnly(access, sqlite.ReadOnly()), sqlite.WrappedBy(master))...)
	}
	return keep(&s.closers, s.Keys, err)
}

// filesFolder returns the folder of sealed files, or "" if they are in S3.
func filesFolder(cfg config.Config) string {
	if strings.HasPrefix(cfg.Files, "s3://") {
		return ""
	}
	return cmp.Or(cfg.Files, filepath.Join(cfg.Data, filesDir))
}

func openFiles(ctx context.Context, cfg config.Config) (eventstore.Files, error) {
	if dir := filesFolder(cfg); dir != "" {
		return folder.New(dir), nil
	}
	home, err := cfg.AWS.Load(ctx, "")
	if err != nil {
		return nil, err
	}
	return s3.Open(home, cfg.Files)
}
