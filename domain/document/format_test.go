package document_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/document"
)

func utf16(text string) string { return strings.Join(strings.Split(text, ""), "\x00") + "\x00" }

func TestSniffTellsFormatsByTheirBytes(t *testing.T) {
	for want, files := range map[document.Format][]string{
		document.PDF: {
			"%PDF-1.7\n", "\xef\xbb\xbf\r\n%PDF-1.4\r%\xe2\xe3", "<br><b>Warning</b><br>\n%PDF-1.4\n1 0 obj",
			"HTTP/1.1 200 OK\r\nDate: today\r\n\r\n%PDF-1.4\n%\xe2",
		},
		document.HTML: {
			"<!DOCTYPE html>", "\xef\xbb\xbf\n<HTML lang=en>", "\xff\xfe" + utf16("<html>"), "\xfe\xff\x00" + utf16("<p>Hello"),
			utf16("<div>Hello</div>"), `<?xml version="1.0"?><!-- saved --> <html xmlns="http://www.w3.org/1999/xhtml">`,
			"<table><tr><td>1", "Dear Ada,<br>thank you.<br>", "<p>A PDF starts with %PDF-1.7 and a line break.</p>",
			"<!--" + strings.Repeat("licence ", 10_000) + "--><html>", "<my-app><p>One</p><p>Two</p></my-app>",
		},
		document.Image: {
			"\xff\xd8\xff\xe0", "\x89PNG\r\n\x1a\n", "RIFF\x00\x00\x00\x00WEBPVP8 ", "II*\x00", "MM\x00*", "GIF89a",
			"BM" + strings.Repeat("\x00", 12) + "\x28\x00\x00\x00", "\x00\x00\x00\x18ftypheic", "\x00\x00\x00\x18ftypavif",
		},
	} {
		for i, file := range files {
			got, fault := document.Sniff([]byte(file))
			assert.Nil(t, fault, "%s %d", want, i)
			assert.Equal(t, want, got, "%s %d", want, i)
		}
	}
}

func TestSniffNamesWhatItRefuses(t *testing.T) {
	for _, c := range [][2]string{
		{"PK\x03\x04 word/document.xml", "a Word document"},
		{"PK\x03\x04 xl/workbook.xml", "an Excel workbook"},
		{"PK\x03\x04 a.pdf%PDF-1.4\n1 0 obj", "a ZIP archive"},
		{"\xd0\xcf\x11\xe0" + utf16("WordDocument"), "a Word document"},
		{`{\rtf1 Hello}`, "an RTF document"},
		{"\x1f\x8b\x08", "an archive"},
		{"\x00\x00\x00\x18ftypmp42", "a video"},
		{"From: a@sample.example\nTo: b@sample.example\nSubject: Hi\n\n<html><p>Hi</p></html>", "a mail message"},
		{"BMW invoice, where a < b", "plain text"},
		{`<?xml version="1.0"?><Invoice><p>1</p><p>2</p></Invoice>`, "an XML file"},
		{`<svg><title>Logo</title></svg>`, "an SVG drawing"},
		{`{"html": "<p>1</p><p>2</p>"}`, "JSON"},
		{"JVBERi0xLjQK", "Base64"},
		{"\x01\x02\x03\x04", "of an unknown kind"},
	} {
		_, fault := document.Sniff([]byte(c[0]))
		require.NotNil(t, fault, c[1])
		assert.Equal(t, document.FaultUnsupported, fault.Code)
		assert.Contains(t, fault.Message, c[1])
	}
}

func TestSniffRefusesEmptyAndOversizedFiles(t *testing.T) {
	for code, files := range map[string][][]byte{
		document.FaultEmpty:    {nil, []byte(" \r\n"), []byte("\xef\xbb\xbf")},
		document.FaultTooLarge: {make([]byte, document.MaxBytes+1)},
	} {
		for _, file := range files {
			_, fault := document.Sniff(file)
			require.NotNil(t, fault, code)
			assert.Equal(t, code, fault.Code)
		}
	}
}
