package esdbtest

import (
	"net"
	"sync"
	"sync/atomic"
)

// gate is a listener whose connections can be cut. It goes on listening while it is down, since another test could
// take a port that it let go.
type gate struct {
	net.Listener
	down atomic.Bool

	mu   sync.Mutex
	open map[*conn]bool
}

func (g *gate) Accept() (net.Conn, error) {
	for {
		accepted, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		}
		c := &conn{Conn: accepted, gate: g}
		g.mu.Lock()
		g.open[c] = true
		g.mu.Unlock()
		if !g.down.Load() {
			return c, nil
		}
		_ = c.Close()
	}
}

func (g *gate) drop() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for c := range g.open {
		_ = c.Conn.Close()
	}
	clear(g.open)
}

func (g *gate) count() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.open)
}

type conn struct {
	net.Conn
	gate *gate
}

func (c *conn) Close() error {
	c.gate.mu.Lock()
	delete(c.gate.open, c)
	c.gate.mu.Unlock()
	return c.Conn.Close()
}
