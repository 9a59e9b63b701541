package eml

import (
	"cmp"
	"strings"
)

// isBody reports whether a part is what the sender typed, and not a file.
func (p *part) isBody() bool {
	isText := p.mediaType == "text/plain" || p.mediaType == "text/html" || p.mediaType == "text/enriched"
	return isText && p.name == "" && p.disposition != "attachment" && !isScan(p.content())
}

// text returns what a reader of the part would see.
func (p *part) text() string {
	var texts []string
	size := 0
	for _, child := range p.children {
		if size > maxTextBytes {
			break
		}
		if text := child.text(); text != "" {
			texts, size = append(texts, text), size+len(text)
		}
	}
	switch {
	case p.mediaType == "multipart/alternative" && len(texts) > 0:
		// The first is the plainest, unless it only says that there is a richer one.
		const stub = 300
		if first, last := texts[0], texts[len(texts)-1]; len(first) < stub && len(last) > len(first) && pointsToHTML().MatchString(first) {
			return last
		}
		return texts[0]
	case len(p.children) > 0:
		return strings.Join(texts, "\n\n")
	case !p.isBody():
		return ""
	}
	content := p.content()
	if head := content[:min(len(content), 2000)]; p.mediaType != "text/plain" || startsAsHTML().Match(head) {
		charset := p.params["charset"]
		if found := metaCharset().FindSubmatch(head); found != nil {
			charset = cmp.Or(charset, string(found[1]))
		}
		return tidy(htmlText(Decode(content[:min(len(content), maxHTMLBytes)], charset)))
	}
	text := plain(Decode(content[:min(len(content), maxTextBytes)], p.params["charset"]))
	if strings.EqualFold(p.params["format"], "flowed") {
		text = unflow(text, strings.EqualFold(p.params["delsp"], "yes"))
	}
	return tidy(text)
}

var (
	pointsToHTML = pattern(`(?i)\bhtml\b|\bmime\b|browser`)
	startsAsHTML = pattern(`(?i)^\W{0,9}<(!doctype html|html)\b`)
	metaCharset  = pattern(`(?i)<meta[^>]+charset=["']?([\w-]+)`)
)

// tidy drops the space at the ends of lines, and all but one of a run of empty lines.
func tidy(text string) string {
	var out strings.Builder
	empty := false
	for line := range strings.Lines(plain(clip(text, maxTextBytes))) {
		if line = strings.TrimRight(line, " \t\n"); line != "" || !empty {
			out.WriteString(line + "\n")
		}
		empty = line == ""
	}
	return strings.TrimSpace(out.String())
}

// unflow joins the lines that a mailer has wrapped (RFC 3676).
func unflow(text string, dropSpace bool) string {
	var out strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		line = strings.TrimPrefix(line, " ")
		switch {
		case !strings.HasSuffix(line, " ") || line == "-- " || line[0] == '>':
			line += "\n"
		case dropSpace:
			line = line[:len(line)-1]
		}
		out.WriteString(line)
	}
	return out.String()
}
