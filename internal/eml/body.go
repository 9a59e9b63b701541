package eml

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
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
		if first, last := texts[0], texts[len(texts)-1]; len(first) < stub && len(last) > len(first) && pointsToHTML.MatchString(first) {
			return last
		}
		return texts[0]
	case len(p.children) > 0:
		return strings.Join(texts, "\n\n")
	case !p.isBody():
		return ""
	}
	content := p.content()
	if head := content[:min(len(content), 2000)]; p.mediaType != "text/plain" || startsAsHTML.Match(head) {
		charset := p.params["charset"]
		if found := metaCharset.FindSubmatch(head); found != nil {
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
	pointsToHTML = regexp.MustCompile(`(?i)\bhtml\b|\bmime\b|browser`)
	startsAsHTML = regexp.MustCompile(`(?i)^\W{0,9}<(!doctype html|html)\b`)
	metaCharset  = regexp.MustCompile(`(?i)<meta[^>]+charset=["']?([\w-]+)`)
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

var blocks = []atom.Atom{
	atom.Div, atom.P, atom.Tr, atom.Table, atom.Li, atom.Ul, atom.Ol, atom.Dt, atom.Hr, atom.Pre, atom.Blockquote, atom.Address,
	atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Section, atom.Article, atom.Footer, atom.Header,
}

// page gathers the text of markup: a line for each block, a tab between cells, and > before what is quoted.
type page struct {
	out    strings.Builder
	line   []byte
	quoted int
	// inCell says that a cell has begun and holds nothing yet, so that a block in it stays on its row's line.
	inCell bool
	// closed says that a block has ended, so that the line ends unless another cell follows.
	closed bool
}

func (g *page) endLine(evenIfEmpty bool) {
	if line := strings.Trim(string(g.line), " \t"); line != "" || evenIfEmpty {
		g.out.WriteString(strings.Repeat("> ", min(g.quoted, 1)) + line + "\n")
	}
	g.line, g.closed, g.inCell = g.line[:0], false, false
}

func (g *page) write(text string, preformatted bool) {
	for _, r := range text {
		space := strings.ContainsRune(" \t\r\n", r)
		switch {
		case r == '\n' && preformatted:
			g.endLine(true)
		case space && (len(g.line) == 0 || g.line[len(g.line)-1] <= ' '):
		case space:
			g.line = append(g.line, ' ')
		default:
			if g.closed {
				g.endLine(false)
			}
			g.line, g.inCell = append(g.line, string(r)...), false
		}
	}
}

// htmlText reads tokens and builds no tree, so deep nesting costs nothing.
func htmlText(markup string) string {
	var g page
	var hidden, preformatted bool
	for z := html.NewTokenizer(strings.NewReader(markup)); g.out.Len() < maxTextBytes; {
		kind := z.Next()
		if kind == html.ErrorToken {
			break
		}
		if kind == html.TextToken {
			if !hidden {
				g.write(string(z.Text()), preformatted)
			}
			continue
		}
		name, _ := z.TagName()
		tag, opens := atom.Lookup(name), kind != html.EndTagToken
		switch hidden = opens && (tag == atom.Style || tag == atom.Script || tag == atom.Title); {
		case tag == atom.Br:
			g.endLine(!g.closed)
		case (tag == atom.Td || tag == atom.Th || tag == atom.Dd) && opens:
			g.line, g.inCell, g.closed = append(g.line, '\t'), true, false
		case tag == atom.Blockquote && opens:
			g.endLine(false)
			g.quoted++
		case tag == atom.Blockquote:
			g.endLine(false)
			g.quoted = max(0, g.quoted-1)
		case tag == atom.Tr:
			g.endLine(false)
		case slices.Contains(blocks, tag):
			g.closed, preformatted = !g.inCell, tag == atom.Pre && opens
		}
	}
	g.endLine(false)
	return g.out.String()
}
