package sheet

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// The limits on a workbook's parts, unpacked. Shared texts are held in memory, and a sheet is not.
const (
	maxIndexBytes = 32 << 20
	maxTextBytes  = 256 << 20
	maxSheetBytes = 2 << 30
)

var errDamaged = errors.New("the workbook is damaged or cut short; save it again")

// book is what a workbook's sheets share.
type book struct {
	parts map[string]*zip.File
	// Shared text i is texts[ends[i]:ends[i+1]].
	texts    []byte
	ends     []int32
	formats  []format
	from1904 bool
}

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// XLSX returns a workbook's sheets, in their order.
func XLSX(file *io.SectionReader) ([]Table, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, errDamaged
	}
	b := &book{parts: map[string]*zip.File{}, ends: []int32{0}}
	for _, part := range archive.File {
		b.parts[strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(part.Name, `\`, "/"), "/"))] = part
	}
	if b.parts["xl/workbook.xml"] == nil {
		return nil, errors.New("the file is a ZIP archive, an OpenDocument or another format that is not read; save it as XLSX or CSV")
	}
	var index struct {
		Properties struct {
			From1904 string `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	var links struct {
		All []relationship `xml:"Relationship"`
	}
	if err := errors.Join(decodePart(b, "xl/workbook.xml", &index), decodePart(b, "xl/_rels/workbook.xml.rels", &links)); err != nil {
		return nil, err
	}
	b.from1904 = index.Properties.From1904 == "1" || index.Properties.From1904 == "true"
	sheets := map[string]string{}
	for _, link := range links.All {
		target, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			target = path.Join("xl", target)
		}
		switch kind := path.Base(link.Type); {
		case kind == "worksheet":
			sheets[link.ID] = target
		case kind == "sharedStrings" && len(b.ends) == 1:
			err = b.readTexts(target)
		case kind == "styles" && b.formats == nil:
			err = b.readFormats(target)
		}
		if err != nil {
			return nil, err
		}
	}
	var tables []Table
	for _, s := range index.Sheets {
		if part := sheets[s.ID]; part != "" { // a chart has none
			tables = append(tables, Table{Name: s.Name, Hidden: s.State != "" && s.State != "visible", Rows: func(yield func(Row, error) bool) {
				if err := b.readSheet(part, yield); err != nil {
					yield(Row{}, err)
				}
			}})
		}
	}
	return tables, nil
}

// open can trust the size that a part declares, since archive/zip refuses to read past it.
func (b *book) open(name string, limit uint64) (io.ReadCloser, error) {
	part := b.parts[strings.ToLower(name)]
	if part == nil {
		return nil, errDamaged
	}
	if part.UncompressedSize64 > limit {
		return nil, fmt.Errorf("a part of the workbook unpacks to more than %d MiB; split it, or save it as CSV", limit>>20)
	}
	r, err := part.Open()
	if err != nil {
		return nil, errDamaged
	}
	return r, nil
}

func decodePart[T any](b *book, name string, into *T) error {
	r, err := b.open(name, maxIndexBytes)
	if err != nil {
		return err
	}
	defer r.Close()
	if xml.NewDecoder(r).Decode(into) != nil {
		return errDamaged
	}
	return nil
}

func (b *book) readTexts(name string) error {
	w, err := b.walk(name, maxTextBytes)
	if err != nil {
		return err
	}
	defer w.Close()
	for w.next() {
		if w.closed == "si" {
			b.texts = append(b.texts, w.take()...)
			b.ends = append(b.ends, int32(len(b.texts)))
		}
	}
	return w.err
}

// walker goes through a part's tags, and gathers the text of its values.
type walker struct {
	io.Closer
	dec    *xml.Decoder
	budget *io.LimitedReader
	// One of opened and closed names the tag just read.
	opened, closed string
	attributes     []xml.Attr
	text           []byte
	// phonetic is set within a reading aid, which is not part of its cell's text.
	inValue, phonetic bool
	depth             int
	err               error
}

func (b *book) walk(name string, limit uint64) (*walker, error) {
	r, err := b.open(name, limit)
	budget := &io.LimitedReader{R: r}
	return &walker{Closer: r, dec: xml.NewDecoder(budget), budget: budget}, err
}

func (w *walker) next() bool {
	for {
		w.budget.N = MaxRowBytes // for each token, since the decoder holds one whole
		token, err := w.dec.RawToken()
		if err != nil || len(w.text) > MaxRowBytes {
			if !errors.Is(err, io.EOF) || w.depth != 0 {
				w.err = errDamaged
			}
			return false
		}
		switch t := token.(type) {
		case xml.StartElement:
			w.opened, w.closed, w.attributes, w.depth = t.Name.Local, "", t.Attr, w.depth+1
			w.inValue, w.phonetic = w.opened == "t" || w.opened == "v", w.phonetic || w.opened == "rPh"
			return true
		case xml.EndElement:
			w.opened, w.closed, w.depth = "", t.Name.Local, w.depth-1
			w.inValue, w.phonetic = false, w.phonetic && w.closed != "rPh"
			return true
		case xml.CharData:
			if w.inValue && !w.phonetic {
				w.text = append(w.text, t...)
			}
		}
	}
}

func (w *walker) attribute(name string) string {
	for _, a := range w.attributes {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// take returns the text gathered since the last call.
func (w *walker) take() string {
	text := string(w.text)
	w.text = w.text[:0]
	return unescape(text)
}
