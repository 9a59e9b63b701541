package mask

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON masks every string, member name and number in a JSON value. A masked number becomes a string, and a
// member's name counts as the label of its value, and so of "value" in {"invoice_number": {"value": 1}}. Names that would
// come out alike get " (2)", " (3)" and so on.
//
// When there is nothing to mask it returns raw itself, and does not check that raw is valid JSON.
func JSON(raw []byte) ([]byte, bool, error) {
	if clean(raw) {
		return raw, false, nil
	}
	masked, err := rewrite(raw)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		// The decoder's own message quotes member names, which may be the very thing to hide.
		return nil, false, fmt.Errorf("mask: invalid JSON at byte %d", syntax.ByteOffset)
	}
	return masked, err == nil, err
}

// clean reports whether raw holds nothing to mask. It allocates only for a string that has digits enough to
// matter and also an escape or a character outside ASCII.
func clean(raw []byte) bool {
	var last, name, outer []byte
	for i := 0; i < len(raw); {
		start := i
		switch c := raw[i]; {
		case c == '"':
			for i++; i < len(raw) && raw[i] != '"'; i++ {
				if raw[i] == '\\' {
					i++
				}
			}
			if i++; i > len(raw) {
				return false
			}
		case c == '-' || isDigit(c):
			for i++; isAlnum(at(raw, i)) || at(raw, i) == '.' || at(raw, i) == '+' || at(raw, i) == '-'; {
				i++
			}
		default:
			switch i++; c {
			case ':':
				if name = last; string(name) == `"value"` {
					name = outer
				}
			case '{', '}':
				name, outer = nil, name
			case ',', '[':
				name = nil
			}
			continue
		}
		last = raw[start:i]
		if mayHoldDigits(last) && len(find(literal(last), literal(name))) > 0 {
			return false
		}
		name = nil
	}
	return true
}

// mayHoldDigits counts generously: the escape of any digit has a digit in it.
func mayHoldDigits(token []byte) bool {
	n := 0
	for _, c := range token {
		if isDigit(c) || c >= 0xD9 { // no digit outside ASCII starts with a lower byte
			n++
		}
	}
	return n >= minDigits
}

// literal returns the folded text of a string or number.
func literal(token []byte) []byte {
	switch {
	case bytes.IndexByte(token, '\\') >= 0:
		token, _ = jsontext.AppendUnquote(nil, token) // whatever could be read is searched
	case at(token, 0) == '"':
		token = token[1 : len(token)-1]
	}
	text, _ := fold(token)
	return text
}

func rewrite(raw []byte) ([]byte, error) {
	var (
		out          bytes.Buffer
		objects      []memberNames
		label, outer []byte
	)
	dec, enc := jsontext.NewDecoder(bytes.NewReader(raw)), jsontext.NewEncoder(&out)
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		kind, name := token.Kind(), label
		label = nil
		switch parent, count := dec.StackIndex(dec.StackDepth()); {
		case kind == '{':
			objects, outer = append(objects, memberNames{}), name
		case kind == '}':
			objects, outer = objects[:len(objects)-1], nil
		case parent == '{' && count%2 == 1:
			masked, _ := Text(token.String())
			token = jsontext.String(objects[len(objects)-1].claim(masked))
			if label, _ = fold([]byte(masked)); masked == "value" {
				label = outer
			}
		case kind == '"', kind == '0':
			if masked, found := labelled(token.String(), name, maxPasses); found {
				token = jsontext.String(masked)
			}
		}
		if err := enc.WriteToken(token); err != nil {
			return nil, err
		}
		if dec.StackDepth() == 0 {
			break
		}
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("mask: data after the JSON value")
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}

// memberNames counts the claims on each name in one object.
type memberNames map[string]int

func (m memberNames) claim(name string) string {
	unique := name
	for m[unique] > 0 {
		m[name]++
		unique = name + " (" + strconv.Itoa(m[name]) + ")"
	}
	m[unique]++
	return unique
}
