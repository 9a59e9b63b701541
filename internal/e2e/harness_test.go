// Package e2e drives the built program as its users do: by its command line and over HTTP. It imports none of the
// product, so a renamed field or flag fails here. The files named harness hold the helpers that most tests share.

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
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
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

// stop ends the process as a deployment does, and requires that it exits with 0.
func (p *process) stop() {
	p.t.Helper()
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		require.Equal(p.t, "windows", runtime.GOOS, err)
		p.t.Skip("this system cannot ask a process to stop")
	}
	require.Zero(p.t, p.wait())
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
