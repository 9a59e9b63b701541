// Package yamlfile reads YAML that people write, and names the line of everything that is wrong with it.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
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

// Parse parses text. An empty text is an empty mapping.
func Parse(name string, text []byte) (File, error) {
	f := File{Name: name, Root: &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Line: 1}}
	if len(text) > MaxBytes {
		return f, Problems{{name, 1, fmt.Sprintf("the file is larger than %d KiB", MaxBytes>>10)}}
	}
	text, problem := plainText(name, text)
	if problem != nil {
		return f, problem
	}
	dec := yaml.NewDecoder(bytes.NewReader(text))
	for found := false; ; {
		var doc yaml.Node
		switch err := dec.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return f, nil
		case err != nil:
			return f, Problems{syntaxProblem(name, text, err)}
		case len(doc.Content) == 0 || doc.Content[0].Tag == "!!null":
		case found:
			return f, Problems{{name, doc.Line, "a second document starts here, and would be ignored: remove the ---"}}
		default:
			f.Root, found = doc.Content[0], true
			dropBlanks(f.Root)
		}
	}
}

// dropBlanks removes each key that has nothing after its colon, as when the lines beneath it are commented out. The
// decoder would clear some defaults for it, and keep others. A written null stays.
func dropBlanks(n *yaml.Node) {
	if n.Kind == yaml.MappingNode {
		kept := n.Content[:0]
		for pair := range slices.Chunk(n.Content, 2) {
			if value := pair[1]; value.Tag != "!!null" || value.Value != "" || n.Style == yaml.FlowStyle {
				kept = append(kept, pair...)
			}
		}
		n.Content = kept
	}
	for _, child := range n.Content {
		dropBlanks(child)
	}
}

// Decode reads the file into a value. Check says more about the same faults, so call that first.
func Decode[T any](f File, into *T) error {
	if err := f.Root.Decode(into); err != nil {
		return Problems{{f.Name, f.Root.Line, strings.TrimPrefix(err.Error(), "yaml: ")}}
	}
	return nil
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
		} else if itemName(resolve(item)) == key {
			return item, item.Line
		}
	}
	return nil, 0
}

func itemName(item *yaml.Node) string {
	if item.Kind == yaml.MappingNode {
		if name, _ := Child(item, "name"); name != nil {
			return name.Value
		}
	}
	return item.Value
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
