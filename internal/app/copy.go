package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/logcopy"
	"github.com/usher-onboarding/usher/internal/proof"
	"github.com/usher-onboarding/usher/internal/subscriptions"
)

// Copied counts what a copy added to its target.
type Copied struct {
	Records int `json:"records"`
	// Present records were there from an earlier run.
	Present int `json:"already_there"`
	Keys    int `json:"keys"`
	Files   int `json:"files"`
	Tokens  int `json:"tokens"`
	// SourceGrew says that a server wrote during the copy, so another run is needed.
	SourceGrew bool `json:"source_grew"`
}

// CopyLog makes the target's back ends hold all that a server needs of the source's. It can be run again, and then
// adds what is new. The source is only read.
func CopyLog(ctx context.Context, source, target config.Config, progress func(records int)) (c Copied, err error) {
	var cs closers
	defer func() { err = errors.Join(err, cs.Close()) }()
	sameFiles := filesFolder(source) == filesFolder(target) && source.Files == target.Files
	if filesFolder(source) == "" && !sameFiles {
		return c, errors.New("files are not copied out of S3: leave out --to-files, or copy the bucket with aws s3 sync")
	}
	from, err := OpenStores(ctx, source, Read)
	if err := keep(&cs, from, err); err != nil {
		return c, err
	}
	to, err := OpenStores(ctx, target, Create)
	if err := keep(&cs, to, err); err != nil {
		return c, fmt.Errorf("open the target: %w", err)
	}
	// Keys go first, so that another log's database is refused before it gets a record, and again afterwards, for the
	// workflows that began meanwhile.
	if c.Keys, err = logcopy.Keys(ctx, from.Operations, to.Operations); err != nil {
		return c, err
	}
	if err := copySettings(ctx, from, to); err != nil {
		return c, err
	}
	if kept, err := from.keptMaster(ctx, source); err != nil {
		return c, err
	} else if len(kept) > 0 {
		if _, err := to.keepMaster(ctx, target, kept); err != nil {
			return c, err
		}
	}
	if err := proof.CopyCheckpoints(ctx, from.Operations, to.Operations); err != nil {
		return c, err
	}
	summary, err := logcopy.Copy(ctx, from.Log, to.Log, progress)
	c.Records, c.Present, c.SourceGrew = summary.Copied, summary.Present, errors.Is(err, logcopy.ErrSourceGrew)
	if err != nil && !c.SourceGrew {
		return c, err
	}
	later, err := logcopy.Keys(ctx, from.Operations, to.Operations)
	if c.Keys += later; err == nil && !sameFiles {
		c.Files, err = logcopy.Files(ctx, filesFolder(source), to.Files)
	}
	if err == nil && !sameFiles {
		err = logcopy.DropErased(ctx, to.Operations, to.Files)
	}
	if err == nil {
		c.Tokens, err = logcopy.Tokens(ctx, from.Operations, to.Operations)
	}
	if err == nil {
		err = logcopy.Checkpoints(ctx, from.Operations, to.Operations, to.Log)
	}
	if err == nil {
		err = subscriptions.Copy(ctx, from.Operations, to.Operations, from.Log, to.Log)
	}
	if err == nil {
		err = logcopy.Alerts(ctx, from.Operations, to.Operations)
	}
	return c, err
}

func copySettings(ctx context.Context, from, to *Stores) error {
	for _, name := range []string{modeSetting, adminTokenSetting} {
		value, err := from.settled(ctx, name)
		if value != "" {
			_, err = to.settle(ctx, name, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
