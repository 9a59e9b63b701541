package yamlfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

type sample struct {
	Name     string            `yaml:"name"`
	MaxLoad  int               `yaml:"max_load"`
	Share    float64           `yaml:"share"`
	Open     bool              `yaml:"open"`
	Wait     time.Duration     `yaml:"wait"`
	Tags     []string          `yaml:"tags"`
	Children []sample          `yaml:"children"`
	ByName   map[string]sample `yaml:"by_name"`
}

func read(text string) (sample, error) {
	s := sample{Tags: []string{"default"}}
	f, err := Parse("f", []byte(text))
	if err != nil {
		return s, err
	}
	if problems := Check[sample](f); len(problems) > 0 {
		return s, problems
	}
	return s, Decode(f, &s)
}

func TestHoweverItWasSaved(t *testing.T) {
	const clean = "name: Zoë\ntags:\n  - a\n  - |\n    two\n    lines\nmax_load: 3\n"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(windows)
		require.NoError(t, err)
		return text
	}
	for _, text := range []string{
		clean, windows, strings.ReplaceAll(clean, "\n", "\r"), "\ufeff" + clean, utf16(unicode.LittleEndian), utf16(unicode.BigEndian),
		"---\n" + clean + "...\n", clean + "---\n# nothing more\n", strings.TrimSpace(clean),
	} {
		got, err := read(text)
		require.NoError(t, err, "%q", text)
		require.Equal(t, sample{Name: "Zoë", Tags: []string{"a", "two\nlines\n"}, MaxLoad: 3}, got)
	}
}

func TestWhatIsLeftBlankKeepsItsDefault(t *testing.T) {
	for _, text := range []string{"", "# only this\n", "---\n", "tags:\n# - a\n"} {
		got, err := read(text)
		require.NoError(t, err)
		require.Equal(t, sample{Tags: []string{"default"}}, got)
	}
}

func TestAnchorsAndMerges(t *testing.T) {
	got, err := read("children:\n- &a {name: a}\n- &b {max_load: 2}\n- <<: [*a, *b]\n  open: yes\n- <<: *a\n")
	require.NoError(t, err)
	require.Equal(t, []sample{{Name: "a", MaxLoad: 2, Open: true}, {Name: "a"}}, got.Children[2:])
}

func TestEachFaultHasItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"Max-Load: 1":                       `2: unknown key "Max-Load": did you mean "max_load"?`,
		"colour: red":                       `2: unknown key "colour": the keys here are by_name, children, max_load, name, open, share, tags, wait`,
		"by_name:\n  a:\n    nmae: b":       `4: unknown key "nmae": did you mean "name"?`,
		"tags: [a]\ntags: [b]":              `3: "tags" is given twice, first at line 2`,
		"max_load: 2.5":                     "2: max_load must be a whole number, like 10",
		"max_load: 010":                     "2: max_load must be a whole number, like 10",
		`max_load: "2"`:                     "2: max_load must be a whole number, like 10, without quotes",
		"share: 0,8":                        "2: share must be a number, like 0.8",
		"share: 010":                        "2: share must be a number, like 0.8",
		"share: .nan":                       "2: share must be a number, like 0.8",
		"wait: 30":                          "2: wait must be a length of time, like 30s",
		"tags: a":                           "2: tags must be a list, like [a, b]",
		"tags:\n- a\n-\n":                   "4: tags has an empty item",
		"tags:\n- a: b":                     "3: each item of tags must be text: put it in quotes",
		"children:\n- name:a":               "3: each item of children must be a mapping of keys to values: put a space after each colon",
		"name: “a”":                         "2: name is in curly quotes, which would be part of it: use straight ones",
		"---\nname: a":                      "2: a second document starts here, and would be ignored: remove the ---",
		"name: Zo\xeb":                      "2: this line is not UTF-8: save the file as UTF-8",
		"by_name:\n\u00a0\u00a0a: {}":       "3: this line is indented with a no-break or invisible space, and YAML needs plain ones",
		"by_name:\n\ta: {}":                 "3: not valid YAML: this line is indented with a tab, and YAML needs spaces",
		"name:\u00a0a\nwait: 1s":            "2: not valid YAML: the colon has a no-break or invisible space after it, and needs a plain one",
		"by_name:\n a:\u00a0{}\n\n b: {}":   "3: not valid YAML: the colon has a no-break or invisible space after it, and needs a plain one",
		"```":                               "2: not valid YAML: remove the lines with ```, which belong to the page that this was copied from",
		"tags: [*]":                         `2: not valid YAML: put the * in quotes, as "*"`,
		"tags: *nowhere":                    "2: not valid YAML: unknown anchor 'nowhere' referenced",
		"name: Note: this":                  "2: not valid YAML: check the indentation, and put text that has a colon in quotes",
		`name: "C:\Users"`:                  "2: not valid YAML: put text that has a backslash in single quotes",
		`name: "a`:                          "2: not valid YAML: a quote is not closed",
		"tags: [a, b":                       "2: not valid YAML: did not find expected ',' or ']'",
		"name: a\x07":                       "2: not valid YAML: control characters are not allowed",
		"children:\n  - {}\n  - {}\n   - a": "5: not valid YAML: did not find expected '-' indicator: check the indentation",
		"children: &a [{children: *a}]":     "1: anchor 'a' value contains itself",
	} {
		_, err := read("open: true\n" + text + "\n\n# the end\n")
		require.ErrorAs(t, err, new(Problems), text)
		require.EqualError(t, err, "f:"+want)
	}
}

func TestAliasesCannotMultiplyTheWork(t *testing.T) {
	text := "children:\n- &n0 {name: a}\n"
	for i := range 40 {
		text += fmt.Sprintf("- &n%d {children: [*n%d, *n%[2]d]}\n", i+1, i)
	}
	_, err := read(text)
	require.EqualError(t, err, "f:1: document contains excessive aliasing")
}

func TestALargeFileIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	require.NoError(t, os.WriteFile(path, []byte(strings.Repeat("#", MaxBytes+1)), 0o600))
	_, err := Read(path)
	require.EqualError(t, err, path+":1: the file is larger than 1024 KiB")
}
