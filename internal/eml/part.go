package eml

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"strings"
)

// part is a node of a mail's tree.
type part struct {
	header      header
	mediaType   string
	params      parameters
	disposition string
	name        string
	// body is as it was sent, and decoded is its content once that has been asked for.
	body, decoded []byte
	// children are the parts of a multipart, and inner is the mail that this part is a copy of.
	children []*part
	inner    *part
}

// tree counts a mail's parts as they are read.
type tree struct {
	// attached counts the bytes of attached mails, each of which may be a copy.
	parts, attached int
	exceeded        bool
}

func (t *tree) parse(data []byte, defaultType string, depth int) *part {
	p := &part{}
	p.header, p.body = splitHeader(data)
	if t.parts++; t.parts > MaxParts || depth > MaxDepth {
		t.exceeded = true
		return p
	}
	if p.mediaType, p.params = splitParameters(p.header.get("content-type")); !strings.Contains(p.mediaType, "/") {
		p.mediaType = defaultType
	}
	var params parameters
	p.disposition, params = splitParameters(p.header.get("content-disposition"))
	p.name = title(cmp.Or(p.parameter(params, "filename"), p.parameter(p.params, "name")))
	switch {
	case strings.HasPrefix(p.mediaType, "multipart/"):
		childType := "text/plain"
		if p.mediaType == "multipart/digest" {
			childType = "message/rfc822"
		}
		for _, piece := range p.pieces() {
			if !t.exceeded {
				p.children = append(p.children, t.parse(piece, childType, depth+1))
			}
		}
		if len(p.children) == 0 {
			p.mediaType = "text/plain"
		}
	case p.mediaType == "message/rfc822", p.mediaType == "message/global",
		strings.HasSuffix(strings.ToLower(p.name), ".eml") && Is(p.content()):
		if t.attached += len(p.body); t.attached > 4*MaxBytes {
			t.exceeded = true
			break
		}
		p.inner = t.parse(start(p.content()), "text/plain", depth+1)
	}
	return p
}

var firstDelimiter = regexp.MustCompile(`(?mi)^--(\S+)[ \t]*\r?\ncontent-`)

// pieces splits a multipart at its boundary, or at what serves as one if the stated one is nowhere.
func (p *part) pieces() [][]byte {
	pieces := split(p.body, p.parameter(p.params, "boundary"))
	if len(pieces) == 0 {
		if found := firstDelimiter.FindSubmatch(p.body[:min(len(p.body), maxValueBytes)]); found != nil {
			return split(p.body, string(found[1]))
		}
	}
	return pieces
}

// split ends the last piece with the body if the closing line is missing.
func split(body []byte, boundary string) (pieces [][]byte) {
	delimiter, from := []byte("--"+boundary), -1
	for rest := body; boundary != "" && len(rest) > 0 && len(pieces) <= MaxParts; {
		at := len(body) - len(rest)
		var line []byte
		line, rest = cutLine(rest)
		tail, ok := bytes.CutPrefix(line, delimiter)
		if tail = bytes.TrimRight(tail, " \t"); !ok || len(tail) > 0 && string(tail) != "--" {
			continue
		}
		if from >= 0 {
			pieces = append(pieces, bytes.TrimSuffix(bytes.TrimSuffix(body[from:at], []byte("\n")), []byte("\r")))
		}
		if from = len(body) - len(rest); len(tail) > 0 {
			return pieces
		}
	}
	if from >= 0 && from < len(body) {
		pieces = append(pieces, body[from:])
	}
	return pieces
}

// walk visits a part and those beneath it, but does not enter attached mails.
func (p *part) walk(visit func(*part)) {
	visit(p)
	for _, child := range p.children {
		child.walk(visit)
	}
}

// find returns the first part that fits, or nil.
func (p *part) find(fits func(*part) bool) (found *part) {
	p.walk(func(p *part) {
		if found == nil && fits(p) {
			found = p
		}
	})
	return found
}

// charset returns the first that the part or one beneath it states. Headers with raw bytes are most often in that.
func (p *part) charset() string {
	if stating := p.find(func(p *part) bool { return p.params["charset"] != "" }); stating != nil {
		return stating.params["charset"]
	}
	return ""
}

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
