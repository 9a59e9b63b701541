// Package transport holds the Watermill transports between the control plane and its agents.
package transport

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
)

const (
	// queueSize is far above what leases allow to be in flight, so a full queue means that nobody reads it.
	queueSize = 4096
	// redeliveryDelay keeps a message that cannot be handled from spinning.
	redeliveryDelay = 200 * time.Millisecond
)

var errClosed = errors.New("the transport is closed")

// Local is a Publisher and Subscriber inside one process, which behaves as SQS does: a queue keeps its messages until
// someone subscribes, subscribers compete, each has one message in flight, and one that is not acknowledged comes
// again. Watermill's own gochannel does none of the first three. Nothing survives the process, and nothing needs to,
// since the log is the outbox.
type Local struct {
	mu      sync.Mutex
	queues  map[string]*queue
	closed  chan struct{}
	workers sync.WaitGroup
}

type queue struct {
	messages chan *message.Message
	removed  chan struct{}
}

// NewLocal returns a transport with no queues.
func NewLocal() *Local {
	return &Local{queues: map[string]*queue{}, closed: make(chan struct{})}
}

// queue must be called with the lock held.
func (l *Local) queue(topic string) (*queue, error) {
	if l.queues == nil {
		return nil, errClosed
	}
	if l.queues[topic] == nil {
		l.queues[topic] = &queue{messages: make(chan *message.Message, queueSize), removed: make(chan struct{})}
	}
	return l.queues[topic], nil
}

// OpenQueue has nothing to do, since a queue is made at its first use. That may be on a replica other than the one
// at which its agent registered.
func (l *Local) OpenQueue(context.Context, string) error { return nil }

// CloseQueue drops a queue with its messages, and ends its subscriptions.
func (l *Local) CloseQueue(_ context.Context, topic string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if q := l.queues[topic]; q != nil {
		close(q.removed)
		delete(l.queues, topic)
	}
	return nil
}

// Publish implements message.Publisher. It never waits.
func (l *Local) Publish(topic string, messages ...*message.Message) error {
	l.mu.Lock()
	queue, err := l.queue(topic)
	l.mu.Unlock()
	if err != nil {
		return err
	}
	for _, m := range messages {
		select {
		case queue.messages <- m.Copy(): // each delivery is acknowledged by itself
		default:
			return fmt.Errorf("queue %s is full", topic)
		}
	}
	return nil
}

// Subscribe implements message.Subscriber. The channel closes when the context ends or the queue is removed.
func (l *Local) Subscribe(ctx context.Context, topic string) (<-chan *message.Message, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue, err := l.queue(topic)
	if err != nil {
		return nil, err
	}
	out := make(chan *message.Message)
	l.workers.Go(func() {
		defer close(out)
		for ctx.Err() == nil {
			select {
			case m := <-queue.messages:
				if !l.deliver(ctx, m, out) {
					_ = l.Publish(topic, m) // if the queue is closed or full, the lease covers the loss
				}
			case <-ctx.Done():
			case <-queue.removed:
				return
			case <-l.closed:
				return
			}
		}
	})
	return out, nil
}

// deliver reports whether the message was acknowledged.
func (l *Local) deliver(ctx context.Context, m *message.Message, out chan<- *message.Message) bool {
	select {
	case out <- m:
	case <-ctx.Done():
		return false
	case <-l.closed:
		return false
	}
	select {
	case <-m.Acked():
		return true
	case <-m.Nacked():
		select {
		case <-time.After(redeliveryDelay):
		case <-ctx.Done():
		case <-l.closed:
		}
	case <-ctx.Done():
	case <-l.closed:
	}
	// A subscriber may acknowledge and leave at once, and the select above can see either first.
	select {
	case <-m.Acked():
		return true
	default:
		return false
	}
}

// Close implements message.Publisher and message.Subscriber.
func (l *Local) Close() error {
	l.mu.Lock()
	if l.queues != nil {
		l.queues = nil
		close(l.closed)
	}
	l.mu.Unlock()
	l.workers.Wait()
	return nil
}
