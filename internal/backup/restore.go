package backup

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/internal/durable"
	"github.com/usher-onboarding/usher/internal/interruptible"
)

// Restore makes a data folder from an archive. The folder must be empty or absent, and is left so after a failure.
func Restore(ctx context.Context, archivePath, dataDir string) error {
	if err := restore(ctx, archivePath, filepath.Clean(dataDir)); err != nil {
		return fmt.Errorf("cannot restore %s: %w", archivePath, err)
	}
	return nil
}

func restore(ctx context.Context, archivePath, dataDir string) (err error) {
	if err := checkEmpty(dataDir); err != nil {
		return err
	}
	file, err := os.Open(archivePath)
	if err != nil {
		return err
	}
	defer file.Close()
	a, err := readHeader(interruptible.Reader(ctx, file))
	switch {
	case err != nil:
		return err
	case a.Format > format:
		return fmt.Errorf("its format is version %d, and this release knows %d: upgrade Usher", a.Format, format)
	case a.Format < 1:
		return damaged(errors.New("it names no format"))
	}

	var made []string // the folders, innermost first
	for dir := dataDir; missing(dir); dir = filepath.Dir(dir) {
		made = append(made, dir)
	}
	defer func() {
		for i := 0; err != nil && i < len(made); i++ {
			_ = os.Remove(made[i])
		}
	}()
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return err
	}
	// The folder may be a mounted volume, which nothing can be renamed onto, so the files gather inside it.
	staging, err := os.MkdirTemp(dataDir, ".usher-restore-*")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(staging)) }()
	if err := a.unpack(staging); err != nil {
		return err
	}
	return install(staging, dataDir)
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist) && path != filepath.Dir(path)
}

// checkEmpty overlooks what a new volume or a file manager puts in a folder by itself.
func checkEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if name := entry.Name(); name != "lost+found" && name != ".DS_Store" {
			return fmt.Errorf("%s is not empty (it holds %s): move it aside, or choose another folder", dir, name)
		}
	}
	return err
}

// damaged explains an error in the archive's bytes. A failing disk and an interruption are not that.
func damaged(err error) error {
	_, disk := errors.AsType[*fs.PathError](err)
	switch {
	case disk || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it is cut short: copy it again, or use another backup")
	}
	return fmt.Errorf("it is damaged or has been altered (%w): use another backup", err)
}

// unpack writes the archive's files into dir, and fails unless they are exactly those of its manifest.
func (a *archive) unpack(dir string) error {
	found := map[string]string{}
	for {
		entry, err := a.entries.Next()
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return damaged(err)
		}
		if entry.Name == manifestName {
			return a.verify(found)
		}
		path, err := filepath.Localize(entry.Name)
		if err != nil {
			return damaged(fmt.Errorf("the path %q could lead out of the data folder", entry.Name))
		}
		top, _, nested := strings.Cut(entry.Name, "/")
		known := slices.Contains(others, top) || slices.Contains(databases, top) && !nested
		if _, repeated := found[entry.Name]; repeated || !known || entry.Typeflag != tar.TypeReg {
			return damaged(fmt.Errorf("%q is a link, is there twice, or is no part of a data folder", entry.Name))
		}
		if found[entry.Name], err = extract(filepath.Join(dir, path), a.entries); err != nil {
			return damaged(err)
		}
	}
}

func extract(path string, content io.Reader) (checksum string, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err = io.Copy(io.MultiWriter(file, sum), content)
	return hex.EncodeToString(sum.Sum(nil)), errors.Join(err, file.Sync(), file.Close())
}

// verify reads the manifest and all that follows it, since gzip's own checksum is at the very end.
func (a *archive) verify(found map[string]string) error {
	var m manifest
	if err := json.NewDecoder(a.entries).Decode(&m); err != nil {
		return damaged(err)
	}
	if extra, err := a.entries.Next(); extra != nil {
		return damaged(fmt.Errorf("%q follows the manifest", extra.Name))
	} else if !errors.Is(err, io.EOF) {
		return damaged(err)
	}
	if _, err := io.Copy(io.Discard, a.stream); err != nil {
		return damaged(err)
	}
	for _, name := range slices.Concat(databases, slices.Sorted(maps.Keys(m.SHA256)), slices.Sorted(maps.Keys(found))) {
		if found[name] == "" {
			return damaged(fmt.Errorf("%s is missing", name))
		} else if found[name] != m.SHA256[name] {
			return damaged(fmt.Errorf("%s does not match the manifest", name))
		}
	}
	return nil
}

// install moves the keys last: a server refuses a log without them, so a crash here cannot pass for a whole folder.
func install(staging, dataDir string) error {
	err := filepath.WalkDir(staging, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return durable.SyncDir(path)
		}
		return err
	})
	var moved []string
	for _, name := range slices.Concat([]string{logFile}, others, []string{keysFile}) {
		if from, to := filepath.Join(staging, name), filepath.Join(dataDir, name); err == nil && !missing(from) {
			if err = os.Rename(from, to); err == nil {
				moved = append(moved, to)
			}
		}
	}
	if err == nil {
		err = durable.SyncDir(dataDir)
	}
	if err != nil {
		for _, path := range moved {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
