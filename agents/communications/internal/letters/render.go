package letters

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// maxHeaderRunes keeps a header within SMTP's line length even when it cannot be folded.
const maxHeaderRunes = 200

// Letter is a rendered template.
type Letter struct{ Subject, Text, HTML string }

var (
	subjectLabel = regexp.MustCompile(`(?i)^subject: *`)
	heading      = regexp.MustCompile(`(?m)^# `)
	blankLines   = regexp.MustCompile(`\n\s*\n`)
	words        = regexp.MustCompile(`\S+`)
)

// Render fills a template in. Its first line is the subject, and its body follows an empty line. Without an HTML
// template beside it, the HTML is made from the text.
func (s *Set) Render(name string, d Data) (Letter, error) {
	// Only the template's own lines may be laid out, so the question joins the body as a whole.
	const questionMark = "\x00"
	question := d.Question
	if question != "" {
		d.Question = questionMark
	}
	var text, page strings.Builder
	if err := s.text.ExecuteTemplate(&text, name+".txt", d); err != nil {
		return Letter{}, err
	}
	pieces := blankLines.Split(strings.TrimSpace(text.String()), 2)
	if len(pieces) < 2 || strings.Contains(pieces[0], "\n") {
		return Letter{}, fmt.Errorf("%s.txt needs the subject on its first line, then an empty line, then the body", name)
	}
	d.Question = question
	ask := strings.NewReplacer(questionMark, question)
	l := Letter{
		Subject: HeaderText(ask.Replace(subjectLabel.ReplaceAllString(pieces[0], ""))),
		Text:    ask.Replace(heading.ReplaceAllString(pieces[1], "")) + "\n",
	}
	if s.html.Lookup(name+".html") == nil {
		l.HTML = strings.ReplaceAll(layOut(pieces[1], d.links()), questionMark, strings.ReplaceAll(html.EscapeString(question), "\n", "<br>\n"))
		return l, nil
	}
	err := s.html.ExecuteTemplate(&page, name+".html", d)
	l.HTML = page.String()
	return l, err
}

// links returns the web addresses that come from the team or its systems. One in a client's text stays text.
func (d Data) links() []string {
	links := append(slices.Clone(d.SignIn), d.Link)
	if d.Workspace != nil {
		links = append(links, d.Workspace.URL)
	}
	if d.Call != nil {
		links = append(links, d.Call.Link)
	}
	for _, topic := range d.Topics {
		links = append(links, topic.Link)
	}
	for _, values := range d.Values {
		for _, value := range values {
			links = append(links, value)
		}
	}
	return slices.DeleteFunc(links, func(link string) bool { return !IsLink(link) })
}

// IsLink reports whether text is one web address.
func IsLink(text string) bool {
	scheme, rest, _ := strings.Cut(text, "://")
	return (scheme == "https" || scheme == "http") && rest != "" && !strings.ContainsFunc(rest, isBlank)
}

// layOut makes paragraphs, headings and lists of a text.
func layOut(text string, links []string) string {
	inline := func(text string) string {
		return words.ReplaceAllStringFunc(text, func(word string) string {
			for _, link := range []string{word, strings.TrimRight(word, ".,;:!?")} {
				if slices.Contains(links, link) {
					return fmt.Sprintf(`<a href="%s">%[1]s</a>%s`, html.EscapeString(link), word[len(link):])
				}
			}
			return html.EscapeString(word)
		})
	}
	var out strings.Builder
	out.WriteString("<!DOCTYPE html>\n<html><head><meta charset=\"utf-8\"></head>\n" +
		"<body dir=\"auto\" style=\"font-family: sans-serif; line-height: 1.5; max-width: 40em\">\n")
	for _, block := range blankLines.Split(text, -1) {
		switch {
		case strings.HasPrefix(block, "# ") && !strings.Contains(block, "\n"):
			out.WriteString("<h3>" + inline(block[2:]) + "</h3>\n")
		case strings.HasPrefix(block, "- "):
			out.WriteString("<ul>\n<li>" + strings.ReplaceAll(inline(block[2:]), "\n- ", "</li>\n<li>") + "</li>\n</ul>\n")
		default:
			out.WriteString("<p>" + strings.ReplaceAll(inline(heading.ReplaceAllString(block, "")), "\n", "<br>\n") + "</p>\n")
		}
	}
	return out.String() + "</body></html>\n"
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

// OneLine turns each run of spaces and control characters into one space.
func OneLine(s string) string { return strings.Join(strings.FieldsFunc(s, isBlank), " ") }

// HeaderText makes text safe as a header's value. It also breaks up "=?", since a reader would decode what
// follows as an encoded word, line breaks and all.
func HeaderText(s string) string {
	runes := []rune(strings.ReplaceAll(OneLine(s), "=?", "= ?"))
	if len(runes) > maxHeaderRunes {
		return string(runes[:maxHeaderRunes-1]) + "…"
	}
	return string(runes)
}
