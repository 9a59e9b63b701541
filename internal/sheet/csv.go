package sheet

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
)

// declaredSeparator is the first line by which a file tells Excel how to split it.
var declaredSeparator = regexp.MustCompile(`^"?(?i:sep)=([ -~\t])"?[\r\n]`)

// CSV returns a table for each separator that a text may have. Whoever knows the headers to expect can tell best
// which is right. Each call of open gives the text from its start, in UTF-8.
func CSV(open func() io.Reader) (tables []Table) {
	separators := []byte(",;\t|")
	start, _ := bufio.NewReader(open()).Peek(len(`"sep=;"`) + 1) // a shorter text has no such line
	declared := declaredSeparator.FindSubmatch(start)
	if declared != nil {
		separators = declared[1]
	}
	for _, separator := range separators {
		tables = append(tables, Table{Rows: func(yield func(Row, error) bool) {
			s := splitter{in: bufio.NewReader(open()), separator: separator}
			if declared != nil {
				_, _ = s.in.Discard(len(declared[0]) - 1) // they were there a moment ago
				s.next()
			}
			for number := 1; ; number++ {
				cells, err := s.row()
				switch {
				case err == nil && number > MaxRows:
					err = fmt.Errorf("the limit is %d rows; split the file", MaxRows)
				case errors.Is(err, io.EOF):
					return
				}
				if err != nil {
					yield(Row{}, fmt.Errorf("row %d: %w", number, err))
					return
				}
				if !emit(yield, number, cells) {
					return
				}
			}
		}})
	}
	return tables
}

var errOpenQuote = errors.New(`a cell opens with a quotation mark (") that is never closed`)

// splitter stands in for encoding/csv, which skips empty lines uncounted, knows no lone carriage return, and either
// refuses a stray quotation mark or lets it swallow the rows that follow.
type splitter struct {
	in        *bufio.Reader
	separator byte
	// size counts the bytes of the row so far.
	size int
	err  error
	cell []byte
}

// next returns the next byte, with any line ending as '\n'. After the end or an error it returns '\n' for ever.
func (s *splitter) next() byte {
	if s.size++; s.size > MaxRowBytes && s.err == nil {
		s.err = fmt.Errorf(`it is longer than %d MiB; look for a quotation mark (") that is never closed`, MaxRowBytes>>20)
	}
	if s.err != nil {
		return '\n'
	}
	c, err := s.in.ReadByte()
	if s.err = err; c == '\r' && s.peek() == '\n' {
		_, _ = s.in.Discard(1) // it was just seen
	}
	if err != nil || c == '\r' {
		return '\n'
	}
	return c
}

func (s *splitter) peek() byte {
	ahead, err := s.in.Peek(1)
	if err != nil {
		return '\n'
	}
	return ahead[0]
}

func (s *splitter) row() (cells []string, err error) {
	if s.err != nil {
		return nil, s.err
	}
	for s.size = 0; len(cells) < MaxColumns; {
		end, err := s.readCell()
		if s.err != nil && !errors.Is(s.err, io.EOF) {
			err = s.err
		}
		if cells = append(cells, string(s.cell)); err != nil || end != s.separator {
			return cells, err
		}
	}
	return nil, fmt.Errorf("it has more than %d columns", MaxColumns)
}

// readCell returns the byte that ended the cell.
func (s *splitter) readCell() (end byte, err error) {
	s.cell = s.cell[:0]
	c := s.next()
	for c == ' ' && s.separator != ' ' {
		c = s.next()
	}
	if c == '"' {
		if c, err = s.readQuoted(); err != nil {
			return c, err
		}
	}
	for ; c != s.separator && c != '\n'; c = s.next() {
		s.cell = append(s.cell, c)
	}
	return c, nil
}

// readQuoted reads to the closing quotation mark, and returns the byte after it. Marks that were not doubled stay in
// the cell, as in "The "Kettle" Ltd" and "Kettle" Ltd, as long as the cell keeps to one line.
func (s *splitter) readQuoted() (byte, error) {
	// escapes counts the marks after a backslash, strays those that were neither doubled nor escaped, and lines the breaks.
	for escapes, strays, lines := 0, 0, 0; ; {
		c := s.next()
		switch {
		case strays%2 == 1 && (c == s.separator || c == '\n') && lines == 0:
			s.cell = append([]byte{'"'}, s.cell...)
			return c, nil
		case s.err != nil, strays > 0 && lines > 0:
			return c, errOpenQuote
		case c == '\n':
			lines++
		case c == '\\' && s.peek() == '"' && (escapes%2 == 1 || s.opensQuotation()):
			c, escapes = s.next(), escapes+1
		case c != '"':
		case s.endsCell(0):
			for c = s.next(); c == ' ' && c != s.separator; {
				c = s.next()
			}
			if strays%2 == 1 {
				s.cell = append(s.cell, '"')
			}
			return c, nil
		case s.peek() == '"' && (strays%2 == 0 || !s.endsCell(1)):
			s.next()
		default:
			strays++
		}
		s.cell = append(s.cell, c)
	}
}

// opensQuotation reports whether the mark ahead is neither doubled nor the cell's last.
func (s *splitter) opensQuotation() bool {
	ahead, _ := s.in.Peek(2) // fewer at the end
	return len(ahead) == 2 && ahead[1] != '"' && !s.endsCell(1)
}

// endsCell reports whether, past so many bytes, only spaces are left of the cell.
func (s *splitter) endsCell(skip int) bool {
	const maxPadding = 64
	ahead, _ := s.in.Peek(skip + maxPadding) // fewer at the end
	for _, c := range ahead[min(skip, len(ahead)):] {
		if c != ' ' || c == s.separator {
			return c == s.separator || c == '\n' || c == '\r'
		}
	}
	return true
}
