package pdf

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/domain/document"
)

const (
	// maxCharacters bounds a file's text, since any number of pages can show the same compressed stream.
	maxCharacters = 30_000_000
	// turn is how long a file keeps an instance before others get theirs.
	turn = 250 * time.Millisecond
)

// mode is what a skill asks of the reader.
type mode int

const (
	anyLength mode = iota
	shortOnly
	allByOCR
)

var errLong = errors.New("the file is long")

// reading is the work on one file, which outlives the instances that do it.
type reading struct {
	how     mode
	turn    time.Duration
	content document.Content
	// next is the first page whose text has not been read.
	next       int
	characters int
	scans      []scan
}

// read takes the text of all pages first, and then recognises those that need it.
func (x *extractor) read(ctx context.Context, data []byte, password string, how mode) (document.Content, error) {
	src, err := newSource(data, password)
	if err != nil {
		return document.Content{}, err
	}
	r := reading{how: how, turn: turn}
	for r.content.Pages == nil || r.next < len(r.content.Pages) {
		if err := x.engine.with(ctx, src, r.takeTurn); err != nil {
			return document.Content{}, err
		}
	}
	if err := x.recognise(ctx, src, r.content.Pages, r.scans); err != nil {
		return document.Content{}, err
	}
	joinHyphenated(r.content.Pages)
	if slices.ContainsFunc(r.content.Pages, func(p document.Page) bool { return p.Unread == damagedPage }) && r.content.Text() == "" {
		return document.Content{}, errDamaged
	}
	return r.content, nil
}

// takeTurn reads at least one page.
func (r *reading) takeTurn(f *file) error {
	if r.content.Pages == nil {
		if err := r.begin(f); err != nil {
			return err
		}
	}
	// A file that is slow to open gets longer turns, so that opening it again stays a small part of its cost.
	until := time.Now().Add(max(r.turn, 8*f.opening))
	for {
		if err := f.progress(); err != nil {
			return err
		}
		if err := r.readPage(f); err != nil {
			return err
		}
		if r.next++; r.next == len(r.content.Pages) || !time.Now().Before(until) {
			return nil
		}
	}
}

func (r *reading) begin(f *file) error {
	count, err := f.pageCount()
	if err != nil {
		return err
	}
	if r.how == shortOnly && count > shortPages {
		return errLong
	}
	r.content.Pages = make([]document.Page, count)
	r.content.Title, r.content.DeclaredLanguage = f.title(), f.language()
	r.content.InvoiceXML = f.invoiceXML()
	return nil
}

func (r *reading) readPage(f *file) error {
	if r.how == allByOCR {
		r.scans = append(r.scans, scan{r.next, textless})
		return nil
	}
	page, need, err := f.text(r.next)
	if err != nil {
		return err
	}
	r.content.Pages[r.next] = page
	if r.characters += len(page.Text) + len(page.Layout)/4; r.characters > maxCharacters {
		return errTooMuchText
	}
	if need != sound {
		r.scans = append(r.scans, scan{r.next, need})
	}
	if r.how == shortOnly && len(r.scans) > shortScans {
		return errLong
	}
	return nil
}
