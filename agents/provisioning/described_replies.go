package provisioning

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// maxValueBytes bounds what one value of a reply adds to the state.
const maxValueBytes = 4096

// node is a JSON value, or nil where there is none.
type node json.RawMessage

// at follows a dotted path of names and list positions. A name may itself have dots.
func (n node) at(path string) node {
	if path == "" || path == "." {
		return n
	}
	var list []json.RawMessage
	var object map[string]json.RawMessage
	if json.Unmarshal(n, &object) == nil {
		for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '.') {
			if member, ok := object[path[:end]]; ok {
				return node(member).at(strings.TrimPrefix(path[end:], "."))
			}
		}
	} else if json.Unmarshal(n, &list) == nil {
		first, rest, _ := strings.Cut(path, ".")
		if i, err := strconv.Atoi(first); err == nil && i >= 0 && i < len(list) {
			return node(list[i]).at(rest)
		}
	}
	return nil
}

// text returns the string, number or boolean at a path, a number digit for digit. Anything else is empty.
func (n node) text(path string) (text string) {
	if path == "" {
		return ""
	}
	value := n.at(path)
	if json.Unmarshal(value, &text) == nil || !json.Valid(value) || value[0] == '{' || value[0] == '[' {
		return text
	}
	return string(value)
}

// items returns the resources in the reply to a look-up or a read. An empty list is never a 404, so that a wrong
// address cannot pass for a finished undo.
func (c *call) items(r reply) (items []node, err error) {
	if c.list == "" && r.gone() {
		return nil, nil
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	found := node(r.Body).at(c.list + c.item)
	if strings.TrimSpace(string(found)) == "null" {
		return nil, nil
	}
	if c.list == "" {
		return []node{found}, nil
	}
	var list []json.RawMessage
	if json.Unmarshal(found, &list) != nil {
		return nil, r.unexpected("list at " + c.list)
	}
	for _, item := range list {
		items = append(items, node(item))
	}
	return items, nil
}

func (d *described) resourceIn(r reply, item node) (*resource, error) {
	f := d.fields
	found := &resource{id: item.text(f.ID), key: item.text(f.Key), email: item.text(f.Email), name: item.text(f.Name), role: item.text(f.Role), url: item.text(f.URL)}
	switch word := item.text(f.Status); {
	case found.id == "":
		return nil, r.unexpected(f.ID)
	case f.Status == "", oneOf(d.states.Active, word):
		found.status = onboarding.Active
	case oneOf(d.states.Suspended, word):
		found.status = onboarding.Suspended
	case oneOf(d.states.Removed, word):
		found.status = onboarding.Removed
	case word == "":
		return nil, r.unexpected(f.Status)
	}
	return found, nil
}

func oneOf(words []string, word string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(w, word) })
}

// keepValues notes the values that a reply has for the subject, once it has checked all that may be recorded of it.
func (d *described) keepValues(r reply, item node, s *subject) error {
	check := func(path string) error {
		if text := item.text(path); len(text) > maxValueBytes || d.secrets.In(text, r.token) {
			return agents.Permanent(d.name+"_bad_value", fmt.Errorf(
				"%s answered with a credential, or more than %d bytes, at %s, which Usher will not record: check %s", d.name, maxValueBytes, path, d.setting))
		}
		return nil
	}
	for _, path := range []string{d.fields.ID, d.fields.Name, d.fields.URL} {
		if err := check(path); err != nil {
			return err
		}
	}
	for name, path := range d.values {
		if err := check(path); err != nil {
			return err
		}
		if text := item.text(path); text != "" {
			s.values[name] = text
		}
	}
	return nil
}
