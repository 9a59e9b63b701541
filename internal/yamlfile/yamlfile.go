// Package yamlfile reads YAML that people write, and names the line of everything that is wrong with it.
package yamlfile

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxBytes is the size of the largest file.
const MaxBytes = 1 << 20

// Problem is one thing wrong, at one line.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Problems is all that is wrong with some files.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
	}
	return strings.Join(lines, "\n")
}

// File is a parsed file.
type File struct {
	Name string
	Root *yaml.Node
}

// Read parses a file. What is wrong with its text comes as Problems.
func Read(path string) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, MaxBytes+1))
	if err != nil {
		return File{}, err
	}
	return Parse(path, text)
}

var syntaxLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// Parse parses text. An empty text is an empty mapping.
func Parse(name string, text []byte) (File, error) {
	f := File{Name: name, Root: &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Line: 1}}
	if len(text) > MaxBytes {
		return f, Problems{{name, 1, fmt.Sprintf("the file is larger than %d KiB", MaxBytes>>10)}}
	}
	dec := yaml.NewDecoder(bytes.NewReader(text))
	for found := false; ; {
		var doc yaml.Node
		switch err := dec.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return f, nil
		case err != nil:
			return f, Problems{syntaxProblem(name, text, err)}
		case doc.Content[0].Tag == "!!null":
		case found:
			return f, Problems{{name, doc.Line, "a second document starts here, and would be ignored: remove the ---"}}
		default:
			f.Root, found = doc.Content[0], true
		}
	}
}

func syntaxProblem(name string, text []byte, err error) Problem {
	p := Problem{File: name, Line: 1, Message: "not valid YAML: " + syntaxLine.ReplaceAllString(err.Error(), "")}
	if match := syntaxLine.FindStringSubmatch(err.Error()); match != nil && match[1] != "" {
		p.Line, _ = strconv.Atoi(match[1])
	}
	if strings.Contains(p.Message, "UTF-8") {
		p.Message += " (save the file as UTF-8)"
	}
	for i, line := range bytes.Split(text, []byte("\n")) {
		if i+1 >= p.Line && i <= p.Line && bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")) {
			return Problem{name, i + 1, "this line is indented with a tab, and YAML needs spaces"}
		}
	}
	return p
}

// Check returns the unknown keys, repeated keys and wrong values that keep the file from being read as a T.
func Check[T any](f File) Problems {
	c := checker{file: f.Name, seen: map[visit]bool{}}
	c.check(f.Root, reflect.TypeFor[T](), "the file")
	return c.problems
}

type checker struct {
	file     string
	problems Problems
	// seen keeps aliases from multiplying the work.
	seen map[visit]bool
}

type visit struct {
	node *yaml.Node
	as   reflect.Type
}

func (c *checker) add(n *yaml.Node, format string, args ...any) {
	c.problems = append(c.problems, Problem{c.file, n.Line, fmt.Sprintf(format, args...)})
}

// selfReader is a type that reads its own YAML.
type selfReader interface{ UnmarshalYAML(func(any) error) error }

func (c *checker) check(n *yaml.Node, t reflect.Type, name string) {
	n = resolve(n)
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if n.Tag == "!!null" || c.seen[visit{n, t}] {
		return
	}
	c.seen[visit{n, t}] = true
	value := reflect.New(t).Interface()
	_, isText := value.(encoding.TextUnmarshaler)
	_, readsItself := value.(selfReader)
	switch kind := t.Kind(); {
	case isText && n.Kind == yaml.ScalarNode:
		if err := value.(encoding.TextUnmarshaler).UnmarshalText([]byte(n.Value)); err != nil {
			c.add(n, "%s: %v", name, err)
		}
	case !readsItself && kind == reflect.Slice && n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			c.check(item, t.Elem(), name)
		}
	case (kind == reflect.Struct || kind == reflect.Map) && n.Kind == yaml.MappingNode:
		c.checkMapping(n, t)
	case n.Decode(value) != nil:
		c.add(n, "%s must be %s", name, Describe(t))
	}
}

func (c *checker) checkMapping(n *yaml.Node, t reflect.Type) {
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		if first, repeated := lines[key.Value]; repeated {
			c.add(key, "%q is given twice, first at line %d", key.Value, first)
		}
		lines[key.Value] = key.Line
		if key.Tag == "!!merge" {
			c.check(value, t, key.Value)
		} else if t.Kind() == reflect.Map {
			c.check(value, t.Elem(), key.Value)
		} else if field, known := Fields(t)[key.Value]; known {
			c.check(value, field.Type, key.Value)
		} else {
			c.add(key, "unknown key %q: %s", key.Value, Suggest(key.Value, slices.Sorted(maps.Keys(Fields(t)))))
		}
	}
}

// Fields returns a struct's fields by their keys.
func Fields(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
			fields[key] = field
		}
	}
	return fields
}

// Describe says what a value of the type looks like.
func Describe(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t.Name() == "Duration":
		return "a length of time, like 30s"
	case kind == reflect.Struct || kind == reflect.Map || t.Name() == "Schema":
		return "a mapping of keys to values"
	case kind == reflect.Slice:
		return "a list, like [a, b]"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Int:
		return "a whole number"
	case kind == reflect.Float64:
		return "a number, like 0.8"
	}
	return "text"
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// Child returns what a key leads to: in a mapping its value, and in a list the last item that is the key or has it as
// its name. It also returns the line on which that starts.
func Child(n *yaml.Node, key string) (*yaml.Node, int) {
	if n == nil {
		return nil, 0
	}
	n = resolve(n)
	for i, item := range slices.Backward(n.Content) {
		if n.Kind == yaml.MappingNode {
			if i%2 == 0 && item.Value == key {
				return resolve(n.Content[i+1]), item.Line
			}
		} else if name, _ := Child(item, "name"); item.Value == key || name != nil && name.Value == key {
			return item, item.Line
		}
	}
	return nil, 0
}

// Line follows keys as far as the file has them, and returns the line reached and how many were followed.
func (f File) Line(keys ...string) (line, followed int) {
	n, line := f.Root, f.Root.Line
	for i, key := range keys {
		child, at := Child(n, key)
		if child == nil {
			return line, i
		}
		n, line = child, at
	}
	return line, len(keys)
}
