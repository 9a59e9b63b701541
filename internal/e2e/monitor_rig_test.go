package e2e

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// monitorOutlet keeps the JSON bodies that are posted to it.
type monitorOutlet struct {
	t      *testing.T
	url    string
	bodies output
}

func newMonitorOutlet(t *testing.T) *monitorOutlet {
	o := &monitorOutlet{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil && r.Method == http.MethodPost {
			_, _ = o.bodies.Write(append(body, '\n'))
		}
		w.WriteHeader(http.StatusAccepted)
	}))
	t.Cleanup(server.Close)
	o.url = server.URL
	return o
}

// monitorNotice is an alert, or an event for PagerDuty.
type monitorNotice struct {
	ID, Kind, Status, Role string
	Action                 string `json:"event_action"`
	DedupKey               string `json:"dedup_key"`
}

// await returns the notices of one kind, once there are n. PagerDuty's have no kind.
func (o *monitorOutlet) await(kind string, n int) (found []monitorNotice) {
	o.t.Helper()
	await(o.t, strconv.Itoa(n)+" notices "+kind, func() bool {
		all := each(slices.Collect(strings.Lines(o.bodies.String())), func(line string) monitorNotice { return parse[monitorNotice](o.t, line) })
		found = where(all, func(a monitorNotice) bool { return a.Kind == kind })
		return len(found) >= n
	})
	return found
}

// scrape returns the value of each series at /metrics.
func (c client) scrape() map[string]float64 {
	c.t.Helper()
	values := map[string]float64{}
	for line := range strings.Lines(c.send("GET", "/metrics", "").want(200).body) {
		if i := strings.LastIndex(line, " "); line[0] != '#' {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[i:]), 64)
			require.NoError(c.t, err)
			values[line[:i]] = value
		}
	}
	return values
}

func (c client) awaitMetric(series string, want float64) {
	c.t.Helper()
	await(c.t, series, func() bool {
		got, listed := c.scrape()[series]
		return listed && got == want
	})
}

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

// stopGently ends a server as a deployment does. A kill could fall between an alert's sending and the note of it.
func (s *server) stopGently() {
	s.t.Helper()
	if s.process.cmd.Process.Signal(syscall.SIGTERM) != nil {
		s.t.Skip("this system cannot ask a process to stop")
	}
	require.Zero(s.t, s.process.wait())
}
