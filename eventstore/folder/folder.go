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
	"runtime"

	"github.com/usher-onboarding/usher/domain"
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
	temp, err := os.CreateTemp(dir, ".put-*")
	if err != nil {
		return err
	}
	_, err = temp.Write(content)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return errors.Join(syncDir(dir), syncDir(f.dir), syncDir(filepath.Dir(f.dir)))
}

// syncDir makes a folder's entries durable. Windows has no such call.
func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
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
