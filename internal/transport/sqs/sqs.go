// Package sqs carries Watermill messages over SQS, in one region or several.
//
// Topics are those of domain/message: "reports", "dead-letters" and "agent-ROLE--ID--LIFE", each with @REGION unless
// it is in the home region. watermill-aws sends, receives and deletes. This package adds what it lacks: time limits,
// dead-letter queues, bodies by reference, and control of a message's visibility.
package sqs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/usher-onboarding/usher/internal/cloud"
)

var (
	errClosed     = errors.New("the transport is closed")
	prefixPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$`)
)

// Config describes a deployment's queues.
type Config struct {
	AWS cloud.Config
	// Prefix starts the name of every queue.
	Prefix string
	// LargeMessages is where bodies go that SQS cannot carry, as s3://bucket/prefix in any region. Without it
	// they cannot be published. Nothing here deletes them, since a message can come twice: give the prefix a
	// lifecycle rule that is as long as the dead-letter queue's retention.
	LargeMessages string
	Log           *slog.Logger
}

// Transport is a Watermill Publisher and Subscriber. It is safe for concurrent use.
type Transport struct {
	prefix  string
	home    string
	regions map[string]*region
	large   *cloud.Bucket
	log     *slog.Logger

	// open ends with Close. mu keeps a subscription from starting while Close waits for the others.
	open          context.Context
	shut          context.CancelFunc
	mu            sync.Mutex
	subscriptions sync.WaitGroup
}

// New returns a transport. It calls nothing, so it succeeds while a region is down.
func New(ctx context.Context, cfg Config) (*Transport, error) {
	if !prefixPattern.MatchString(cfg.Prefix) {
		return nil, fmt.Errorf("sqs.prefix must be 1 to 32 letters, digits, dashes and underscores, and %q is not", cfg.Prefix)
	}
	home, err := cfg.AWS.Load(ctx, "")
	if err != nil {
		return nil, err
	}
	t := &Transport{prefix: cfg.Prefix, home: home.Region, regions: map[string]*region{}, log: cmp.Or(cfg.Log, slog.Default())}
	if cfg.LargeMessages != "" {
		if t.large, err = cloud.OpenBucket(home, cfg.LargeMessages); err != nil {
			return nil, fmt.Errorf("sqs.large_messages: %w", err)
		}
	}
	for _, name := range append([]string{t.home}, cfg.AWS.Regions...) {
		if t.regions[name], err = newRegion(ctx, cfg.AWS, name); err != nil {
			return nil, err
		}
	}
	t.open, t.shut = context.WithCancel(context.Background())
	return t, nil
}

// Publish implements message.Publisher. It never creates a queue, and fails within seconds if the region is down.
func (t *Transport) Publish(topic string, messages ...*message.Message) error {
	q, err := t.queue(topic)
	if err != nil {
		return err
	}
	for _, m := range messages {
		packed, err := t.pack(t.open, q, m)
		if err != nil {
			return fmt.Errorf("publish to %s: %w", q, err)
		}
		if err := q.region.publisher.Publish(q.name, packed); err != nil {
			return cloud.Explain(err, "publish to "+q.String(), "sqs:GetQueueUrl and sqs:SendMessage", q.ifMissing())
		}
	}
	return nil
}

// Check returns an error that says what to do about each region's standing queues, and about the bucket for large
// messages. It changes nothing.
func (t *Transport) Check(ctx context.Context) error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(t.regions)) {
		problems = append(problems, t.checkRegion(ctx, name))
	}
	if t.large != nil {
		problems = append(problems, t.large.Check(ctx))
	}
	return errors.Join(problems...)
}

// Close implements message.Publisher and message.Subscriber. It ends every subscription, and waits only for the
// calls that delete or give back their messages.
func (t *Transport) Close() error {
	t.mu.Lock()
	t.shut()
	t.mu.Unlock()
	t.subscriptions.Wait()
	return nil
}
