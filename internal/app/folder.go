package app

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/usher-onboarding/usher/internal/config"
)

// lockFolder makes this process the only server on an embedded data folder. Replicas on a database need no lock.
func lockFolder(cfg config.Config) (release func() error, err error) {
	if cfg.Database != "" {
		return func() error { return nil }, nil
	}
	if err := os.MkdirAll(cfg.Data, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(cfg.Data, lockFile))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", cfg.Data, err)
	} else if !locked {
		return nil, fmt.Errorf("another Usher is serving %s: stop it, or choose another folder with --data", cfg.Data)
	}
	return lock.Close, nil
}

// readOrCreate returns the line in a file, after writing the given one if the file is missing or empty.
func readOrCreate(path, line string) (stored string, created bool, err error) {
	text, err := os.ReadFile(path)
	if stored = strings.TrimSpace(string(text)); stored != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return stored, false, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", false, err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return "", false, err
	}
	_, err = f.WriteString(line + "\n")
	return line, true, errors.Join(err, f.Sync(), f.Close())
}
