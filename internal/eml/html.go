package eml

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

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
