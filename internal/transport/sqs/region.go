package sqs

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	watermillsqs "github.com/ThreeDotsLabs/watermill-aws/sqs"
	"github.com/aws/aws-sdk-go-v2/aws"
	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go/middleware"

	"github.com/usher-onboarding/usher/internal/cloud"
)

// callTimeout bounds a call to SQS with its retries, and so the time that it takes to see that a region is down.
const callTimeout = 3 * time.Second

// region has connections of its own, so that its outage holds up no other.
type region struct {
	cfg       aws.Config
	client    *awssqs.Client
	publisher *watermillsqs.Publisher
	// base is what the URLs of the region's queues have before their names. Agents' queues come and go, so a cache
	// of whole URLs would only grow.
	base atomic.Pointer[string]
	// warned is when a failure to receive was last logged, in Unix nanoseconds.
	warned atomic.Int64
}

func newRegion(ctx context.Context, c cloud.Config, name string) (*region, error) {
	cfg, err := c.Load(ctx, name)
	if err != nil {
		return nil, err
	}
	r := &region{cfg: cfg, client: awssqs.NewFromConfig(cfg, timeLimit)}
	r.publisher, err = watermillsqs.NewPublisher(watermillsqs.PublisherConfig{
		AWSConfig: cfg, OptFns: r.options(), QueueUrlResolver: r, DoNotCreateQueueIfNotExists: true,
	}, silent)
	return r, err
}

// options make a client of the library's share the region's connections and time limits.
func (r *region) options(more ...func(*awssqs.Options)) []func(*awssqs.Options) {
	return append(more, timeLimit, func(o *awssqs.Options) { o.HTTPClient = r.client.Options().HTTPClient })
}

// find asks SQS for a queue's URL, and so fails if there is no such queue.
func (r *region) find(ctx context.Context, name string) (string, error) {
	found, err := r.client.GetQueueUrl(ctx, &awssqs.GetQueueUrlInput{QueueName: &name})
	if err != nil {
		return "", err
	}
	url := aws.ToString(found.QueueUrl)
	if base, ok := strings.CutSuffix(url, name); ok {
		r.base.Store(&base)
	}
	return url, nil
}

// ResolveQueueUrl implements the library's QueueUrlResolver for the publisher, whose topics are queues' names.
func (r *region) ResolveQueueUrl(ctx context.Context, p watermillsqs.ResolveQueueUrlParams) (watermillsqs.QueueUrlResolverResult, error) {
	var url string
	var err error
	if base := r.base.Load(); base != nil {
		url = *base + p.Topic
	} else {
		url, err = r.find(ctx, p.Topic)
	}
	return watermillsqs.QueueUrlResolverResult{QueueURL: new(watermillsqs.QueueURL(url)), Exists: new(true)}, err
}

// The library's own log would hold whole messages.
var silent = watermill.NopLogger{}

// around wraps every call of a client, retries included.
func around(name string, wrap func(context.Context, middleware.InitializeInput, middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error)) func(*awssqs.Options) {
	return awssqs.WithAPIOptions(func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc(name, wrap), middleware.Before)
	})
}

// timeLimit is on every client, because watermill-aws gives its calls no deadline.
var timeLimit = around("TimeLimit", func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
	limit := callTimeout
	if poll, ok := in.Parameters.(*awssqs.ReceiveMessageInput); ok {
		limit += time.Duration(poll.WaitTimeSeconds) * time.Second
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return next.HandleInitialize(ctx, in)
})
