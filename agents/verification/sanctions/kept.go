package sanctions

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/usher-onboarding/usher/internal/durable"
)

// kept is the file that holds a list's last good files, or "" if there is no folder for it.
type kept string

// keptAt names the file after the list's origin, so that a copy of one never stands in for another.
func keptAt(folder, name, where string) kept {
	if folder == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		folder = filepath.Join(base, "usher", "sanctions")
	}
	if abs, err := filepath.Abs(where); err == nil && !isURL(where) {
		where = abs
	}
	sum := sha256.Sum256([]byte(where))
	return kept(filepath.Join(folder, fmt.Sprintf("%s-%x.gob", name, sum[:8])))
}

type keptList struct {
	Files  files
	ReadAt time.Time
}

// load returns no entries if the file is missing or damaged.
func (k kept) load(f format) (files, []entry, time.Time) {
	raw, err := os.ReadFile(string(k))
	body := len(raw) - sha256.Size
	var copied keptList
	if err != nil || body < 0 || sha256.Sum256(raw[:body]) != [sha256.Size]byte(raw[body:]) || gob.NewDecoder(bytes.NewReader(raw[:body])).Decode(&copied) != nil {
		return nil, nil, time.Time{}
	}
	entries, _ := f.read(copied.Files)
	return copied.Files, entries, copied.ReadAt
}

// save ends the file with its checksum.
func (k kept) save(content files, readAt time.Time) error {
	if k == "" {
		return errors.New("the user has no cache folder")
	}
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(keptList{content, readAt}); err != nil {
		return err
	}
	sum := sha256.Sum256(body.Bytes())
	if err := os.MkdirAll(filepath.Dir(string(k)), 0o700); err != nil {
		return err
	}
	return durable.WriteFile(string(k), append(body.Bytes(), sum[:]...))
}
