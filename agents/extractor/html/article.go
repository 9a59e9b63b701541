package html

import (
	"regexp"
	"slices"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	markup "golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// article returns a page's main content, or nothing where the library finds none, or fails. It alters the tree.
func article(root *markup.Node, title string) (text string) {
	defer func() {
		if recover() != nil {
			text = ""
		}
	}()
	trim(root)
	parser := readability.NewParser()
	found, err := parser.ParseAndMutate(root, nil)
	if err != nil || found.Node == nil {
		return ""
	}
	text = textOf(found.Node, nil)
	// The library keeps some headlines and not others. The content's title has them all.
	if headline, rest, ok := strings.Cut(text, "\n\n"); ok && len(headline)*2 > len(title) && strings.Contains(title, headline) {
		return rest
	}
	return text
}

var (
	// asideNames are the classes of what stands inside an article without being part of its text.
	asideNames = regexp.MustCompile(`(?i)caption|(photo|image|img|media)[-_]*credit|byline|newsletter|sr-only|screen-reader|visually-?hidden|` +
		`timestamp|dateline|copyright|advert|trending|gallery|slideshow|subscri(be|ption)`)
	// popUpNames are the classes of a card that shows while the pointer is on a link.
	popUpNames = regexp.MustCompile(`(?i)tooltip|popover|popup|rollover|hover`)
)

// asideBytes is the most that a caption or a pointer to another article takes.
const asideBytes = 400

// trim removes what the library mistakes for part of an article. It returns the length of the text that is left, and
// how much of that is in links.
func trim(n *markup.Node) (text, linked int) {
	if n.Type == markup.TextNode {
		return len(strings.TrimSpace(n.Data)), 0
	}
	for _, child := range slices.Collect(n.ChildNodes()) {
		if t, l := trim(child); t > 0 && isAside(child, t, l) {
			n.RemoveChild(child)
		} else {
			text, linked = text+t, linked+l
		}
	}
	if n.DataAtom == atom.A {
		linked = text
	}
	if n.DataAtom == atom.Blockquote && strings.Contains(attribute(n, "class"), "tweet") {
		unwrap(n)
	}
	return text, linked
}

func isAside(n *markup.Node, text, linked int) bool {
	class := attribute(n, "class")
	switch {
	case (text <= asideBytes || linked*2 >= text) && furniture(n):
		return true
	case n.DataAtom == atom.Span && linked > 100 && popUpNames.MatchString(class):
		return true
	case text > asideBytes:
		return false
	case n.DataAtom == atom.P && linked > 25 && linked*10 >= text*8:
		// "Read more: ...", but not an address that is given in full.
		return !strings.Contains(textOf(n, nil), "://")
	}
	return n.DataAtom == atom.Figcaption || n.DataAtom == atom.Footer || n.DataAtom != atom.Body && n.DataAtom != atom.Html && asideNames.MatchString(class)
}

// unwrap takes the classes from a quoted post and its wrappers, for which the library would drop it as a widget.
func unwrap(n *markup.Node) {
	for ; n.Parent != nil; n = n.Parent {
		n.Attr = nil
		if n.DataAtom == atom.Figure {
			n.DataAtom, n.Data = atom.Div, "div"
		}
		for sibling := range n.Parent.ChildNodes() {
			if sibling != n && (sibling.FirstChild != nil || sibling.Type == markup.TextNode && strings.TrimSpace(sibling.Data) != "") {
				return
			}
		}
	}
}
