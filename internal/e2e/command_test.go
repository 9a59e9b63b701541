package e2e

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// terminate sends SIGTERM.
func (p *process) terminate() {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(syscall.SIGTERM))
}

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
	s.follow("")() // an open stream does not hold the shutdown up
	s.fault("workspace", `{"method": "POST", "delay_ms": 1000}`)
	id := s.apply(application(active))
	await(t, "the creation to be under way", func() bool { return s.caught("workspace") == 1 })
	s.process.terminate()
	assert.Zero(t, s.process.wait())
	assert.NotContains(t, s.process.stderr.String(), "level=ERROR")

	s.start()
	assert.Equal(t, 1, s.awaitStatus(id, "completed").step("create_workspace").Attempts)
	s.provisionedOnce(1)
}
