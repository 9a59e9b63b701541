// Package template fills in the {{placeholders}} and ${secrets} of a described call, and escapes each value for the
// place where it stands. The place is worked out from the template alone, so no value can change it.
package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// Kind is what a template makes.
type Kind int

// The kinds of template.
const (
	// Text is not escaped.
	Text Kind = iota
	// URL is a path, with any query.
	URL
	Header
	JSON
)

// Template is a parsed template. The zero value makes the empty text.
type Template struct{ parts []part }

// part is text as it is sent, or else a placeholder.
type part struct {
	text, name string
	escape     func(string) (string, error)
}

var (
	slot   = regexp.MustCompile(`\{\{ *([^{} "]+) *\}\}|` + secretSlot.String())
	number = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?$`)
)

// Parse reads a template, and its secrets. Its errors never repeat the text.
func Parse(kind Kind, text string, secrets *Secrets) (t Template, err error) {
	at := place{kind: kind}
	for {
		found := slot.FindStringSubmatchIndex(text)
		literal := text
		if found != nil {
			literal = text[:found[0]]
		}
		if strings.Contains(literal, "{{") {
			return t, errors.New("has a {{ that is not a placeholder like {{company.name}}")
		}
		t.parts = append(t.parts, part{text: at.pass(literal)})
		if found == nil {
			return t, t.check(kind)
		}
		p := part{escape: at.escape()}
		if found[2] >= 0 {
			p.name = text[found[2]:found[3]]
		} else {
			if p.text, err = secrets.Expand(text[found[0]:found[1]]); err == nil && kind != Header {
				p.text, err = p.escape(p.text)
			}
			if err != nil {
				return t, err
			}
		}
		t.parts, text = append(t.parts, p), text[found[1]:]
	}
}

func (t Template) check(kind Kind) error {
	sample, _ := t.Fill(func(string) (string, error) { return "1", nil }) // 1 fits every place
	switch {
	case kind == JSON && sample != "" && !json.Valid([]byte(sample)):
		return errors.New("is not valid JSON")
	case kind == Header && strings.ContainsFunc(sample, func(r rune) bool { return r < ' ' || r == 0x7f }):
		return errors.New("has a line break or a control character")
	case kind == URL:
		if _, err := url.ParseRequestURI(sample); err != nil || t.parts[0].text == "" || sample[0] != '/' {
			return errors.New("must be a path that starts with /, and has each % as %25")
		}
	}
	return nil
}

// Names lists the placeholders.
func (t Template) Names() (names []string) {
	for _, p := range t.parts {
		if p.name != "" {
			names = append(names, p.name)
		}
	}
	return names
}

// ErrUnfit is in the error for a value that no escaping makes safe in its place.
var ErrUnfit = errors.New("the value does not fit its place")

// Fill returns the text with each placeholder's value.
func (t Template) Fill(value func(name string) (string, error)) (string, error) {
	var out strings.Builder
	for _, p := range t.parts {
		text := p.text
		if p.name != "" {
			raw, err := value(p.name)
			if err != nil {
				return "", err
			}
			if text, err = p.escape(raw); err != nil {
				return "", fmt.Errorf("{{%s}}: %w", p.name, err)
			}
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

// place is how far a template has been read.
type place struct {
	kind    Kind
	inQuery bool
	// quote is the quotation mark that is open, if any.
	quote byte
}

// pass moves over literal text, and returns it as it is sent.
func (p *place) pass(literal string) string {
	marks := `"`
	if p.kind == URL {
		literal, marks = strings.NewReplacer("%22", `"`, "%27", "'").Replace(literal), `"'`
	}
	for i := 0; i < len(literal); i++ {
		switch c := literal[i]; {
		case c == '?':
			p.inQuery = true
		case c == '\\' && p.quote == '"':
			i++
		case p.quote != 0 && c == p.quote:
			p.quote = 0
		case p.quote == 0 && strings.IndexByte(marks, c) >= 0:
			p.quote = c
		}
	}
	if p.kind == URL {
		return percent(literal, " \"#<>\\^`{|}")
	}
	return literal
}

func (p place) escape() func(string) (string, error) {
	return func(value string) (string, error) {
		switch {
		case p.kind == Text:
			return value, nil
		case p.kind == Header:
			return percent(value, `"\`), nil
		case p.quote == '"':
			quoted := Quote(value)
			value = quoted[1 : len(quoted)-1]
		case p.quote == '\'':
			value = strings.ReplaceAll(value, "'", "''")
		case p.kind == JSON && !number.MatchString(value):
			return "", fmt.Errorf("%w: outside quotes it must be a number", ErrUnfit)
		}
		switch {
		case p.kind == JSON:
			return value, nil
		case p.inQuery:
			return Query(value), nil
		case strings.Trim(value, ".") == "":
			return "", fmt.Errorf("%w: in a path it cannot be empty, or only dots", ErrUnfit)
		}
		return url.PathEscape(value), nil
	}
}

// Quote returns a JSON string, which is also how a SCIM filter takes a value.
func Quote(value string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // every string can be encoded
	return strings.TrimSuffix(out.String(), "\n")
}

// Query escapes a value for a query. Not every service reads a plus as a space.
func Query(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

// percent encodes the given bytes, and all that are not printable ASCII.
func percent(text, also string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || strings.IndexByte(also, c) >= 0 {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}
