package eml

import (
	"bytes"
	"cmp"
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

var firstDelimiter = pattern(`(?mi)^--(\S+)[ \t]*\r?\ncontent-`)

// pieces splits a multipart at its boundary, or at what serves as one if the stated one is nowhere.
func (p *part) pieces() [][]byte {
	pieces := split(p.body, p.parameter(p.params, "boundary"))
	if len(pieces) == 0 {
		if found := firstDelimiter().FindSubmatch(p.body[:min(len(p.body), maxValueBytes)]); found != nil {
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
