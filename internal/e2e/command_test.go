package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExitCodesTellFailureFromWrongUsage(t *testing.T) {
	t.Parallel()
	s := serve(t)
	for _, c := range []struct {
		line, says string
		code       int
	}{
		{"serv", "unknown command", 2},
		{"serve --port 1", "unknown flag", 2},
		{"projections rebuilt", "unknown command", 2},
		{"replay", "--all", 2},
		{"replay some-id --all", "--all", 2},
		{"replay some-id --at 0", "--at", 2},
		{"agent --role accountant", "intake", 2},
		{"token create nobody", "role", 2},
		{"bench -c 0", "-c", 2},
		{"replay some-id", "no onboarding", 1},
		{"replay --all --data elsewhere", "holds no Usher data", 1},
		{"projections rebuild --data elsewhere", "holds no Usher data", 1},
		{"token revoke nobody", "nobody", 1},
		{"check absent.yaml", "absent.yaml", 1},
		{"check --config absent.yaml", "absent.yaml", 1},
	} {
		r := s.run(strings.Fields(c.line)...)
		assert.Equal(t, c.code, r.code, c.line)
		assert.Contains(t, r.stderr, c.says, c.line)
		assert.Empty(t, r.stdout, c.line)
	}
	assert.Contains(t, s.mustRun("--help"), "serve")
	assert.NoDirExists(t, s.dir+"/elsewhere")
}

func TestFolderTakesOneServerOfOneKind(t *testing.T) {
	t.Parallel()
	refused := func(s *server, says string, args ...string) {
		r := s.run(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
		assert.Equal(t, 1, r.code)
		assert.Contains(t, r.stderr, says)
	}
	sandbox, production := serve(t), serve(t, live)
	refused(sandbox, "another Usher is serving")
	refused(sandbox, "--listen", "--data", "other", "--listen", strings.TrimPrefix(sandbox.url, "http://"))
	sandbox.awaitStatus(sandbox.apply(application(active)), "completed")

	sandbox.process.kill()
	production.process.kill()
	refused(sandbox, "is a sandbox folder for good: add --sandbox", "--sandbox=false")
	refused(production, "is a live folder for good: leave out --sandbox", "--sandbox")
}

func TestServerFinishesItsTasksOnSIGTERM(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.follow("", "")() // an open stream does not hold the shutdown up
	s.fault("workspace", `{"method": "POST", "delay_ms": 1000}`)
	id := s.apply(application(active))
	await(t, "the creation to be under way", func() bool { return s.caught("workspace") == 1 })
	s.process.stop()
	assert.NotContains(t, s.process.stderr.String(), "level=ERROR")

	s.start()
	assert.Equal(t, 1, s.awaitStatus(id, "completed").step("create_workspace").Attempts)
	s.provisionedOnce(1)
}

func TestInitWritesSettingsThatPassWithOrWithoutTheirHashes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.Zero(t, usher(t, dir, nil, "init").code)
	assert.Zero(t, usher(t, dir, nil, "check").code)

	edited := regexp.MustCompile(`(?m)^#([a-z]|  )`).ReplaceAllString(read(t, filepath.Join(dir, "usher.yaml")), "$1")
	require.Contains(t, edited, "\n  smtp:")
	path := write(t, dir, "usher.yaml", edited)
	checked := usher(t, dir, []string{"USHER_COMMUNICATIONS_SMTP_PASSWORD=password"}, "check") // which contacts nothing
	assert.Zero(t, checked.code, checked.stderr)

	assert.Contains(t, usher(t, dir, nil, "init").stderr, "exists already")
	assert.Equal(t, edited, read(t, path))
}
