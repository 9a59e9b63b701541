package pdf

import (
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// verdict says how far a page's own text can be trusted.
type verdict int

const (
	sound verdict = iota
	// doubtful text stands unless OCR finds something else on the page.
	doubtful
	// textless pages have no text, or a broken font map.
	textless
)

// stampCharacters is the most that a scanner or a signing service writes on top of a scan.
const stampCharacters = 200

func (f *file) judge(index int, glyphs []glyph, text string) (verdict, error) {
	broken, unmapped := 0, 0
	for _, g := range glyphs {
		if meaningless(g.char) || g.unmapped && g.char > '~' {
			broken++
		}
		if g.unmapped {
			unmapped++
		}
	}
	// Old fonts have no map, but use the codes of ASCII.
	odd := scrambled(text)
	if broken*10 > len(glyphs)*3 || unmapped*2 > len(glyphs) && (odd || broken*10 > len(glyphs)) {
		return textless, nil
	}
	if odd {
		return doubtful, nil
	}
	if len(glyphs) > stampCharacters {
		return sound, nil
	}
	drawn, pictured, err := f.artwork(index)
	switch {
	case drawn > 0 && len(glyphs) == 0:
		return textless, err
	case pictured > 0.4, drawn > 2*stampCharacters:
		// A scan with a stamp on it, or letters that were turned into shapes.
		return doubtful, err
	}
	return sound, err
}

// scrambled reports whether text looks like the work of a font map that gives the wrong characters: most of its
// longer words have signs inside them, capitals in odd places, or too few vowels.
func scrambled(text string) bool {
	odd, all := 0, 0
	for word := range strings.FieldsSeq(text) {
		word = strings.Trim(word, `.,:;()"'`)
		var letters, vowels, digits, oddities int
		previous := ' '
		for _, r := range word {
			switch {
			case r > unicode.MaxASCII || strings.ContainsRune("aeiouyAEIOUY", r):
				letters, vowels = letters+1, vowels+1
			case unicode.IsLetter(r):
				letters++
			case unicode.IsDigit(r):
				digits++
			case !strings.ContainsRune(`.,-/'_:@*`, r) && r != previous:
				oddities++
			}
			if r <= unicode.MaxASCII && unicode.IsUpper(r) && unicode.IsLower(previous) {
				oddities++
			}
			previous = r
		}
		if letters+oddities < 4 || digits > letters+oddities {
			continue
		}
		if all++; oddities > 1 || vowels*5 < letters {
			odd++
		}
	}
	return all >= 8 && odd*2 > all
}

// artwork counts the things drawn on a page, and returns the share of it that pictures cover.
func (f *file) artwork(index int) (drawn int, pictured float64, err error) {
	const enough = 1000
	count, err := f.pdfium.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: f.page(index)})
	if err != nil {
		return 0, 0, err
	}
	size, err := f.pdfium.GetPageSize(&requests.GetPageSize{Page: f.page(index)})
	if err != nil {
		return 0, 0, err
	}
	for i := range min(count.Count, enough) {
		object, err := f.pdfium.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: f.page(index), Index: i})
		if err != nil {
			return 0, 0, err
		}
		if !f.holdsPicture(object.PageObject, 3) {
			continue
		}
		if box, err := f.pdfium.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object.PageObject}); err == nil {
			pictured += float64((box.Right-box.Left)*(box.Top-box.Bottom)) / max(size.Width*size.Height, 1)
		}
	}
	return count.Count, pictured, nil
}

// holdsPicture reports whether an object is a picture, or a small group around one, as stamping tools make of a page.
func (f *file) holdsPicture(object references.FPDF_PAGEOBJECT, depth int) bool {
	const smallGroup = 4
	kind, err := f.pdfium.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})
	if err != nil || kind.Type != enums.FPDF_PAGEOBJ_FORM || depth == 0 {
		return err == nil && kind.Type == enums.FPDF_PAGEOBJ_IMAGE
	}
	for i := range uint64(smallGroup) {
		inner, err := f.pdfium.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: object, Index: i})
		if err != nil {
			return false
		}
		if f.holdsPicture(inner.PageObject, depth-1) {
			return true
		}
	}
	return false
}
