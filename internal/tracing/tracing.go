// Package tracing sends one OpenTelemetry trace for each onboarding, over OTLP and HTTP. Spans hold only what the
// log has in the clear, less people's names.
package tracing

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/usher-onboarding/usher/agents"
)

const (
	scope      = "github.com/usher-onboarding/usher"
	tracesPath = "/v1/traces"
	// flushEvery is how long spans gather, and closeTimeout how long the last of them may hold up a shutdown.
	flushEvery   = time.Second
	closeTimeout = 2 * time.Second
)

// Config says where spans go.
type Config struct {
	// Endpoint is a collector's address, with or without /v1/traces.
	Endpoint string
	Headers  map[string]string
	// SampleRatio is the share of onboardings that are traced (1). Processes with the same ratio choose the same ones.
	SampleRatio float64
}

func (c Config) client(options ...otlptracehttp.Option) (otlptrace.Client, error) {
	u, err := url.Parse(c.Endpoint)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("tracing.endpoint, or OTEL_EXPORTER_OTLP_ENDPOINT in its place, must start with http:// or https://")
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), tracesPath) + tracesPath
	if len(c.Headers) > 0 {
		options = append(options, otlptracehttp.WithHeaders(c.Headers))
	}
	return otlptracehttp.NewClient(append(options, otlptracehttp.WithEndpointURL(u.String()))...), nil
}

// Check sends the collector a request that holds no spans.
func (c Config) Check(ctx context.Context) error {
	client, err := c.client(otlptracehttp.WithRetry(otlptracehttp.RetryConfig{}))
	if err != nil {
		return err
	}
	if err := client.UploadTraces(ctx, nil); err != nil {
		return fmt.Errorf("check tracing.endpoint and tracing.headers, and that the collector takes OTLP over HTTP (%w)", err)
	}
	return nil
}

// Tracer makes one process's spans. A nil Tracer makes none, and costs nothing.
type Tracer struct {
	exporter *otlptrace.Exporter
	options  []sdk.TracerProviderOption
	// live takes the spans of the work in this process.
	live *sdk.TracerProvider
	log  *slog.Logger
}

// New returns the tracer of a service. It calls nothing.
func New(ctx context.Context, cfg Config, service string, log *slog.Logger) (*Tracer, error) {
	client, err := cfg.client()
	if err != nil {
		return nil, err
	}
	exporter, err := otlptrace.New(ctx, client)
	if err != nil {
		return nil, fmt.Errorf("start tracing: %w", err)
	}
	t := &Tracer{exporter: exporter, log: log, options: []sdk.TracerProviderOption{
		sdk.WithResource(resource.NewSchemaless(attribute.String("service.name", service))),
		sdk.WithSampler(sdk.TraceIDRatioBased(cmp.Or(cfg.SampleRatio, 1))), sdk.WithIDGenerator(givenIDs{}),
	}}
	t.live = t.provider(sdk.NewBatchSpanProcessor(&lossy{SpanExporter: exporter, log: log}, sdk.WithBatchTimeout(flushEvery)))
	return t, nil
}

func (t *Tracer) provider(processor sdk.SpanProcessor) *sdk.TracerProvider {
	return sdk.NewTracerProvider(append([]sdk.TracerProviderOption{sdk.WithSpanProcessor(processor)}, t.options...)...)
}

// Close sends the spans that are waiting, if the collector takes them soon.
func (t *Tracer) Close() {
	if t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = t.live.Shutdown(ctx) // lost spans are no reason to fail
}

// Instrument returns the role with a span around each of its skills, beneath the span that the assignment names.
func (t *Tracer) Instrument(role agents.Role, agent string) agents.Role {
	if t == nil {
		return role
	}
	tracer := t.live.Tracer(scope)
	role.Skills = maps.Clone(role.Skills)
	for capability, skill := range role.Skills {
		role.Skills[capability] = func(ctx context.Context, task agents.Task) (agents.Result, error) {
			ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": task.Traceparent})
			ctx, span := tracer.Start(ctx, "execute "+capability, trace.WithSpanKind(trace.SpanKindConsumer),
				trace.WithAttributes(taskKey.String(task.ID), agentKey.String(agent), roleKey.String(role.Name)))
			// Deferred directly, End would record a panic's value, which may be a client's text. So may an error's.
			defer func() { span.End() }()
			result, err := skill(ctx, task)
			if err != nil {
				span.SetStatus(codes.Error, "")
			}
			return result, err
		}
	}
	return role
}

// lossy drops the spans that the collector does not take, and says so once for each outage.
type lossy struct {
	sdk.SpanExporter
	log     *slog.Logger
	failing bool
}

func (l *lossy) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	err := l.SpanExporter.ExportSpans(ctx, spans)
	if err != nil && !l.failing {
		l.log.Warn("the agents' spans cannot be sent, and are dropped until they can: check tracing.endpoint", "error", err)
	}
	l.failing = err != nil
	return nil
}

// givenIDs gives a span the ids that its context holds, or else random ones.
type givenIDs struct{}

type ids struct {
	trace trace.TraceID
	span  trace.SpanID
}

func (givenIDs) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	given, ok := ctx.Value(givenIDs{}).(ids)
	if !ok {
		_, _ = rand.Read(given.trace[:]) // it never fails
		_, _ = rand.Read(given.span[:])
	}
	return given.trace, given.span
}

func (g givenIDs) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	_, span := g.NewIDs(ctx)
	return span
}
