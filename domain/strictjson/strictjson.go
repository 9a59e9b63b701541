// Package strictjson reads JSON that a person or another system wrote, and says exactly what is wrong with it.
package strictjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/usher-onboarding/usher/domain/mask"
)

const (
	wholeBody     = "body"
	maxFieldRunes = 120
)

// Error says what is wrong, and where. It never repeats a value, so it is safe to return and to log.
type Error struct {
	// Field is a path such as "users[2].email", masked and bounded in length, or "body".
	Field   string
	Message string
}

func (e *Error) Error() string { return e.Field + ": " + e.Message }

// Decode reads one JSON value, in UTF-8 or in UTF-16 with a byte order mark. It refuses unknown and repeated
// members, and objects and lists nested more than maxDepth deep. A null leaves its field at zero. The caller
// bounds the size of the body.
func Decode[T any](body []byte, maxDepth int) (T, *Error) {
	var value, zero T
	text, problem := toUTF8(body)
	if problem == nil {
		problem = checkSyntax(text, maxDepth)
	}
	if problem != nil {
		return zero, problem
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(text))
	if err := json.UnmarshalDecode(dec, &value, json.RejectUnknownMembers(true)); err != nil {
		return zero, explainMismatch(dec, err)
	}
	return value, nil
}

func checkSyntax(text []byte, maxDepth int) *Error {
	const space = " \t\r\n"
	if len(bytes.TrimLeft(text, space)) == 0 {
		return &Error{wholeBody, "is empty; send JSON"}
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(text))
	for {
		if _, err := dec.ReadToken(); err != nil {
			return explainSyntax(dec, text, err)
		}
		if dec.StackDepth() > maxDepth {
			return &Error{field(dec, dec.StackPointer()), fmt.Sprintf("is nested more than %d levels deep", maxDepth)}
		}
		if dec.StackDepth() == 0 {
			break
		}
	}
	if rest := bytes.TrimLeft(text[dec.InputOffset():], space); len(rest) > 0 {
		return &Error{wholeBody, "has more data after the JSON value, at " + position(text, len(text)-len(rest))}
	}
	return nil
}

func explainSyntax(dec *jsontext.Decoder, text []byte, err error) *Error {
	pointer, offset := dec.StackPointer(), dec.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		pointer, offset = syntax.JSONPointer, syntax.ByteOffset
	}
	offset = min(offset, int64(len(text)))
	where, rest := position(text, int(offset)), text[offset:]
	message := "is not valid JSON at " + where
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		message = "appears twice, the second time at " + where
	case errors.Is(err, io.ErrUnexpectedEOF):
		message += ": the text ends too early"
	case bytes.HasPrefix(rest, []byte("'")), bytes.HasPrefix(rest, []byte("“")), bytes.HasPrefix(rest, []byte("”")):
		message += `: use straight double quotes (")`
	case bytes.HasPrefix(rest, []byte(",")):
		message += ": a comma is out of place"
	case len(rest) > 0 && rest[0] < ' ':
		message += `: a string must escape line breaks and other control characters, as in \n`
	}
	return &Error{field(dec, pointer), message}
}

func explainMismatch(dec *jsontext.Decoder, err error) *Error {
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return &Error{wholeBody, "does not have the expected shape"}
	}
	name := field(dec, mismatch.JSONPointer)
	if errors.Is(err, json.ErrUnknownName) {
		return &Error{name, "is not a known field; check its spelling and letter case"}
	}
	message := "must be " + describe(mismatch.GoType)
	if mismatch.JSONKind == '0' && mismatch.GoType != nil && mismatch.GoType.Kind() == reflect.String {
		message += ", not a number; put it in quotes, which also keeps leading zeros"
	}
	return &Error{name, message}
}

func describe(t reflect.Type) string {
	if t == nil {
		return "of another type"
	}
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Time]():
		return "a time in RFC 3339 form"
	case t == reflect.TypeFor[[]byte]():
		return "a string in base64"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case zero.CanInt(), zero.CanUint():
		return "a whole number, within range"
	case zero.CanFloat():
		return "a number, within range"
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return "a list"
	}
	return "an object"
}

// field turns a pointer into a path. The decoder, still at the fault, tells list indexes from members' names.
func field(dec *jsontext.Decoder, pointer jsontext.Pointer) string {
	var path strings.Builder
	level := 0
	for token := range pointer.Tokens() {
		var kind jsontext.Kind
		if level++; level <= dec.StackDepth() {
			kind, _ = dec.StackIndex(level)
		}
		if kind == '[' {
			path.WriteString("[" + token + "]")
			continue
		}
		if level > 1 {
			path.WriteByte('.')
		}
		name, _ := mask.Text(token)
		path.WriteString(name)
	}
	if path.Len() == 0 {
		return wholeBody
	}
	runes := []rune(path.String())
	if len(runes) > maxFieldRunes {
		runes = append(runes[:maxFieldRunes-1], '…')
	}
	for i, r := range runes {
		if !unicode.IsGraphic(r) {
			runes[i] = unicode.ReplacementChar
		}
	}
	// Joining or cutting names can make a number that none of them held.
	name, _ := mask.Text(string(runes))
	return name
}
