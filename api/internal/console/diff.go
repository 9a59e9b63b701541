package console

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// leaf is one plain value of a state.
type leaf struct{ Path, Value string }

// leaves lists a JSON value's plain values in their order. An empty list, object or text is no value.
func leaves(state []byte) (list []leaf) {
	dec := jsontext.NewDecoder(bytes.NewReader(state), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var read func(path string) bool
	read = func(path string) bool {
		token, err := dec.ReadToken()
		if err != nil {
			return false
		}
		kind := token.Kind()
		if kind != '{' && kind != '[' {
			if text := token.String(); kind != 'n' && text != "" {
				list = append(list, leaf{path, text})
			}
			return true
		}
		for i := 0; dec.PeekKind() != '}' && dec.PeekKind() != ']'; i++ {
			inner := path + "[" + strconv.Itoa(i) + "]"
			if kind == '{' {
				name, err := dec.ReadToken()
				if err != nil {
					return false
				}
				inner = strings.TrimPrefix(path+"."+name.String(), ".")
			}
			if !read(inner) {
				return false
			}
		}
		_, err = dec.ReadToken()
		return err == nil
	}
	read("")
	return list
}

// change is one value that a delta added, replaced or removed.
type change struct{ Path, Old, New string }

func diff(before, after []byte) (changes []change) {
	if bytes.Equal(before, after) {
		return nil
	}
	earlier, old := leaves(before), map[string]string{}
	for _, l := range earlier {
		old[l.Path] = l.Value
	}
	for _, l := range leaves(after) {
		if old[l.Path] != l.Value {
			changes = append(changes, change{l.Path, old[l.Path], l.Value})
		}
		delete(old, l.Path)
	}
	for _, l := range earlier {
		if value, gone := old[l.Path]; gone {
			changes = append(changes, change{Path: l.Path, Old: value})
		}
	}
	return changes
}

// section is one top-level part of a state.
type section struct {
	Name    string
	Values  []stateValue
	Changed bool
}

type stateValue struct {
	leaf
	Changed bool
}

func sections(state []byte, changes []change) (list []section) {
	changed := map[string]bool{}
	for _, c := range changes {
		changed[c.Path] = true
	}
	for _, l := range leaves(state) {
		name, rest, nested := strings.Cut(l.Path, ".")
		if !nested {
			rest = name
		}
		if len(list) == 0 || list[len(list)-1].Name != name {
			list = append(list, section{Name: name})
		}
		last := &list[len(list)-1]
		last.Values, last.Changed = append(last.Values, stateValue{leaf{rest, l.Value}, changed[l.Path]}), last.Changed || changed[l.Path]
	}
	return list
}
