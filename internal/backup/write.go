package backup

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/internal/durable"
	"github.com/usher-onboarding/usher/internal/interruptible"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Write makes an archive of a data folder, whose server may be running. The archive appears whole or not at all, and
// replaces only an earlier backup. Meanwhile its folder needs room for a copy of the log as well.
func Write(ctx context.Context, dataDir, archivePath string) (err error) {
	if _, err := os.Stat(filepath.Join(dataDir, logFile)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s holds no embedded log: name the server's data folder, or back the log up with its own database's tools", dataDir)
	}
	if err := checkDestination(dataDir, archivePath); err != nil {
		return fmt.Errorf("cannot write %s: %w", archivePath, err)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(archivePath), ".usher-backup-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", archivePath, err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	unfinished := filepath.Join(scratch, "archive")
	file, err := os.OpenFile(unfinished, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(pack(ctx, dataDir, scratch, file), file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("back up %s: %w", dataDir, err)
	}
	if err := os.Rename(unfinished, archivePath); err != nil {
		return err
	}
	return durable.SyncDir(filepath.Dir(archivePath))
}

func checkDestination(dataDir, archivePath string) error {
	if _, err := os.Stat(filepath.Dir(archivePath)); errors.Is(err, fs.ErrNotExist) {
		return errors.New("its folder does not exist")
	}
	if within(dataDir, filepath.Dir(archivePath)) {
		return errors.New("it is inside the data folder, and would be lost with it")
	}
	info, err := os.Stat(archivePath)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is a folder or a device: name a file")
	case info.Size() == 0:
		return nil
	}
	file, err := os.Open(archivePath)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := readHeader(file); err != nil {
		return fmt.Errorf("a file of that name exists, and %w", err)
	}
	return nil
}

// within reports whether path is dir or lies beneath it, links followed.
func within(dir, path string) bool {
	resolve := func(path string) string {
		path, _ = filepath.Abs(path)
		path, _ = filepath.EvalSymlinks(path) // both exist
		return path
	}
	rel, err := filepath.Rel(resolve(dir), resolve(path))
	return err == nil && filepath.IsLocal(rel)
}

type packer struct {
	entries *tar.Writer
	created time.Time
	manifest
}

func pack(ctx context.Context, dataDir, scratch string, out io.Writer) error {
	buffered := bufio.NewWriter(out)
	// Much of the data is sealed, and would not repay a higher level.
	compressed, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // the level is valid
	p := &packer{entries: tar.NewWriter(compressed), created: time.Now().UTC().Truncate(time.Second), manifest: manifest{SHA256: map[string]string{}}}
	if err := addJSON(p, headerName, header{Format: format, Created: p.created}); err != nil {
		return err
	}
	if err := copyDatabases(ctx, dataDir, scratch); err != nil {
		return err
	}
	for _, name := range databases {
		if err := p.addFile(ctx, os.DirFS(scratch), name); err != nil {
			return err
		}
	}
	for _, name := range others {
		if err := p.addTree(ctx, os.DirFS(dataDir), name); err != nil {
			return err
		}
	}
	if err := addJSON(p, manifestName, p.manifest); err != nil {
		return err
	}
	return errors.Join(p.entries.Close(), compressed.Close(), buffered.Flush())
}

// copyDatabases leaves out the checkpoints that are signed meanwhile, beside which the copy of the log would look cut.
func copyDatabases(ctx context.Context, dataDir, scratch string) error {
	signed, err := sqldb.AskSQLite(ctx, filepath.Join(dataDir, keysFile), "SELECT coalesce(max(number), 0) FROM signed_checkpoints")
	if err != nil {
		return fmt.Errorf("%s: %w", keysFile, err)
	}
	for _, name := range databases {
		if err := sqldb.CopySQLite(ctx, filepath.Join(dataDir, name), filepath.Join(scratch, name)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	_, err = sqldb.AskSQLite(ctx, filepath.Join(scratch, keysFile), "DELETE FROM signed_checkpoints WHERE number > $1", signed)
	return err
}

// addTree skips hidden files, which are puts under way, and those that go while it walks.
func (p *packer) addTree(ctx context.Context, dir fs.FS, root string) error {
	return fs.WalkDir(dir, root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			err = p.addFile(ctx, dir, name)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// addFile takes a file as long as it is when opened. The sandbox's files grow, and may end in part of a line.
func (p *packer) addFile(ctx context.Context, dir fs.FS, name string) error {
	if info, err := fs.Stat(dir, name); err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not an ordinary file: move it out of the data folder", name)
	}
	file, err := dir.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := p.begin(name, info.Size()); err != nil {
		return err
	}
	sum := sha256.New()
	if _, err := io.CopyN(io.MultiWriter(p.entries, sum), interruptible.Reader(ctx, file), info.Size()); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	p.SHA256[name] = hex.EncodeToString(sum.Sum(nil))
	return nil
}

func addJSON[T header | manifest](p *packer, name string, value T) error {
	text, err := json.MarshalIndent(value, "", " ")
	if err == nil {
		err = p.begin(name, int64(len(text)))
	}
	if err == nil {
		_, err = p.entries.Write(text)
	}
	return err
}

func (p *packer) begin(name string, size int64) error {
	return p.entries.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o600, ModTime: p.created})
}
