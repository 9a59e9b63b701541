package content

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/document"
)

// Long is an extractor's result for a file that it passes on to the step for long files.
func Long() (agents.Result, error) {
	return agents.Done(document.State{Extraction: &document.Extraction{Long: true}})
}

// Lane runs the skill that reads long files while it has a place, and otherwise has the task come back after a wait.
func Lane(places *semaphore.Weighted, wait time.Duration, skill agents.Skill) agents.Skill {
	return func(ctx context.Context, task agents.Task) (agents.Result, error) {
		if !places.TryAcquire(1) {
			return agents.Result{}, agents.Defer("long_files_busy", time.Now().Add(wait))
		}
		defer places.Release(1)
		return skill(ctx, task)
	}
}
