package domain

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// State is a workflow's state, a snapshot of it or a delta to it: a JSON object with no white space and no needless
// escapes. It is never changed in place. Members keep the order in which they first appeared, so the same deltas
// always give the same bytes, and checksums need no canonical form.
type State []byte

// NewState checks that raw is a JSON object, and brings it into a State's form.
func NewState(raw []byte) (State, error) {
	value := jsontext.Value(slices.Clone(raw))
	if err := value.Format(); err != nil {
		return nil, fmt.Errorf("read state: %w", err)
	}
	if value.Kind() != '{' {
		return nil, fmt.Errorf("read state: want an object, got %s", value.Kind())
	}
	return State(value), nil
}

// Apply returns the state after a delta, which is a JSON merge patch (RFC 7396).
func (s State) Apply(delta State) State {
	if len(delta) == 0 {
		return s
	}
	return merge(s, delta)
}

func merge(target, patch []byte) []byte {
	if !isObject(patch) || !isObject(target) && !bytes.Contains(patch, []byte("null")) {
		return patch
	}
	merged := members(target)
	index := make(map[string]int, len(merged))
	for i, m := range merged {
		index[string(m.name)] = i
	}
	for _, p := range members(patch) {
		i, exists := index[string(p.name)]
		switch remove := string(p.value) == "null"; {
		case exists && remove:
			merged[i].value = nil
		case exists:
			merged[i].value = merge(merged[i].value, p.value)
		case !remove:
			merged = append(merged, member{p.name, merge(nil, p.value)})
		}
	}
	return join(merged)
}

// mergePatches joins two deltas that touch different top-level members, keeping their nulls.
func mergePatches(a, b State) State { return join(append(members(a), members(b)...)) }

// Select returns the snapshot that holds only the given paths.
func (s State) Select(paths Paths) State {
	if slices.Contains(paths, everything) {
		return s
	}
	kept := members(s)
	for i, m := range kept {
		switch whole, within := paths.under(m.name); {
		case whole:
		case len(within) > 0 && isObject(m.value):
			kept[i].value = State(m.value).Select(within)
		default:
			kept[i].value = nil
		}
	}
	return join(kept)
}

// without returns the state less the given paths.
func (s State) without(paths Paths) State {
	kept := members(s)
	for i, m := range kept {
		if whole, within := paths.under(m.name); whole {
			kept[i].value = nil
		} else if len(within) > 0 && isObject(m.value) {
			kept[i].value = State(m.value).without(within)
		}
	}
	return join(kept)
}

// Outside returns the first path that a delta touches beyond the given ones, if there is one.
func (s State) Outside(paths Paths) (path string, found bool) {
	for _, m := range members(s) {
		whole, within := paths.under(m.name)
		if whole {
			continue
		}
		if len(within) == 0 || !isObject(m.value) {
			return string(m.name), true
		}
		if path, found := State(m.value).Outside(within); found {
			return string(m.name) + "." + path, true
		}
	}
	return "", false
}

// At returns the JSON value at a path, or nil if there is none.
func (s State) At(path string) []byte {
	value := []byte(s)
	for name := range strings.SplitSeq(path, ".") {
		all := members(value)
		i := slices.IndexFunc(all, func(m member) bool { return string(m.name) == name })
		if i < 0 {
			return nil
		}
		value = all[i].value
	}
	return value
}

// Paths are places in the state, such as "provisioning.workspace". Each covers all that lies beneath it.
type Paths []string

// everything, as a path to read, covers the whole state.
const everything = "*"

// under tells whether the member is covered whole, and otherwise which paths lie within it.
func (ps Paths) under(name []byte) (whole bool, within Paths) {
	for _, p := range ps {
		first, rest, nested := strings.Cut(p, ".")
		if first != string(name) {
			continue
		}
		if !nested {
			return true, nil
		}
		within = append(within, rest)
	}
	return false, within
}

func (ps Paths) covers(path string) bool {
	return slices.ContainsFunc(ps, func(p string) bool {
		return p == everything || p == path || strings.HasPrefix(path, p+".")
	})
}

// member is one member of an object. The name is as written, without its quotes.
type member struct{ name, value []byte }

func isObject(value []byte) bool { return len(value) > 0 && value[0] == '{' }

// members splits an object that is in a State's form. It trusts that form, which makes it several times faster
// than a decoder, and it runs on every step of every workflow.
func members(object []byte) []member {
	if !isObject(object) {
		return nil
	}
	list := make([]member, 0, 8)
	depth, start, colon := 0, 1, 0
	for i := 1; i < len(object); i++ {
		switch c := object[i]; {
		case c == '"':
			i = stringEnd(object, i)
		case c == '{' || c == '[':
			depth++
		case depth > 0:
			if c == '}' || c == ']' {
				depth--
			}
		case c == ':':
			colon = i
		case (c == ',' || c == '}') && colon > start+1:
			list = append(list, member{object[start+1 : colon-1], object[colon+1 : i]})
			start = i + 1
		}
	}
	return list
}

// stringEnd returns the place of the quote that closes the string that opens at i.
func stringEnd(text []byte, i int) int {
	for {
		n := bytes.IndexByte(text[i+1:], '"')
		if n < 0 {
			return len(text)
		}
		i += 1 + n
		escapes := 0
		for text[i-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return i
		}
	}
}

// join writes an object, leaving out the members that have no value.
func join(list []member) []byte {
	size := 2
	for _, m := range list {
		size += len(m.name) + len(m.value) + 4
	}
	out := append(make([]byte, 0, size), '{')
	for _, m := range list {
		if m.value == nil {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(append(append(append(out, '"'), m.name...), '"', ':'), m.value...)
	}
	return append(out, '}')
}
