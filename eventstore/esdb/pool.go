package esdb

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	client "github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"google.golang.org/grpc/metadata"

	"github.com/usher-onboarding/usher/internal/sleep"
)

const (
	// maxCalls bounds the appends and reads under way, and so their connections. Each follower has one more.
	maxCalls = 16
	// callTimeout bounds one try at an append or at a page of a read.
	callTimeout = 20 * time.Second
	// patience is how long after its first failure a call is tried again. It covers a cluster's election.
	patience   = 5 * time.Second
	firstPause = 10 * time.Millisecond
	maxPause   = 500 * time.Millisecond
)

// pool lends each client to one call at a time, and replaces it after a failure. A client cannot be shared: when it
// loses its server it closes for good, leaving other calls blocked on a channel whatever their contexts say, and
// closing it then makes them panic.
type pool struct {
	config *client.Configuration
	slots  chan struct{}
	// life ends when the pool is closed.
	life  context.Context
	end   context.CancelFunc
	users sync.WaitGroup

	mu   sync.Mutex
	idle []*client.Client
}

func newPool(config *client.Configuration) *pool {
	p := &pool{config: config, slots: make(chan struct{}, maxCalls)}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

func (p *pool) close() {
	p.mu.Lock()
	p.end()
	p.mu.Unlock()
	p.users.Wait()
	p.closeIdle()
}

func (p *pool) closeIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		_ = c.Close() // it never fails
	}
	p.idle = nil
}

// enter returns a context that also ends when the pool is closed, and whose calls go only to a cluster's leader.
func (p *pool) enter(ctx context.Context) (_ context.Context, leave func(), err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil {
		return nil, nil, errClosed
	}
	p.users.Add(1)
	// The client never sends this header, and without it a follower would answer reads from its older log.
	ctx, cancel := context.WithCancelCause(metadata.AppendToOutgoingContext(ctx, "requires-leader", "true"))
	stop := context.AfterFunc(p.life, func() { cancel(errClosed) })
	return ctx, func() {
		stop()
		cancel(nil)
		p.users.Done()
	}, nil
}

// call is one try at something. It must be safe to repeat.
type call func(context.Context, *client.Client) error

// do tries a call until it succeeds, fails in a lasting way, or has failed for too long.
func (p *pool) do(ctx context.Context, try call) error {
	ctx, leave, err := p.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	var (
		failure error
		giveUp  time.Time
	)
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		err := p.tryInSlot(ctx, try)
		if err == nil {
			return nil
		}
		if lasts(err) {
			return fmt.Errorf("EventStoreDB at %s: %w", address(p.config), err)
		}
		if failure == nil {
			giveUp = time.Now().Add(patience)
		}
		if ctx.Err() == nil {
			failure = err
		}
		if !sleep.For(ctx, pause) {
			if failure == nil {
				return ended(ctx)
			}
			return p.unreachable(fmt.Errorf("%w, after %w", ended(ctx), failure))
		}
		if time.Now().After(giveUp) {
			return p.unreachable(failure)
		}
	}
}

func (p *pool) unreachable(err error) error {
	return fmt.Errorf("EventStoreDB at %s does not answer (check that it runs, and the URL's tls settings): %w", address(p.config), err)
}

// ended says why a context from enter has ended.
func ended(ctx context.Context) error {
	if cause := context.Cause(ctx); errors.Is(cause, errClosed) {
		return cause
	}
	return ctx.Err()
}

func (p *pool) tryInSlot(ctx context.Context, try call) error {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return p.try(ctx, try)
}

// try runs a call once, on a client of its own.
func (p *pool) try(ctx context.Context, try call) error {
	c, err := p.take(ctx)
	if err != nil {
		return classify(err)
	}
	err = classify(try(ctx, c))
	// A client that a follower has turned away is already moving to the leader, which the URL may not name.
	if err == nil || lasts(err) || hasCode(err, client.ErrorCodeNotLeader) {
		p.put(c)
		return err
	}
	_ = c.Close()
	if ctx.Err() == nil {
		p.closeIdle() // they have lost the same server
	}
	return err
}

func (p *pool) put(c *client.Client) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle = append(p.idle, c); len(p.idle) > maxCalls {
		_ = p.idle[0].Close()
		p.idle = p.idle[1:]
	}
}

func (p *pool) take(ctx context.Context) (*client.Client, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		defer p.mu.Unlock()
		c := p.idle[last]
		p.idle = p.idle[:last]
		return c, nil
	}
	p.mu.Unlock()
	c, err := client.NewClient(p.config)
	if err != nil {
		return nil, lasting{err}
	}
	// Connecting takes no context, so it is left to finish by itself if the caller cannot wait.
	connected := make(chan error)
	p.users.Go(func() {
		err := connect(c)
		select {
		case connected <- err:
			if err == nil {
				return
			}
		case <-ctx.Done():
		}
		_ = c.Close()
	})
	select {
	case err := <-connected:
		return c, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func connect(c *client.Client) error {
	v, err := c.GetServerVersion()
	if err == nil && (v.Major < 22 || v.Major == 22 && v.Minor < 10) {
		return lasting{errors.New("it is older than 22.10, and may give no positions when a stream is read: upgrade it")}
	}
	return err
}
