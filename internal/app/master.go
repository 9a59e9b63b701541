package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/durable"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Without master_key in the settings, Usher makes one and keeps it: in the data folder, or for replicas, which share
// nothing else, in the keys' database.
const (
	masterFile    = "master.key"
	masterSetting = "master_key"
)

// NewMasterKey returns a secret of 260 random bits.
func NewMasterKey() string { return rand.Text() + rand.Text() }

// keptMaster returns the master keys that Usher keeps itself, if it keeps any.
func (s *Stores) keptMaster(ctx context.Context, cfg config.Config) ([]string, error) {
	if cfg.Database != "" {
		stored, err := s.settled(ctx, masterSetting)
		return config.SplitSecrets(stored), err
	}
	text, err := os.ReadFile(filepath.Join(cfg.Data, masterFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return config.SplitSecrets(string(text)), err
}

// keepMaster lays down the master keys of a new key store, and returns those that stand.
func (s *Stores) keepMaster(ctx context.Context, cfg config.Config, secrets []string) ([]string, error) {
	if cfg.Database == "" {
		return secrets, writeMasterFile(cfg, secrets)
	}
	stored, err := s.settle(ctx, masterSetting, strings.Join(secrets, " "))
	return config.SplitSecrets(stored), err
}

func writeMasterFile(cfg config.Config, secrets []string) error {
	return durable.WriteFile(filepath.Join(cfg.Data, masterFile), []byte(strings.Join(secrets, "\n")+"\n"))
}

// masterSecrets makes a master key only for a store that has no keys, so a lost one is never quietly replaced.
func (s *Stores) masterSecrets(ctx context.Context, cfg config.Config, access Access) ([]string, error) {
	if given := cfg.MasterKeys(); len(given) > 0 {
		return given, nil
	}
	// The keys are looked at first, because another replica may be making its master key, and then they, at this moment.
	stored, err := sqldb.Read(ctx, s.Operations, sqldb.One[string], "SELECT id FROM keys LIMIT 1")
	if err != nil {
		return nil, err
	}
	switch kept, err := s.keptMaster(ctx, cfg); {
	case err != nil || len(kept) > 0:
		return kept, err
	case len(stored) > 0:
		return nil, explainMaster(cfg, eventstore.ErrMasterKey)
	case access == Read:
		return nil, nil
	}
	return s.keepMaster(ctx, cfg, []string{NewMasterKey()})
}

// openNewestKey finds a master key that has been left out halfway through a rotation. The journal's secret is the
// oldest key, and opens all the same.
func (s *Stores) openNewestKey(ctx context.Context) error {
	newest, err := sqldb.Read(ctx, s.Operations, sqldb.One[string], "SELECT id FROM keys WHERE length(material) > 0 ORDER BY id DESC LIMIT 1")
	if err != nil || len(newest) == 0 {
		return err
	}
	// Any other fault is that one workflow's, and stops nothing else.
	if _, err := s.Keys.Get(ctx, newest[0]); errors.Is(err, eventstore.ErrMasterKey) {
		return err
	}
	return nil
}

func explainMaster(cfg config.Config, err error) error {
	if !errors.Is(err, eventstore.ErrMasterKey) {
		return err
	}
	advice := "set master_key (USHER_MASTER_KEY) to the one that this data was written with"
	switch {
	case cfg.MasterKey != "":
		advice += " (to both, if a rotation is unfinished), or, to change to this one from the key that Usher made, run usher keys rotate"
	case cfg.Database == "":
		advice += ", or put it back in " + filepath.Join(cfg.Data, masterFile)
	}
	return fmt.Errorf("%w. Nothing has been erased: %s", eventstore.ErrMasterKey, advice)
}

// RotateMaster wraps every key with the first master key in the settings, or with a new one if Usher keeps its own.
// It returns how many keys had another, and can be run again after any failure.
func RotateMaster(ctx context.Context, cfg config.Config) (rewrapped int, err error) {
	s, err := OpenStores(ctx, cfg, Change)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	kept, err := s.keptMaster(ctx, cfg)
	if err != nil {
		return 0, err
	}
	given := cfg.MasterKeys()
	if len(kept) > 0 { // a server that has read it would go on wrapping with it
		release, err := s.excludeServers(ctx, cfg)
		if err := keep(&s.closers, closers{release}, err); err != nil {
			return 0, err
		}
	}
	secrets := slices.Concat(given, kept)
	switch {
	case len(secrets) == 0:
		return 0, explainMaster(cfg, eventstore.ErrMasterKey)
	case len(given) == 0 && cfg.Database != "":
		return 0, errors.New("the master key is kept in the database beside the keys, where a new one would gain nothing: set master_key to one from usher keys new, and run this again")
	case len(given) == 0:
		secrets = append([]string{NewMasterKey()}, kept...)
		err = writeMasterFile(cfg, secrets)
	}
	if err == nil {
		err = s.openKeys(ctx, cfg, Change, secrets)
	}
	if err == nil {
		rewrapped, err = s.Keys.Rewrap(ctx)
	}
	switch {
	case err != nil:
		return rewrapped, explainMaster(cfg, err)
	case len(kept) == 0:
	case len(given) == 0:
		err = writeMasterFile(cfg, secrets[:1])
	case cfg.Database == "":
		err = os.Remove(filepath.Join(cfg.Data, masterFile))
	default:
		_, err = s.Operations.Writer.ExecContext(ctx, "DELETE FROM settings WHERE name = $1", masterSetting)
	}
	return rewrapped, errors.Join(err, s.Operations.Scrub(ctx))
}

// excludeServers fails if a server is running.
func (s *Stores) excludeServers(ctx context.Context, cfg config.Config) (release func() error, err error) {
	errRunning := errors.New("a server is running with the master key that Usher made: stop it first")
	if cfg.Database == "" {
		if release, err = lockFolder(cfg); err != nil {
			err = errRunning
		}
		return release, err
	}
	leaders, err := sqldb.Read(ctx, s.Operations, sqldb.One[string], "SELECT holder FROM leases WHERE expires_us > "+s.Operations.NowMicros())
	if len(leaders) > 0 {
		err = errRunning
	}
	return func() error { return nil }, err
}
