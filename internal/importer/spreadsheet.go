package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/importer/columns"
	"github.com/usher-onboarding/usher/internal/sheet"
)

const (
	// headerRows is how many filled rows are searched for the header, and sampleRows how many settle doubtful columns.
	headerRows, sampleRows = 30, 200
	// maxFooterRows bounds the lines that a report prints below its table.
	maxFooterRows = 12
)

// candidate is a table with the row that is most like a header.
type candidate struct {
	sheet.Table
	header sheet.Row
	score  int
	err    error
}

func (r reading) findHeader(t sheet.Table) candidate {
	c, seen := candidate{Table: t}, 0
	for row, err := range t.Rows {
		if c.err, seen = err, seen+1; seen > headerRows {
			break
		}
		if score := columns.Score(row.Cells, r.Mappings); score > c.score {
			c.header, c.score = row, score
		}
	}
	return c
}

// choose takes the table with the best header.
func (r reading) choose(tables []sheet.Table) (candidate, error) {
	var candidates []candidate
	var names []string
	for _, t := range tables {
		if names = append(names, t.Name); t.Name == "" || strings.EqualFold(t.Name, r.Sheet) || r.Sheet == "" && !t.Hidden {
			candidates = append(candidates, r.findHeader(t))
		}
	}
	if len(candidates) == 0 {
		return candidate{}, fmt.Errorf("give --sheet one of the workbook's sheets: %q", names)
	}
	best := slices.MaxFunc(candidates, func(a, b candidate) int {
		if a.Name == "" { // a text's right separator finds the most columns
			return cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(len(a.header.Cells), len(b.header.Cells)))
		}
		return cmp.Compare(a.score, b.score)
	})
	if best.score == 0 {
		return best, cmp.Or(best.err, errors.New(`no header names a company or an email column; add a header row, or name them as in --map "Firm=company.name"`))
	}
	for _, c := range candidates {
		if c.Name != best.Name && c.score > 0 {
			r.Note(fmt.Sprintf("read the sheet %q and not %q; give --sheet for that one", best.Name, c.Name))
		}
	}
	return best, nil
}

func (r reading) spreadsheet(tables []sheet.Table) error {
	table, err := r.choose(tables)
	if err != nil {
		return err
	}
	var sample [][]string
	for row, err := range table.Rows {
		if err != nil || len(sample) == sampleRows {
			break // the error comes again below
		}
		if row.Number > table.header.Number && row.Filled() > 1 {
			sample = append(sample, row.Cells)
		}
	}
	layout, err := columns.Read(table.header.Cells, sample, r.Mappings)
	if err != nil {
		return err
	}
	rows, err := newCompanies()
	if err != nil {
		return err
	}
	defer rows.close()
	if err := r.gather(table, layout, rows); err != nil {
		return err
	}
	if rows.group(); len(rows.groups) == 0 {
		return fmt.Errorf("there is no row below the header in row %d", table.header.Number)
	}
	r.Start(len(rows.groups), layout.Columns)
	return rows.each(func(e Entry) error { return cmp.Or(r.ctx.Err(), r.Take(e)) })
}

// remark finds what reports and people write around a table.
var remark = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum(me)?|gesamt|count|anzahl)\s*(:.*|\(.*|\d.*)?$|^#\s|^\x60{3}|©|^\d+ (records|rows|results)|` +
	`^(copyright|confidential( information|$)|(generated|exported|printed|created) (by|on|at|from)|page \d|end of|(source|notes?|stand|filter(ed by|s)?) ?:)`)

// gather hands on each row below the header, or notes why not.
func (r reading) gather(table candidate, layout columns.Layout, to *companies) error {
	// Rows of one cell are held back, since at the very end they may be a footer.
	var held []sheet.Row
	previous := table.header.Number
	add := func(rows ...sheet.Row) (err error) {
		for _, row := range rows {
			previous, err = row.Number, cmp.Or(err, r.ctx.Err(), r.addRow(row, table, layout, to))
		}
		return err
	}
	for row, err := range table.Rows {
		switch {
		case err != nil:
		case row.Number < table.header.Number:
			r.Note(fmt.Sprintf("row %d skipped: it is above the header", row.Number))
		case row.Number == table.header.Number:
		case row.Filled() == 1 && len(held) < maxFooterRows:
			held = append(held, row)
		default:
			err, held = add(append(held, row)...), nil
		}
		if err != nil {
			return err
		}
	}
	for i, row := range held {
		if row.Number > previous+1 && slices.ContainsFunc(held[i:], isRemark) {
			r.Note(fmt.Sprintf("rows from %d skipped: they are a footer", row.Number))
			break
		}
		if err := add(row); err != nil {
			return err
		}
	}
	return nil
}

func isRemark(row sheet.Row) bool {
	return slices.ContainsFunc(row.Cells, func(cell string) bool { return remark.MatchString(strings.TrimSpace(cell)) })
}

func (r reading) addRow(row sheet.Row, table candidate, layout columns.Layout, to *companies) error {
	a, header := layout.Application(row.Cells), table.header.Cells
	a.Source = cmp.Or(r.Source, a.Source)
	who := cmp.Or(a.Company.Name, a.Contact.Name, a.Contact.Email)
	switch {
	case strings.Contains(a.Contact.Email, "@"):
	case slices.Equal(row.Cells, header):
		r.Note(fmt.Sprintf("row %d skipped: it repeats the header", row.Number))
		return nil
	case who == "" && (row.Filled() == 1 || isRemark(row)), remark.MatchString(who):
		r.Note(fmt.Sprintf("row %d skipped: it is a total or a remark", row.Number))
		return nil
	}
	var faults []onboarding.Problem
	// In a text, a separator that was left unquoted moves every cell after it.
	if table.Name == "" && (sheet.Row{Cells: row.Cells[min(len(header), len(row.Cells)):]}).Filled() > 0 {
		message := fmt.Sprintf("has %d cells where the header has %d; put quotation marks around a cell that holds the separator", len(row.Cells), len(header))
		faults = append(faults, onboarding.Problem{Field: "row", Message: message})
	}
	return to.add(spooled{row.Number, a, faults})
}
