package e2e

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDemoEndsInAConsoleWithCasesWaiting(t *testing.T) {
	t.Parallel()
	p, link := spawn(t, t.TempDir(), nil, program, "demo"), ""
	await(t, "the link", func() bool {
		require.True(t, p.running(), "the demo ended")
		link = strings.TrimSpace(regexp.MustCompile(`http://\S+/auth/link/\S+\n`).FindString(p.stdout.String()))
		return link != ""
	})
	fetch := func(method, address, cookie string) (http.Header, string) {
		req, err := http.NewRequestWithContext(t.Context(), method, address, nil)
		require.NoError(t, err)
		req.Header = http.Header{"Sec-Fetch-Site": {"same-origin"}, "Cookie": {cookie}}
		res, err := http.DefaultTransport.RoundTrip(req)
		require.NoError(t, err)
		defer res.Body.Close()
		body, err := io.ReadAll(res.Body)
		require.NoError(t, err)
		return res.Header, string(body)
	}
	entered, _ := fetch("POST", link, "")
	assert.Equal(t, "/console", entered.Get("Location"))
	base, _, _ := strings.Cut(link, "/auth/")
	cookie, _, _ := strings.Cut(entered.Get("Set-Cookie"), ";")
	_, desk := fetch("GET", base+"/console/reviews", cookie)
	for _, reason := range []string{"Possible sanctions match", "Possible duplicate", "Payment data", "A check failed", "With the client"} {
		assert.Contains(t, desk, ">"+reason+"<")
	}
	again, _ := fetch("POST", link, "")
	assert.Contains(t, again.Get("Location"), "error=bad_link")
}
