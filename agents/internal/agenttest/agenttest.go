// Package agenttest makes tasks for the tests of document agents.
package agenttest

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/content"
	"github.com/usher-onboarding/usher/domain/document"
)

// Extracting returns an extractor's task for a file.
func Extracting(t testing.TB, data []byte, password string) agents.Task {
	t.Helper()
	task := agents.Task{Files: &files{}}
	id, err := task.Files.Put(t.Context(), data)
	require.NoError(t, err)
	return withState(t, task, document.State{File: &document.File{ID: id, Bytes: len(data), Password: []byte(password)}})
}

// Extracted returns the content that an extractor's result names.
func Extracted(t testing.TB, task agents.Task, result agents.Result) document.Content {
	t.Helper()
	task.Snapshot = result.Delta
	_, read, err := content.Load(t.Context(), task)
	require.NoError(t, err)
	return read
}

// Reading returns the task of a later agent, with the content stored and named in the state.
func Reading(t testing.TB, read document.Content, state document.State) agents.Task {
	t.Helper()
	task := agents.Task{Files: &files{}, Budget: agents.NewBudget(50_000)}
	stored, err := content.Store(t.Context(), task, read)
	require.NoError(t, err)
	state.Extraction = Delta(t, stored).Extraction
	return withState(t, task, state)
}

// Delta decodes a result's delta.
func Delta(t testing.TB, result agents.Result) document.State {
	t.Helper()
	var delta document.State
	require.NoError(t, jsonv2.Unmarshal(result.Delta, &delta))
	return delta
}

func withState(t testing.TB, task agents.Task, state document.State) agents.Task {
	t.Helper()
	snapshot, err := jsonv2.Marshal(state)
	require.NoError(t, err)
	task.Snapshot = snapshot
	return task
}

type files struct {
	mu   sync.Mutex
	held [][]byte
}

func (f *files) Put(_ context.Context, data []byte) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.held = append(f.held, data)
	return strconv.Itoa(len(f.held) - 1), nil
}

func (f *files) Get(_ context.Context, id string) ([]byte, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i, err := strconv.Atoi(id); err == nil && i >= 0 && i < len(f.held) {
		return f.held[i], nil
	}
	return nil, fmt.Errorf("there is no file %s", id)
}
