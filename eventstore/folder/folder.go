// Package folder keeps sealed files in a folder, with a subfolder for each owner.
package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/durable"
)

// Files is an eventstore.Files.
type Files struct{ dir string }

// New returns the store in dir, which is made when the first file is put.
func New(dir string) *Files { return &Files{dir: dir} }

var namePattern = regexp.MustCompile(`^[a-z0-9-]{1,128}$`)

func (f *Files) path(owner, id string) (string, error) {
	if !namePattern.MatchString(owner) || !namePattern.MatchString(id) {
		return "", fmt.Errorf("%q and %q do not name a file", owner, id)
	}
	return filepath.Join(f.dir, owner, id), nil
}

// Put implements eventstore.Files.
func (f *Files) Put(_ context.Context, owner, id string, content []byte) error {
	path, err := f.path(owner, id)
	if err != nil {
		return err
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := durable.WriteFile(path, content); err != nil {
		return err
	}
	return errors.Join(durable.SyncDir(f.dir), durable.SyncDir(filepath.Dir(f.dir)))
}

// Get implements eventstore.Files.
func (f *Files) Get(_ context.Context, owner, id string) ([]byte, error) {
	path, err := f.path(owner, id)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, domain.ErrNotFound
	}
	return content, err
}

// Delete implements eventstore.Files.
func (f *Files) Delete(_ context.Context, owner string) error {
	if !namePattern.MatchString(owner) {
		return fmt.Errorf("%q does not name an owner", owner)
	}
	if err := os.RemoveAll(filepath.Join(f.dir, owner)); err != nil {
		return err
	}
	if err := durable.SyncDir(f.dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
