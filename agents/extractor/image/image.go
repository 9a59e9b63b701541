// Package image is the agent that reads scans and photos.
package image

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/content"
	"github.com/usher-onboarding/usher/agents/internal/ocr"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/message"
)

const (
	// shortPages is the most pages of a file that is read without being passed on as long.
	shortPages = 3
	// longWait is how long a long file waits before it asks again for a place.
	longWait = 2 * time.Second
	// sharedBytes is the memory for the decoded pictures of all tasks. A picture that needs more is read alone.
	sharedBytes = 128 << 20
	// maxPassedOnPixels bounds a page that tesseract decodes, and then reads at its full size: A4 at 600 dpi fits.
	maxPassedOnPixels = 40_000_000
)

// memory is shared by every extractor in the process.
var memory = semaphore.NewWeighted(sharedBytes)

// Config configures the image extractor.
type Config struct {
	// Tesseract is the program to run. The default is the tesseract on the PATH.
	Tesseract string
}

type extractor struct {
	engine *ocr.Engine
	// long admits long files, which may keep up to half of the cores busy.
	long *semaphore.Weighted
}

// New returns the image extractor's role.
func New(cfg Config) agents.Role {
	return extractor{engine: ocr.New(cfg.Tesseract), long: semaphore.NewWeighted(int64(max(1, min(2, runtime.GOMAXPROCS(0)/2))))}.role()
}

func (e extractor) role() agents.Role {
	return agents.Role{Name: document.RoleImage, Skills: map[string]agents.Skill{
		document.CanExtract:   e.upTo(document.MaxPages),
		document.CanImage:     e.upTo(shortPages),
		document.CanLongImage: content.Lane(e.long, longWait, e.upTo(document.MaxPages)),
	}}
}

// upTo returns the skill that reads a file of up to so many pages, and passes a longer one on.
func (e extractor) upTo(pages int) agents.Skill {
	return func(ctx context.Context, task agents.Task) (agents.Result, error) {
		_, data, err := content.Original(ctx, task)
		if err != nil {
			return agents.Result{}, err
		}
		pictures, err := open(data)
		if err != nil {
			return agents.Result{}, err
		}
		if len(pictures) > pages {
			return content.Long()
		}
		var read document.Content
		for i, p := range pictures {
			page, err := e.read(ctx, p)
			if errors.Is(err, ocr.ErrMissing) {
				return agents.Result{Manual: &message.Instruction{Text: "This file was not read: " + ocr.ErrMissing.Error() + ". Then retry."}}, nil
			}
			if err != nil {
				return agents.Result{}, onPage(err, i, len(pictures))
			}
			read.Pages = append(read.Pages, page)
		}
		return content.Store(ctx, task, read)
	}
}

func (e extractor) read(ctx context.Context, p picture) (document.Page, error) {
	share := min(sharedBytes, p.decodingBytes()+min(p.pixels(), ocr.MaxPixels))
	if err := memory.Acquire(ctx, share); err != nil {
		return document.Page{}, err
	}
	defer memory.Release(share)
	gray, err := p.gray()
	if share == sharedBytes {
		debug.FreeOSMemory() // or the heap would grow to twice the picture before the next collection
	}
	if err == nil {
		return e.engine.Page(ctx, gray)
	}
	if p.tiff == nil || p.pixels() > maxPassedOnPixels {
		return document.Page{}, damaged(err)
	}
	// Tesseract knows more of TIFF's encodings: two-dimensional fax, JPEG, CMYK.
	page, second := e.engine.TIFFPage(ctx, p.tiff.file, p.tiff.index)
	if errors.Is(second, ocr.ErrUndecoded) {
		return page, damaged(err)
	}
	return page, second
}

// onPage says which page of several an error is about.
func onPage(err error, index, pages int) error {
	var fault *agents.Error
	if pages > 1 && errors.As(err, &fault) {
		return agents.Permanent(fault.Code, fmt.Errorf("page %d: %w", index+1, fault.Err))
	}
	return err
}
