package pdf

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"github.com/usher-onboarding/usher/agents/internal/layout"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

const (
	maxAnnotations = 5000
	// maxMatching is the most steps spent on finding the labels of a page's entries.
	maxMatching   = 5_000_000
	ticked, empty = "☒", "☐"
)

// entry is what somebody filled in on a page: a form field's value, or text typed on top of it.
type entry struct {
	text string
	box  structs.FPDF_FS_RECTF
}

// words returns each line of the entry as one word, about where a viewer shows it.
func (e entry) words(turned angle) []layout.Word {
	const usualSize = 10
	left, top, right, bottom := turned.turnBox(e.box)
	rows := strings.FieldsFunc(e.text, func(r rune) bool { return r == '\r' || r == '\n' })
	var words []layout.Word
	for i, row := range rows {
		if row = plaintext.Tidy(row); row == "" {
			continue
		}
		pitch := max(min((bottom-top)/float64(len(rows)), 2.4*usualSize), 1)
		size, middle := min(pitch, usualSize), top+(float64(i)+0.5)*pitch
		end := min(right, left+float64(utf8.RuneCountInString(row))*size/2)
		words = append(words, layout.Word{Text: row, Left: left, Top: middle - size/2, Right: end, Bottom: middle + size/2})
	}
	return words
}

// entries returns what was filled in on a page. An annotation that pdfium cannot make out is one that no viewer shows.
func (f *file) entries(index int) ([]entry, error) {
	count, err := f.pdfium.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: f.page(index)})
	if err != nil {
		return nil, err
	}
	var entries []entry
	characters := 0
	for i := range min(count.Count, maxAnnotations) {
		found, err := f.pdfium.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: f.page(index), Index: i})
		if err != nil {
			continue
		}
		if e := f.entry(found.Annotation); e.text != "" {
			entries = append(entries, e)
			characters += len(e.text)
		}
		if characters > maxPageCharacters {
			return nil, errTooMuchText
		}
		if _, err := f.pdfium.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: found.Annotation}); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (f *file) entry(a references.FPDF_ANNOTATION) entry {
	kind, err := f.pdfium.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: a})
	if err != nil || kind.Subtype != enums.FPDF_ANNOT_SUBTYPE_WIDGET && kind.Subtype != enums.FPDF_ANNOT_SUBTYPE_FREETEXT {
		return entry{}
	}
	flags, err := f.pdfium.FPDFAnnot_GetFlags(&requests.FPDFAnnot_GetFlags{Annotation: a})
	if err != nil || flags.Flags&enums.FPDF_ANNOT_FLAG_HIDDEN != 0 {
		return entry{}
	}
	place, err := f.pdfium.FPDFAnnot_GetRect(&requests.FPDFAnnot_GetRect{Annotation: a})
	if err != nil {
		return entry{}
	}
	if kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_FREETEXT {
		return entry{f.property(a, "Contents"), place.Rect}
	}
	return entry{f.value(a), place.Rect}
}

func (f *file) property(a references.FPDF_ANNOTATION, key string) string {
	found, err := f.pdfium.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: a, Key: key})
	if err != nil {
		return ""
	}
	return found.Value
}

// value returns what a form field shows.
func (f *file) value(a references.FPDF_ANNOTATION) string {
	f.openForm()
	kind, err := f.pdfium.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: f.form, Annotation: a})
	if err != nil || kind.FormFieldType < enums.FPDF_FORMFIELD_TYPE_PUSHBUTTON {
		// Tools that merge files drop the list of fields, and leave the fields on their pages.
		if f.property(a, "FT") == "Tx" {
			return f.property(a, "V")
		}
		return ""
	}
	switch kind.FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_CHECKBOX, enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON:
		if state := f.property(a, "AS"); state != "" && state != "Off" {
			return ticked
		}
		return empty
	case enums.FPDF_FORMFIELD_TYPE_COMBOBOX, enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		if chosen := f.chosen(a); chosen != "" {
			return chosen
		}
	case enums.FPDF_FORMFIELD_TYPE_TEXTFIELD:
	default:
		return ""
	}
	value, err := f.pdfium.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: f.form, Annotation: a})
	if err != nil {
		return ""
	}
	return value.FormFieldValue
}

// chosen returns the labels of a list's chosen options, since their values are often codes.
func (f *file) chosen(a references.FPDF_ANNOTATION) string {
	count, err := f.pdfium.FPDFAnnot_GetOptionCount(&requests.FPDFAnnot_GetOptionCount{FormHandle: f.form, Annotation: a})
	if err != nil {
		return ""
	}
	var labels []string
	for i := range count.OptionCount {
		option, err := f.pdfium.FPDFAnnot_IsOptionSelected(&requests.FPDFAnnot_IsOptionSelected{FormHandle: f.form, Annotation: a, Index: i})
		if err != nil || !option.IsOptionSelected {
			continue
		}
		if named, err := f.pdfium.FPDFAnnot_GetOptionLabel(&requests.FPDFAnnot_GetOptionLabel{FormHandle: f.form, Annotation: a, Index: i}); err == nil {
			labels = append(labels, named.OptionLabel)
		}
	}
	return strings.Join(labels, ", ")
}

// openForm lets pdfium read the file's fields. It is given a viewer that does nothing, and runs no scripts.
func (f *file) openForm() {
	if f.form != "" {
		return
	}
	opened, err := f.pdfium.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{
		Document: f.doc,
		FormFillInfo: structs.FPDF_FORMFILLINFO{
			FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
			FFI_SetCursor:          func(enums.FXCT) {},
			FFI_SetTimer:           func(int, func(int)) int { return 0 },
			FFI_KillTimer:          func(int) {},
			FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
			FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
			FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return enums.FPDF_PAGE_ROTATION_NONE },
			FFI_ExecuteNamedAction: func(string) {},
		},
	})
	if err == nil {
		f.form = opened.FormHandle
	}
}

// withEntries puts each entry into the line of its label, or else into a line of its own.
func withEntries(lines []line, entries []entry, turned angle) []line {
	boxes := make([]layout.Word, len(lines))
	for i, l := range lines {
		boxes[i] = l.box()
	}
	steps := 0
	for _, e := range entries {
		for _, value := range e.words(turned) {
			if steps += len(boxes); steps > maxMatching {
				boxes = nil
			}
			middle, nearest := (value.Top+value.Bottom)/2, -1
			distance := func(i int) float64 { return max(boxes[i].Left-value.Right, value.Left-boxes[i].Right) }
			for i, box := range boxes {
				if box.Top-2 < middle && middle < box.Bottom+2 && (nearest < 0 || distance(i) < distance(nearest)) {
					nearest = i
				}
			}
			if nearest < 0 {
				lines = append(lines, line{[]layout.Word{value}})
				continue
			}
			l := &lines[nearest]
			value.Top, value.Bottom = l.words[0].Top, l.words[0].Bottom
			l.words = append(l.words, value)
			steps += len(l.words)
			slices.SortStableFunc(l.words, func(a, b layout.Word) int { return cmp.Compare(a.Left, b.Left) })
		}
	}
	return lines
}
