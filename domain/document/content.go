package document

import "strings"

// Content is what an extractor read. It can be large, so it is a sealed file and not part of the state.
type Content struct {
	// Title is the title that the file gives itself, outside its text.
	Title string `json:"title,omitempty"`
	// DeclaredLanguage is the language tag that the file gives itself, which is often wrong.
	DeclaredLanguage string `json:"declared_language,omitempty"`
	Pages            []Page `json:"pages"`
	// InvoiceXML is the Factur-X, ZUGFeRD or XRechnung invoice that a PDF embeds, in UTF-8.
	InvoiceXML string `json:"invoice_xml,omitempty"`
}

// Page is one page. A web page is a single one.
type Page struct {
	// Text is in reading order, with the values of form fields in it.
	Text string `json:"text"`
	// Layout is the same words as they stand on the page: a line for each visual row, with runs of spaces that keep
	// columns aligned. It is empty where the format has no geometry.
	Layout string `json:"layout,omitempty"`
	// OCR is set where the text was recognised from a picture.
	OCR *OCR `json:"ocr,omitempty"`
	// MRZ is the machine-readable zone found on the page, repaired, a string for each line.
	MRZ []string `json:"mrz,omitempty"`
	// Unread says why the page gave no text although it shows something.
	Unread string `json:"unread,omitempty"`
}

// OCR describes the recognition of one page.
type OCR struct {
	// Confidence is the mean over the page's characters, from 0 to 1.
	Confidence float64 `json:"confidence"`
}

// Rows returns the page's layout, or its text where it has none.
func (p Page) Rows() string {
	if p.Layout == "" {
		return p.Text
	}
	return p.Layout
}

// Text returns the text of all pages, with an empty line between them.
func (c Content) Text() string {
	texts := make([]string, 0, len(c.Pages))
	for _, page := range c.Pages {
		if page.Text != "" {
			texts = append(texts, page.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}
