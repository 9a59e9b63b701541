package html

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// sampleBytes is how much of a page decides its encoding.
const sampleBytes = 64 << 10

var declaration = regexp.MustCompile(`(?i)<(?:meta[^>]*?charset|\?xml[^>]*?encoding)\s*=\s*["']?\s*([\w:.-]+)`)

// inUTF8 decodes a page. The bytes count for more than the declaration, which often outlives a conversion.
func inUTF8(data []byte) []byte {
	if e := encodingOf(data); e != encoding.Nop {
		if decoded, err := e.NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	return bytes.TrimLeft(data, "\ufeff")
}

func encodingOf(data []byte) encoding.Encoding {
	head := data[:min(len(data), sampleBytes)]
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")), len(head) > 3 && head[0] != 0 && head[1] == 0 && head[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xfe\xff")), len(head) > 3 && head[1] != 0 && head[0] == 0 && head[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case bytes.Contains(head, []byte("\x1b$B")):
		japanese, _ := charset.Lookup("iso-2022-jp")
		return japanese
	case utf8.Valid(data):
		return encoding.Nop
	}
	sample := foreignText(data)
	if fits(unicode.UTF8, sample, 4) {
		return unicode.UTF8 // cut short, or with a stray byte
	}
	if match := declaration.FindSubmatch(head); match != nil {
		declared, name := charset.Lookup(string(match[1]))
		// Any bytes are valid in Latin-1, which many templates declare whatever they hold.
		if declared != nil && !strings.HasPrefix(name, "utf") && fits(declared, sample, 20) && (name != "windows-1252" || latin(sample)) {
			return declared
		}
	}
	return guess(sample)
}

// foreignText returns the stretches between tags that are not all ASCII.
func foreignText(data []byte) []byte {
	var sample []byte
	for stretch := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r == '<' || r == '>' }) {
		if bytes.ContainsFunc(stretch, func(r rune) bool { return r >= utf8.RuneSelf }) {
			if sample = append(append(sample, stretch[:min(len(stretch), sampleBytes)]...), ' '); len(sample) > sampleBytes {
				break
			}
		}
	}
	return sample
}

// fits reports whether the encoding reads at least so many characters beyond ASCII for each that it cannot.
func fits(e encoding.Encoding, sample []byte, ratio int) bool {
	decoded, err := e.NewDecoder().Bytes(sample)
	good, bad := 0, 0
	for _, r := range string(decoded) {
		if r == utf8.RuneError {
			bad++
		} else if r >= utf8.RuneSelf {
			good++
		}
	}
	return err == nil && good >= bad*ratio
}

// latin reports whether bytes beyond ASCII mostly stand among plain letters, as accented ones do.
func latin(sample []byte) bool {
	high, crowded := 0, 0
	for i, b := range sample {
		if b >= utf8.RuneSelf {
			if high++; i >= 2 && sample[i-1] >= utf8.RuneSelf && sample[i-2] >= utf8.RuneSelf {
				crowded++
			}
		}
	}
	return crowded*5 <= high
}

func guess(sample []byte) encoding.Encoding {
	// The detector knows little from a few words, and Western text is the likeliest.
	const enoughLatin = 200
	isLatin := latin(sample)
	if isLatin && len(sample) < enoughLatin {
		return charmap.Windows1252
	}
	results, _ := chardet.NewTextDetector().DetectAll(sample)
	for _, result := range results {
		found, name := charset.Lookup(strings.Replace(result.Charset, "GB-18030", "gb18030", 1))
		latinSet := name == "windows-1252" || name == "windows-1250" || name == "iso-8859-2" || name == "windows-1254"
		if found != nil && !strings.HasPrefix(name, "utf") && latinSet == isLatin && fits(found, sample, 20) {
			return found
		}
	}
	return charmap.Windows1252
}
