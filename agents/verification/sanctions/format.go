package sanctions

import (
	"bytes"
	"crypto/sha256"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// files holds a list's files by their usual names.
type files map[string][]byte

// format is a publisher's way of writing a list.
type format struct {
	// name is that of the setting too.
	name, title string
	// files has first those that are required.
	files    []string
	required int
	// read returns at least one entry, or an error.
	read func(files) ([]entry, error)
}

// version is fit for the name of a check, which may not hold nine digits in a row.
func (f format) version(content files) string {
	h := sha256.New()
	for _, name := range f.files {
		h.Write(content[name])
	}
	sum := h.Sum(nil)
	return fmt.Sprintf("%s_%x_%x", f.name, sum[:4], sum[4:8])
}

// The types of entry. Vessels, aircraft and the like are left out, since they are never clients.
const (
	typePerson       = "person"
	typeOrganisation = "organisation"
	typeUnknown      = "unknown"
)

type entry struct {
	onboarding.ListedEntry
	// weak aliases are too common to raise a hit by themselves.
	weak []string
}

var errNoEntries = errors.New("the list has no people or organisations")

// decode returns a file as UTF-8, unless it is plainly no list.
func decode(data []byte) ([]byte, error) {
	fallback := encoding.Nop
	if !utf8.Valid(data) {
		fallback = charmap.Windows1252
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(fallback.NewDecoder()), data)
	switch start := bytes.TrimSpace(text); {
	case err != nil:
		return nil, err
	case len(start) == 0:
		return nil, errors.New("is empty")
	case start[0] == '<' || start[0] == '{':
		return nil, errors.New("holds a web page, XML or JSON, not CSV")
	case bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("is not text: unpack it, or save it as CSV in UTF-8")
	case bytes.IndexByte(start, '\n') < 0:
		return bytes.ReplaceAll(text, []byte("\r"), []byte("\n")), nil
	}
	return text, nil
}

// eachRow calls handle with the cells of each row that is not empty.
func eachRow(r *csv.Reader, handle func(cells []string) error) error {
	r.FieldsPerRecord, r.ReuseRecord, r.TrimLeadingSpace = -1, true, true
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%w: it may be cut off, or not comma-separated", err)
		}
		if !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" }) {
			continue
		}
		if err := handle(cells); err != nil {
			line, _ := r.FieldPos(0)
			return fmt.Errorf("line %d %w", line, err)
		}
	}
}

// addDetails appends the values that are not empty. It looks for a repeat only among the last few, which keeps the cost linear.
func addDetails(list []string, values ...string) []string {
	for _, v := range values {
		if v = strings.TrimSpace(v); v != "" && !slices.Contains(list[max(0, len(list)-maxDetails):], v) {
			list = append(list, v)
		}
	}
	return list
}
