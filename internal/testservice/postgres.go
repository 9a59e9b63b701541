package testservice

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// postgresSettings leave out fsync, since tests crash the server and never the machine.
const postgresSettings = `
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
max_connections = 300
fsync = off
`

// Postgres is a PostgreSQL server of one test. Starting it takes a second or two, so share it among subtests.
type Postgres struct {
	t         testing.TB
	bin, dir  string
	password  string
	port      int
	databases atomic.Int64

	// server is nil while it is stopped.
	server *process
}

// Shutdown is a way to stop PostgreSQL.
type Shutdown syscall.Signal

const (
	// Fast rolls back what is under way, and stops cleanly.
	Fast = Shutdown(syscall.SIGINT)
	// Immediate is a crash: the next start recovers from the write-ahead log.
	Immediate = Shutdown(syscall.SIGQUIT)
)

// StartPostgres starts an empty server, which stops when the test ends. Its databases sort text as a dictionary
// does, like most in production and unlike Go.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	initdb, err := filepath.EvalSymlinks(Find(t, "initdb", CondaAdvice+", or install your system's PostgreSQL server"))
	require.NoError(t, err)
	dir, err := os.MkdirTemp("", "usher-postgres-") //nolint:usetesting // the server's user cannot enter the parent of t.TempDir
	require.NoError(t, err)
	p := &Postgres{t: t, bin: filepath.Dir(initdb), dir: dir, password: rand.Text()}
	t.Cleanup(func() {
		p.Stop(Immediate)
		_ = os.RemoveAll(dir)
	})

	passwordFile := filepath.Join(dir, "password")
	require.NoError(t, os.WriteFile(passwordFile, []byte(p.password), 0o600))
	require.NoError(t, giveToPostgres(dir, passwordFile))
	out, err := p.command("initdb", "--pgdata=data", "--username=usher", "--pwfile=password", "--auth=scram-sha-256", "--no-sync",
		"--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US").CombinedOutput()
	require.NoError(t, err, "initdb (under root it runs as nobody, who must be able to reach %s and %s): %s", p.bin, dir, out)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "data", "postgresql.conf"), []byte(postgresSettings), 0o600))

	// Another process may take a free port before the server does.
	for range 5 {
		p.port = freeAddresses(t, 1)[0].Port
		if err = p.start(); err == nil {
			break
		}
	}
	require.NoError(t, err)
	return p
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(p.Program(program), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.dir, []string{"LC_ALL=C", "TZ=UTC", "PATH=" + os.Getenv("PATH")}, postgresProcess()
	return cmd
}

// Program returns the path of one of the server's programs, such as pg_dump.
func (p *Postgres) Program(name string) string { return filepath.Join(p.bin, name) }

// NewDatabase creates an empty database, and returns its URL.
func (p *Postgres) NewDatabase(t testing.TB) string {
	t.Helper()
	name := fmt.Sprintf("test%d", p.databases.Add(1))
	require.NoError(t, p.exec("CREATE DATABASE "+name))
	return p.url(name)
}

func (p *Postgres) url(database string) string {
	return fmt.Sprintf("postgres://usher:%s@127.0.0.1:%d/%s?sslmode=disable", p.password, p.port, database)
}

func (p *Postgres) exec(statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, p.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// Restart stops the server, and returns when it answers again at the same address.
func (p *Postgres) Restart(how Shutdown) {
	p.t.Helper()
	p.Stop(how)
	p.Start()
}

// Start starts a server that was stopped, and returns when it answers.
func (p *Postgres) Start() {
	p.t.Helper()
	// An outgoing connection may have been given the port meanwhile.
	err := p.start()
	for try := 0; err != nil && try < 20; try++ {
		time.Sleep(250 * time.Millisecond)
		err = p.start()
	}
	require.NoError(p.t, err)
}

func (p *Postgres) start() error {
	p.server = launch(p.t, p.command("postgres", "-D", "data", "-p", strconv.Itoa(p.port)), filepath.Join(p.dir, "log"))
	// The server's own word comes first, so that nothing is sent to a port that another process has taken.
	err := p.server.await(p.ready)
	if err != nil {
		p.Stop(Immediate)
	}
	return err
}

// ready reads the server's status from its lock file, as pg_ctl does.
func (p *Postgres) ready() bool {
	lock, _ := os.ReadFile(filepath.Join(p.dir, "data", "postmaster.pid"))
	words := strings.Fields(string(lock))
	return len(words) > 1 && words[0] == strconv.Itoa(p.server.cmd.Process.Pid) && words[len(words)-1] == "ready"
}

// Stop stops the server, if it is running, and returns when it has gone.
func (p *Postgres) Stop(how Shutdown) {
	if p.server != nil {
		p.server.stop(syscall.Signal(how))
		p.server = nil
	}
}
