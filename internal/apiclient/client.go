// Package apiclient calls a running Usher.
package apiclient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const maxReplyBytes = 256 << 20

// Client holds a server's address and a token.
type Client struct {
	url, token string
	http       *http.Client
}

// New returns a client. Its calls are bounded only by their contexts.
func New(url, token string) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 32
	return &Client{url: strings.TrimRight(url, "/"), token: token, http: &http.Client{Transport: transport}}
}

// Close drops the idle connections, which would otherwise hold up the server's shutdown.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Error is an answer other than 2xx.
type Error struct {
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

func (e *Error) Error() string { return fmt.Sprintf("the server answered %d: %s", e.Status, e.Detail) }

// Status returns the status of the answer that an error stands for, or 0 if there was no answer.
func Status(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	return 0
}

// Header is one header of a request.
type Header struct{ Name, Value string }

// Do sends a request, and returns the body of a 2xx answer.
func (c *Client) Do(ctx context.Context, method, path string, body []byte, headers ...Header) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Header.Set("Content-Type", "application/json")
	for _, h := range headers {
		req.Header.Set(h.Name, h.Value)
	}
	res, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(res.Body, maxReplyBytes))
	if err == nil && res.StatusCode >= http.StatusMultipleChoices {
		problem := &Error{Detail: res.Status}
		_ = json.Unmarshal(reply, problem) // a proxy's answer is no problem document
		problem.Status = res.StatusCode
		return nil, problem
	}
	return reply, err
}

// Get reads a resource.
func Get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return Decode[T](c.Do(ctx, http.MethodGet, path, nil))
}

// Post sends a command.
func Post[T, B any](ctx context.Context, c *Client, path string, body B) (value T, err error) {
	text, err := json.Marshal(body)
	if err != nil {
		return value, err
	}
	return Decode[T](c.Do(ctx, http.MethodPost, path, text))
}

// Decode reads the answer that Do returns.
func Decode[T any](body []byte, err error) (value T, _ error) {
	if err == nil && len(body) > 0 {
		err = json.Unmarshal(body, &value)
	}
	return value, err
}
