package eml

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/japanese"
	wide "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
)

// aliases holds the names that mailers use and neither index has.
var aliases = map[string]string{
	"cp932": "shift_jis", "ms932": "shift_jis", "shift-jis": "shift_jis", "cp936": "gbk", "gb-18030": "gb18030", "cp949": "euc-kr",
	"ms949": "euc-kr", "uhc": "euc-kr", "cp950": "big5", "cp874": "windows-874", "latin-1": "latin1", "latin-9": "iso-8859-15",
}

// Decode returns text in a named charset as valid UTF-8. Labels are often wrong, so bytes that cannot be what their label says are judged
// by themselves.
func Decode(data []byte, label string) string {
	label = strings.ToLower(strings.Trim(label, `"' `))
	stated := named(label)
	switch marked := byteOrder(data); {
	case marked != nil:
		stated = marked
	case isUTF7(label):
		return decodeUTF7(data)
	case bytes.Contains(data, []byte("\x1b$B")), bytes.Contains(data, []byte("\x1b$@")), bytes.Contains(data, []byte("\x1b(J")):
		stated = japanese.ISO2022JP
	case strings.HasPrefix(label, "utf-16") && bytes.IndexByte(data, 0) >= 0, label == "hz-gb-2312":
	case utf8.Valid(data):
		return strings.TrimPrefix(string(data), "\ufeff")
	case stated == nil || stated == wide.UTF8 || strings.Contains(label, "ascii"):
		stated = guess(data)
	}
	if stated != nil {
		data, _ = stated.NewDecoder().Bytes(data) // bad bytes become U+FFFD
	}
	return strings.ToValidUTF8(string(data), "\ufffd")
}

func named(label string) encoding.Encoding {
	if alias, ok := aliases[label]; ok {
		label = alias
	}
	if e, err := htmlindex.Get(label); err == nil && e != encoding.Replacement {
		return e
	}
	e, _ := ianaindex.MIME.Encoding(label) // nil for a name that it lacks
	return e
}

func byteOrder(data []byte) encoding.Encoding {
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return wide.UTF16(wide.BigEndian, wide.ExpectBOM)
	}
	return nil
}

// guess names the encoding of bytes that are not UTF-8 throughout.
func guess(data []byte) encoding.Encoding {
	const sample, enough, sure = 8 << 10, 8, 30
	data = data[:min(len(data), sample)]
	var good, bad, runs int
	for i := 0; i < len(data); {
		r, size := utf8.DecodeRune(data[i:])
		switch {
		case size > 1:
			good++
		case r == utf8.RuneError:
			if bad++; i > 0 && data[i-1] >= utf8.RuneSelf {
				runs++
			}
		}
		i += size
	}
	if good > 2*bad {
		return wide.UTF8
	}
	// Accents stand alone among ASCII letters, while other scripts come in runs.
	if bad >= enough && runs*4 > bad {
		if found, err := chardet.NewTextDetector().DetectBest(data); err == nil && found.Confidence >= sure {
			if e := named(strings.ToLower(found.Charset)); e != nil && e != wide.UTF8 {
				return e
			}
		}
	}
	return charmap.Windows1252
}

func isUTF7(label string) bool { return strings.HasSuffix(strings.ToLower(label), "utf-7") }

var utf7Run = pattern(`\+[A-Za-z0-9+/]*-?`)

// decodeUTF7 reads the charset of Exchange's older bounces.
func decodeUTF7(data []byte) string {
	data = utf7Run().ReplaceAllFunc(data, func(run []byte) []byte {
		units := decodeBase64(run[1:])
		if len(units) < 2 {
			return []byte("+")
		}
		text, _ := wide.UTF16(wide.BigEndian, wide.IgnoreBOM).NewDecoder().Bytes(units[:len(units)&^1]) // bad units become U+FFFD
		return text
	})
	return strings.ToValidUTF8(string(data), "\ufffd")
}

// plain gives text one kind of line end, and drops control characters and those that hide or reorder others.
func plain(text string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t':
			return r
		case r == '\r', r == '\u2028', r == '\u2029':
			return '\n'
		case r == '\u00a0', r == '\u202f':
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r), r == '\ufeff', r == '\u200b', r == '\u00ad':
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n")))
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(plain(text), func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }), " ")
}

// title keeps a subject or a file's name as it was written, but for what could break a line or disguise it.
func title(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r) && !unicode.Is(unicode.Zs, r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n")))
}

// clip shortens text to a number of characters.
func clip(text string, limit int) string {
	for i := range text {
		if limit--; limit < 0 {
			return text[:i]
		}
	}
	return text
}
