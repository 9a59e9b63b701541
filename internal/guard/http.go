package guard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	maxReplyBytes = 8 << 20
	// defaultRetryAfter applies to a 429 that names no time, and maxRetryAfter to one that names an absurd one.
	defaultRetryAfter = 10 * time.Second
	maxRetryAfter     = time.Hour
)

// client follows no redirects, which could carry a credential to another host or turn a POST into a GET.
var client = &http.Client{
	Transport: func() http.RoundTripper {
		t := http.DefaultTransport.(*http.Transport).Clone()
		t.MaxIdleConnsPerHost = 64
		return t
	}(),
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// WebURL parses an http or https address that names a host.
func WebURL(text string) (u *url.URL, ok bool) {
	u, err := url.Parse(text)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

// WithoutURL takes out of an HTTP client's error the address, which may hold a secret or a client's data.
func WithoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// Send is for a call within Do whose reply is too large for HTTP. It follows no redirect, and its error holds no address.
func Send(req *http.Request) (*http.Response, error) {
	res, err := client.Do(req)
	return res, WithoutURL(err)
}

// Reply is a whole HTTP response.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// HTTP sends a request under its own context. A 429, a 503 with Retry-After, or a 403 that says the quota is
// spent gives a *Deferral; a 408 or any other 5xx gives an error that counts towards the breaker; every other
// status is the caller's to read.
func (g *Guard) HTTP(req *http.Request) (Reply, error) {
	var reply Reply
	err := g.Do(req.Context(), func(ctx context.Context) error {
		res, err := Send(req.WithContext(ctx))

		if err != nil {
			return fmt.Errorf("%s: %w", g.service, err)
		}
		defer func() { _ = res.Body.Close() }()
		body, err := io.ReadAll(io.LimitReader(res.Body, maxReplyBytes+1))
		if err != nil {
			return fmt.Errorf("%s: read the reply: %w", g.service, err)
		}
		if len(body) > maxReplyBytes {
			return fmt.Errorf("%s: the reply is larger than %d bytes", g.service, maxReplyBytes)
		}
		reply = Reply{Status: res.StatusCode, Header: res.Header, Body: body}
		wait, stated := retryAfter(res.Header)
		switch {
		case res.StatusCode == http.StatusTooManyRequests, res.StatusCode == http.StatusServiceUnavailable && stated,
			res.StatusCode == http.StatusForbidden && res.Header.Get("X-Ratelimit-Remain") == "0":
			return &Deferral{Code: RateLimited, Until: time.Now().Add(min(max(wait, time.Second), maxRetryAfter))}
		case res.StatusCode >= 500, res.StatusCode == http.StatusRequestTimeout:
			return fmt.Errorf("%s answered %s", g.service, res.Status)
		}
		return nil
	})
	return reply, err
}

// retryAfter reads Retry-After in both of its forms, or else X-Ratelimit-Reset as Unix seconds.
func retryAfter(h http.Header) (wait time.Duration, stated bool) {
	if seconds, err := strconv.ParseInt(h.Get("Retry-After"), 10, 64); err == nil {
		return time.Duration(min(max(seconds, 0), int64(maxRetryAfter/time.Second))) * time.Second, true
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return time.Until(at), true
	}
	if unix, err := strconv.ParseInt(h.Get("X-Ratelimit-Reset"), 10, 64); err == nil {
		return time.Until(time.Unix(unix, 0)), false
	}
	return defaultRetryAfter, false
}

// RetryAfter returns the wait that a reply asks for, or zero.
func RetryAfter(h http.Header) time.Duration {
	if wait, stated := retryAfter(h); stated {
		return max(wait, 0)
	}
	return 0
}
