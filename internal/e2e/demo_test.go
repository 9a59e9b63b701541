package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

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
	v := newVisitor(t)
	assert.Equal(t, "/console", v.submit(link, ""))
	base, _, _ := strings.Cut(link, "/auth/")
	desk := v.send("GET", base+"/console/reviews", "").want(200).body
	for _, reason := range []string{"Possible sanctions match", "Possible duplicate", "Payment data", "A check failed", "With the client"} {
		assert.Contains(t, desk, ">"+reason+"<")
	}
	assert.Contains(t, newVisitor(t).submit(link, ""), "error=bad_link")
}

// It runs by itself, since it is the one test that is timed.
func TestDemoShowsThreeEndingsWithinTenSeconds(t *testing.T) {
	dir, began := t.TempDir(), time.Now()
	r := usher(t, dir, nil, "demo", "--exit")
	assert.Less(t, time.Since(began), 10*time.Second)
	require.Zero(t, r.code, r.stderr)

	stories := strings.Split(strings.TrimSpace(r.stdout), "\n\n")[1:]
	require.Len(t, stories, 3)
	assert.NotContains(t, stories[0], "review")
	assert.Regexp(t, `completed +workspace active, accounts 1, mails 1`, stories[0])
	assert.Regexp(t, `(?s)review +payment_data.*approve.*completed +workspace active, accounts 1, mails 1`, stories[1])
	assert.Regexp(t, `(?s)review.*reject.*rejected +workspace removed, accounts 0, mails 0`, stories[2])
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}
