package importer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/internal/importer/columns"
	"github.com/usher-onboarding/usher/internal/importer/upload"
)

// formWords puts the console's controls in the place of the command's flags.
var formWords = strings.NewReplacer(
	"give --encoding", "name the encoding under More options",
	"give --sheet one of the workbook's sheets", "under More options, name one of the workbook's sheets",
	"give --sheet for that one", "for that one, name it under More options",
	`, or name them as in --map "Firm=company.name"`, ` with "Company" and "Email" in it`,
)

// ReadUpload is an upload.Reader.
func ReadUpload(ctx context.Context, name string, content []byte, given upload.Options) (upload.File, error) {
	if len(content) > upload.MaxBytes {
		return upload.File{}, fmt.Errorf("the file is larger than %d MB; split it, or have it imported with usher import", upload.MaxBytes>>20)
	}
	options := Options{Source: given.Source, Sheet: given.Sheet, Encoding: given.Encoding}
	for _, header := range slices.Sorted(maps.Keys(given.Columns)) {
		m, err := columns.ParseMapping(header + "=" + given.Columns[header])
		if err != nil {
			return upload.File{}, fmt.Errorf("the column %q cannot hold that field", header)
		}
		options.Mappings = append(options.Mappings, m)
	}
	var to collector
	for _, field := range columns.Fields() {
		to.Fields = append(to.Fields, string(field))
	}
	file := io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
	if err := (reading{ctx, options, &to}).file(file, strings.EqualFold(path.Ext(name), ".eml")); err != nil {
		return upload.File{}, errors.New(formWords.Replace(err.Error()))
	}
	return to.File, nil
}

type collector struct{ upload.File }

func (c *collector) Note(text string) { c.Notes = append(c.Notes, formWords.Replace(text)) }

func (c *collector) Start(_ int, layout []columns.Column) {
	for _, column := range layout {
		if column.Header != "" {
			c.Columns = append(c.Columns, upload.Column{Header: column.Header, Field: string(column.Field)})
		}
	}
}

func (c *collector) Take(e Entry) error {
	if len(c.Rows) == upload.MaxRows {
		return fmt.Errorf("the file has more than %d applications; split it, or have it imported with usher import", upload.MaxRows)
	}
	c.Rows = append(c.Rows, e.row())
	return nil
}

func (e Entry) row() upload.Row {
	return upload.Row{
		Number: e.Row, Shown: e.Application, Body: e.body, Mail: e.Mail != nil, Problems: e.Problems, PaymentData: e.PaymentData,
		Error: e.Error, Identity: e.identity,
	}
}
