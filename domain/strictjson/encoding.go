package strictjson

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// toUTF8 accepts what Notepad and PowerShell save, and names the cause for the rest.
func toUTF8(body []byte) ([]byte, *Error) {
	starts := func(mark string) bool { return bytes.HasPrefix(body, []byte(mark)) }
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return nil, &Error{wholeBody, "is in UTF-32; send UTF-8"}
	case starts("\xff\xfe"):
		return fromUTF16(body[2:], binary.LittleEndian)
	case starts("\xfe\xff"):
		return fromUTF16(body[2:], binary.BigEndian)
	case starts("\x1f\x8b"):
		return nil, &Error{wholeBody, "is compressed with gzip; send it uncompressed"}
	case len(body) > 1 && (body[0] == 0 || body[1] == 0):
		return nil, &Error{wholeBody, "looks like UTF-16 or UTF-32 with no byte order mark; send UTF-8"}
	}
	text := bytes.TrimPrefix(body, []byte("\xef\xbb\xbf"))
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError && size == 1 {
			return nil, &Error{wholeBody, "is not UTF-8 at " + position(text, i) + "; it may be Windows-1252 or Latin-1, so save it as UTF-8"}
		}
		i += size
	}
	return text, nil
}

func fromUTF16(body []byte, order binary.ByteOrder) ([]byte, *Error) {
	units := make([]uint16, len(body)/2)
	for i := range units {
		units[i] = order.Uint16(body[2*i:])
	}
	runes := utf16.Decode(units)
	if len(body)%2 != 0 || !slices.Equal(utf16.Encode(runes), units) {
		return nil, &Error{wholeBody, "is marked as UTF-16 but is damaged or cut short; send UTF-8"}
	}
	return []byte(string(runes)), nil
}

// position gives an offset as an editor would show it.
func position(text []byte, offset int) string {
	before := text[:offset]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(line)+1)
}
