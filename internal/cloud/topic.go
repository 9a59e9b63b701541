package cloud

import (
	"context"
	"fmt"
	"strings"

	awsarn "github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sns"
)

const (
	maxSubject   = 99
	missingTopic = "create the topic, or correct alerts.sns_topic_arn"
)

// Topic publishes to one SNS topic.
type Topic struct {
	client *sns.Client
	arn    string
}

// NewTopic returns a publisher in the region that the ARN names. It calls nothing.
func NewTopic(ctx context.Context, c Config, arn string) (*Topic, error) {
	parsed, err := awsarn.Parse(arn)
	if err != nil || parsed.Service != "sns" || parsed.Region == "" || parsed.Resource == "" {
		return nil, fmt.Errorf("%q is not a topic's ARN, which has the form arn:aws:sns:REGION:ACCOUNT:NAME", arn)
	}
	cfg, err := c.Load(ctx, parsed.Region)
	if err != nil {
		return nil, err
	}
	return &Topic{client: sns.NewFromConfig(cfg), arn: arn}, nil
}

// Publish sends one message. The subject is cut down to what SNS takes, so that no wording can block an alert.
func (t *Topic) Publish(ctx context.Context, subject string, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	input := &sns.PublishInput{TopicArn: &t.arn, Message: new(string(body))}
	subject = strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, strings.Join(strings.Fields(subject), " "))
	if subject != "" {
		input.Subject = new(subject[:min(len(subject), maxSubject)])
	}
	_, err := t.client.Publish(ctx, input)
	return Explain(err, "publish to "+t.arn, "sns:Publish", missingTopic)
}

// Check reads the topic's attributes, and publishes nothing.
func (t *Topic) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	_, err := t.client.GetTopicAttributes(ctx, &sns.GetTopicAttributesInput{TopicArn: &t.arn})
	return Explain(err, "topic "+t.arn, "sns:GetTopicAttributes", missingTopic)
}
