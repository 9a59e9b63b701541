package yamlfile

import (
	"encoding"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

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
			if resolve(item).Tag == "!!null" {
				c.add(item, "%s has an empty item", name)
			}
			c.check(item, t.Elem(), "each item of "+name)
		}
	case (kind == reflect.Struct || kind == reflect.Map) && n.Kind == yaml.MappingNode:
		c.checkMapping(n, t)
	case kind == reflect.String && n.Style == 0 && curlyQuoted.MatchString(n.Value):
		c.add(n, "%s is in curly quotes, which would be part of it: use straight ones", name)
	case !Scan(n, value):
		c.add(n, "%s must be %s%s", name, Describe(t), hint(n, t))
	}
}

// hint explains the commonest reasons for a value of the wrong shape.
func hint(n *yaml.Node, t reflect.Type) string {
	switch {
	case t.Kind() == reflect.String && n.Kind != yaml.ScalarNode:
		return ": put it in quotes"
	case t.Kind() == reflect.Struct && strings.Contains(n.Value, ":"):
		return ": put a space after each colon"
	case t.Kind() != reflect.String && n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return ", without quotes"
	}
	return ""
}

var (
	wholeNumber = regexp.MustCompile(`^[-+]?(0|[1-9][0-9_]*)$`)
	curlyQuoted = regexp.MustCompile(`^[“„‘][^“”‘’]*[”“’]$`)
)

// Scan decodes a node through a pointer. It refuses what the decoder would quietly take for something else: 2.5 for
// the whole number 2, 010 for 8, or a number that is not finite.
func Scan(n *yaml.Node, into any) bool {
	switch into := into.(type) {
	case *int:
		return wholeNumber.MatchString(n.Value) && n.Decode(into) == nil
	case *float64:
		isOctal := n.Tag == "!!int" && !wholeNumber.MatchString(n.Value)
		return !isOctal && n.Decode(into) == nil && !math.IsNaN(*into) && !math.IsInf(*into, 0)
	}
	return n.Decode(into) == nil
}

func (c *checker) checkMapping(n *yaml.Node, t reflect.Type) {
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		if first, repeated := lines[key.Value]; repeated {
			c.add(key, "%q is given twice, first at line %d", key.Value, first)
		}
		lines[key.Value] = key.Line
		if key.Tag == "!!merge" && value.Kind == yaml.SequenceNode {
			c.check(value, reflect.SliceOf(t), key.Value)
		} else if key.Tag == "!!merge" {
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
		return "a whole number, like 10"
	case kind == reflect.Float64:
		return "a number, like 0.8"
	}
	return "text"
}
