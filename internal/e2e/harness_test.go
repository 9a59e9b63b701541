// Package e2e drives the built program as its users do: by its command line and over HTTP. It imports none of the
// product, so a renamed field or flag fails here.
package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	root       = "../.."
	adminToken = "admin-token-for-tests"
	// patience bounds every wait, and only a failing test uses it up. It is shorter than a lease and than the longest
	// poll, so that neither can run out and hide a stall.
	patience = 55 * time.Second
	poll     = 25 * time.Millisecond
)

var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "usher-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "usher.exe") // Windows needs the suffix, and no other system minds it
	args := []string{"build", "-o", program}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, root+"/cmd/usher")...).CombinedOutput(); err != nil {
		_ = os.RemoveAll(dir)
		panic(fmt.Sprintf("build the program: %v\n%s", err, out))
	}
	m.Run()
}

// watchSources lists the source folders, since go test reuses a result unless something that the tests read has changed.
var watchSources = sync.OnceValue(func() error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
})

// output is what a process has written so far.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// process is a child that ends with its test at the latest.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
}

// spawn starts a program in dir, with no environment but env.
func spawn(t *testing.T, dir string, env []string, name string, args ...string) *process {
	t.Helper()
	require.NoError(t, watchSources())
	p := &process{t: t, cmd: exec.Command(name, args...), exited: make(chan struct{})}
	p.cmd.Env = append([]string{"GORACE=atexit_sleep_ms=0", "TMPDIR=" + dir, "TMP=" + dir}, env...)
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = dir, &p.stdout, &p.stderr
	require.NoError(t, p.cmd.Start())
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait()
	}()
	t.Cleanup(func() {
		p.kill()
		log := p.stderr.String()
		assert.False(t, strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic"), "the program raced or panicked")
		if t.Failed() && log != "" {
			t.Logf("%v wrote:\n%.20000s", args, log)
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.exited
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// wait returns the exit code.
func (p *process) wait() int {
	p.t.Helper()
	await(p.t, "the process to end", func() bool { return !p.running() })
	return p.cmd.ProcessState.ExitCode()
}

// logged waits for a pattern on standard error, and returns its last group.
func (p *process) logged(pattern string) string {
	p.t.Helper()
	var match []string
	await(p.t, "the log to show "+pattern, func() bool {
		alive := p.running()
		match = regexp.MustCompile(pattern).FindStringSubmatch(p.stderr.String())
		require.True(p.t, alive || match != nil, "the process ended before it logged %s", pattern)
		return match != nil
	})
	return match[len(match)-1]
}

type result struct {
	code           int
	stdout, stderr string
}

// usher runs a command to its end.
func usher(t *testing.T, dir string, env []string, args ...string) result {
	t.Helper()
	p := spawn(t, dir, env, program, args...)
	return result{p.wait(), p.stdout.String(), p.stderr.String()}
}

// await polls on the test's own goroutine, so that a condition may use require.
func await(t *testing.T, what string, reached func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for !reached() {
		require.NoError(t, ctx.Err(), "waiting for %s", what)
		time.Sleep(poll)
	}
}

// server is `usher serve` in a folder of its own, with a client that holds the admin token.
type server struct {
	client
	dir     string
	env     []string
	process *process
}

// option changes a server before it starts.
type option func(*server)

// set gives settings as NAME=value. A later one replaces an earlier one.
func set(variables ...string) option {
	return func(s *server) { s.env = append(s.env, variables...) }
}

func playbook(yaml string) option {
	return func(s *server) { set("USHER_PLAYBOOK=" + write(s.t, s.dir, "playbook.yaml", yaml))(s) }
}

func policy(yaml string) option {
	return func(s *server) { set("USHER_POLICY=" + write(s.t, s.dir, "policy.yaml", yaml))(s) }
}

// roles names the only built-in agents to run.
func roles(names string) option { return set("USHER_AGENTS_ROLES=" + names) }

var live = set("USHER_SANDBOX=false")

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// newServer returns a sandbox that has yet to start.
func newServer(t *testing.T) *server {
	s := &server{client: client{t: t, token: adminToken}, dir: t.TempDir()}
	s.env = []string{"USHER_SANDBOX=true", "USHER_ADMIN_TOKEN=" + adminToken, "USHER_DATA=" + s.file("")}
	return s
}

// serve starts a server, which is a sandbox unless an option says otherwise.
func serve(t *testing.T, options ...option) *server {
	t.Helper()
	s := newServer(t)
	s.start(options...)
	return s
}

// start starts the server again after it has ended. Its address changes.
func (s *server) start(options ...option) {
	s.t.Helper()
	s.launch(options...)
	s.awaitReady()
}

func (s *server) launch(options ...option) {
	s.t.Helper()
	for _, apply := range options {
		apply(s)
	}
	s.process = spawn(s.t, s.dir, s.env, program, "serve", "--listen", "127.0.0.1:0")
}

func (s *server) awaitReady() {
	s.t.Helper()
	s.url = s.process.logged(`msg=listening url=(\S+) `)
	await(s.t, "the server to be ready", func() bool { return s.send("GET", "/ready", "").status == 200 })
}

// setting returns the value that a variable has for the server.
func (s *server) setting(name string) (value string) {
	for _, variable := range s.env {
		if rest, ok := strings.CutPrefix(variable, name+"="); ok {
			value = rest
		}
	}
	return value
}

// crash kills the server, and starts it again.
func (s *server) crash(options ...option) {
	s.t.Helper()
	s.process.kill()
	s.start(options...)
}

// file returns the path of a file in the data folder.
func (s *server) file(name string) string { return filepath.Join(s.dir, "data", name) }

// run runs a command with the server's settings.
func (s *server) run(args ...string) result {
	s.t.Helper()
	return usher(s.t, s.dir, s.env, args...)
}

// mustRun returns the output of a command that has to succeed.
func (s *server) mustRun(args ...string) string {
	s.t.Helper()
	r := s.run(args...)
	require.Zero(s.t, r.code, "%v: %s%s", args, r.stdout, r.stderr)
	return r.stdout
}

func (s *server) newToken(name, flag, role string) string {
	s.t.Helper()
	return strings.TrimSpace(s.mustRun("token", "create", name, flag, role))
}

// agentToken makes a token for one role, under the role's name.
func (s *server) agentToken(role string) string { return s.newToken(role, "--agent-role", role) }
