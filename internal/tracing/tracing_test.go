package tracing

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/traceid"
)

// gathering returns a tracer whose agents' spans go to made.
func gathering(t *testing.T, ratio float64, made *gathered) *Tracer {
	collector := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(collector.Close)
	tracer, err := New(t.Context(), Config{Endpoint: collector.URL, SampleRatio: ratio}, "usher", slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	tracer.Close()
	tracer.live = tracer.provider(made)
	return tracer
}

func skillOf(tracer *Tracer, skill agents.Skill) agents.Skill {
	return tracer.Instrument(agents.Role{Skills: map[string]agents.Skill{"work": skill}}, "a-1").Skills["work"]
}

func TestProcessesSampleTheSameOnboardings(t *testing.T) {
	var made gathered
	server := &history{tracer: gathering(t, 0.25, &made).live.Tracer(scope)}
	work := skillOf(gathering(t, 0.25, &made), func(context.Context, agents.Task) (agents.Result, error) { return agents.Result{}, nil })
	for n := range 400 {
		id := domain.WorkflowID(fmt.Sprint("w", n))
		server.add(t.Context(), &eventstore.Record{Workflow: id}, span{id: traceid.Span(id.Stream())})
		_, err := work(t.Context(), agents.Task{Traceparent: traceid.Parent(domain.TaskID(id.Child("d1")+".check"), 1)})
		require.NoError(t, err)
	}
	spans := map[trace.TraceID]int{}
	for _, s := range made {
		spans[s.SpanContext().TraceID()]++
	}
	assert.InDelta(t, 100, len(spans), 25)
	assert.Len(t, made, 2*len(spans), "a trace is whole or absent")
}

func TestASpanQuotesNoErrorAndNoPanic(t *testing.T) {
	var made gathered
	tracer := gathering(t, 1, &made)
	_, err := skillOf(tracer, func(context.Context, agents.Task) (agents.Result, error) {
		return agents.Result{}, errors.New("Sam Sample")
	})(t.Context(), agents.Task{})
	require.EqualError(t, err, "Sam Sample")
	assert.PanicsWithValue(t, "Sam Sample", func() {
		_, _ = skillOf(tracer, func(context.Context, agents.Task) (agents.Result, error) { panic("Sam Sample") })(t.Context(), agents.Task{})
	})
	require.Len(t, made, 2)
	assert.Equal(t, codes.Error, made[0].Status().Code)
	for _, s := range made {
		assert.NotContains(t, fmt.Sprint(s.Status(), s.Events(), s.Attributes()), "Sample")
	}
}
