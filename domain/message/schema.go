package message

import (
	"bytes"
	_ "embed" // the schemas
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// AssignmentSchema is the JSON Schema of an assignment.
//
//go:embed assignment.schema.json
var AssignmentSchema string

// ReportSchema is the JSON Schema of a report.
//
//go:embed report.schema.json
var ReportSchema string

// maxDepth bounds the nesting of a state, and with it the cost of merging one.
const maxDepth = 64

var (
	assignmentSchema = sync.OnceValue(func() schema { return mustCompile(AssignmentSchema) })
	reportSchema     = sync.OnceValue(func() schema { return mustCompile(ReportSchema) })
)

// schema is a published schema, with its quick test.
type schema struct {
	*jsonschema.Schema
	met test
}

func mustCompile(source string) schema {
	const url = "urn:usher:message"
	c := jsonschema.NewCompiler()
	c.AssertFormat()
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(source))
	if err == nil {
		err = c.AddResource(url, doc)
	}
	if err != nil {
		panic(err)
	}
	compiled := c.MustCompile(url)
	return schema{compiled, testFor(compiled)}
}

// object is a JSON object in the form that the validator takes.
type object = map[string]any

// document is a message, parsed once: the tree that was validated is the one that fills the struct.
type document struct {
	root object
	// raw holds the members that stay as bytes. The schemas ask only that they be objects.
	raw map[string]json.RawMessage
}

func parse(body []byte, schema schema) (document, error) {
	if len(body) > MaxBytes {
		return document{}, fmt.Errorf("%w: larger than %d bytes", ErrUnreadable, MaxBytes)
	}
	doc := document{root: make(object, 14), raw: make(map[string]json.RawMessage, 1)}
	if err := jsonv2.Unmarshal(body, &doc); err != nil {
		return document{}, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	if schema.met(doc.root) {
		return doc, nil
	}
	if err := schema.Validate(doc.root); err != nil {
		// The first line names the schema, and the rest say what is wrong and where.
		_, causes, _ := strings.Cut(err.Error(), "\n")
		return document{}, fmt.Errorf("%w: %s", ErrUnreadable, strings.Join(strings.Fields(strings.ReplaceAll(causes, "- at", "at")), " "))
	}
	return doc, nil
}

// UnmarshalJSONFrom reads the top level of a message.
func (d *document) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if token, err := dec.ReadToken(); err != nil || token.Kind() != '{' {
		return errors.Join(err, errors.New("not a JSON object"))
	}
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		if (name == "state_object" || name == "input_schema") && dec.PeekKind() == '{' {
			value, err := dec.ReadValue()
			if err != nil {
				return err
			}
			if tooDeep(value) {
				return fmt.Errorf("%s is nested more than %d deep", name, maxDepth)
			}
			d.raw[name], d.root[name] = bytes.Clone(value), object{}
			continue
		}
		if d.root[name], err = readValue(dec); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

// readValue spares text, which most members are, the unmarshaler's reflection.
func readValue(dec *jsontext.Decoder) (any, error) {
	if dec.PeekKind() == '"' {
		token, err := dec.ReadToken()
		return token.String(), err
	}
	var value any
	err := jsonv2.UnmarshalDecode(dec, &value)
	return value, err
}

func tooDeep(value []byte) bool {
	if bytes.Count(value, []byte("{"))+bytes.Count(value, []byte("[")) <= maxDepth {
		return false
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(value))
	for dec.StackDepth() <= maxDepth {
		if _, err := dec.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// member returns a member whose type the schema has vouched for, or its zero value if it is absent.
func member[T any](o object, name string) T {
	v, _ := o[name].(T)
	return v
}

func items[T any](o object, name string) []T {
	var list []T
	for _, item := range member[[]any](o, name) {
		if v, ok := item.(T); ok {
			list = append(list, v)
		}
	}
	return list
}

func timeMember(o object, name string) time.Time {
	text := member[string](o, name)
	if text == "" {
		return time.Time{}
	}
	t, _ := time.Parse(time.RFC3339Nano, strings.ToUpper(text))
	return t.UTC()
}
