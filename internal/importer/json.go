package importer

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/domain/strictjson"
)

// onePerLine tells JSON Lines from an object that is spread over lines, even where its first line is broken.
var onePerLine = regexp.MustCompile(`^\s*\{[^\r\n]*[\r\n]+\{`)

// json reads one application, a list of them, or one after another. A broken line spoils only itself.
func (r reading) json(open func() io.Reader) error {
	in := bufio.NewReaderSize(open(), 2*onboarding.MaxBytes)
	head, _ := in.Peek(in.Size()) // a fault comes again below
	s := jsonSplitter{in: in, line: 1, lines: onePerLine.Match(head), list: bytes.TrimSpace(head)[0] == '['}
	r.Start(-1, nil)
	for place := 1; r.ctx.Err() == nil; place++ {
		value, row, err := s.next()
		if len(value) > 0 {
			if s.list {
				row = place
			}
			if err := r.Take(r.jsonEntry(row, value)); err != nil {
				return err
			}
		}
		switch ended := errors.Is(err, io.EOF); {
		case ended && s.list && !s.closed:
			return errors.New("the list has no closing bracket, so the file may be cut short")
		case ended:
			return nil
		case err != nil:
			return cause(err)
		}
	}
	return r.ctx.Err()
}

func (r reading) jsonEntry(row int, value []byte) Entry {
	var faults []onboarding.Problem
	a, fault := strictjson.Decode[onboarding.Application](value, onboarding.MaxDepth)
	switch {
	case len(value) > onboarding.MaxBytes:
		faults = append(faults, tooLarge)
	case fault != nil:
		faults = append(faults, onboarding.Problem{Field: fault.Field, Message: fault.Message})
		_ = json.Unmarshal(value, &a) // for whatever can be read
		a.Custom = nil
	}
	a.Source = cmp.Or(r.Source, onboarding.Source(strings.ToLower(strings.TrimSpace(string(a.Source)))))
	e := newEntry(row, a, faults...)
	if fault != nil && e.Application.Company.Name == "" {
		e.Problems = faults // the gaps are not the file's
	}
	// These are not joined, so one company may well apply twice.
	e.identity = companyIdentity(e.Application.Company, e.Application.Contact.Email)
	return e
}

// jsonSplitter finds where values end by their brackets alone, so that it can go on after one that is not valid.
type jsonSplitter struct {
	in   *bufio.Reader
	line int
	// lines says that no value spans lines, and list that the values are inside one pair of brackets.
	lines, list, closed bool
	previous            byte
}

// next returns a value, cut off past the size limit, and the line on which it starts.
func (s *jsonSplitter) next() (value []byte, line int, err error) {
	depth, quoted, escaped := 0, false, false
	for {
		c, err := s.in.ReadByte()
		if err != nil {
			return value, line, err
		}
		breaks := c == '\r' || c == '\n'
		if breaks && (c == '\r' || s.previous != '\r') {
			s.line++
		}
		s.previous = c
		if len(value) == 0 {
			if s.list && (c == '[' || c == ']') {
				s.closed = c == ']'
				continue
			} else if c <= ' ' || c == ',' {
				continue
			}
			line = s.line
		}
		switch {
		case breaks && (s.lines || depth <= 0), s.list && depth == 0 && !quoted && c == ',':
			return value, line, nil
		case escaped:
			escaped = false
		case quoted:
			quoted, escaped = c != '"' && !breaks, c == '\\'
		case c == '"':
			quoted = true
		case c == '{' || c == '[':
			depth++
		case c == ']' && depth == 0 && s.list:
			s.closed = true
			return value, line, nil
		case c == '}' || c == ']':
			if depth--; depth == 0 && !s.lines {
				return append(value, c), line, nil
			}
		}
		if len(value) <= onboarding.MaxBytes {
			value = append(value, c)
		}
	}
}
