// Package sandbox runs local servers that speak the real protocols to the real connectors: a company registry,
// SCIM 2.0, the workspace API and SMTP. It lists what they hold, and fails them on request.
package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/usher-onboarding/usher/internal/sqldb"
)

// The services, as faults name them.
const (
	ServiceRegistry  = "registry"
	ServiceSCIM      = "scim"
	ServiceWorkspace = "workspace"
	ServiceSMTP      = "smtp"
)

const (
	loopback = "127.0.0.1"
	// readTimeout drops a client that has gone silent in the middle of a request.
	readTimeout = time.Minute
)

// Sandbox is a running set of servers. It is safe for concurrent use.
type Sandbox struct {
	endpoints  Endpoints
	faults     *faults
	mail       *table[Mail]
	users      *table[User]
	workspaces *table[Workspace]

	// closers run in reverse order.
	closers []func() error
	once    sync.Once
}

// Start starts the servers on loopback, with whatever an earlier sandbox left in dir.
func Start(dir string) (*Sandbox, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return startWith(&folder{dir: dir, ends: map[string]int64{}})
}

// StartShared is Start for replicas, of which one at a time runs the sandbox. db is PostgreSQL, of the kind
// sqldb.Keys. Once the context has ended, the sandbox stores nothing more.
func StartShared(ctx context.Context, db *sqldb.DB) (*Sandbox, error) {
	return startWith(database{ctx, db})
}

func startWith(kept store) (*Sandbox, error) {
	s := &Sandbox{faults: newFaults()}
	if err := s.start(kept); err != nil {
		return nil, fmt.Errorf("start the sandbox: %w", errors.Join(err, s.Close()))
	}
	return s, nil
}

func (s *Sandbox) start(kept store) (err error) {
	if s.mail, err = openTable[Mail](kept, "mail.jsonl"); err != nil {
		return err
	}
	if s.users, err = openTable[User](kept, "users.jsonl"); err != nil {
		return err
	}
	if s.workspaces, err = openTable[Workspace](kept, "workspaces.jsonl"); err != nil {
		return err
	}
	earlier, err := kept.read(endpointsList)
	if err != nil {
		return err
	}
	last := lastEndpoints(earlier)
	s.endpoints = last
	e := &s.endpoints
	if e.RegistryURL, err = s.serveHTTP(ServiceRegistry, e.RegistryURL, registryAPI(e.RegistryKey)); err != nil {
		return err
	}
	directory, err := scimAPI(s.users)
	if err != nil {
		return err
	}
	if e.SCIMURL, err = s.serveHTTP(ServiceSCIM, e.SCIMURL, needBearer(e.SCIMToken, directory)); err != nil {
		return err
	}
	if e.WorkspaceURL, err = s.serveHTTP(ServiceWorkspace, e.WorkspaceURL, needBearer(e.WorkspaceToken, workspaceAPI(s.workspaces))); err != nil {
		return err
	}
	addr, err := s.serve(smtpServer(s.mail, s.faults), e.SMTPPort)
	if err != nil {
		return err
	}
	if e.SMTPPort = addr.Port; *e == last {
		return nil
	}
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return kept.write(endpointsList, len(earlier)+1, line)
}

// server is what the HTTP and SMTP servers have in common.
type server interface {
	Serve(net.Listener) error
	io.Closer
}

func (s *Sandbox) serveHTTP(service, lastURL string, h http.Handler) (string, error) {
	addr, err := s.serve(&http.Server{Handler: s.faults.inject(service, h), ReadHeaderTimeout: readTimeout}, portOf(lastURL))
	if err != nil {
		return "", err
	}
	return "http://" + addr.String(), nil
}

// serve listens on the port that the server had before, or on any other if that has been taken.
func (s *Sandbox) serve(srv server, lastPort int) (*net.TCPAddr, error) {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback), Port: lastPort})
	if err != nil {
		l, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	}
	if err != nil {
		return nil, err
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		_ = srv.Serve(l) // it returns when the listener closes
	}()
	s.closers = append(s.closers, func() error {
		err := l.Close()
		<-stopped
		_ = srv.Close() // it complains of the listener that is closed already
		return err
	})
	return l.Addr().(*net.TCPAddr), nil
}

// Endpoints returns the servers' addresses and credentials.
func (s *Sandbox) Endpoints() Endpoints { return s.endpoints }

// Mail returns every mail received, oldest first.
func (s *Sandbox) Mail() []Mail { return s.mail.all() }

// Users returns the accounts that the SCIM server holds, oldest first.
func (s *Sandbox) Users() []User { return s.users.all() }

// Workspaces returns the workspaces that exist, oldest first.
func (s *Sandbox) Workspaces() []Workspace { return s.workspaces.all() }

// Close stops the servers and cuts their connections. A request that a fault is delaying is dropped.
func (s *Sandbox) Close() (err error) {
	s.once.Do(func() {
		close(s.faults.closing)
		for _, closer := range slices.Backward(s.closers) {
			err = errors.Join(err, closer())
		}
	})
	return err
}
