package html

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	markup "golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/usher-onboarding/usher/agents/internal/content"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

const (
	// The search for main content cannot be interrupted, and its cost grows with each node's depth and with the
	// number of its siblings. A page beyond maxNodes or maxEffort is kept whole.
	maxNodes  = 30_000
	maxEffort = 1_000_000
	// fewLinks is the most that a letter or a contract has.
	fewLinks = 10
	// articleBytes of running prose make a page an article, whatever figures stand around it.
	articleBytes = 1500
	// shortLine is the most that a heading or a row of figures takes.
	shortLine = 120
)

// page is a parsed page, with what one walk over it finds.
type page struct {
	root            *markup.Node
	title, language string
	// links counts those that lead to other pages.
	links int
	// framed says that the page stands in a site's menus, sidebars or footers.
	framed        bool
	nodes, effort int
}

func survey(root *markup.Node) *page {
	p := &page{root: root}
	p.visit(root, 0, false)
	return p
}

func (p *page) visit(n *markup.Node, depth int, inFooter bool) {
	const bytesPerNode = 100
	p.nodes++
	p.effort += depth * (1 + len(n.Data)/bytesPerNode)
	switch n.DataAtom {
	case atom.Html:
		p.language = cmp.Or(attribute(n, "lang"), attribute(n, "xml:lang"))
	case atom.Meta:
		if strings.EqualFold(attribute(n, "http-equiv"), "content-language") {
			p.language = cmp.Or(p.language, attribute(n, "content"))
		}
	case atom.Title:
		if n.Namespace == "" && n.FirstChild != nil {
			p.title = cmp.Or(p.title, n.FirstChild.Data)
		}
	case atom.A:
		if to := attribute(n, "href"); to != "" && to[0] != '#' && !strings.HasPrefix(to, "mailto:") && !strings.HasPrefix(to, "tel:") {
			p.links++
			p.framed = p.framed || inFooter
		}
	}
	p.framed = p.framed || furniture(n)
	for child := range n.ChildNodes() {
		p.visit(child, depth+1, inFooter || n.DataAtom == atom.Footer)
	}
}

// mainText returns a site's article without what surrounds it. A bill, or a page that stands by itself, is kept
// whole, since its heading, tables and small print are what it is read for.
func (p *page) mainText() string {
	whole := textOf(p.root, furniture)
	if whole == "" {
		return textOf(p.root, nil)
	}
	if !p.framed && p.links <= fewLinks || p.nodes > maxNodes || p.effort > maxEffort {
		return whole
	}
	main := article(p.root, content.Label(p.title))
	if main == "" || isBill(whole) && (proseBytes(main) < articleBytes || billName.MatchString(strings.TrimSpace(p.title)) && p.links <= 3*fewLinks) {
		return whole
	}
	return main
}

var furnitureNames = []string{"nav", "navbar", "navigation", "menu", "sidebar", "breadcrumb", "breadcrumbs", "cookie", "cookies"}

// furniture reports whether an element belongs to the site and not to the page.
func furniture(n *markup.Node) bool {
	if n.Type != markup.ElementNode || n.DataAtom == atom.Body || n.DataAtom == atom.Html {
		return false
	}
	if n.DataAtom == atom.Nav || attribute(n, "role") == "navigation" {
		return true
	}
	named := n.DataAtom == atom.Aside
	for name := range strings.FieldsSeq(strings.ToLower(attribute(n, "id") + " " + attribute(n, "class"))) {
		named = named || slices.Contains(furnitureNames, name) || strings.HasPrefix(name, "cookie")
	}
	// An invoice may put its own details in a sidebar, which then has nothing to click.
	return named && clickable(n)
}

func clickable(n *markup.Node) bool {
	const within = 50
	seen := 0
	for inner := range n.Descendants() {
		if inner.DataAtom == atom.Button || inner.DataAtom == atom.A && !strings.HasPrefix(attribute(inner, "href"), "mailto:") {
			return true
		}
		if seen++; seen == within {
			break
		}
	}
	return false
}

var (
	billName = regexp.MustCompile(`(?i)(^|\PL)(invoice|receipt|statement|credit note|order|rechnung|quittung|gutschrift|kontoauszug|` +
		`facture|reçu|relevé|factura|recibo|extracto|factuur|kwitantie|afschrift)`)
	totalName = regexp.MustCompile(`(?i)total|totaal|amount|balance|paid|summe|betrag|saldo|montant|solde|importe|bedrag|betalen`)
	amount    = regexp.MustCompile(`\d[.,]\d\d\b|(\p{Sc}|\b[A-Z]{3})\s?\d|\d\s?(\p{Sc}|[A-Z]{3}\b)`)
)

// isBill reports whether text names itself an invoice or the like, and has a total with its amount.
func isBill(text string) bool {
	named, totalled, labelled := false, false, false
	for line := range strings.Lines(text) {
		if line = plaintext.Tidy(line); line == "" || len(line) > shortLine {
			continue
		}
		label := totalName.MatchString(line)
		named = named || billName.MatchString(line)
		totalled = totalled || (label || labelled) && amount.MatchString(line)
		labelled = label
	}
	return named && totalled
}

func proseBytes(text string) int {
	total := 0
	for line := range strings.Lines(text) {
		if len(line) > shortLine && !strings.Contains(line, gap) {
			total += len(line)
		}
	}
	return total
}
