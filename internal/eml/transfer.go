package eml

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"strings"
)

// content undoes the transfer encoding.
func (p *part) content() []byte {
	if p.decoded == nil {
		switch encoding := strings.ToLower(p.header.get("content-transfer-encoding")); {
		case strings.Contains(encoding, "base64"), encoding == "" && bytes.HasPrefix(p.body, []byte("JVBERi0")):
			p.decoded = decodeBase64(p.body)
		case strings.Contains(encoding, "quoted"):
			p.decoded = decodeQuoted(p.body)
		case strings.Contains(encoding, "uue"):
			p.decoded = decodeUU(p.body)
		default:
			p.decoded = p.body
		}
	}
	return p.decoded
}

// decodeBase64 passes over what is not of the alphabet, and goes on after padding, which some mailers put on every line.
func decodeBase64(text []byte) []byte {
	out, run := make([]byte, 0, len(text)*3/4), make([]byte, 0, 4096)
	flush := func() {
		if len(run)%4 == 1 {
			run = run[:len(run)-1]
		}
		out, _ = base64.RawStdEncoding.AppendDecode(out, run) // it holds only whole groups of the alphabet
		run = run[:0]
	}
	for _, c := range text {
		if isBase64(c) {
			run = append(run, c)
		}
		if c == '=' || len(run) == cap(run) {
			flush()
		}
	}
	flush()
	return out
}

func isBase64(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '+' || c == '/'
}

// decodeQuoted keeps what the standard library's reader would stop at: long lines, control bytes and stray signs.
func decodeQuoted(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for line := range bytes.Lines(text) {
		if joined, soft := bytes.CutSuffix(bytes.TrimRight(line, " \t\r\n"), []byte("=")); soft {
			line = joined
		}
		out = appendUnescaped(out, line, '=')
	}
	return out
}

// appendUnescaped turns each sign with two hexadecimal digits after it into their byte.
func appendUnescaped(out, text []byte, sign byte) []byte {
	var b [1]byte
	for i := 0; i < len(text); i++ {
		if text[i] == sign && i+2 < len(text) {
			if _, err := hex.Decode(b[:], text[i+1:i+3]); err == nil {
				out, i = append(out, b[0]), i+2
				continue
			}
		}
		out = append(out, text[i])
	}
	return out
}

func decodeUU(text []byte) []byte {
	out := []byte{}
	for len(text) > 0 {
		var line []byte
		line, text = cutLine(text)
		if len(line) == 0 || line[0] > 'M' || line[0] < ' ' { // the lines that begin and end it, and an empty one
			continue
		}
		want, bits, held := int(line[0]-' '), 0, 0
		for _, c := range line[1:] {
			if bits, held = (bits<<6|int((c-' ')&63))&0xffff, held+6; held >= 8 && want > 0 {
				out, held, want = append(out, byte(bits>>(held-8)&0xff)), held-8, want-1
			}
		}
	}
	return out
}
