package logcopy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/folder"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// Files copies the sealed files in a folder that the target lacks, reads each back, and returns how many it copied.
// A folder that does not exist has none.
func Files(ctx context.Context, dir string, to eventstore.Files) (copied int, err error) {
	from := folder.New(dir)
	err = eachName(dir, func(owner string) error {
		return eachName(filepath.Join(dir, owner), func(id string) error {
			added, err := copyFile(ctx, from, to, owner, id)
			if err != nil {
				return fmt.Errorf("copy %s: %w", filepath.Join(dir, owner, id), err)
			}
			if added {
				copied++
			}
			return ctx.Err()
		})
	})
	return copied, err
}

// DropErased deletes the files of every family whose key is a tombstone, since an earlier run may have copied them.
func DropErased(ctx context.Context, keys *sqldb.DB, files eventstore.Files) error {
	erased, err := sqldb.Read(ctx, keys, sqldb.One[domain.Stream], "SELECT id FROM keys WHERE length(material) = 0")
	for i := 0; err == nil && i < len(erased); i++ {
		_, family := erased[i].Split()
		err = files.Delete(ctx, family)
	}
	if err != nil {
		return fmt.Errorf("delete the files of erased clients: %w", err)
	}
	return nil
}

// copyFile replaces a file that differs: an id stands for what was sealed, and each sealing gives other bytes.
func copyFile(ctx context.Context, from, to eventstore.Files, owner, id string) (bool, error) {
	content, err := from.Get(ctx, owner, id)
	if err != nil {
		return false, err
	}
	stored, err := to.Get(ctx, owner, id)
	if err == nil && bytes.Equal(stored, content) || err != nil && !errors.Is(err, domain.ErrNotFound) {
		return false, err
	}
	if err := to.Put(ctx, owner, id, content); err != nil {
		return false, err
	}
	if stored, err = to.Get(ctx, owner, id); err == nil && !bytes.Equal(stored, content) {
		err = errors.New("the target gives back other bytes")
	}
	return err == nil, err
}

// eachName lists a folder a page at a time. It skips names with a dot, which no owner or id has: they are unfinished
// puts, and what file managers leave behind.
func eachName(dir string, visit func(name string) error) error {
	f, err := os.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	for {
		names, err := f.Readdirnames(pageSize)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, name := range names {
			if strings.Contains(name, ".") {
				continue
			}
			if err := visit(name); err != nil {
				return err
			}
		}
	}
}
