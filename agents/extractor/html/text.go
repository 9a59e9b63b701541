package html

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	markup "golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/unicode/norm"
)

const (
	// gap parts the cells of a row, as in a page's layout.
	gap = "  "
	// maxColumns of a table are aligned, each up to maxColumnWidth characters.
	maxColumns     = 16
	maxColumnWidth = 48
)

// The tables go by name, since nodes that the main-content search makes have no atom.
var (
	unseen     = names("head title template svg canvas object video audio button datalist rt rp")
	paragraphs = names("p h1 h2 h3 h4 h5 h6 blockquote pre table ul ol dl hr")
	blocks     = names("address article aside caption center dd details div dt fieldset figcaption figure footer form header " +
		"legend li main nav section summary td th tr")
	hiddenStyle = regexp.MustCompile(`(?i)display\s*:\s*none`)
)

func names(list string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(list) {
		set[name] = true
	}
	return set
}

// textOf returns the text that a browser shows, less any elements that skip names. A table's row is one line.
func textOf(root *markup.Node, skip func(*markup.Node) bool) string {
	w := writer{skip: skip}
	w.node(root)
	return norm.NFC.String(string(w.out))
}

type writer struct {
	skip func(*markup.Node) bool
	out  []byte
	// owed is the white space that goes before the next text.
	owed string
	pre  int
}

// owe keeps the stronger of two separators.
func (w *writer) owe(space string) {
	order := []string{"", " ", gap, "\n", "\n\n"}
	if slices.Index(order, space) > slices.Index(order, w.owed) {
		w.owed = space
	}
}

func (w *writer) write(text string) {
	for _, r := range text {
		switch {
		case r == '\n' && w.pre > 0:
			w.lineBreak()
		case unicode.IsSpace(r) && w.pre > 0 && (w.owed == " " || r == '\t'):
			w.owe(gap)
		case unicode.IsSpace(r):
			w.owe(" ")
		case r == '\u00ad' || r == '\u200b' || r == '\ufeff' || unicode.IsControl(r):
		default:
			if len(w.out) > 0 {
				w.out = append(w.out, w.owed...)
			}
			w.out, w.owed = utf8.AppendRune(w.out, r), ""
		}
	}
}

func (w *writer) lineBreak() {
	if w.owed == "\n" {
		w.owe("\n\n")
	}
	w.owe("\n")
}

func (w *writer) hides(n *markup.Node) bool {
	if unseen[n.Data] || w.skip != nil && w.skip(n) {
		return true
	}
	// A script shows a hidden body once the page has loaded.
	return n.DataAtom != atom.Body && n.DataAtom != atom.Html && slices.ContainsFunc(n.Attr, func(a markup.Attribute) bool {
		return a.Key == "hidden" || a.Key == "style" && hiddenStyle.MatchString(a.Val)
	})
}

func (w *writer) node(n *markup.Node) {
	if n.Type == markup.TextNode {
		w.write(n.Data)
		return
	}
	if w.hides(n) {
		return
	}
	around := ""
	switch {
	case paragraphs[n.Data]:
		around = "\n\n"
	case blocks[n.Data]:
		around = "\n"
	case w.labels(n):
		w.owe(gap)
	}
	w.owe(around)
	defer w.owe(around)
	switch n.Data {
	case "br":
		w.lineBreak()
	case "input":
		if kind := strings.ToLower(attribute(n, "type")); slices.Contains([]string{"", "text", "number", "date", "email", "tel"}, kind) {
			w.write(" " + attribute(n, "value") + " ")
		}
	case "option":
		if !slices.ContainsFunc(n.Attr, func(a markup.Attribute) bool { return a.Key == "selected" }) {
			return
		}
	case "pre", "textarea":
		w.pre++
		defer func() { w.pre-- }()
	case "table":
		w.table(n)
		return
	}
	for child := range n.ChildNodes() {
		w.node(child)
	}
}

// labels reports whether an element starts a figure right after another that ends a word. Only a style sheet keeps
// the two apart.
func (w *writer) labels(n *markup.Node) bool {
	if n.Data != "span" || n.PrevSibling == nil || n.PrevSibling.Type != markup.ElementNode || n.FirstChild == nil || n.FirstChild.Type != markup.TextNode {
		return false
	}
	last, _ := utf8.DecodeLastRune(w.out)
	first, _ := utf8.DecodeRuneInString(n.FirstChild.Data)
	return last == ':' || (unicode.IsLetter(last) || last == ')') && (unicode.IsDigit(first) || unicode.Is(unicode.Sc, first))
}

// table aligns the rows whose cells are single lines. Other cells only place their contents, and follow each other.
func (w *writer) table(n *markup.Node) {
	rows := w.rows(n, nil)
	var widths [maxColumns]int
	flat := func(row []string) bool {
		return !slices.ContainsFunc(row, func(cell string) bool { return strings.Contains(cell, "\n") })
	}
	for _, row := range rows {
		if flat(row) {
			for i, cell := range row[:min(len(row)-1, maxColumns)] {
				widths[i] = max(widths[i], min(utf8.RuneCountInString(cell), maxColumnWidth))
			}
		}
	}
	for _, row := range rows {
		var line strings.Builder
		aligned := flat(row)
		for i, cell := range row {
			switch line.WriteString(cell); {
			case aligned && i < maxColumns && widths[i] > 0:
				line.WriteString(strings.Repeat(" ", max(widths[i]-utf8.RuneCountInString(cell), 0)) + gap)
			case aligned && cell != "":
				line.WriteString(gap)
			case cell != "":
				line.WriteByte('\n')
			}
		}
		if text := strings.TrimRight(line.String(), " \n"); text != "" {
			if len(w.out) > 0 {
				w.out = append(w.out, w.owed...)
			}
			w.out, w.owed = append(w.out, text...), "\n"
		}
	}
}

// rows appends the texts of the cells under n, with empty ones where a cell spans columns. No row is without a cell.
func (w *writer) rows(n *markup.Node, rows [][]string) [][]string {
	text := func(n *markup.Node) string {
		inner := writer{skip: w.skip}
		inner.node(n)
		return norm.NFC.String(string(inner.out))
	}
	for child := range n.ChildNodes() {
		switch {
		case child.Type == markup.ElementNode && w.hides(child):
		case child.Type == markup.ElementNode && (child.Data == "thead" || child.Data == "tbody" || child.Data == "tfoot"):
			rows = w.rows(child, rows)
		case child.Type == markup.ElementNode && child.Data == "tr" && child.FirstChild != nil:
			var row []string
			for cell := range child.ChildNodes() {
				if t := text(cell); t != "" || cell.Type == markup.ElementNode {
					span, _ := strconv.Atoi(attribute(cell, "colspan"))
					row = append(append(row, t), make([]string, min(max(span, 1), maxColumns)-1)...)
				}
			}
			if row != nil {
				rows = append(rows, row)
			}
		default:
			rows = append(rows, []string{text(child)})
		}
	}
	return rows
}
