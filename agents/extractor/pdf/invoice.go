package pdf

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/usher-onboarding/usher/agents/internal/content"
)

const (
	maxAttachments  = 100
	maxInvoiceBytes = 20 << 20
)

// standardNames are the names that Factur-X, ZUGFeRD and XRechnung give the invoice itself, as against its enclosures.
var standardNames = []string{"factur-x.xml", "zugferd-invoice.xml", "xrechnung.xml"}

// invoiceXML returns the embedded electronic invoice, if any. An attachment that cannot be read is passed over,
// since the pages say the same.
func (f *file) invoiceXML() string {
	count, err := f.pdfium.FPDFDoc_GetAttachmentCount(&requests.FPDFDoc_GetAttachmentCount{Document: f.doc})
	if err != nil {
		return ""
	}
	var other string
	for i := range min(count.AttachmentCount, maxAttachments) {
		name, data := f.xmlAttachment(i)
		if text := inUTF8(data); isInvoice(text) {
			if slices.Contains(standardNames, name) {
				return text
			}
			other = cmp.Or(other, text)
		}
	}
	return other
}

func (f *file) xmlAttachment(index int) (name string, data []byte) {
	found, err := f.pdfium.FPDFDoc_GetAttachment(&requests.FPDFDoc_GetAttachment{Document: f.doc, Index: index})
	if err != nil {
		return "", nil
	}
	named, err := f.pdfium.FPDFAttachment_GetName(&requests.FPDFAttachment_GetName{Attachment: found.Attachment})
	if err != nil {
		return "", nil
	}
	if name = strings.ToLower(content.Label(named.Name)); !strings.HasSuffix(name, ".xml") {
		return "", nil
	}
	attached, err := f.pdfium.FPDFAttachment_GetFile(&requests.FPDFAttachment_GetFile{Attachment: found.Attachment})
	if err != nil || len(attached.Contents) > maxInvoiceBytes {
		return "", nil
	}
	return name, attached.Contents
}

var declaredEncoding = regexp.MustCompile(`^(<\?xml[^>]*?encoding\s*=\s*["'])([^"']*)`)

// inUTF8 converts XML to UTF-8, and makes its declaration say so.
func inUTF8(data []byte) string {
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		data = bytes.TrimSpace(decoded)
	}
	if !utf8.Valid(data) {
		decoder := charmap.Windows1252.NewDecoder()
		if declared := declaredEncoding.FindSubmatch(data); declared != nil {
			if encoding, name := charset.Lookup(string(declared[2])); encoding != nil && !strings.HasPrefix(name, "utf") {
				decoder = encoding.NewDecoder()
			}
		}
		data, _ = decoder.Bytes(data)
	}
	return string(declaredEncoding.ReplaceAll(data, []byte("${1}UTF-8")))
}

func isInvoice(text string) bool {
	decoder := xml.NewDecoder(strings.NewReader(text))
	for {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		if root, ok := token.(xml.StartElement); ok {
			name, space := root.Name.Local, root.Name.Space
			return name == "CrossIndustryInvoice" || name == "CrossIndustryDocument" ||
				(name == "Invoice" || name == "CreditNote") && (strings.Contains(space, ":ubl:") || strings.Contains(space, ":uncefact:"))
		}
	}
}
