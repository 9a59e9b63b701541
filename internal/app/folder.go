package app

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/usher-onboarding/usher/internal/tokens"
)

// claimFolder makes this process the only server on a data folder, and keeps sandbox and live data apart.
func claimFolder(dir string, sandbox bool) (release func() error, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	} else if !locked {
		return nil, fmt.Errorf("another Usher is serving %s: stop it, or choose another folder with --data", dir)
	}
	mode, advice := "live", "add --sandbox"
	if sandbox {
		mode, advice = "sandbox", "leave out --sandbox"
	}
	stored, _, err := readOrCreate(filepath.Join(dir, modeFile), mode)
	if err == nil && stored != mode {
		err = fmt.Errorf("%s is a %s folder for good: %s, or choose another folder with --data", dir, stored, advice)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock.Close, nil
}

// adminToken returns the folder's own admin token, and whether it has only now been made.
func adminToken(dir string) (token string, made bool, err error) {
	return readOrCreate(filepath.Join(dir, tokenFile), tokens.Generate())
}

// readOrCreate returns the line in a file, after writing the given one if the file is missing or empty.
func readOrCreate(path, line string) (stored string, created bool, err error) {
	text, err := os.ReadFile(path)
	if stored = strings.TrimSpace(string(text)); stored != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return stored, false, err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return "", false, err
	}
	_, err = f.WriteString(line + "\n")
	return line, true, errors.Join(err, f.Sync(), f.Close())
}
