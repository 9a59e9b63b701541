package e2e

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// traceCollector takes OTLP over HTTP.
type traceCollector struct {
	t    *testing.T
	url  string
	down atomic.Bool
	raw  output

	mu    sync.Mutex
	spans map[string]tracedSpan
}

type tracedSpan struct {
	*tracepb.Span
	service, trace, parent string
}

func newTraceCollector(t *testing.T) *traceCollector {
	c := &traceCollector{t: t, spans: map[string]tracedSpan{}}
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func (c *traceCollector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || c.down.Load() || r.URL.Path != "/v1/traces" {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	var request collectorpb.ExportTraceServiceRequest
	assert.NoError(c.t, proto.Unmarshal(body, &request))
	_, _ = c.raw.Write(body)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, process := range request.ResourceSpans {
		var service string
		for _, a := range process.Resource.Attributes {
			if a.Key == "service.name" {
				service = a.Value.GetStringValue()
			}
		}
		for _, scope := range process.ScopeSpans {
			for _, s := range scope.Spans {
				c.spans[hex.EncodeToString(s.SpanId)] = tracedSpan{s, service, hex.EncodeToString(s.TraceId), hex.EncodeToString(s.ParentSpanId)}
			}
		}
	}
}

// paths names each span by its line of parents, which starts with ? if one is missing or in another trace.
func (c *traceCollector) paths() map[string]tracedSpan {
	c.mu.Lock()
	defer c.mu.Unlock()
	paths := map[string]tracedSpan{}
	for _, s := range c.spans {
		path := s.Name
		for above := s; above.parent != ""; {
			if above = c.spans[above.parent]; above.trace != s.trace {
				path = "? > " + path
				break
			}
			path = above.Name + " > " + path
		}
		paths[path] = s
	}
	return paths
}

func (c *traceCollector) await(path string) (s tracedSpan) {
	c.t.Helper()
	await(c.t, "the span "+path, func() bool {
		s = c.paths()[path]
		return s.Span != nil
	})
	return s
}

func TestOneTraceFollowsAnOnboardingAcrossProcessesAndACrash(t *testing.T) {
	t.Parallel()
	collector := newTraceCollector(t)
	s := serve(t, quickRetries, roleTokens, set("USHER_TRACING_ENDPOINT="+collector.url),
		roles("verification,provisioning,communications,extractor-html,classifier-type,classifier-language,summarizer,quality-check"))
	worker := s.worker("intake")
	s.fault("workspace", `{"status": 500, "count": 1}`)
	id := s.sendForm("/v1/onboardings", "application", application(dissolved), "invoice.html", invoicePage("120.00", "")).accepted()
	r := s.awaitReview(id, "check_contradicted")
	collector.await("? > intake > attempt intake > execute intake")
	collector.await("? > document > extract_html > attempt extract_html > execute html")
	assert.Contains(t, s.run("doctor").stdout, "ok    trace collector")

	collector.down.Store(true)
	assert.Contains(t, s.run("doctor").stdout, "FAIL  trace collector: check tracing.endpoint")
	worker.kill()
	s.crash()
	s.decide(r, "approve").want(200)
	s.awaitStatus(id, "completed")
	s.process.logged("traces cannot be sent")
	s.process.kill()
	collector.down.Store(false)
	s.start()

	root := collector.await("onboarding")
	assert.Equal(t, "usher-intake", collector.await("onboarding > intake > attempt intake > execute intake").service)
	collector.await("onboarding > document > check > attempt check")
	collector.await("onboarding > welcome > attempt welcome")
	wait, verified := collector.await("onboarding > review"), collector.await("onboarding > verify")
	assert.Equal(t, verified.EndTimeUnixNano, wait.StartTimeUnixNano, "the review's span began before the crash")
	assert.Equal(t, uint64(s.events(id, "workflow.started")[0].Time.UnixNano()), root.StartTimeUnixNano)
	sum := sha256.Sum256([]byte(id))
	for path, span := range collector.paths() {
		assert.Equal(t, hex.EncodeToString(sum[:16]), span.trace, path)
		assert.True(t, strings.HasPrefix(path, "onboarding"), path)
	}
	collector.mu.Lock()
	defer collector.mu.Unlock()
	var tries []tracepb.Status_StatusCode
	for _, span := range collector.spans {
		if span.Name == "attempt create_workspace" {
			tries = append(tries, span.Status.GetCode())
		}
	}
	assert.ElementsMatch(t, []tracepb.Status_StatusCode{tracepb.Status_STATUS_CODE_ERROR, tracepb.Status_STATUS_CODE_UNSET}, tries)
}

func TestATraceCrossesSQS(t *testing.T) {
	t.Parallel()
	collector := newTraceCollector(t)
	s := serve(t, onAWS(t).settings, roleTokens, roles("[]"), set("OTEL_EXPORTER_OTLP_ENDPOINT="+collector.url))
	s.worker("intake")
	s.apply(application(active))
	assert.Equal(t, "usher-intake", collector.await("? > intake > attempt intake > execute intake").service)
}
