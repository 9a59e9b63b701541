package webhook

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// value is a part of a record. A number is kept as it was written, so that a long id loses no digit.
type value struct {
	text    string
	items   []value
	members map[string]value
	// form marks a form's fields, whose names may hold dots and brackets.
	form bool
}

// parseValue returns nothing for what is not JSON.
func parseValue(raw []byte) value {
	v, err := readValue(jsontext.NewDecoder(bytes.NewReader(raw), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
	if err != nil {
		return value{}
	}
	return v
}

func readValue(dec *jsontext.Decoder) (v value, err error) {
	token, err := dec.ReadToken()
	if err != nil {
		return v, err
	}
	kind := token.Kind()
	switch kind {
	case 'n':
		return v, nil
	case '{':
		v.members = map[string]value{}
	case '[':
	default:
		return value{text: token.String()}, nil
	}
	for dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		next, err := readValue(dec)
		if err == nil && kind == '{' {
			v.members[next.text], err = readValue(dec)
		} else {
			v.items = append(v.items, next)
		}
		if err != nil {
			return v, err
		}
	}
	_, err = dec.ReadToken()
	return v, err
}

// step is one move along a path: to a member or an index, to every item, or to the items that pass a test.
type step struct {
	key   string
	every bool
	test  []step
	want  string
	// through is the path's text as far as this step.
	through string
}

var (
	stepPattern = regexp.MustCompile(`^(?:\.?([^.\[\]{}|"=]+)|\["([^"]+)"\]|\[([^\[\]=]*)\]|\[([^\[\]=]+)=([^\[\]]*)\])`)
	errPath     = errors.New(`has a path that cannot be read: paths look like deal.name, people[0].email, people[].email or answers[field.ref=company].text`)
)

func parsePath(text string) (path []step, err error) {
	text = strings.TrimSpace(text)
	for end := 0; end < len(text) || len(path) == 0; {
		found := stepPattern.FindStringSubmatch(text[end:])
		if found == nil {
			return nil, errPath
		}
		end += len(found[0])
		s := step{key: cmp.Or(found[1], found[2], found[3]), every: found[0] == "[]", want: strings.Trim(found[5], ` "`), through: text[:end]}
		if found[4] != "" {
			if s.test, err = parsePath(found[4]); err != nil {
				return nil, err
			}
		}
		path = append(path, s)
	}
	return path, nil
}

// follow returns what a path leads to. An item that lacks the rest of the path keeps its place, empty.
func follow(from value, path []step) []value {
	if len(path) == 0 {
		if len(from.items) > 0 {
			return from.items
		}
		return []value{from}
	}
	if from.form {
		for i, s := range slices.Backward(path) {
			if field, ok := from.members[s.through]; ok {
				return follow(field, path[i+1:])
			}
		}
	}
	if text := strings.TrimSpace(from.text); strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		from = parseValue([]byte(text))
	}
	s, rest := path[0], path[1:]
	if index, err := strconv.Atoi(s.key); err == nil && index >= 0 && index < len(from.items) {
		return follow(from.items[index], rest)
	}
	if !s.every && s.test == nil {
		return follow(from.members[s.key], rest)
	}
	if from.text != "" { // a form's list of one
		from.items = []value{from}
	}
	var found []value
	for _, item := range from.items {
		if s.every || slices.ContainsFunc(follow(item, s.test), func(v value) bool { return strings.EqualFold(strings.TrimSpace(v.text), s.want) }) {
			found = append(found, follow(item, rest)...)
		}
	}
	return found
}

// template is text around slots. A slot lists paths, of which the first with a value counts.
type template struct {
	texts []string
	slots [][][]step
}

func parseTemplate(text string) (t template, err error) {
	for {
		before, rest, open := strings.Cut(text, "{")
		slot, after, closed := strings.Cut(rest, "}")
		if open != closed || strings.Contains(before, "}") {
			return template{}, errors.New("has a brace with no partner")
		}
		if t.texts, text = append(t.texts, before), after; !open {
			return t, nil
		}
		var paths [][]step
		for each := range strings.SplitSeq(slot, "|") {
			path, err := parsePath(each)
			if err != nil {
				return template{}, err
			}
			paths = append(paths, path)
		}
		t.slots = append(t.slots, paths)
	}
}

// lookUp returns each slot's values, or nil for one that has none.
func (t template) lookUp(root value) [][]string {
	all := make([][]string, len(t.slots))
	for i, paths := range t.slots {
		for _, path := range paths {
			var texts []string
			for _, v := range follow(root, path) {
				texts = append(texts, strings.TrimSpace(v.text))
			}
			if all[i] == nil && cmp.Or(texts...) != "" {
				all[i] = texts
			}
		}
	}
	return all
}

// fill gives nothing if there are slots and all are empty, so that no label stands without its value.
func (t template) fill(values []string) string {
	if len(values) > 0 && cmp.Or(values...) == "" {
		return ""
	}
	text := t.texts[0]
	for i, v := range values {
		text += v + t.texts[i+1]
	}
	return strings.TrimSpace(text)
}

// one joins a slot's several values with commas.
func (t template) one(root value) string {
	var values []string
	for _, texts := range t.lookUp(root) {
		values = append(values, strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), ", "))
	}
	return t.fill(values)
}

// each fills the template once for each item of a list.
func (t template) each(root value) (filled []string) {
	const most = 1000 // past any list's limit, so that the record is still refused for it
	all := t.lookUp(root)
	for n := 0; n < most; n++ {
		values, more := make([]string, len(all)), n == 0
		for i, texts := range all {
			if n < len(texts) {
				values[i], more = texts[n], true
			}
		}
		if !more {
			break
		}
		filled = append(filled, t.fill(values))
	}
	return filled
}

// complete reports whether there are slots, and each has a value.
func (t template) complete(root value) bool {
	return len(t.slots) > 0 && !slices.ContainsFunc(t.lookUp(root), func(texts []string) bool { return texts == nil })
}
