package console

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/projections"
)

// maxShownText is how much of a document's text a page holds.
const maxShownText = 100 << 10

type documentsPage struct {
	projections.Page[projections.DocumentSummary]
	Companies map[domain.WorkflowID]string
}

func (v *visit) documents() (err error) {
	var p documentsPage
	if p.Page, err = v.Views.FindDocuments(v.ctx, v.find(), v.paging()); err != nil {
		return err
	}
	var parents []domain.WorkflowID
	for _, d := range p.Items {
		parents = append(parents, d.OnboardingID)
	}
	if p.Companies, err = v.Views.Names(v.ctx, parents...); err != nil {
		return err
	}
	return v.show("documents", "Documents", p)
}

// sheet is a document beside its fields.
type sheet struct {
	projections.Document
	Format  document.Format
	Rows    []fieldRow
	TextCut bool
	// Editable is set where a decision can carry corrections.
	Editable bool
}

type fieldRow struct {
	document.Evidence
	Name   document.FieldName
	Value  string
	Doubts []string
	Input  field
}

func (v *visit) sheetOf(c domain.Case) (*sheet, error) {
	d, err := v.Views.Document(v.ctx, c)
	if err == nil {
		err = v.Commands.NoteContentsRead(v.ctx, c, v.Caller.Name)
	}
	if err != nil {
		return nil, err
	}
	s := &sheet{Document: d, Format: document.OutcomeOf(c).File.Format, TextCut: len(d.Text) > maxShownText}
	// The name only spares a broken picture. What is served goes by the bytes.
	if s.Format == document.Image && slices.Contains([]string{".tif", ".tiff", ".heic", ".heif", ".avif"}, strings.ToLower(path.Ext(d.Name))) {
		s.Format = ""
	}
	s.Name, s.Text = cmp.Or(s.Name, "Unnamed file"), strings.ToValidUTF8(d.Text[:min(len(d.Text), maxShownText)], "")
	names := d.Type.FieldNames()
	for _, name := range slices.Sorted(maps.Keys(d.Fields)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	s.Problems = nil
	for _, name := range names {
		s.Rows = append(s.Rows, fieldRow{Evidence: d.Evidence[name], Name: name, Value: valueText(d.Fields[name])})
	}
	for _, p := range d.Problems {
		if i := slices.Index(names, p.Field); i >= 0 {
			s.Rows[i].Doubts = append(s.Rows[i].Doubts, sentence(p.Message))
		} else {
			s.Problems = append(s.Problems, p)
		}
	}
	return s, nil
}

// fieldValues are corrections to a document. An empty value removes its field.
type fieldValues = map[document.FieldName]document.Value

// endorsedFields returns the corrections that wait for a second approver.
func endorsedFields(r projections.Review) fieldValues {
	var state document.State
	if r.FirstApproval != nil {
		_ = jsonv2.Unmarshal(r.FirstApproval.Corrections, &state) // most have none
	}
	return state.Corrections
}

// standing returns the value that an approval with no change of its own would record.
func (row fieldRow) standing(endorsed fieldValues) string {
	if value, corrected := endorsed[row.Name]; corrected {
		return valueText(value)
	}
	return row.Value
}

// edit makes the fields part of a decision's form.
func (s *sheet) edit(f form, endorsed fieldValues) {
	s.Editable = true
	for i, row := range s.Rows {
		kind := map[document.Kind]string{document.DateKind: "date", document.ListKind: "area"}[row.Name.Kind()]
		s.Rows[i].Input = f.Field("fields."+string(row.Name), label(string(row.Name)), cmp.Or(kind, "text"), row.standing(endorsed), "")
		s.Rows[i].Input.Owner = "decision"
	}
}

func valueText(value document.Value) string {
	return cmp.Or(string(value.Number), value.Text, strings.Join(value.List, "\n"))
}

// plainAmount has no separator of thousands, since a comma or a point may be either.
var plainAmount = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+|,\d{1,2})?$`)

// corrections returns the fields that the form has changed, laid over the endorsed ones, or none if it changed none.
func (v *visit) corrections(s *sheet, endorsed fieldValues) (fieldValues, error) {
	changed := fieldValues{}
	for _, row := range s.Rows {
		name := "fields." + string(row.Name)
		text := v.typed(name)
		if !v.form.Has(name) || sameText(text, row.standing(endorsed)) {
			continue
		}
		switch kind := row.Name.Kind(); {
		case text == "" || kind == document.TextKind || kind == document.DateKind:
			changed[row.Name] = document.Value{Text: text}
		case kind == document.ListKind:
			changed[row.Name] = document.Value{List: strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })}
		case plainAmount.MatchString(text):
			changed[row.Name] = document.Value{Number: json.Number(strings.Replace(text, ",", ".", 1))}
		default:
			return nil, wrongField(name, label(string(row.Name))+" must be a plain number, such as 1234.50.")
		}
	}
	for name, value := range endorsed {
		if _, again := changed[name]; !again && len(changed) > 0 {
			changed[name] = value
		}
	}
	return changed, nil
}

// sameText overlooks what a page does not show, and the line breaks that a browser takes out of a one-line field.
func sameText(typed, shown string) bool {
	shown = noOverrides.Replace(shown)
	return typed == tidy(shown) || typed == strings.ReplaceAll(tidy(shown), "\n", "")
}

type documentPage struct {
	heading
	Sheet   *sheet
	Graph   graph
	Reviews []projections.Review
}

func (v *visit) document() error {
	c, err := v.Commands.Case(v.ctx, v.workflow())
	if err != nil {
		return err
	}
	if c.Workflow.Start.Playbook != document.Name {
		return domain.ErrNotFound
	}
	p := documentPage{heading: headingOf(c, ""), Graph: graphOf(c), Reviews: projections.ReviewsOf(c, projections.Paging{}).Items}
	if !c.Erased {
		if p.Sheet, err = v.sheetOf(c); err != nil {
			return err
		}
	}
	return v.show("document", p.Name, p)
}

func (v *visit) uploadForm() error { return v.show("upload", "Upload documents", nil) }

var errNoFile = wrongField("files", "Choose a file.")

func (v *visit) uploadDocuments() (err error) {
	if len(v.files) == 0 {
		return errNoFile
	}
	var id domain.WorkflowID
	for i, file := range v.files {
		cmd := commands.StartDocument{Upload: file, IdempotencyKey: v.key("-" + strconv.Itoa(i)), By: v.Caller.Name}
		if id, err = v.Commands.StartDocument(v.ctx, cmd); err != nil {
			return err
		}
	}
	switch {
	case !v.MayRead():
		return v.doneTo(Root+"/upload", "uploaded", len(v.files))
	case len(v.files) == 1:
		return v.done(pathOf("documents", id), "uploaded")
	}
	return v.doneTo(Root+"/documents", "uploaded", len(v.files))
}
