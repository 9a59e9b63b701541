// Package webhook turns what another system sends, such as a CRM or a form tool, into applications.
package webhook

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/api/internal/flat"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// MaxBytes bounds a request's body, unless that is a form with files.
const MaxBytes = 1 << 20

const maxRecords = 100

// Config describes one system. A template is text in which each {path} stands for a value of the record.
type Config struct {
	Secret string `yaml:"secret"`
	// Auth is "token" (the default), "hmac" or "standard". Header is where the token or the HMAC comes.
	Auth   string `yaml:"auth"`
	Header string `yaml:"header"`
	// Trusted lets a record claim a priority and be approved with no person. Leave it off for a public form.
	Trusted bool `yaml:"trusted"`
	// ID is the template of what tells a record from all others. Without it, a record is a repeat only if all of it is.
	ID string `yaml:"id"`
	// When holds paths and the values that they must have. Any other record is ignored.
	When map[string]string `yaml:"when"`
	// Fields holds a template for each of the application's fields.
	Fields map[string]string `yaml:"fields"`
	// Values translates, for a field, the system's words into Usher's.
	Values map[string]map[string]string `yaml:"values"`
}

// Fault is a setting that is wrong, by its keys.
type Fault struct {
	Keys []string
	Rule string
}

// Source is a system that may send webhooks.
type Source struct {
	cfg    Config
	key    []byte
	id     template
	when   map[string]template
	fields map[string]template
}

// New returns the source, or else all that is wrong with its settings. No fault quotes the secret.
func New(cfg Config) (*Source, []Fault) {
	s := &Source{cfg: cfg, when: map[string]template{}, fields: map[string]template{}}
	faults := s.prepareSecret()
	compile := func(text string, keys ...string) template {
		t, err := parseTemplate(text)
		if err != nil {
			faults = append(faults, Fault{keys, err.Error()})
		}
		return t
	}
	if s.id = compile(cfg.ID, "id"); cfg.ID != "" && !strings.Contains(cfg.ID, "{") {
		faults = append(faults, Fault{[]string{"id"}, `would be the same for every record: write a path in braces, like "{id}"`})
	}
	for _, path := range slices.Sorted(maps.Keys(cfg.When)) {
		s.when[path] = compile("{"+strings.Trim(path, "{}")+"}", "when", path)
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Fields)) {
		if known, _ := flat.Known(name); !known {
			faults = append(faults, Fault{[]string{"fields", name}, "is not a field of an application, such as company.name, users[].email or custom.anything"})
		}
		s.fields[name] = compile(cfg.Fields[name], "fields", name)
	}
	for _, name := range []string{"company.name", "contact.email"} {
		if !strings.Contains(cfg.Fields[name], "{") {
			faults = append(faults, Fault{[]string{"fields", name}, `is required, with a path in braces, like "{organization.name}"`})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Values)) {
		if _, mapped := cfg.Fields[name]; !mapped {
			faults = append(faults, Fault{[]string{"values", name}, "is not under fields"})
		}
	}
	if len(faults) > 0 {
		return nil, faults
	}
	return s, nil
}

// Trusted reports whether the system vouches for its records.
func (s *Source) Trusted() bool { return s.cfg.Trusted }

// Record is one of a system's records, mapped.
type Record struct {
	// Wanted is false for a record that the conditions rule out.
	Wanted bool
	// ID is the record's own if Named is set, and otherwise a hash of the record.
	ID    string
	Named bool
	// Application has not been checked.
	Application onboarding.Application
	// JSON is the record as it came, if it came as JSON.
	JSON []byte
}

// FromJSON maps an object, or each object of a list.
func (s *Source) FromJSON(body []byte) ([]Record, error) {
	var list []json.RawMessage
	switch body = bytes.TrimSpace(body); {
	case json.Valid(body) && body[0] == '{':
		list = append(list, body)
	case json.Unmarshal(body, &list) != nil || list == nil:
		return nil, errors.New("must be a JSON object, a list of them, or a form")
	}
	if len(list) > maxRecords {
		return nil, fmt.Errorf("has %d records, and the limit is %d", len(list), maxRecords)
	}
	records := make([]Record, len(list))
	for i, raw := range list {
		records[i] = s.record(parseValue(raw), raw)
		records[i].JSON = raw
	}
	return records, nil
}

// FromForm maps a form. A path's first key is a field's whole name, and a field that holds JSON can be looked into.
func (s *Source) FromForm(fields url.Values) Record {
	root := value{form: true, members: map[string]value{}}
	for name, texts := range fields {
		var field value
		for _, text := range texts {
			field.items = append(field.items, value{text: text})
		}
		if len(texts) == 1 {
			field = field.items[0]
		}
		root.members[name] = field
	}
	return s.record(root, []byte(fields.Encode()))
}

func (s *Source) record(root value, raw []byte) Record {
	for path, t := range s.when {
		if !strings.EqualFold(t.one(root), strings.TrimSpace(s.cfg.When[path])) {
			return Record{}
		}
	}
	r := Record{Wanted: true, ID: s.id.one(root), Named: s.id.complete(root)}
	if !r.Named { // or every record that lacks the id would repeat the first
		r.ID = fmt.Sprintf("\n%x", sha256.Sum256(raw))
	}
	fields := url.Values{}
	for name, t := range s.fields {
		values := []string{t.one(root)}
		if _, many := flat.Known(name); many {
			values = t.each(root)
		}
		for i, found := range values {
			if ours, listed := s.cfg.Values[name][found]; listed {
				values[i] = ours
			}
		}
		fields[name] = values
	}
	s.spreadConstants(fields)
	r.Application, _ = flat.Application(fields) // the names were checked
	return r
}

// spreadConstants gives a fixed value, such as a role, to each entry that the list's other fields have filled.
func (s *Source) spreadConstants(fields url.Values) {
	for name, t := range s.fields {
		if _, many := flat.Known(name); !many || len(t.slots) > 0 {
			continue
		}
		list := name[:strings.IndexAny(name, "[.")]
		fixed := fields.Get(name)
		fields[name] = nil
		for other, t := range s.fields {
			if _, many := flat.Known(other); !many || len(t.slots) == 0 || !strings.HasPrefix(other, list) {
				continue
			}
			for i, found := range fields[other] {
				if i == len(fields[name]) {
					fields.Add(name, "")
				}
				if found != "" {
					fields[name][i] = fixed
				}
			}
		}
	}
}
