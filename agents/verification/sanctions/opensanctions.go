package sanctions

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"strings"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

const simpleFile = "targets.simple.csv"

var simpleFormat = format{name: "opensanctions", title: "OpenSanctions' list", files: []string{simpleFile}, required: 1, read: readSimple}

// simpleTypes holds the schemata whose type is known. Any other is screened both as a person and as a company.
var simpleTypes = map[string]string{
	"person": typePerson, "company": typeOrganisation, "organization": typeOrganisation, "publicbody": typeOrganisation,
	"vessel": "", "airplane": "", "vehicle": "", "cryptowallet": "", "security": "", "address": "",
}

func readSimple(content files) ([]entry, error) {
	text, err := decode(content[simpleFile])
	if err != nil {
		return nil, fmt.Errorf("the file %w", err)
	}
	var entries []entry
	var columns map[string]int
	width := 0
	err = eachRow(csv.NewReader(bytes.NewReader(text)), func(cells []string) (err error) {
		if columns == nil {
			width = len(cells)
			columns, err = simpleHeader(cells)
			return err
		}
		if len(cells) != width {
			return fmt.Errorf("has %d columns and the header %d, so the file may be cut off", len(cells), width)
		}
		cell := func(column string) string {
			if i, ok := columns[column]; ok {
				return strings.Clone(strings.TrimSpace(cells[i])) // or the whole row would stay in memory
			}
			return ""
		}
		kind, known := simpleTypes[strings.ToLower(cell("schema"))]
		if !known {
			kind = typeUnknown
		}
		e := onboarding.ListedEntry{
			ID: cell("id"), Name: cell("name"), Type: kind, Aliases: values(cell("aliases")), BirthDates: values(cell("birth_date")),
			Countries: values(cell("countries")), Addresses: values(cell("addresses")), Identifiers: values(cell("identifiers")),
			Programs: values(cell("program_ids")), Remarks: clip(strings.Join(addDetails(values(cell("dataset")), values(cell("sanctions"))...), "; "), maxRemarks),
		}
		if e.ID == "" {
			return errors.New("has no id")
		}
		if kind != "" && (e.Name != "" || len(e.Aliases) > 0) {
			entries = append(entries, entry{ListedEntry: e})
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("in the file, %w", err)
	} else if len(entries) == 0 {
		return nil, errNoEntries
	}
	return entries, nil
}

func simpleHeader(cells []string) (map[string]int, error) {
	columns := map[string]int{}
	for i, name := range cells {
		columns[strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(strings.TrimSpace(name)))] = i
	}
	for _, name := range []string{"id", "schema", "name", "aliases"} {
		if _, ok := columns[name]; !ok {
			return nil, fmt.Errorf("has no column %q: the first line must be a comma-separated header, as in %s", name, simpleFile)
		}
	}
	return columns, nil
}

// values splits a cell, which is itself a row of CSV with semicolons.
func values(cell string) []string {
	if strings.Contains(cell, `"`) {
		r := csv.NewReader(strings.NewReader(cell))
		r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = ';', -1, true
		if rows, err := r.ReadAll(); err == nil {
			var all []string
			for _, row := range rows {
				all = addDetails(all, row...)
			}
			return all
		}
	}
	return addDetails(nil, strings.Split(cell, ";")...)
}
