// Package html is the agent that reads web pages. It fetches nothing and runs no script.
package html

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/content"
	"github.com/usher-onboarding/usher/domain/document"
)

// largeBytes is the size from which pages are read one at a time, beside the others, to bound their memory.
const largeBytes = 2 << 20

// New returns the HTML extractor.
func New() agents.Role {
	x := extractor{usual: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))), large: semaphore.NewWeighted(1)}
	return agents.Role{Name: document.RoleHTML, Skills: map[string]agents.Skill{document.CanExtract: x.extract, document.CanHTML: x.extract}}
}

type extractor struct{ usual, large *semaphore.Weighted }

func (x extractor) extract(ctx context.Context, task agents.Task) (agents.Result, error) {
	_, data, err := content.Original(ctx, task)
	if err != nil {
		return agents.Result{}, err
	}
	turns := x.usual
	if len(data) > largeBytes {
		turns = x.large
	}
	if err := turns.Acquire(ctx, 1); err != nil {
		return agents.Result{}, err
	}
	page, err := read(ctx, data)
	turns.Release(1)
	if err != nil {
		return agents.Result{}, err
	}
	return content.Store(ctx, task, page)
}

var errNoText = agents.Permanent(document.FaultEmpty, errors.New(
	"the web page has no text. It may be cut short, or made of scripts, frames or pictures. Print it to a PDF from a browser, and send that"))

func tooLarge(what string, limit int) error {
	return agents.Permanent(document.FaultTooLarge, fmt.Errorf("the web page has more than the limit of %d %s. Split it, or print it to a PDF", limit, what))
}

func read(ctx context.Context, data []byte) (document.Content, error) {
	if len(data) > document.MaxBytes {
		return document.Content{}, tooLarge("MB", document.MaxBytes>>20)
	}
	root, err := parse(ctx, inUTF8(data))
	if err != nil {
		return document.Content{}, err
	}
	page := survey(root)
	text := page.mainText()
	if text == "" {
		return document.Content{}, errNoText
	}
	return document.Content{Title: content.Label(page.title), DeclaredLanguage: content.Label(page.language), Pages: []document.Page{{Text: text}}}, nil
}
