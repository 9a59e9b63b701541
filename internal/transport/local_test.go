package transport

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/require"
)

type localRig struct {
	*testing.T
	*Local
}

func withLocal(t *testing.T, test func(localRig)) {
	synctest.Test(t, func(t *testing.T) {
		r := localRig{t, NewLocal()}
		defer func() { require.NoError(t, r.Close()) }()
		test(r)
	})
}

func (r localRig) publish(topic string, ids ...string) {
	for _, id := range ids {
		require.NoError(r, r.Publish(topic, message.NewMessage(id, []byte(id))))
	}
}

func (r localRig) subscribe(ctx context.Context) <-chan *message.Message {
	messages, err := r.Subscribe(ctx, "queue")
	require.NoError(r, err)
	return messages
}

func (r localRig) receive(messages <-chan *message.Message, id string) *message.Message {
	r.Helper()
	m := <-messages
	require.Equal(r, id, string(m.Payload))
	return m
}

func (r localRig) expectNothing(messages <-chan *message.Message) {
	r.Helper()
	select {
	case m := <-messages:
		r.Fatalf("received %v", m)
	case <-time.After(time.Hour):
	}
}

func TestLocalKeepsMessagesInOrderUntilSomeoneSubscribes(t *testing.T) {
	withLocal(t, func(r localRig) {
		r.publish("queue", "a", "b")
		r.publish("another", "c")
		messages := r.subscribe(r.Context())
		r.receive(messages, "a").Ack()
		r.receive(messages, "b").Ack()
		r.expectNothing(messages)
	})
}

func TestLocalSubscribersCompeteWithOneMessageInFlightEach(t *testing.T) {
	withLocal(t, func(r localRig) {
		r.publish("queue", "a", "b", "c")
		one := r.subscribe(r.Context())
		a := r.receive(one, "a")
		r.expectNothing(one)
		two := r.subscribe(r.Context())
		r.receive(two, "b")
		a.Ack()
		r.receive(one, "c").Ack()
	})
}

func TestLocalDeliversAgainAfterANackAndAPause(t *testing.T) {
	withLocal(t, func(r localRig) {
		m := message.NewMessage("id", []byte("a"))
		m.Metadata.Set("required_capability", "verify")
		require.NoError(r, r.Publish("queue", m, m))
		messages, start := r.subscribe(r.Context()), time.Now()
		r.receive(messages, "a").Ack()
		r.receive(messages, "a").Nack() // the first delivery's Ack does not count for this one
		again := r.receive(messages, "a")
		require.Equal(r, redeliveryDelay, time.Since(start))
		require.Equal(r, m.Metadata, again.Metadata)
		again.Ack()
		r.expectNothing(messages)
	})
}

func TestLocalTakesBackOnlyWhatALeavingSubscriberDidNotAcknowledge(t *testing.T) {
	withLocal(t, func(r localRig) {
		for _, leave := range []func(<-chan *message.Message){
			func(<-chan *message.Message) { synctest.Wait() },
			func(messages <-chan *message.Message) { r.receive(messages, "a") },
		} {
			r.publish("queue", "a")
			for _, act := range []func(<-chan *message.Message){leave, func(messages <-chan *message.Message) { r.receive(messages, "a").Ack() }} {
				ctx, cancel := context.WithCancel(r.Context())
				messages := r.subscribe(ctx)
				act(messages)
				cancel()
				synctest.Wait()
				require.Nil(r, <-messages, "the channel is closed")
			}
		}
		r.expectNothing(r.subscribe(r.Context()))
	})
}

func TestLocalRefusesRatherThanWaits(t *testing.T) {
	withLocal(t, func(r localRig) {
		for range queueSize {
			r.publish("queue", "a")
		}
		require.ErrorContains(r, r.Publish("queue", message.NewMessage("id", nil)), "queue is full")
		r.publish("another", "a")
	})
}

func TestLocalClosesWithMessagesInFlight(t *testing.T) {
	withLocal(t, func(r localRig) {
		r.publish("queue", "a", "b")
		holding := r.subscribe(r.Context())
		r.receive(holding, "a")
		unread := r.subscribe(r.Context())
		synctest.Wait()
		require.NoError(r, r.Close())
		require.Nil(r, <-holding)
		require.Nil(r, <-unread)
		require.ErrorIs(r, r.Publish("queue", message.NewMessage("id", nil)), errClosed)
		_, err := r.Subscribe(r.Context(), "queue")
		require.ErrorIs(r, err, errClosed)
	})
}
