package provisioning

import (
	"crypto/sha256"
	"maps"
	"sync"
	"time"

	"github.com/usher-onboarding/usher/agents"
)

const (
	maxFinished  = 1000
	finishedLife = time.Hour
)

// finished keeps the outcomes in the systems that a failed attempt did finish, since its report cannot carry them. The
// next attempt on the same snapshot then leaves those systems alone. It is only a cache: without it, that attempt
// finds the same resources by their keys.
type finished struct {
	mu      sync.Mutex
	entries map[attemptKey]*finishedEntry
}

type attemptKey struct {
	workflow, part string
	snapshot       [sha256.Size]byte
}

type finishedEntry struct {
	outcomes map[string]outcome
	expiry   *time.Timer
}

func keyOf(task agents.Task) attemptKey {
	return attemptKey{task.WorkflowID, task.Part, sha256.Sum256(task.Snapshot)}
}

// take hands the outcomes over to one attempt. Each part of a split step gets a copy of those of the whole.
func (f *finished) take(task agents.Task) map[string]outcome {
	key := keyOf(task)
	f.mu.Lock()
	defer f.mu.Unlock()
	if entry := f.entries[key]; entry != nil {
		entry.expiry.Stop()
		delete(f.entries, key)
		return entry.outcomes
	}
	outcomes := map[string]outcome{}
	if key.part = ""; f.entries[key] != nil {
		maps.Copy(outcomes, f.entries[key].outcomes)
	}
	return outcomes
}

func (f *finished) keep(task agents.Task, outcomes map[string]outcome) {
	key := keyOf(task)
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(outcomes) == 0 || len(f.entries) >= maxFinished || f.entries[key] != nil {
		return
	}
	if f.entries == nil {
		f.entries = map[attemptKey]*finishedEntry{}
	}
	f.entries[key] = &finishedEntry{outcomes, time.AfterFunc(finishedLife, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.entries, key)
	})}
}
