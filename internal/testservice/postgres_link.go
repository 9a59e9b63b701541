package testservice

import (
	"context"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Link is a way to a test's PostgreSQL server that can be made to fail.
type Link struct {
	// URL reaches the database through the link.
	URL string

	mu sync.Mutex
	// conns has an element for each connection so far.
	conns []*faults
}

type faults struct {
	// budget is how many more bytes the client may send before it falls silent, or negative for no limit.
	budget    int
	loseReply bool
}

// NewLink starts a link to a database that NewDatabase made.
func NewLink(t testing.TB, database string) *Link {
	t.Helper()
	u, err := url.Parse(database)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := u.Host
	u.Host = listener.Addr().String()
	l := &Link{URL: u.String()}
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			wg.Go(func() { l.carry(ctx, client, server) })
		}
	})
	t.Cleanup(func() {
		cancel()
		_ = listener.Close()
		wg.Wait()
	})
	return l
}

// StallAfter lets each open connection send so many more bytes, and nothing after them. To the server that is a
// paused client, and to the client a dead server. Later connections work.
func (l *Link) StallAfter(bytes int) { l.set(func(f *faults) { f.budget = bytes }) }

// LoseReplies closes each open connection in place of its next reply. Later connections work.
func (l *Link) LoseReplies() { l.set(func(f *faults) { f.loseReply = true }) }

func (l *Link) set(change func(*faults)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, f := range l.conns {
		change(f)
	}
}

func (l *Link) carry(ctx context.Context, client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	hangUp := func() { _, _ = client.Close(), server.Close() }
	defer context.AfterFunc(ctx, hangUp)()
	f := &faults{budget: -1}
	l.mu.Lock()
	l.conns = append(l.conns, f)
	l.mu.Unlock()

	var wg sync.WaitGroup
	wg.Go(func() {
		defer hangUp()
		l.copy(server, client, func(n int) (int, bool) {
			if f.budget >= 0 {
				n = min(n, f.budget)
				f.budget -= n
			}
			return n, true
		})
	})
	l.copy(client, server, func(n int) (int, bool) { return n, !f.loseReply })
	hangUp()
	wg.Wait()
}

// copy passes on as many of each read's bytes as allow says, until a connection fails or allow ends it.
func (l *Link) copy(to, from net.Conn, allow func(n int) (passed int, goOn bool)) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		l.mu.Lock()
		n, goOn := allow(n)
		l.mu.Unlock()
		if err != nil || !goOn {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
