// Package importer reads applications from spreadsheets, JSON and mail, and sends them to a server.
package importer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/eml"
	"github.com/usher-onboarding/usher/internal/importer/columns"
	"github.com/usher-onboarding/usher/internal/sheet"
)

// maxPiped bounds what is read from a pipe, which has to be held in memory.
const maxPiped = 256 << 20

// Options says how to read files. Its zero value finds everything out.
type Options struct {
	Mappings []columns.Mapping
	// Source replaces that of every application.
	Source onboarding.Source
	// Sheet names a workbook's sheet, and Encoding a text's encoding.
	Sheet, Encoding string
}

// Listener hears of a file as it is read.
type Listener interface {
	// Note tells of something that was guessed or skipped.
	Note(text string)
	// Start comes before the first entry. The total is -1 if it is not known, and only a spreadsheet has columns.
	Start(total int, layout []columns.Column)
	// Take receives each entry in the file's order. An error ends the reading.
	Take(Entry) error
}

// Read reads a file of any kind, which it tells by its bytes. A spreadsheet is read to its end before its first entry
// is given out, so a broken one gives none.
func Read(ctx context.Context, path string, options Options, to Listener) error {
	f, err := os.Open(path)
	if err != nil {
		return cause(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return cause(err)
	}
	file := io.NewSectionReader(f, 0, info.Size())
	if !info.Mode().IsRegular() {
		content, err := io.ReadAll(io.LimitReader(f, maxPiped+1))
		if err != nil {
			return cause(err)
		} else if len(content) > maxPiped {
			return fmt.Errorf("a pipe may carry %d MiB; save it as a file", maxPiped>>20)
		}
		file = io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
	}
	return reading{ctx, options, to}.file(file, strings.EqualFold(filepath.Ext(path), ".eml"))
}

// cause leaves out the path, which the caller shows anyway.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// reading is the work on one file.
type reading struct {
	ctx context.Context
	Options
	Listener
}

var (
	startsJSON  = regexp.MustCompile(`^\s*(\{|\[\s*[{\]])`)
	wrappedJSON = regexp.MustCompile("^(\\s*(```|//|#|/\\*).*\n)+\\s*(\\{|\\[\\s*\\{)")
	// unread names the formats that are handed in by mistake, by their first bytes.
	unread = map[string]string{
		"\xd0\xcf\x11\xe0": "an old Excel file, an Outlook message or a workbook with a password",
		"\x1f\x8b":         "compressed with gzip", "%PDF": "a PDF", "<": "HTML or XML",
	}
)

// file takes a hint, for a mail whose first lines are too damaged to tell.
func (r reading) file(file *io.SectionReader, namedAsMail bool) error {
	const headBytes, strayZeros = 4 << 10, 4
	head, _ := bufio.NewReaderSize(io.NewSectionReader(file, 0, headBytes), headBytes).Peek(headBytes) // a fault comes again later
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		tables, err := sheet.XLSX(file)
		if err != nil {
			return err
		}
		return r.spreadsheet(tables)
	case !startsJSON.Match(head) && (eml.Is(head) || namedAsMail && !bytes.ContainsAny(firstLine(head), ",;\t|{[")):
		return r.mail(file)
	}
	for start, format := range unread {
		if bytes.HasPrefix(head, []byte(start)) {
			return fmt.Errorf("the file is %s; save it as XLSX, CSV or .eml", format)
		}
	}
	open, guess, err := sheet.Text(file, r.Encoding)
	if err != nil {
		return err
	}
	head, _ = bufio.NewReaderSize(open(), headBytes).Peek(headBytes)
	switch {
	case len(head) < headBytes && len(bytes.TrimSpace(head)) == 0:
		return errors.New("the file is empty")
	case wrappedJSON.Match(head):
		return errors.New("a comment or a code fence comes before the JSON; remove it")
	case bytes.IndexByte(firstLine(head), 0) >= 0, bytes.Count(head, []byte{0}) > strayZeros:
		return errors.New("the file is not text; save it as XLSX or CSV")
	case guess != "":
		r.Note("not UTF-8, so read as " + guess + "; if names look wrong, give --encoding")
	}
	if startsJSON.Match(head) {
		return r.json(open)
	}
	return r.spreadsheet(sheet.CSV(open))
}

func firstLine(text []byte) []byte {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	return line
}

func (r reading) mail(file *io.SectionReader) error {
	if file.Size() > eml.MaxBytes {
		return fmt.Errorf("the mail is larger than the limit of %d MiB", eml.MaxBytes>>20)
	}
	raw, err := io.ReadAll(file)
	if err != nil {
		return cause(err)
	}
	message, err := eml.Parse(raw)
	if err != nil {
		return err
	}
	r.Start(1, nil)
	return r.Take(mailEntry(message, raw))
}
