package sqs

import (
	"context"
	"errors"
	"strconv"
	"time"

	watermillsqs "github.com/ThreeDotsLabs/watermill-aws/sqs"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/aws/aws-sdk-go-v2/aws"
	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go/middleware"

	"github.com/usher-onboarding/usher/internal/cloud"
	"github.com/usher-onboarding/usher/internal/sleep"
)

const (
	// visibilitySeconds is how long a message stays hidden after its receiver has died. A live one extends it.
	visibilitySeconds = 10
	extendEvery       = 3 * time.Second
	// pollSeconds is no longer than that, so the polls that a dead process leaves behind hide a message only once.
	pollSeconds = 10
	// maxNackSeconds caps the wait before a refused message comes again, which grows by a second a delivery.
	maxNackSeconds = 5
	retryPause     = time.Second
	warnEvery      = 30 * time.Second
	// goneAfter is how many polls in a row must miss a queue, since SQS can miss one that is a moment old.
	goneAfter = 3
)

// Subscribe implements message.Subscriber. Subscriptions to a topic compete, and each has one message in flight.
// It never creates a queue: it waits for one that is not there yet, and for a region that is down. The channel closes
// with the context or the transport, and when an agent's queue has been deleted.
func (t *Transport) Subscribe(ctx context.Context, topic string) (<-chan *message.Message, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	q, err := t.queue(topic)
	if err != nil {
		return nil, err
	}
	s := &subscription{transport: t, queue: q}
	s.wanted, s.end = context.WithCancel(ctx)
	s.receiving, s.stopReceiving = context.WithCancel(context.WithoutCancel(ctx))
	out := make(chan *message.Message)
	t.subscriptions.Go(func() {
		defer context.AfterFunc(t.open, s.end)()
		defer s.end()
		defer s.stopReceiving()
		s.run(out)
	})
	return out, nil
}

// subscription stands between one subscriber of the library's and the reader.
type subscription struct {
	transport *Transport
	queue     queue
	url       string

	// wanted ends when the reader leaves. receiving is the library's context, and ends only between messages: the
	// library would otherwise leave an acknowledged message undeleted, or abandon a poll that SQS goes on serving.
	wanted, receiving  context.Context
	end, stopReceiving context.CancelFunc

	// The library's goroutine writes these. It leaves last alone from handing a message over until its Ack or Nack.
	last   delivery
	misses int
}

// delivery is one receipt of a message.
type delivery struct {
	*message.Message
	id, receipt string
	receives    int
	// foreign is set if Watermill did not send it.
	foreign bool
}

func (s *subscription) run(out chan<- *message.Message) {
	received, stop, err := s.start()
	if err != nil {
		close(out)
		if s.wanted.Err() == nil {
			s.transport.log.Error("a queue cannot be subscribed to", "queue", s.queue.name, "error", err)
		}
		return
	}
	defer stop()
	for s.wanted.Err() == nil {
		select {
		case _, ok := <-received:
			if ok {
				s.handle(s.last, out)
			}
		case <-s.wanted.Done():
		}
	}
	close(out)
	for range received { // what the last poll brings goes straight back
		s.giveBack(s.last, 0)
	}
}

func (s *subscription) start() (received <-chan *message.Message, stop func(), err error) {
	for s.url == "" {
		if s.url, err = s.queue.region.find(s.wanted, s.queue.name); err != nil {
			s.warn(err)
			if !sleep.For(s.wanted, retryPause) {
				return nil, nil, s.wanted.Err()
			}
		}
	}
	subscriber, err := watermillsqs.NewSubscriber(watermillsqs.SubscriberConfig{
		AWSConfig: s.queue.region.cfg, OptFns: s.queue.region.options(around("Poll", s.poll)),
		QueueUrlResolver: watermillsqs.TransparentUrlResolver{}, DoNotCreateQueueIfNotExists: true,
		Unmarshaler: s, ReconnectRetrySleep: retryPause,
		GenerateReceiveMessageInput: func(context.Context, watermillsqs.QueueURL) (*awssqs.ReceiveMessageInput, error) {
			return &awssqs.ReceiveMessageInput{
				QueueUrl: &s.url, MaxNumberOfMessages: 1, WaitTimeSeconds: pollSeconds, VisibilityTimeout: visibilitySeconds,
				MessageAttributeNames:       []string{"All"},
				MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameApproximateReceiveCount},
			}, nil
		},
	}, silent)
	if err != nil {
		return nil, nil, err
	}
	received, err = subscriber.Subscribe(s.receiving, s.url)
	return received, func() { _ = subscriber.Close() }, err // Close has no errors
}

// poll wraps the library's calls. Only the transport's closing cuts a poll short.
func (s *subscription) poll(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
	if _, polling := in.Parameters.(*awssqs.ReceiveMessageInput); polling {
		if s.wanted.Err() != nil {
			s.stopReceiving()
			return middleware.InitializeOutput{}, middleware.Metadata{}, context.Canceled
		}
		defer context.AfterFunc(s.transport.open, s.stopReceiving)()
	}
	out, metadata, err := next.HandleInitialize(ctx, in)
	if s.misses++; !missing(err) {
		s.misses = 0
	}
	if s.misses >= goneAfter && s.queue.kind == agentQueue || s.transport.open.Err() != nil {
		s.end()
	}
	if err != nil {
		s.warn(err)
	}
	return out, metadata, err
}

// warn speaks once in a while for all of a region's subscriptions, which fail together.
func (s *subscription) warn(err error) {
	now, last := time.Now().UnixNano(), s.queue.region.warned.Load()
	if s.wanted.Err() == nil && now-last >= int64(warnEvery) && s.queue.region.warned.CompareAndSwap(last, now) {
		s.transport.log.Warn("messages cannot be received, and will be tried for until they can", "error",
			cloud.Explain(err, s.queue.String(), "sqs:GetQueueUrl, sqs:ReceiveMessage, sqs:DeleteMessage and sqs:ChangeMessageVisibility", s.queue.ifMissing()))
	}
}

// Unmarshal implements the library's Unmarshaler, to learn what the library does not pass on.
func (s *subscription) Unmarshal(raw *types.Message) (*message.Message, error) {
	foreign := raw.MessageAttributes[watermillsqs.UUIDAttribute].StringValue == nil
	if foreign {
		delete(raw.MessageAttributes, watermillsqs.UUIDAttribute) // the library panics on one that is binary
	}
	m, err := watermillsqs.DefaultMarshalerUnmarshaler{}.Unmarshal(raw)
	receives, _ := strconv.Atoi(raw.Attributes[string(types.MessageSystemAttributeNameApproximateReceiveCount)])
	s.last = delivery{Message: m, id: aws.ToString(raw.MessageId), receipt: aws.ToString(raw.ReceiptHandle), receives: max(receives, 1), foreign: foreign}
	return m, err
}

func (s *subscription) handle(d delivery, out chan<- *message.Message) {
	ctx, cancel := context.WithCancel(s.wanted)
	defer cancel()
	m, err := s.transport.unpack(ctx, s.queue, d)
	if err != nil && d.receives == 1 && ctx.Err() == nil {
		s.transport.log.Error("a message cannot be read, and goes to the dead-letter queue unless that changes",
			"queue", s.queue.name, "sqs_message_id", d.id, "error", err)
	}
	if err == nil {
		m.SetContext(ctx)
	}
	switch {
	case err == nil && s.deliver(d, m, out):
		d.Ack()
	case ctx.Err() != nil:
		s.giveBack(d, 0)
	case errors.Is(err, errUnreadable) && d.receives <= s.queue.receives:
		// The redrive policy moves it, so that an agent needs no right to the dead-letter queue.
		s.giveBack(d, 0)
	default:
		s.giveBack(d, int32(min(d.receives, maxNackSeconds)))
	}
}

// deliver keeps a message hidden until the reader answers or leaves, and reports whether it was acknowledged.
func (s *subscription) deliver(d delivery, m *message.Message, out chan<- *message.Message) bool {
	extend := time.NewTicker(extendEvery)
	defer extend.Stop()
	for {
		select {
		case out <- m:
			out = nil
		case <-extend.C:
			s.hide(d, visibilitySeconds)
		case <-m.Acked():
			return true
		case <-m.Nacked():
			return false
		case <-s.wanted.Done():
			return !m.Nack() // which fails if the reader acknowledged before it left
		}
	}
}

func (s *subscription) giveBack(d delivery, afterSeconds int32) {
	s.hide(d, afterSeconds)
	d.Nack()
}

// hide sets when a message can next be received. If it fails, the message comes again within visibilitySeconds.
func (s *subscription) hide(d delivery, seconds int32) {
	input := &awssqs.ChangeMessageVisibilityInput{QueueUrl: &s.url, ReceiptHandle: &d.receipt, VisibilityTimeout: seconds}
	if _, err := s.queue.region.client.ChangeMessageVisibility(context.WithoutCancel(s.wanted), input); err != nil {
		s.warn(err)
	}
}
