package guard

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func get(t *testing.T, g *Guard, handler http.HandlerFunc) (Reply, error) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/?user=private", nil)
	require.NoError(t, err)
	return g.HTTP(req)
}

func reply(status int, header http.Header, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		maps.Copy(w.Header(), header)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestOnlyTheServersOwnFaultsCount(t *testing.T) {
	for status, fault := range map[int]bool{200: false, 302: false, 403: false, 404: false, 408: true, 500: true, 503: true} {
		g := New("sample", Limits{BreakerFailures: 1})
		got, err := get(t, g, reply(status, http.Header{"Location": {"/elsewhere"}}, "text"))
		assert.Equal(t, fault, err != nil, status)
		assert.Equal(t, fault, g.State().State == "open", status)
		assert.Equal(t, status, got.Status)
		assert.Equal(t, "text", string(got.Body))
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	now := time.Now().Truncate(time.Second)
	later := now.Add(5 * time.Minute)
	reset := strconv.FormatInt(later.Unix(), 10)
	for _, c := range []struct {
		status int
		header http.Header
		wait   time.Duration
		until  time.Time
	}{
		{status: 429, header: http.Header{"Retry-After": {"120"}}, wait: 2 * time.Minute},
		{status: 503, header: http.Header{"Retry-After": {"120"}}, wait: 2 * time.Minute},
		{status: 429, header: http.Header{"Retry-After": {later.UTC().Format(http.TimeFormat)}}, until: later},
		{status: 429, header: http.Header{"X-Ratelimit-Reset": {reset}}, until: later},
		{status: 403, header: http.Header{"X-Ratelimit-Reset": {reset}, "X-Ratelimit-Remain": {"0"}}, until: later},
		{status: 429, wait: defaultRetryAfter},
		{status: 429, header: http.Header{"Retry-After": {"soon"}}, wait: defaultRetryAfter},
		{status: 429, header: http.Header{"Retry-After": {"0"}}, wait: time.Second},
		{status: 429, header: http.Header{"Retry-After": {"99999999999999"}}, wait: maxRetryAfter},
	} {
		g := New("sample", Limits{BreakerFailures: 1})
		start := time.Now()
		_, err := get(t, g, reply(c.status, c.header, ""))
		d, ok := errors.AsType[*Deferral](err)
		require.True(t, ok, c)
		if c.until.IsZero() {
			assert.WithinRange(t, d.Until, start.Add(c.wait), time.Now().Add(c.wait), c)
		} else {
			assert.WithinDuration(t, c.until, d.Until, time.Since(start), c)
		}
		assert.Equal(t, d.Until.UnixNano(), g.pausedUntil.Load())
		assert.Equal(t, "closed", g.State().State)
	}
}

func TestASilentServerTimesOutAndTheErrorOmitsTheAddress(t *testing.T) {
	_, err := get(t, New("sample", Limits{Timeout: 20 * time.Millisecond}), func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.NotContains(t, err.Error(), "private")
}

func TestAnOversizedReplyIsRefused(t *testing.T) {
	_, err := get(t, New("sample", Limits{}), reply(200, nil, strings.Repeat("x", maxReplyBytes+1)))
	assert.ErrorContains(t, err, "larger than")
}

func TestAWebURLHasItsSchemeAndAHost(t *testing.T) {
	for text, want := range map[string]bool{
		"https://a.example/b?c": true, "HTTP://[::1]:80": true,
		"": false, "a.example": false, "ftp://a.example": false, "https://": false, "https://:443": false, "https:/a": false, "http://a:b": false,
	} {
		_, ok := WebURL(text)
		assert.Equal(t, want, ok, text)
	}
}
