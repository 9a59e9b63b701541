package console

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/importer/upload"
)

const (
	// importers is how many rows are under way at once, so that they are committed in groups.
	importers = 8
	// maxShownRows bounds the rows that are listed although nothing is wrong with them.
	maxShownRows = 100
)

type importPage struct {
	Sources []option
	// File is set once one has been read, and Imported once its rows have been sent.
	File     *upload.File
	Name     string
	Imported bool
	Columns  []field
	Rows     []importedRow
	// Hidden counts the rows that are not listed.
	Good, Refused, Repeated, Hidden int
}

type importedRow struct {
	upload.Row
	badge
	ID      domain.WorkflowID
	Remarks []string
}

func newImportPage() importPage {
	return importPage{Sources: append([]option{{"", "As the file says"}}, sources...)}
}

func (v *visit) importForm() error { return v.show("import", "Import", newImportPage()) }

// importFile reads the file afresh each time, since Usher keeps no copy of it between the check and the import.
func (v *visit) importFile() error {
	if len(v.files) != 1 {
		return errNoFile
	}
	p, f := newImportPage(), v.Form(Root, "/import")
	options := upload.Options{Source: onboarding.Source(v.typed("source")), Sheet: v.typed("sheet"), Encoding: v.typed("encoding"), Columns: map[string]string{}}
	// Choices of columns belong to the file that they were made for.
	if p.Name = v.files[0].Name; v.form.Get("checked") == p.Name {
		for i, header := range v.form["header"] {
			if chosen := v.typed(fmt.Sprint("column", i)); chosen != "" {
				options.Columns[header] = chosen
			}
		}
	}
	file, err := v.ReadFile(v.ctx, p.Name, v.files[0].Content, options)
	if err != nil {
		return wrongField("files", sentence(err.Error()))
	}
	p.File, p.Imported = &file, v.typed("do") == "import"
	for i, column := range file.Columns {
		choices := []option{{"", columnWords(column.Field)}}
		if options.Columns[column.Header] != "" {
			choices[0].Label = "Let Usher decide"
		}
		for _, name := range file.Fields {
			choices = append(choices, option{name, columnWords(name)})
		}
		choice := f.Select(fmt.Sprint("column", i), column.Header, "", choices)
		choice.Value = options.Columns[column.Header]
		p.Columns = append(p.Columns, choice)
	}
	rows := make([]importedRow, len(file.Rows))
	var g errgroup.Group
	g.SetLimit(importers)
	for i, row := range file.Rows {
		rows[i] = checked(row)
		if p.Imported && row.Error == "" {
			g.Go(func() error { return v.importRow(v.ctx, &rows[i]) })
		}
	}
	if err := g.Wait(); err != nil {
		stopped := v.complain(err)
		return &complaint{Status: stopped.Status, Message: "The import stopped part of the way. It is safe to import the same file again. " + stopped.Message}
	}
	p.count(rows)
	return v.show("import", "Import", p)
}

func columnWords(name string) string {
	if name == "ignore" {
		return "Leave out"
	}
	return fieldWords(name)
}

func checked(row upload.Row) importedRow {
	r := importedRow{Row: row, badge: badge{"Ready", good}}
	for _, p := range row.Problems {
		r.Remarks = append(r.Remarks, sentence(fieldWords(p.Field)+" "+p.Message))
	}
	if row.PaymentData {
		r.Remarks = append(r.Remarks, "It holds payment data, which is masked. A person will decide.")
	}
	if row.Error != "" {
		r.badge = badge{"Cannot be imported", bad}
		if len(row.Problems) == 0 {
			r.Remarks = append(r.Remarks, sentence(row.Error))
		}
	}
	return r
}

// importRow uses the keys that `usher import` does, so neither repeats the other.
func (v *visit) importRow(ctx context.Context, row *importedRow) (err error) {
	recordOnly := v.typed("record_only") != ""
	if row.badge = (badge{"Imported", good}); row.Mail && recordOnly {
		err = &domain.Refusal{Message: "a mail cannot be imported as a record only"}
	} else if row.Mail {
		received, failed := v.Commands.ReceiveMail(ctx, commands.ReceiveMail{Raw: row.Body, Senders: v.Senders, By: v.Caller.Name})
		row.ID, err = received.Onboarding+received.Item, failed
		row.Remarks = []string{mailOutcomes[received.Outcome]}
	} else if a, problems := onboarding.Parse(row.Body); len(problems) > 0 {
		err = &domain.Refusal{Field: problems[0].Field, Message: problems[0].Message}
	} else {
		row.ID, err = v.Commands.StartOnboarding(ctx, commands.StartOnboarding{Application: a, RecordOnly: recordOnly, IdempotencyKey: row.Key(recordOnly), By: v.Caller.Name})
	}
	refusal, refused := errors.AsType[*domain.Refusal](err)
	switch {
	case !refused:
		return err
	case refusal.Code == domain.RefusedKeyReused:
		row.badge, row.Remarks = badge{"Imported before", warn}, []string{"It had other details then, and nothing was changed."}
	default:
		row.badge, row.Remarks = badge{"Cannot be imported", bad}, []string{refusalWords(refusal)}
	}
	return nil
}

var mailOutcomes = map[commands.Outcome]string{
	commands.Started: "It started an onboarding.", commands.Joined: "It was added to its onboarding.", commands.Noted: "It was added to its client's history.",
	commands.Held: "It waits on the review desk.", commands.Ignored: "It needs no action.", commands.Repeat: "It had been received before.",
}

// count keeps every row that calls for attention, with the refused ones first.
func (p *importPage) count(rows []importedRow) {
	for _, row := range rows {
		switch row.Tone {
		case bad:
			p.Refused++
		case warn:
			p.Repeated++
		default:
			if p.Good++; p.Good > maxShownRows && len(row.Remarks) == 0 {
				p.Hidden++
				continue
			}
		}
		p.Rows = append(p.Rows, row)
	}
	slices.SortStableFunc(p.Rows, func(a, b importedRow) int { return slices.Index(gravity, a.Tone) - slices.Index(gravity, b.Tone) })
}
