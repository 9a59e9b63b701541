package sqs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	wire "github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/cloud"
)

const (
	deadLettersName = wire.DeadLettersTopic
	maxNameLength   = 80
	hashLength      = 16
)

var reportsName = wire.ReportsTopic("")

// kind is what differs between queues. deploy/cloudformation.yaml gives its two queues the same values.
type kind struct {
	// retention bounds how long personal data can wait in the queue.
	retention time.Duration
	// receives is how often a message is delivered before SQS moves it to the dead-letter queue.
	receives int
}

var (
	// An assignment is acknowledged on receipt, and is useless once its lease has ended.
	agentQueue = kind{retention: time.Hour, receives: 10}
	// A report is refused while the database is away, and 50 deliveries outlast four minutes of that.
	reportsQueue = kind{retention: 24 * time.Hour, receives: 50}
	// SQS counts a dead letter's age from its first sending.
	deadLetterQueue = kind{retention: 4 * 24 * time.Hour}
)

type queue struct {
	kind
	region *region
	name   string
}

func (q queue) String() string { return "queue " + q.name + " in " + q.region.cfg.Region }

func (q queue) ifMissing() string {
	if q.kind == agentQueue {
		return "the server creates it when the agent registers, so give both the same sqs.prefix and account"
	}
	return "check sqs.prefix, or create it by deploying the template or starting usher serve"
}

var agentName = regexp.MustCompile(`^(agent-[a-z][a-z0-9_-]*?--)[A-Za-z0-9_-]+$`)

func (t *Transport) queue(topic string) (queue, error) {
	if t.open.Err() != nil {
		return queue{}, errClosed
	}
	name, regionName, _ := strings.Cut(topic, "@")
	q := queue{region: t.regions[cmp.Or(regionName, t.home)], name: t.prefix + "-" + name}
	switch agent := agentName.FindStringSubmatch(name); {
	case q.region == nil:
		return q, fmt.Errorf("region %q has no queues here: add it to aws.regions", regionName)
	case name == reportsName:
		q.kind = reportsQueue
	case name == deadLettersName:
		q.kind = deadLetterQueue
	case agent == nil:
		return q, fmt.Errorf("%q is not a topic: it must be %s, %s or agent-ROLE--ID--LIFE", name, reportsName, deadLettersName)
	case len(q.name) <= maxNameLength:
		q.kind = agentQueue
	case len(t.prefix+"-"+agent[1]) > maxNameLength-hashLength:
		return q, fmt.Errorf("%s-%s leaves no room for an agent in a queue's name: shorten sqs.prefix or the role", t.prefix, agent[1])
	default:
		sum := sha256.Sum256([]byte(q.name))
		q.kind, q.name = agentQueue, q.name[:maxNameLength-hashLength]+hex.EncodeToString(sum[:])[:hashLength]
	}
	return q, nil
}

func missing(err error) bool {
	_, ok := errors.AsType[*types.QueueDoesNotExist](err)
	return ok
}

// OpenQueue creates a topic's queue, and its region's dead-letter queue. It leaves one that exists as it is.
func (t *Transport) OpenQueue(ctx context.Context, topic string) error {
	q, err := t.queue(topic)
	if err != nil {
		return err
	}
	_, err = t.ensure(ctx, q)
	return cloud.Explain(err, "open "+q.String(), "sqs:GetQueueUrl, sqs:GetQueueAttributes and sqs:CreateQueue", "try again")
}

func (t *Transport) ensure(ctx context.Context, q queue) (url string, err error) {
	if url, err = q.region.find(ctx, q.name); !missing(err) {
		return url, err
	}
	attributes := map[string]string{
		"SqsManagedSseEnabled":   "true",
		"MessageRetentionPeriod": strconv.Itoa(int(q.retention.Seconds())),
		"VisibilityTimeout":      strconv.Itoa(visibilitySeconds),
	}
	if q.kind != deadLetterQueue {
		target, err := t.ensure(ctx, queue{deadLetterQueue, q.region, t.prefix + "-" + deadLettersName})
		if err != nil {
			return "", err
		}
		arn, err := q.region.attribute(ctx, target, types.QueueAttributeNameQueueArn)
		if err != nil {
			return "", err
		}
		attributes["RedrivePolicy"] = fmt.Sprintf(`{"deadLetterTargetArn":%q,"maxReceiveCount":%d}`, arn, q.receives)
	}
	created, err := q.region.client.CreateQueue(ctx, &awssqs.CreateQueueInput{QueueName: &q.name, Attributes: attributes})
	if _, raced := errors.AsType[*types.QueueNameExists](err); raced {
		return q.region.find(ctx, q.name)
	} else if err != nil {
		return "", err
	}
	return aws.ToString(created.QueueUrl), nil
}

func (r *region) attribute(ctx context.Context, url string, name types.QueueAttributeName) (string, error) {
	read, err := r.client.GetQueueAttributes(ctx, &awssqs.GetQueueAttributesInput{QueueUrl: &url, AttributeNames: []types.QueueAttributeName{name}})
	if err != nil {
		return "", err
	}
	return read.Attributes[string(name)], nil
}

// CloseQueue deletes a topic's queue with its messages, if it exists. SQS refuses its name for the next minute.
func (t *Transport) CloseQueue(ctx context.Context, topic string) error {
	q, err := t.queue(topic)
	if err != nil {
		return err
	}
	url, err := q.region.find(ctx, q.name)
	if err == nil {
		_, err = q.region.client.DeleteQueue(ctx, &awssqs.DeleteQueueInput{QueueUrl: &url})
	}
	if missing(err) {
		return nil
	}
	return cloud.Explain(err, "delete "+q.String(), "sqs:GetQueueUrl and sqs:DeleteQueue", q.ifMissing())
}

func (t *Transport) checkRegion(ctx context.Context, region string) error {
	for _, name := range []string{deadLettersName, reportsName} {
		q, err := t.queue(name + "@" + region)
		if err != nil {
			return err
		}
		var redrive string
		url, err := q.region.find(ctx, q.name)
		if err == nil {
			redrive, err = q.region.attribute(ctx, url, types.QueueAttributeNameRedrivePolicy)
		}
		if err != nil {
			return cloud.Explain(err, q.String(), "sqs:GetQueueUrl and sqs:GetQueueAttributes", q.ifMissing())
		}
		if q.kind != deadLetterQueue && redrive == "" {
			return fmt.Errorf("%s keeps unreadable messages: give it a redrive policy to %s-%s, with maxReceiveCount %d", q, t.prefix, deadLettersName, q.receives)
		}
	}
	return nil
}
