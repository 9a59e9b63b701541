package evidence

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// member is a file in an archive, or in the folder that it was unpacked to.
type member struct {
	path string
	open func() (io.ReadCloser, error)
}

var errTooManyEntries = fmt.Errorf("it holds more than the %d files that an evidence file can", maxEntries)

// openMembers lists an archive or a folder, and reads nothing of the files in it.
func openMembers(name string) (members []member, closer io.Closer, err error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		members, err = folderMembers(os.DirFS(name))
	case info.Mode().IsRegular():
		members, err = zipMembers(f, info.Size())
	default:
		err = errors.New("it is not an ordinary file: save it first")
	}
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("%s: %w", name, err), f.Close())
	}
	return unwrap(members), f, nil
}

func folderMembers(folder fs.FS) (members []member, err error) {
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
			return err
		case !entry.Type().IsRegular():
			return fmt.Errorf("%q is not an ordinary file", name)
		case len(members) == maxEntries:
			return errTooManyEntries
		}
		members = append(members, member{name, func() (io.ReadCloser, error) { return folder.Open(name) }})
		return nil
	})
	return members, err
}

// rationed bounds how much of an archive is read as its table of contents, all of which is kept in memory.
type rationed struct {
	io.ReaderAt
	left int64
	free bool
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= int64(len(p)); r.left < 0 && !r.free {
		return 0, errTooManyEntries
	}
	return r.ReaderAt.ReadAt(p, offset)
}

func zipMembers(f io.ReaderAt, size int64) (members []member, err error) {
	source := &rationed{ReaderAt: f, left: maxEntries * 512}
	r, err := zip.NewReader(source, size)
	switch {
	case errors.Is(err, errTooManyEntries), err == nil && len(r.File) > maxEntries:
		return nil, errTooManyEntries
	case err != nil:
		return nil, errors.New("it is not a whole ZIP archive: it has been cut short or damaged, or is not an evidence file")
	}
	source.free = true
	for _, file := range r.File {
		if name := strings.ReplaceAll(file.Name, `\`, "/"); !strings.HasSuffix(name, "/") {
			members = append(members, member{name, file.Open})
		}
	}
	return members, nil
}

// isLitter knows what Finder and Explorer leave in a folder that they show or pack.
func isLitter(m member) bool {
	name := path.Base(m.path)
	return name == ".DS_Store" || name == "Thumbs.db" || name == "desktop.ini" || strings.HasPrefix(name, "._")
}

// unwrap takes away a folder that holds everything, as packing an unpacked archive again makes one.
func unwrap(members []member) []member {
	i := slices.IndexFunc(members, func(m member) bool { return path.Base(m.path) == signaturePath })
	if i < 0 {
		return members
	}
	folder, _ := path.Split(members[i].path)
	if !slices.ContainsFunc(members, func(m member) bool { return !strings.HasPrefix(m.path, folder) && !isLitter(m) }) {
		for i := range members {
			members[i].path = strings.TrimPrefix(members[i].path, folder)
		}
	}
	return members
}

// Is reports whether a file looks like an evidence file. It checks nothing.
func Is(name string) bool {
	members, closer, err := openMembers(name)
	if err != nil {
		return false
	}
	defer closer.Close()
	return slices.ContainsFunc(members, func(m member) bool { return m.path == signaturePath })
}
