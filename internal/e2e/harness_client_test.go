package e2e

import (
	"encoding/json"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var web = &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: 100}}

// client calls a server with one token.
type client struct {
	t          *testing.T
	url, token string
}

func (c client) as(token string) client {
	c.token = token
	return c
}

// in returns the client for a subtest.
func (c client) in(t *testing.T) client {
	c.t = t
	return c
}

type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// request takes headers as names and values in turn.
func (c client) request(method, path, body string, headers ...string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	return web.Do(req)
}

// try is send for other goroutines, and for a server that may be gone.
func (c client) try(method, path, body string, headers ...string) (reply, error) {
	res, err := c.request(method, path, body, headers...)
	if err != nil {
		return reply{t: c.t}, err
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	return reply{c.t, res.StatusCode, res.Header, string(text)}, err
}

func (c client) send(method, path, body string, headers ...string) reply {
	c.t.Helper()
	r, err := c.try(method, path, body, headers...)
	require.NoError(c.t, err)
	return r
}

func (r reply) want(status int) reply {
	r.t.Helper()
	require.Equal(r.t, status, r.status, r.body)
	return r
}

// problem requires an RFC 9457 problem with the status.
func (r reply) problem(status int) problem {
	r.t.Helper()
	p := parse[problem](r.t, r.want(status).body)
	assert.Equal(r.t, "application/problem+json", r.header.Get("Content-Type"))
	assert.Equal(r.t, status, p.Status)
	return p
}

// accepted returns the id of a new onboarding.
func (r reply) accepted() string {
	r.t.Helper()
	return parse[onboarding](r.t, r.want(202).body).ID
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func parseLines[T any](t *testing.T, text string) []T {
	t.Helper()
	return each(slices.Collect(strings.Lines(text)), func(line string) T { return parse[T](t, line) })
}

func get[T any](c client, path string) T {
	c.t.Helper()
	return parse[T](c.t, c.send("GET", path, "").want(200).body)
}

// list reads every page of a list, in the largest pages unless the path has a limit.
func list[T any](c client, path string) (items []T) {
	c.t.Helper()
	path, rest, _ := strings.Cut(path, "?")
	query, err := url.ParseQuery(rest)
	require.NoError(c.t, err)
	if !query.Has("limit") {
		query.Set("limit", "1000")
	}
	for {
		p := get[page[T]](c, path+"?"+query.Encode())
		if items = append(items, p.Items...); p.Next == "" {
			return items
		}
		query.Set("after", p.Next)
	}
}

func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func each[T, V any](items []T, value func(T) V) (values []V) {
	for _, item := range items {
		values = append(values, value(item))
	}
	return values
}

var fileName = regexp.MustCompile(`\.(html|pdf|png|txt)$`)

// sendForm posts a multipart form from names and contents in turn. A name that ends as a file's does goes into documents.
func (c client) sendForm(path string, parts ...string) reply {
	c.t.Helper()
	var out strings.Builder
	form := multipart.NewWriter(&out)
	for part := range slices.Chunk(parts, 2) {
		if !fileName.MatchString(part[0]) {
			require.NoError(c.t, form.WriteField(part[0], part[1]))
			continue
		}
		w, err := form.CreateFormFile("documents", part[0])
		require.NoError(c.t, err)
		_, _ = io.WriteString(w, part[1])
	}
	require.NoError(c.t, form.Close())
	return c.send("POST", path, out.String(), "Content-Type", form.FormDataContentType())
}

// visitor keeps cookies as a browser does, and follows no redirect.
type visitor struct {
	t       *testing.T
	cookies map[string]*http.Cookie
}

func newVisitor(t *testing.T) visitor { return visitor{t, map[string]*http.Cookie{}} }

func (v visitor) send(method, address, body string, headers ...string) reply {
	v.t.Helper()
	req, err := http.NewRequestWithContext(v.t.Context(), method, address, strings.NewReader(body))
	require.NoError(v.t, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Add(pair[0], pair[1])
	}
	for _, cookie := range v.cookies {
		req.AddCookie(cookie)
	}
	res, err := web.Transport.RoundTrip(req)
	require.NoError(v.t, err)
	defer res.Body.Close()
	for _, cookie := range res.Cookies() {
		if v.cookies[cookie.Name] = cookie; cookie.MaxAge < 0 {
			delete(v.cookies, cookie.Name)
		}
	}
	text, err := io.ReadAll(res.Body)
	require.NoError(v.t, err)
	return reply{v.t, res.StatusCode, res.Header, string(text)}
}

// submit posts a form from one of the server's own pages, and returns where it leads.
func (v visitor) submit(address, form string) string {
	v.t.Helper()
	return v.send("POST", address, form, "Sec-Fetch-Site", "same-origin").want(303).header.Get("Location")
}
