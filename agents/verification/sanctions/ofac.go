package sanctions

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

const (
	sdnFile      = "sdn.csv"
	altFile      = "alt.csv"
	addFile      = "add.csv"
	commentsFile = "sdn_comments.csv"
	// ofacEnd is the last byte of each file, and the only proof that it is whole.
	ofacEnd  = "\x1a"
	ofacNull = "-0-"
)

var ofacFormat = format{name: "ofac", title: "OFAC's sanctions list", files: []string{sdnFile, altFile, addFile, commentsFile}, required: 2, read: readOFAC}

func readOFAC(content files) ([]entry, error) {
	var entries []entry
	byID := map[string]int{}
	err := ofacRows(content, sdnFile, 12, func(cells []string) error {
		e := onboarding.ListedEntry{ID: cells[0], Name: cells[1], Type: typeOrganisation, Remarks: cells[11]}
		switch strings.ToLower(cells[2]) {
		case "vessel", "aircraft":
			return nil
		case "individual":
			e.Type = typePerson
		case "":
		default:
			e.Type = typeUnknown
		}
		if e.Name == "" {
			return errors.New("has no name")
		}
		e.Programs = addDetails(nil, strings.Split(strings.Trim(cells[3], "[]"), "] [")...)
		byID[e.ID], entries = len(entries), append(entries, entry{ListedEntry: e})
		return nil
	})
	for _, more := range []struct {
		file    string
		columns int
		take    func(e *entry, cells []string)
	}{
		{altFile, 5, func(e *entry, cells []string) { e.Aliases = addDetails(e.Aliases, cells[3]) }},
		{addFile, 6, func(e *entry, cells []string) {
			e.Addresses, e.Countries = addDetails(e.Addresses, strings.Join(addDetails(nil, cells[2:5]...), ", ")), addDetails(e.Countries, cells[4])
		}},
		{commentsFile, 2, func(e *entry, cells []string) { e.Remarks += cells[1] }},
	} {
		if _, given := content[more.file]; given && err == nil {
			err = ofacRows(content, more.file, more.columns, func(cells []string) error {
				if i, ok := byID[cells[0]]; ok {
					more.take(&entries[i], cells)
				}
				return nil
			})
		}
	}
	if err != nil {
		return nil, err
	} else if len(entries) == 0 {
		return nil, errNoEntries
	}
	for i := range entries {
		entries[i].readRemarks()
	}
	return entries, nil
}

func ofacRows(content files, name string, columns int, handle func(cells []string) error) error {
	text, err := decode(content[name])
	if err != nil {
		return fmt.Errorf("%s %w", name, err)
	}
	text, whole := bytes.CutSuffix(bytes.TrimRight(text, " \t\r\n,\""), []byte(ofacEnd))
	if !whole {
		return fmt.Errorf("%s is cut off or was edited: it lacks the byte 0x1A with which OFAC ends its files, so download it again", name)
	}
	r := csv.NewReader(bytes.NewReader(text))
	r.LazyQuotes = true // one stray quotation mark in a remark must not cost the whole list
	err = eachRow(r, func(cells []string) error {
		for i := range cells {
			if strings.Contains(cells[i], "\n") && swallowedRow.MatchString(cells[i]) {
				return errors.New("has a quotation mark that is never closed")
			}
			// The last column holds remarks, which may break off at a space and go on in another file.
			if trimmed := strings.TrimSpace(cells[i]); trimmed == ofacNull {
				cells[i] = ""
			} else if i != columns-1 {
				cells[i] = trimmed
			}
		}
		if len(cells) < columns || cells[0] == "" || strings.Trim(cells[0], "0123456789") != "" {
			return fmt.Errorf("is not an entry's number and %d more comma-separated columns: use the file as OFAC publishes it", columns-1)
		}
		return handle(cells)
	})
	if err != nil {
		return fmt.Errorf("%s %w", name, err)
	}
	return nil
}

var (
	swallowedRow = regexp.MustCompile(`\n\d+,`)
	weakAlias    = regexp.MustCompile(`^[afn]\.k\.a\. '(.+)'$`)
	identifier   = regexp.MustCompile(`(?i)^[^:]*(passport|\bid\b|\bno\b|number|#|cedula|\b[A-Z]\.[A-Z]\.[A-Z]\.|rfc|ssn|swift|licen[cs]e|code).*\d{3}`)
)

// readRemarks takes from the remarks what OFAC has no columns for.
func (e *entry) readRemarks() {
	e.Remarks = strings.TrimSpace(e.Remarks)
	for item := range strings.SplitSeq(strings.TrimSuffix(e.Remarks, "."), ";") {
		item = strings.TrimPrefix(strings.TrimSpace(item), "alt. ")
		switch label, value, _ := strings.Cut(item, " "); {
		case label == "DOB":
			e.BirthDates = addDetails(e.BirthDates, value)
		case label == "nationality" || label == "citizen":
			e.Countries = addDetails(e.Countries, value)
		case weakAlias.MatchString(item):
			e.weak = addDetails(e.weak, weakAlias.FindStringSubmatch(item)[1])
		case label != "Phone" && label != "Telephone" && label != "Fax" && strings.ContainsAny(item, "0123456789") && identifier.MatchString(item):
			e.Identifiers = addDetails(e.Identifiers, item)
		}
	}
}
