package backup_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/backup"
)

type entry struct {
	name, content string
	// link makes it a symbolic link.
	link string
}

func unpack(t *testing.T, archive []byte) (entries []entry) {
	stream, err := gzip.NewReader(bytes.NewReader(archive))
	require.NoError(t, err)
	for r := tar.NewReader(stream); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return entries
		}
		require.NoError(t, err)
		content, err := io.ReadAll(r)
		require.NoError(t, err)
		entries = append(entries, entry{name: header.Name, content: string(content)})
	}
}

// plainTar packs entries with no compression, and so with no checksums but the manifest's.
func plainTar(t *testing.T, entries []entry) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, e := range entries {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: e.name, Size: int64(len(e.content))}
		if e.link != "" {
			header.Typeflag, header.Linkname = tar.TypeSymlink, e.link
		}
		require.NoError(t, w.WriteHeader(header))
		_, err := io.WriteString(w, e.content)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.Bytes()
}

// refusal restores an archive, requires that it fails and leaves nothing, and returns the error.
func refusal(t *testing.T, archive []byte) error {
	t.Helper()
	path, parent := filepath.Join(t.TempDir(), "backup"), t.TempDir()
	put(t, path, string(archive))
	err := backup.Restore(t.Context(), path, filepath.Join(parent, "new", "data"))
	require.Error(t, err)
	require.Empty(t, names(t, parent))
	return err
}

func TestArchiveAsPeopleKeepIt(t *testing.T) {
	_, archive := sample(t)
	original := read(t, archive)
	for name, content := range map[string][]byte{"Copy of backup (2)": original, "wrong.zip": original, "usher.tar": plainTar(t, unpack(t, original))} {
		path, volume := filepath.Join(t.TempDir(), name), t.TempDir()
		put(t, path, string(content))
		put(t, filepath.Join(volume, "lost+found", "x"), "")
		require.NoError(t, backup.Restore(t.Context(), path, volume), name)
		require.Len(t, records(t, openJournal(t, volume)), 2)
	}
}

func TestFolderMustBeEmpty(t *testing.T) {
	_, archive := sample(t)
	dir := t.TempDir()
	put(t, filepath.Join(dir, "admin.token"), "live")
	require.ErrorContains(t, backup.Restore(t.Context(), archive, dir), "is not empty")
	require.Equal(t, []string{"admin.token"}, names(t, dir))
	require.Equal(t, "live", string(read(t, filepath.Join(dir, "admin.token"))))
}

func TestFailureKeepsAFolderThatWasThere(t *testing.T) {
	_, archive := sample(t)
	dir, whole := t.TempDir(), read(t, archive)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, backup.Restore(cancelled, archive, dir), context.Canceled)
	put(t, archive, string(whole[:len(whole)-1]))
	require.Error(t, backup.Restore(t.Context(), archive, dir))
	require.Empty(t, names(t, dir))
}

func TestTruncatedArchive(t *testing.T) {
	_, archive := sample(t)
	whole := read(t, archive)
	for _, length := range []int{0, 1, 5, 20, len(whole) / 4, len(whole) / 2, len(whole) - 100, len(whole) - 8, len(whole) - 1} {
		require.ErrorContains(t, refusal(t, whole[:length]), "cut short", "at %d of %d bytes", length, len(whole))
	}
}

func TestFlippedBit(t *testing.T) {
	_, archive := sample(t)
	whole := read(t, archive)
	flipped := slices.Clone(whole)
	flipped[len(whole)-6] ^= 1 // in gzip's own checksum
	require.ErrorContains(t, refusal(t, flipped), "damaged")
	plain := plainTar(t, unpack(t, whole))
	plain[bytes.Index(plain, []byte("SQLite format 3"))+2000] ^= 1
	require.ErrorContains(t, refusal(t, plain), "log.db does not match the manifest")
}

func TestAlteredArchive(t *testing.T) {
	_, archive := sample(t)
	good := unpack(t, read(t, archive))
	without := func(name string) []entry {
		return slices.DeleteFunc(slices.Clone(good), func(e entry) bool { return e.name == name })
	}
	with := func(e entry) []entry { return slices.Insert(slices.Clone(good), 1, e) }
	format := func(text string) []entry { return append([]entry{{name: good[0].name, content: text}}, good[1:]...) }
	for _, c := range []struct {
		entries []entry
		want    string
	}{
		{format(`{"format":2}`), "its format is version 2, and this release knows 1: upgrade Usher"},
		{format(`{}`), "names no format"},
		{without("usher-backup.json"), "not an Usher backup"},
		{without("manifest.json"), "cut short"},
		{without("admin.token"), "admin.token is missing"},
		{[]entry{good[0], {name: "manifest.json", content: "{}"}}, "log.db is missing"},
		{with(entry{name: "files/a/b", content: "added"}), "files/a/b does not match the manifest"},
		{append(slices.Clone(good), entry{name: "files/a/b"}), "follows the manifest"},
		{with(entry{name: "admin.token"}), "twice"},
		{with(entry{name: "views.db"}), "no part of a data folder"},
		{with(entry{name: "files/link", link: ".."}), "is a link"},
		{with(entry{name: "../../escaped"}), "out of the data folder"},
		{with(entry{name: "files/../../../escaped"}), "out of the data folder"},
		{with(entry{name: filepath.ToSlash(filepath.Join(t.TempDir(), "escaped"))}), "out of the data folder"},
	} {
		require.ErrorContains(t, refusal(t, plainTar(t, c.entries)), c.want)
	}
	require.ErrorContains(t, refusal(t, []byte("name,email\n")), "not an Usher backup")
}
