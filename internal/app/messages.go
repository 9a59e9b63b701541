package app

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	watermill "github.com/ThreeDotsLabs/watermill/message"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/sleep"
	"github.com/usher-onboarding/usher/internal/transport"
	"github.com/usher-onboarding/usher/internal/transport/sqs"
)

const (
	// sqsReceivers is how many long polls a replica keeps on each region's reports.
	sqsReceivers = 8
	regionRetry  = 5 * time.Second
)

// messages is the transport that the settings name.
type messages struct {
	watermill.Publisher
	watermill.Subscriber
	commands.Queues
	// regions and deadLetters are set for SQS alone. The home region comes first.
	regions     []string
	deadLetters watermill.Publisher
	receivers   int
}

func (m messages) Close() error { return m.Publisher.Close() }

func openMessages(ctx context.Context, cfg config.Config, log *slog.Logger) (messages, error) {
	if cfg.Messages != config.OverSQS {
		local := transport.NewLocal()
		return messages{Publisher: local, Subscriber: local, Queues: local}, nil
	}
	queues, err := openSQS(ctx, cfg, log)
	if err != nil {
		return messages{}, err
	}
	home, err := cfg.AWS.Load(ctx, "")
	regions := []string{home.Region}
	for _, region := range cfg.AWS.Regions {
		if !slices.Contains(regions, region) {
			regions = append(regions, region)
		}
	}
	return messages{Publisher: queues, Subscriber: queues, Queues: queues, regions: regions, deadLetters: queues, receivers: sqsReceivers}, err
}

func openSQS(ctx context.Context, cfg config.Config, log *slog.Logger) (*sqs.Transport, error) {
	return sqs.New(ctx, sqs.Config{AWS: cfg.AWS, Prefix: cfg.SQS.Prefix, LargeMessages: cfg.SQS.LargeMessages, Log: log})
}

// openReports makes each region's queue of reports, and returns the regions that are down. It fails if all are,
// since that is more often a wrong setting than an outage.
func (m messages) openReports(ctx context.Context, regions []string) (down []string, err error) {
	failures := make([]error, len(regions))
	var wg sync.WaitGroup
	for i, region := range regions {
		wg.Go(func() { failures[i] = m.OpenQueue(ctx, message.ReportsTopic(region)) })
	}
	wg.Wait()
	for i, region := range regions {
		if failures[i] != nil {
			down = append(down, region)
		}
	}
	if len(down) == len(regions) {
		err = errors.Join(failures...)
	}
	return down, err
}

// awaitRegions makes the queues of regions that were down at the start, as they come back.
func (m messages) awaitRegions(ctx context.Context, down []string) {
	for len(down) > 0 && sleep.For(ctx, regionRetry) {
		down, _ = m.openReports(ctx, down) // the subscriptions log the outage
	}
}
