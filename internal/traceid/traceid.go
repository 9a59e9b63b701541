// Package traceid derives the ids of traces and spans from those of workflows and tasks. Any process can therefore
// add to an onboarding's trace, at any time, with nothing stored.
package traceid

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"

	"github.com/usher-onboarding/usher/domain"
)

// Trace returns the trace of a workflow's family.
func Trace(id domain.WorkflowID) [16]byte {
	sum := sha256.Sum256([]byte(id.Root()))
	return [16]byte(sum[:])
}

// Span returns the span of a workflow's or a task's stream.
func Span(stream domain.Stream) [8]byte {
	sum := sha256.Sum256([]byte(stream))
	return [8]byte(sum[:])
}

// Attempt returns the span of one attempt.
func Attempt(task domain.TaskID, attempt int) [8]byte {
	return Span(task.Stream() + domain.Stream("#"+strconv.Itoa(attempt)))
}

// Parent returns an attempt's span as a W3C traceparent.
func Parent(task domain.TaskID, attempt int) string {
	trace, span := Trace(task.Workflow()), Attempt(task, attempt)
	return "00-" + hex.EncodeToString(trace[:]) + "-" + hex.EncodeToString(span[:]) + "-01"
}
