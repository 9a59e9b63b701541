package e2e

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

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

func (s *server) loginLink(args ...string) string {
	return strings.TrimSpace(s.mustRun(append([]string{"login", "--server", s.url}, args...)...))
}
