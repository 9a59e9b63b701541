package proof

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func saved(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "saved.txt")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestKeysAndCheckpointsSurviveBeingSavedAndMailed(t *testing.T) {
	signed := newRig(t).signAt(3)
	for name, change := range map[string]func(string) string{
		"as printed":  func(s string) string { return s },
		"no line end": strings.TrimSpace,
		"Notepad":     func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"PowerShell": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(s, "—", "ÔÇö"))
			return s
		},
		"Windows-1252": func(s string) string { return strings.ReplaceAll(s, "—", "\x97") },
		"quoted": func(s string) string {
			return "Here it is:\n\n> " + strings.ReplaceAll(s, "\n", " \n> ") + "\nRegards\n"
		},
		"twice": func(s string) string { return s + s },
	} {
		key, err := ReadKey(saved(t, change(signed.Key.String()+"\n")))
		require.NoError(t, err, name)
		copies, err := ReadCopies(saved(t, change(string(signed.Note))))
		require.NoError(t, err, name)
		c, err := key.OpenCheckpoint(copies[0].Note)
		require.NoError(t, err, name)
		assert.Equal(t, signed.Checkpoint, c, name)
	}
	key := signed.Key.String()
	for _, typed := range []string{key, " '" + key + "'\r\n", key[:50] + "\n" + key[50:], `{"key":"` + key + `"}`} {
		read, err := ReadKey(typed)
		require.NoError(t, err)
		assert.Equal(t, key, read.String())
	}
}

func TestABadKeyOrCheckpointFileNamesItsCause(t *testing.T) {
	signed := newRig(t).signAt(3)
	key := signed.Key.String()
	for given, cause := range map[string]string{
		key[:len(key)-1]:                       "no whole key",
		key[:len(key)-8] + "AAAAAAAA":          "changed in copying",
		"missing.pub":                          "nor a file that can be read",
		saved(t, string(signed.Note)):          "no whole key",
		saved(t, strings.Repeat(" ", 1<<17)):   "too large",
		key + newRig(t).signAt(0).Key.String(): "several keys",
	} {
		_, err := ReadKey(given)
		assert.ErrorContains(t, err, cause)
	}
	_, err := ReadCopies(saved(t, key))
	assert.ErrorContains(t, err, "no whole checkpoint")
	_, err = ReadCopies(t.TempDir())
	assert.ErrorIs(t, err, ErrNoCopies)

	other, err := signed.Attest("usher-evidence\n3\n" + signed.Root.String() + "\nnumber 1\ntime 2026-01-01T00:00:00Z\n")
	require.NoError(t, err)
	_, err = signed.Key.OpenCheckpoint(other)
	assert.ErrorContains(t, err, "not a checkpoint")
}

func TestTheCheckpointInTheFormatDocumentHolds(t *testing.T) {
	key, err := ReadKey("../../docs/format.md")
	require.NoError(t, err)
	copies, err := ReadCopies("../../docs/format.md")
	require.NoError(t, err)
	c, err := key.OpenCheckpoint(copies[0].Note)
	require.NoError(t, err)
	assert.Equal(t, string(c.Note[:len(c.text(key.Name()))]), c.text(key.Name()), "and is what this release would sign")
}
