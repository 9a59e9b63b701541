package sandbox

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/usher-onboarding/usher/internal/durable"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// store keeps lists of lines between a sandbox's runs.
type store interface {
	read(list string) ([][]byte, error)
	// write stores the nth line, which follows those that were read or written, over anything torn.
	write(list string, n int, line []byte) error
	// replace stores a list anew, with as many lines as before.
	replace(list string, lines [][]byte) error
}

// folder keeps each list in a file.
type folder struct {
	dir string
	mu  sync.Mutex
	// ends holds where each list's last whole line ends.
	ends map[string]int64
}

func (f *folder) read(list string) ([][]byte, error) {
	text, err := os.ReadFile(filepath.Join(f.dir, list))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ends[list] = int64(bytes.LastIndexByte(text, '\n') + 1)
	lines := bytes.Split(text, []byte("\n"))
	return lines[:len(lines)-1], nil // a line with no end was never acknowledged
}

func (f *folder) write(list string, _ int, line []byte) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	file, err := os.OpenFile(filepath.Join(f.dir, list), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	n, err := file.WriteAt(append(line, '\n'), f.ends[list])
	if err = errors.Join(err, file.Close()); err == nil {
		f.ends[list] += int64(n)
	}
	return err
}

func (f *folder) replace(list string, lines [][]byte) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	text := append(bytes.Join(lines, []byte("\n")), '\n')
	err := durable.WriteFile(filepath.Join(f.dir, list), text)
	if err == nil {
		f.ends[list] = int64(len(text))
	}
	return err
}

// database keeps the lists where every replica finds them.
type database struct {
	ctx context.Context
	db  *sqldb.DB
}

func (d database) read(list string) ([][]byte, error) {
	return sqldb.Read(d.ctx, d.db, sqldb.One[[]byte], "SELECT content FROM sandbox WHERE list = $1 ORDER BY line", list)
}

func (d database) write(list string, n int, line []byte) error {
	return d.db.Retry(d.ctx, func() error {
		_, err := d.db.Writer.ExecContext(d.ctx, "INSERT INTO sandbox VALUES ($1, $2, $3) ON CONFLICT (list, line) DO UPDATE SET content = excluded.content", list, n, line)
		return err
	})
}

func (d database) replace(list string, lines [][]byte) error {
	updates := make([]sqldb.Statement, len(lines))
	for i, line := range lines {
		updates[i] = sqldb.Statement{SQL: "UPDATE sandbox SET content = $3 WHERE list = $1 AND line = $2 AND content <> $3", Args: []any{list, i + 1, line}}
	}
	return d.db.WriteAll(d.ctx, updates)
}
