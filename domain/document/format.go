package document

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Format says which extractor reads a file.
type Format string

// The formats.
const (
	PDF   Format = "pdf"
	HTML  Format = "html"
	Image Format = "image"
)

const (
	// sniffBytes is how much of a file's start decides its format.
	sniffBytes = 64 << 10
	// PDFHeaderWithin is how far into a file a PDF may start, behind whatever a mailer or a web server put first.
	PDFHeaderWithin = 8 << 10

	saveAsPDF = "Save or print it as a PDF, and send that."
	unpack    = "Unpack it, and send the documents in it one by one."
	sendOther = "Send a PDF, a web page (HTML), or a JPEG, PNG, WebP or TIFF image."
)

// Sniff tells a file's format from its bytes, or why no extractor reads it.
func Sniff(data []byte) (Format, *Fault) {
	if len(data) > MaxBytes {
		return "", &Fault{FaultTooLarge, fmt.Sprintf("The file is larger than the limit of %d MB. Split it, or save it at a lower resolution.", MaxBytes>>20)}
	}
	head := data[:min(len(data), sniffBytes)]
	if isImage(head) {
		return Image, nil
	}
	if bytes.HasPrefix(head, []byte("%PDF-")) {
		return PDF, nil
	}
	// An archive can hold a PDF as it is, so containers are ruled out before the search for a late header.
	if what, advice := binaryKind(data); what != "" {
		return "", unsupported(what, advice)
	}
	text := narrow(head)
	switch {
	case text == "" && len(data) == len(head):
		return "", &Fault{FaultEmpty, "The file is empty. Save or download it again, and send the new copy."}
	case mailStart.MatchString(text) && strings.Contains(text, "mime-version:") && strings.Contains(text, "snapshot-content-location:"):
		return "", unsupported("a web archive (MHTML)", "Save the page as HTML or as a PDF, and send that.")
	case mailStart.MatchString(text) && len(mailHeader.FindAllString(text, 3)) == 3:
		return "", unsupported("a mail message", "Send its attachments, or print it as a PDF.")
	case latePDF.Match(head[:min(len(head), PDFHeaderWithin)]):
		return PDF, nil
	case isHTML(text):
		return HTML, nil
	}
	return "", unsupported(textKind(text))
}

func unsupported(what, advice string) *Fault {
	return &Fault{FaultUnsupported, fmt.Sprintf("The file is %s, which Usher does not read. %s", what, advice)}
}

func holds(data []byte, offset int, marks ...string) bool {
	return len(data) >= offset && slices.ContainsFunc(marks, func(mark string) bool { return bytes.HasPrefix(data[offset:], []byte(mark)) })
}

func isImage(head []byte) bool {
	return holds(head, 0, "\xff\xd8\xff", "\x89PNG\r\n\x1a\n", "GIF87a", "GIF89a", "II*\x00", "MM\x00*", "II+\x00", "MM\x00+") ||
		holds(head, 0, "RIFF") && holds(head, 8, "WEBP") ||
		holds(head, 0, "BM") && len(head) >= 18 && slices.Contains([]uint32{12, 40, 52, 56, 64, 108, 124}, binary.LittleEndian.Uint32(head[14:])) ||
		holds(head, 4, "ftyp") && holds(head, 8, "hei", "hev", "mif1", "mif2", "msf1", "avif", "avis")
}

// binaryKind names a file that has a well-known signature.
func binaryKind(data []byte) (what, advice string) {
	switch {
	case holds(data, 0, "PK\x03\x04", "PK\x05\x06"):
		// The parts' names stand in a directory at the end.
		return containerKind(data[max(0, len(data)-sniffBytes):], zipParts, "a ZIP archive", unpack)
	case holds(data, 0, "\xd0\xcf\x11\xe0"):
		return containerKind(data, officeStreams, "a Microsoft Office file", saveAsPDF)
	case holds(data, 0, `{\rtf`):
		return "an RTF document", saveAsPDF
	case holds(data, 0, "%!PS"):
		return "a PostScript document", saveAsPDF
	case holds(data, 0, "\x1f\x8b", "Rar!\x1a", "7z\xbc\xaf", "\xfd7zXZ", "\x28\xb5\x2f\xfd") || holds(data, 4, "1AY&SY") || holds(data, 257, "ustar"):
		return "an archive", unpack
	case holds(data, 0, "\x00\x00\x00\x0cjP  ", "\x00\x00\x00\x0cJXL ", "\xff\x0a", "8BPS"):
		return "a JPEG 2000, JPEG XL or Photoshop image", "Save it as a JPEG or a PNG, and send that."
	case holds(data, 4, "ftyp") || holds(data, 0, "RIFF", "OggS", "ID3\x03", "ID3\x04", "\x1a\x45\xdf\xa3"):
		return "a video or a sound recording", sendOther
	}
	return "", ""
}

// part is a name inside a container that tells which program wrote it.
type part struct{ name, what string }

var (
	zipParts = []part{
		{"word/document", "a Word document"}, {"xl/workbook", "an Excel workbook"}, {"ppt/presentation", "a PowerPoint presentation"},
		{"META-INF/manifest.xml", "an OpenDocument file"}, {"Index/Document.iwa", "a Pages, Numbers or Keynote file"},
	}
	officeStreams = []part{
		{wide("__substg1"), "an Outlook message"}, {wide("WordDocument"), "a Word document"},
		{wide("Workbook"), "an Excel workbook"}, {wide("PowerPoint"), "a PowerPoint presentation"},
	}
)

func wide(name string) string { return strings.Join(strings.Split(name, ""), "\x00") }

func containerKind(data []byte, parts []part, otherwise, otherAdvice string) (what, advice string) {
	for _, p := range parts {
		if bytes.Contains(data, []byte(p.name)) {
			return p.what, saveAsPDF
		}
	}
	return otherwise, otherAdvice
}

// narrow returns text in which ASCII can be matched whatever the encoding: in lower case, without byte order marks,
// the zero bytes of UTF-16, or white space around it.
func narrow(head []byte) string {
	text := make([]byte, 0, len(head))
	for _, b := range head {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		if b != 0 {
			text = append(text, b)
		}
	}
	for _, mark := range []string{"\xff\xfe", "\xfe\xff", "\xef\xbb\xbf"} {
		text = bytes.ReplaceAll(text, []byte(mark), nil)
	}
	return strings.TrimSpace(string(text))
}

const htmlTags = `html|head|body|title|meta|link|style|script|div|span|p|br|hr|h[1-6]|a|b|i|em|strong|font|center|pre|img|form|` +
	`table|tr|td|ul|ol|li|dl|main|article|section|header|footer|nav|figure|blockquote|address`

var (
	latePDF    = regexp.MustCompile(`%PDF-\d\.\d\s*[\r\n]\s*(%|\d+ \d+ obj)`)
	mailStart  = regexp.MustCompile(`^(from |[a-z][a-z0-9-]*:)`)
	mailHeader = regexp.MustCompile(`(?m)^(from|to|subject|date|received|message-id|mime-version|return-path):`)
	// prologue is what may stand before the first element.
	prologue = regexp.MustCompile(`^(?s:\s+|<\?.*?>|<!--.*?(?:-->|$))*`)
	htmlTag  = regexp.MustCompile(`^<(!doctype\s+html|(\w+:)?html|` + htmlTags + `)[\s/>]`)
	htmlSign = regexp.MustCompile(`<(!doctype\s+html|html|body|br)[\s/>]|</(p|div|td|li|h[1-6])>`)
)

func isHTML(text string) bool {
	rest := text[len(prologue.FindString(text)):]
	switch {
	case htmlTag.MatchString(rest), rest == "" && strings.HasPrefix(text, "<!--"):
		return true
	case strings.HasPrefix(text, "<?xml"), strings.HasPrefix(rest, "<svg"), strings.HasPrefix(rest, "{"), isBinary(rest):
		return false
	}
	// A fragment, or a page behind a server's warning.
	return len(htmlSign.FindAllString(rest, 2)) == 2
}

func isBinary(text string) bool {
	controls := 0
	for _, b := range []byte(text) {
		if b < '\t' {
			controls++
		}
	}
	return controls*100 > len(text)
}

func textKind(text string) (what, advice string) {
	switch {
	case text == "" || isBinary(text):
		return "of an unknown kind", sendOther
	case text[0] == '<' && strings.Contains(text, "<svg"):
		return "an SVG drawing", saveAsPDF
	case text[0] == '<':
		return "an XML file", "Send the document as a PDF. An electronic invoice is read where a PDF embeds it."
	case text[0] == '{' || text[0] == '[':
		return "JSON or other plain text", sendOther
	case strings.HasPrefix(text, "jvberi0"):
		return "a PDF in Base64", "Decode it, and send the PDF's own bytes."
	}
	return "plain text", saveAsPDF
}
