package sqs

import (
	"strings"
	"testing"

	"github.com/ThreeDotsLabs/watermill/message"
	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	wire "github.com/usher-onboarding/usher/domain/message"
)

func testNamesFitAndKeepTheirRole(t *testing.T, r *rig) {
	q, err := r.queue(wire.AgentTopic("intake", "intake-001", 1, farRegion))
	require.NoError(t, err)
	assert.Equal(t, "queue "+r.prefix+"-"+agentTopic+" in "+farRegion, q.String())

	names := map[string]bool{}
	for _, life := range []string{"1", "2"} {
		q, err := r.queue("agent-extractor-pdf--" + strings.Repeat("x", 64) + "--" + life)
		require.NoError(t, err)
		assert.Len(t, q.name, 80)
		assert.True(t, strings.HasPrefix(q.name, r.prefix+"-agent-extractor-pdf--x"), q.name)
		names[q.name] = true
	}
	assert.Len(t, names, 2)

	for topic, advice := range map[string]string{
		"": "not a topic", "agent-intake": "not a topic", "agent-intake--a.b--1": "not a topic", "reports@mars-1": "add it to aws.regions",
		"agent-" + strings.Repeat("r", 48) + "--" + strings.Repeat("x", 64) + "--1": "shorten sqs.prefix",
	} {
		assert.ErrorContains(t, r.OpenQueue(t.Context(), topic), advice, topic)
	}
	r.cfg.Prefix = "usher.prod"
	_, err = New(t.Context(), r.cfg)
	assert.ErrorContains(t, err, "sqs.prefix must be")
}

func testOpenAndCloseQueues(t *testing.T, r *rig) {
	topic := agentTopic + "@" + farRegion
	r.openQueues(topic, topic)
	made := r.attributes(topic)
	assert.Equal(t, "3600", made["MessageRetentionPeriod"])
	assert.JSONEq(t, `{"maxReceiveCount":10,"deadLetterTargetArn":"arn:aws:sqs:eu-west-2:123456789012:`+r.prefix+`-dead-letters"}`, made["RedrivePolicy"])

	client, url := r.locate(topic)
	_, err := client.SetQueueAttributes(t.Context(), &awssqs.SetQueueAttributesInput{QueueUrl: url, Attributes: map[string]string{"MessageRetentionPeriod": "600"}})
	require.NoError(t, err)
	r.openQueues(topic)
	assert.Equal(t, "600", r.attributes(topic)["MessageRetentionPeriod"])

	r.send(topic)
	require.NoError(t, r.CloseQueue(t.Context(), topic))
	require.NoError(t, r.CloseQueue(t.Context(), topic))
	assert.ErrorContains(t, r.Publish(topic, message.NewMessage("1", []byte("text"))), "when the agent registers")
}

func testOnlyOpenQueueCreates(t *testing.T, r *rig) {
	messages := r.subscribe(t.Context(), reportsName)
	assert.ErrorContains(t, r.Publish(reportsName, message.NewMessage("1", []byte("text"))), "check sqs.prefix")
	listed, err := r.regions[r.home].client.ListQueues(t.Context(), &awssqs.ListQueuesInput{QueueNamePrefix: &r.prefix})
	require.NoError(t, err)
	assert.Empty(t, listed.QueueUrls)

	r.openQueues(reportsName)
	assert.Equal(t, r.send(reportsName).UUID, r.next(messages).UUID)
}

func testCheckSaysWhatToDo(t *testing.T, r *rig) {
	assert.ErrorContains(t, r.Check(t.Context()), "check sqs.prefix")
	r.openQueues(reportsName, deadLettersName+"@"+farRegion)
	_, err := r.regions[farRegion].client.CreateQueue(t.Context(), &awssqs.CreateQueueInput{QueueName: new(r.prefix + "-reports")})
	require.NoError(t, err)
	assert.ErrorContains(t, r.Check(t.Context()), "give it a redrive policy")

	require.NoError(t, r.CloseQueue(t.Context(), reportsName+"@"+farRegion))
	r.openQueues(reportsName + "@" + farRegion)
	assert.NoError(t, r.Check(t.Context()))
	r.cfg.LargeMessages = "s3://no-such-bucket/messages"
	assert.ErrorContains(t, r.another().Check(t.Context()), "create the bucket")
	r.gate.Shut()
	assert.ErrorContains(t, r.Check(t.Context()), "in "+farRegion+": check aws.region")
}
