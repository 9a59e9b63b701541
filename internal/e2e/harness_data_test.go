package e2e

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"
)

// database opens one of the data folder's, until the test ends.
func (s *server) database(name string) *sql.DB {
	s.t.Helper()
	db, err := sql.Open("sqlite", s.file(name)+"?_pragma=busy_timeout(60000)")
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = db.Close() })
	return db
}

// edit changes a database behind the program's back.
func (s *server) edit(name, statement string, args ...any) {
	s.t.Helper()
	db := s.database(name)
	_, err := db.Exec(statement, args...)
	require.NoError(s.t, errors.Join(err, db.Close()))
}

// flip changes one byte in a column of a stored event. Flipping it again mends it.
func (s *server) flip(e event, column string) {
	s.t.Helper()
	db := s.database("log.db")
	defer db.Close()
	var (
		value []byte
		kind  string
	)
	const which = " WHERE stream = $1 AND version = $2"
	require.NoError(s.t, db.QueryRow(fmt.Sprintf("SELECT %s, typeof(%[1]s) FROM events", column)+which, e.Stream, e.Version).Scan(&value, &kind))
	value[len(value)-1] ^= 1
	_, err := db.Exec(fmt.Sprintf("UPDATE events SET %s = CAST($3 AS %s)", column, kind)+which, e.Stream, e.Version, value)
	require.NoError(s.t, err)
}

func (s *server) deleteViews() {
	s.t.Helper()
	files, err := filepath.Glob(s.file("views.db*"))
	require.NoError(s.t, err)
	require.NotEmpty(s.t, files)
	for _, file := range files {
		require.NoError(s.t, os.Remove(file))
	}
}

// stored joins the bytes of the data folder's files whose names match.
func (s *server) stored(pattern string) string {
	s.t.Helper()
	var all strings.Builder
	require.NoError(s.t, filepath.WalkDir(s.file(""), func(path string, entry fs.DirEntry, err error) error {
		if match, _ := filepath.Match(pattern, filepath.Base(path)); err != nil || entry.IsDir() || !match {
			return err
		}
		content, err := os.ReadFile(path)
		all.Write(content)
		return err
	}))
	return all.String()
}

// holding returns the files in which a text stands, in any letter case.
func holding(t *testing.T, dir, text string) (paths []string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(strings.ToLower(read(t, path)), strings.ToLower(text)) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}
