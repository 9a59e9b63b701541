// Package esdbtest is a stand-in for one EventStoreDB node, for tests. It serves appends, reads and catch-up
// subscriptions to $all from memory, over the client's own protos, and fails on request. It has no TLS, users,
// gossip, deletion or projections.
package esdbtest

import (
	"context"
	"net"
	"strconv"
	"sync"
	"testing"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/serverfeatures"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/shared"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const (
	// defaultMaxAppendBytes is the default of a real server's MaxAppendSize.
	defaultMaxAppendBytes = 1 << 20
	maxMessageBytes       = 17 << 20
)

// Server is a running node. Its methods are safe for concurrent use.
type Server struct {
	log  *log
	gate *gate

	mu       sync.Mutex
	settings settings
}

type settings struct {
	version        string
	maxAppendBytes int
	leader         *Server
	refusal        error
	onAppend       func(stream string) Fault
	onSubscribe    func(commit uint64)
}

// Start starts an empty node on 127.0.0.1, which stops when the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatalf("start the EventStoreDB test server: %v", err)
	}
	s := &Server{
		log: newLog(), gate: &gate{Listener: listener, open: map[*conn]bool{}},
		settings: settings{version: "24.10.0", maxAppendBytes: defaultMaxAppendBytes},
	}
	server := grpc.NewServer(grpc.MaxRecvMsgSize(maxMessageBytes), grpc.WaitForHandlers(true),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 1, PermitWithoutStream: true}))
	streams.RegisterStreamsServer(server, &service{Server: s})
	serverfeatures.RegisterServerFeaturesServer(server, &features{Server: s})
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(s.gate) }) // it returns when it is stopped
	t.Cleanup(func() {
		server.Stop()
		serving.Wait()
	})
	return s
}

// URL returns the node's connection string.
func (s *Server) URL() string { return "esdb://" + s.gate.Addr().String() + "?tls=false" }

// DropConnections cuts every open connection. New ones are accepted.
func (s *Server) DropConnections() { s.gate.drop() }

// Down cuts every connection, and each new one until Up. The node keeps its port and its events.
func (s *Server) Down() {
	s.gate.down.Store(true)
	s.gate.drop()
}

// Up undoes Down.
func (s *Server) Up() { s.gate.down.Store(false) }

// Connections returns how many connections are open.
func (s *Server) Connections() int { return s.gate.count() }

// Fault is what goes wrong with an append.
type Fault int

// A lost request or reply cuts every connection.
const (
	NoFault Fault = iota
	// LoseRequest commits nothing.
	LoseRequest
	// LoseReply handles the append as usual, and never answers.
	LoseReply
)

// OnAppend has choose pick the fault of each append, before it is committed. It is called concurrently, and may
// itself append. Nil ends the faults.
func (s *Server) OnAppend(choose func(stream string) Fault) {
	s.set(func(c *settings) { c.onAppend = choose })
}

// FailNextAppend gives the next append a fault, and those after it none. It replaces OnAppend's function.
func (s *Server) FailNextAppend(fault Fault) {
	next := make(chan Fault, 1)
	next <- fault
	close(next)
	s.OnAppend(func(string) Fault { return <-next })
}

// OnSubscribe tells observe the commit position from which each new subscription starts.
func (s *Server) OnSubscribe(observe func(commit uint64)) {
	s.set(func(c *settings) { c.onSubscribe = observe })
}

// Refuse answers every new append, read and subscription with a gRPC code. codes.OK ends the refusal.
func (s *Server) Refuse(code codes.Code) {
	s.set(func(c *settings) { c.refusal = status.Error(code, code.String()) })
}

// FollowLeader makes the node a follower that never catches up, and sends calls that require the leader to it.
func (s *Server) FollowLeader(leader *Server) { s.set(func(c *settings) { c.leader = leader }) }

// SetMaxAppendSize changes the most bytes that one append may hold, from 1 MiB.
func (s *Server) SetMaxAppendSize(bytes int) { s.set(func(c *settings) { c.maxAppendBytes = bytes }) }

// SetVersion changes the version that the node claims.
func (s *Server) SetVersion(version string) { s.set(func(c *settings) { c.version = version }) }

// AddForeign commits n events of other applications.
func (s *Server) AddForeign(n int) { s.log.addForeign(n) }

func (s *Server) set(change func(*settings)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.settings)
}

func (s *Server) current() settings {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settings
}

// admit returns the error with which a call is turned away, if it is.
func (c settings) admit(call grpc.ServerStream) error {
	requires := metadata.ValueFromIncomingContext(call.Context(), "requires-leader")
	if c.leader == nil || len(requires) == 0 || requires[0] != "true" {
		return c.refusal
	}
	port := c.leader.gate.Addr().(*net.TCPAddr).Port
	call.SetTrailer(metadata.Pairs("exception", "not-leader", "leader-endpoint-host", "127.0.0.1", "leader-endpoint-port", strconv.Itoa(port)))
	return status.Error(codes.NotFound, "Leader info available")
}

type service struct {
	streams.UnimplementedStreamsServer
	*Server
}

type features struct {
	serverfeatures.UnimplementedServerFeaturesServer
	*Server
}

func (f *features) GetSupportedMethods(context.Context, *shared.Empty) (*serverfeatures.SupportedMethods, error) {
	return &serverfeatures.SupportedMethods{EventStoreServerVersion: f.current().version}, nil
}
