package pdf

import (
	"bytes"
	"errors"
	"regexp"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	failures "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"github.com/usher-onboarding/usher/agents/internal/content"
	"github.com/usher-onboarding/usher/domain/document"
)

// source is a whole PDF that has not been opened.
type source struct {
	data     []byte
	password string
}

func newSource(data []byte, password string) (source, error) {
	start := bytes.Index(data[:min(len(data), document.PDFHeaderWithin)], []byte("%PDF-"))
	switch {
	case len(data) == 0:
		return source{}, errEmpty
	case len(data) > document.MaxBytes:
		return source{}, errTooManyBytes
	case start < 0:
		return source{}, errNotPDF
	case truncated(data):
		return source{}, errTruncated
	}
	return source{data[start:], password}, nil
}

var objectStart = regexp.MustCompile(`\d\s+\d+\s+obj\b`)

// truncated reports whether objects follow the last trailer. pdfium would read what is left of such a file, and
// give blank pages or an older revision without a word.
func truncated(data []byte) bool {
	for _, mark := range []string{"%%EOF", "startxref", "trailer"} {
		if at := bytes.LastIndex(data, []byte(mark)); at >= 0 && !objectStart.Match(data[at:]) {
			return false
		}
	}
	return true
}

// file is a PDF that is open in an instance.
type file struct {
	pdfium pdfium.Pdfium
	doc    references.FPDF_DOCUMENT
	// form is set once a page with a form field has been met.
	form references.FPDF_FORMHANDLE
	// opening is how long the file took to open.
	opening time.Duration
	// progress tells the watchdog that a new page begins, and fails if the work is to stop.
	progress func() error
}

func (s source) open(instance pdfium.Pdfium, progress func() error, work func(*file) error) error {
	began := time.Now()
	reader := bytes.NewReader(s.data)
	// The binding keeps an interrupted instance's reader for good.
	defer reader.Reset(nil)
	request := &requests.OpenDocument{FileReader: reader, FileReaderSize: reader.Size(), Password: &s.password}
	opened, err := instance.OpenDocument(request)
	if errors.Is(err, failures.ErrPassword) && s.password != "" {
		// One password is given for a batch of files, of which some have the empty one.
		request.Password = nil
		if opened, err = instance.OpenDocument(request); errors.Is(err, failures.ErrPassword) {
			return errPassword
		}
	}
	switch {
	case errors.Is(err, failures.ErrPassword):
		return errLocked
	case errors.Is(err, failures.ErrSecurity):
		return errSecurity
	case errors.Is(err, failures.ErrFormat), errors.Is(err, failures.ErrFile):
		return errDamaged
	case err != nil:
		return err
	}
	f := &file{pdfium: instance, doc: opened.Document, opening: time.Since(began), progress: progress}
	defer f.close()
	return work(f)
}

// close frees what the binding keeps outside the instance. It can fail only in an instance that is broken.
func (f *file) close() {
	if f.form != "" {
		_, _ = f.pdfium.FPDFDOC_ExitFormFillEnvironment(&requests.FPDFDOC_ExitFormFillEnvironment{FormHandle: f.form})
	}
	_, _ = f.pdfium.FPDF_CloseDocument(&requests.FPDF_CloseDocument{Document: f.doc})
}

// page names a page. The binding keeps the last one named loaded, and closes it when another is.
func (f *file) page(index int) requests.Page {
	return requests.Page{ByIndex: &requests.PageByIndex{Document: f.doc, Index: index}}
}

// pageCount refuses a file whose pages cannot be read.
func (f *file) pageCount() (int, error) {
	pages, err := f.pdfium.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: f.doc})
	if err != nil {
		return 0, err
	}
	form, err := f.pdfium.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: f.doc})
	switch {
	case err != nil:
		return 0, err
	case pages.PageCount < 1:
		return 0, errDamaged
	case pages.PageCount > document.MaxPages:
		return 0, tooManyPages(pages.PageCount)
	case form.FormType == enums.FPDF_FORMTYPE_XFA_FULL && pages.PageCount == 1:
		// Its one page only asks for another viewer.
		return 0, errXFA
	}
	return pages.PageCount, nil
}

func (f *file) title() string {
	title, err := f.pdfium.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: f.doc, Tag: "Title"})
	if err != nil {
		return ""
	}
	return content.Label(title.Value)
}

func (f *file) language() string {
	language, err := f.pdfium.FPDFCatalog_GetLanguage(&requests.FPDFCatalog_GetLanguage{Document: f.doc})
	if err != nil {
		return ""
	}
	return content.Label(language.Language)
}
