package yamlfile

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// oddSpace is what text pasted from a web page often has, and YAML does not take for a space.
const oddSpace = `[\x{A0}\x{2000}-\x{200B}\x{202F}\x{3000}\x{FEFF}]`

var (
	lineEnd = regexp.MustCompile(`\r\n?`)
	// oddIndent would become part of the key.
	oddIndent   = regexp.MustCompile(`^ *(- *)?` + oddSpace)
	oddAfterKey = regexp.MustCompile(`^ *(- *)?[\w-]+:` + oddSpace)
	// errorPlace is the start of the parser's messages.
	errorPlace = regexp.MustCompile(`^yaml: (line \d+: )?`)
	bareStar   = regexp.MustCompile(`[\[,:-] *\* *([\],]|$)`)
)

// plainText returns a file as UTF-8 with one kind of line end, however it was saved.
func plainText(name string, text []byte) ([]byte, Problems) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), bytes.TrimPrefix(text, []byte("\ufeff")))
	if err != nil {
		return nil, Problems{{name, 1, "the file is not text: save it as UTF-8"}}
	}
	text = lineEnd.ReplaceAll(text, []byte("\n"))
	number := 0
	for line := range bytes.Lines(text) {
		switch number++; {
		case !utf8.Valid(line) || slices.Contains(line, 0):
			return nil, Problems{{name, number, "this line is not UTF-8: save the file as UTF-8"}}
		case oddIndent.Match(line):
			return nil, Problems{{name, number, "this line is indented with a no-break or invisible space, and YAML needs plain ones"}}
		}
	}
	return text, nil
}

// syntaxProblem finds the first line with which the text fails in the same way as all of it does. The parser's own
// number is often missing, or is that of the list or mapping around the fault.
func syntaxProblem(name string, text []byte, err error) Problem {
	lines := slices.Collect(bytes.Lines(text))
	i := sort.Search(len(lines)-1, func(i int) bool {
		early := syntaxError(slices.Concat(lines[:i+1]...))
		return early != nil && early.Error() == err.Error()
	})
	// A key that has no plain space after it is read as text, which may fail only at the next line with a key.
	for at := i; at >= 0; at-- {
		if oddAfterKey.Match(lines[at]) {
			return Problem{name, at + 1, "not valid YAML: the colon has a no-break or invisible space after it, and needs a plain one"}
		}
		if rest := bytes.TrimSpace(lines[at]); at < i && len(rest) > 0 && rest[0] != '#' {
			break
		}
	}
	line, cause := strings.TrimSuffix(string(lines[i]), "\n"), errorPlace.ReplaceAllString(err.Error(), "")
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		cause = "this line is indented with a tab, and YAML needs spaces"
	case strings.HasPrefix(line, "```"):
		cause = "remove the lines with ```, which belong to the page that this was copied from"
	case bareStar.MatchString(line):
		cause = `put the * in quotes, as "*"`
	case strings.HasPrefix(cause, "mapping values are not allowed"):
		cause = "check the indentation, and put text that has a colon in quotes"
	case strings.HasPrefix(cause, "found unknown escape"), strings.HasPrefix(cause, "did not find expected hex"):
		cause = "put text that has a backslash in single quotes"
	case strings.HasPrefix(cause, "found unexpected end of stream"):
		cause = "a quote is not closed"
	case cause == "did not find expected key", cause == "did not find expected '-' indicator":
		cause += ": check the indentation"
	}
	return Problem{name, i + 1, "not valid YAML: " + cause}
}

func syntaxError(text []byte) (err error) {
	for dec := yaml.NewDecoder(bytes.NewReader(text)); err == nil; {
		err = dec.Decode(new(yaml.Node))
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
