package pdf

import (
	"errors"
	"strings"

	failures "github.com/klippa-app/go-pdfium/errors"

	"github.com/usher-onboarding/usher/agents/internal/layout"
	"github.com/usher-onboarding/usher/domain/document"
)

// text reads a page's own text.
func (f *file) text(index int) (document.Page, verdict, error) {
	glyphs, err := f.glyphs(index)
	if errors.Is(err, failures.ErrPage) {
		return document.Page{Unread: damagedPage}, sound, nil
	}
	if err != nil {
		return document.Page{}, sound, err
	}
	entries, err := f.entries(index)
	if err != nil {
		return document.Page{}, sound, err
	}
	page := compose(glyphs, entries)
	need, err := f.judge(index, glyphs, page.Text)
	if need == textless {
		page = compose(nil, entries)
	}
	return page, need, err
}

// compose sets out a page's text. What runs in another direction than most of it, such as a note up the margin or
// a watermark, comes last.
func compose(glyphs []glyph, entries []entry) document.Page {
	var texts, layouts []string
	for i, group := range byAngle(glyphs) {
		lines := intoLines(group.glyphs)
		if i == 0 {
			lines = withEntries(lines, entries, group.angle)
		}
		var words []layout.Word
		for _, l := range lines {
			words = append(words, l.words...)
		}
		for _, l := range inReadingOrder(lines) {
			texts = append(texts, l.text())
		}
		layouts = append(layouts, layout.Rows(words))
	}
	return document.Page{Text: strings.Join(texts, "\n"), Layout: strings.Join(layouts, "\n\n")}
}
