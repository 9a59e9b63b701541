package proof

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const copySuffix = ".checkpoint"

// SaveCopy writes a checkpoint into a folder, whole or not at all. Its name holds its time and part of its root, so
// that it replaces no other.
func SaveCopy(folder string, c Checkpoint) error {
	day := filepath.Join(folder, c.Time.Format(time.DateOnly))
	path := filepath.Join(day, fmt.Sprintf("%s-%d-%x%s", c.Time.Format("150405"), c.Size, c.Root[:8], copySuffix))
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(day, 0o755); err != nil {
		return err
	}
	f, err := os.CreateTemp(day, ".unfinished-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_ = f.Chmod(0o644) // it holds no secret, and not every file system has modes
	_, err = f.Write(c.Note)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// Copy is a checkpoint that was kept outside Usher.
type Copy struct {
	Path string
	// Note has yet to be checked.
	Note []byte
}

// ReadCopies reads the checkpoints in files, and in the .checkpoint files beneath folders.
func ReadCopies(paths ...string) (copies []Copy, err error) {
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, err
		}
		files := []string{root}
		if info.IsDir() {
			if files, err = copiesBeneath(root); err != nil {
				return nil, err
			}
		}
		for _, path := range files {
			text, err := readText(path)
			if err != nil {
				return nil, err
			}
			notes := findNotes(text)
			if len(notes) == 0 {
				return nil, fmt.Errorf("%s holds no whole checkpoint: usher audit checkpoint prints one", path)
			}
			for _, signed := range notes {
				copies = append(copies, Copy{Path: path, Note: signed})
			}
		}
	}
	return copies, nil
}

// ErrNoCopies says that a folder holds no checkpoint.
var ErrNoCopies = errors.New("holds no file that ends in " + copySuffix)

func copiesBeneath(folder string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(name, copySuffix) && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, filepath.Join(folder, name))
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s %w", folder, ErrNoCopies)
	}
	return files, err
}

var (
	originLine = regexp.MustCompile(`^usher/[0-9a-f]{16}$`)
	// The dash that opens a signature is the one character outside ASCII, and seldom survives a change of encoding.
	signatureLine = regexp.MustCompile(`^\S+\s+(usher/[0-9a-f]{16})\s+(\S+)$`)
)

// findNotes undoes what editors and mail do to checkpoints. The signature then decides whether it has succeeded.
func findNotes(text string) (notes [][]byte) {
	var lines []string
	for _, line := range strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(strings.TrimLeft(line, "> \ufeff"))
		switch signature := signatureLine.FindStringSubmatch(line); {
		case originLine.MatchString(line):
			lines = []string{line}
		case lines == nil, line == "":
		case signature != nil:
			notes, lines = append(notes, fmt.Appendf(nil, "%s\n\n— %s %s\n", strings.Join(lines, "\n"), signature[1], signature[2])), nil
		default:
			lines = append(lines, strings.Join(strings.Fields(line), " "))
		}
	}
	return notes
}

// claim is a checkpoint whose signature is good, with the name by which a finding calls it.
type claim struct {
	Checkpoint
	name string
}

func sortClaims(claims []claim) {
	slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Compare(a.Size, b.Size) })
}
