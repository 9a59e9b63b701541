// Package backup keeps an embedded data folder in one archive, and makes a folder of it again.
//
// An archive is a gzipped tar: usher-backup.json with the format's version, the folder's files, and manifest.json with
// the SHA-256 of each. The checksums find damage; they are not a signature. An archive holds the keys beside the data
// that they seal, and the master key if the folder does, so it needs the same care as the folder.
package backup

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"time"
)

// format is the version that is written, and the latest that can be read.
const format = 1

const (
	headerName   = "usher-backup.json"
	manifestName = "manifest.json"
	logFile      = "log.db"
	keysFile     = "keys.db"
)

var (
	// databases are taken in this order, and others after them. Keys and files are durable before any record that
	// cites them, so whatever is taken later than the log has all that the log needs.
	databases = []string{logFile, keysFile}
	// others may be absent. The views can be rebuilt, and the lock belongs to a process.
	others = []string{"files", "sandbox", "admin.token", "master.key"}
)

// header comes first, so that a newer format is refused before any of it is misread.
type header struct {
	Format  int       `json:"format"`
	Created time.Time `json:"created"`
}

// manifest comes last, since its checksums are taken as the files are written.
type manifest struct {
	// SHA256 is by path, in hexadecimal.
	SHA256 map[string]string `json:"sha256"`
}

var errNotABackup = errors.New("it is not an Usher backup")

// archive is one that is being read.
type archive struct {
	header
	entries *tar.Reader
	// stream is what entries reads.
	stream io.Reader
}

// readHeader goes by content and not by name, and also takes an archive that a browser has decompressed.
func readHeader(file io.Reader) (*archive, error) {
	buffered := bufio.NewReader(file)
	a := &archive{stream: buffered}
	magic, err := buffered.Peek(2)
	if errors.Is(err, io.EOF) {
		return nil, errors.New("it is empty, or cut short")
	} else if err != nil {
		return nil, err
	}
	compressed := string(magic) == "\x1f\x8b"
	if compressed {
		if a.stream, err = gzip.NewReader(buffered); err != nil {
			return nil, damaged(err)
		}
	}
	a.entries = tar.NewReader(a.stream)
	first, err := a.entries.Next()
	if err != nil && compressed && !errors.Is(err, tar.ErrHeader) {
		return nil, damaged(err)
	} else if err != nil || first.Name != headerName {
		return nil, errNotABackup
	}
	const maxHeaderBytes = 64 << 10
	if err := json.NewDecoder(io.LimitReader(a.entries, maxHeaderBytes)).Decode(&a.header); err != nil {
		return nil, damaged(err)
	}
	return a, nil
}
