package sqs

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	watermillsqs "github.com/ThreeDotsLabs/watermill-aws/sqs"
	"github.com/ThreeDotsLabs/watermill/message"
	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	wire "github.com/usher-onboarding/usher/domain/message"
)

func testBodiesArriveWhole(t *testing.T, r *rig) {
	life := 0
	for body, byReference := range map[string]bool{
		"{\"name\":\"Zoë <&> 😀\"}\r\n\t": false, strings.Repeat("x", 255<<10): false,
		strings.Repeat("x", 256<<10): true, strings.Repeat("y", wire.MaxBytes): true, "": true, "\x00": true, "\xff": true, "\uffff": true,
	} {
		life++
		topic := fmt.Sprint(agentTopic, life)
		r.openQueues(topic)
		client, url := r.locate(topic)
		sent := message.NewMessage(uuid.NewString(), []byte(body))
		sent.Metadata.Set(wire.CapabilityAttribute, "intake")
		require.NoError(t, r.Publish(topic, sent))

		peeked, err := client.ReceiveMessage(t.Context(), &awssqs.ReceiveMessageInput{QueueUrl: url, MessageAttributeNames: []string{"All"}})
		require.NoError(t, err)
		require.Len(t, peeked.Messages, 1)
		raw := peeked.Messages[0]
		assert.Equal(t, "intake", *raw.MessageAttributes["required_capability"].StringValue)
		assert.Equal(t, byReference, strings.HasPrefix(*raw.Body, `{"key":"`+r.prefix+"-"+topic+"/"), "%.20q", body)
		_, err = client.ChangeMessageVisibility(t.Context(), &awssqs.ChangeMessageVisibilityInput{QueueUrl: url, ReceiptHandle: raw.ReceiptHandle})
		require.NoError(t, err)

		got := r.next(r.subscribe(t.Context(), topic))
		assert.Equal(t, sent.UUID, got.UUID)
		assert.Equal(t, message.Metadata{"required_capability": "intake"}, got.Metadata)
		assert.True(t, bytes.Equal(sent.Payload, got.Payload), "%.20q", body)
	}
}

func testRefusesWhatSQSWould(t *testing.T, r *rig) {
	r.openQueues(reportsName)
	nine := message.Metadata{}
	for i := range 9 {
		nine[fmt.Sprint("k", i)] = "v"
	}
	for _, metadata := range []message.Metadata{
		nine, {"k": ""}, {"k": "\x00"}, {"": "v"}, {"a b": "v"}, {"a..b": "v"}, {"AWS.k": "v"}, {referenceAttribute: "s3"},
		{strings.Repeat("k", 257): "v"}, {"k": strings.Repeat("v", 256<<10)},
	} {
		m := message.NewMessage("1", []byte("text"))
		m.Metadata = metadata
		assert.Error(t, r.Publish(reportsName, m), "%.20q", metadata)
	}
	assert.ErrorContains(t, r.Publish(reportsName, message.NewMessage("", []byte("text"))), "id is empty")
	assert.ErrorContains(t, r.Publish(reportsName, message.NewMessage("1", make([]byte, wire.MaxBytes+1))), "the limit is")
	r.cfg.LargeMessages = ""
	assert.ErrorContains(t, r.another().Publish(reportsName, message.NewMessage("1", []byte{0})), "set sqs.large_messages")
	assert.Equal(t, "0/0", r.counts(reportsName))
}

func testUnreadableMessagesAreDeadLetters(t *testing.T, r *rig) {
	r.openQueues(agentTopic)
	client, url := r.locate(agentTopic)
	type attributes = map[string]types.MessageAttributeValue
	marked := attributes{
		watermillsqs.UUIDAttribute: {DataType: new("String"), StringValue: new("1")},
		referenceAttribute:         {DataType: new("String"), StringValue: new(referenceValue)},
	}
	own, others := r.prefix+"-"+agentTopic+"/", r.prefix+"-reports/"+uuid.NewString()
	altered := own + uuid.NewString()
	require.NoError(t, r.large.Put(t.Context(), altered, []byte(private+"!")))
	require.NoError(t, r.large.Put(t.Context(), others, []byte(private)))
	refer := func(key string) string {
		return fmt.Sprintf(`{"key":%q,"checksum":%q}`, key, wire.Checksum([]byte(private)))
	}
	unreadable := map[string]attributes{
		"foreign " + private:   nil,
		"binary id " + private: {watermillsqs.UUIDAttribute: {DataType: new("Binary"), BinaryValue: []byte{1}}},
		"no reference":         marked, refer(own + uuid.NewString()): marked, refer(altered): marked, refer(others): marked,
	}
	for body, a := range unreadable {
		_, err := client.SendMessage(t.Context(), &awssqs.SendMessageInput{QueueUrl: url, MessageBody: &body, MessageAttributes: a})
		require.NoError(t, err)
	}
	sent := r.send(agentTopic)
	got := r.next(r.subscribe(t.Context(), agentTopic))
	assert.Equal(t, sent.UUID, got.UUID)
	got.Ack()
	r.awaitCounts(agentTopic, "0/0")

	delete(unreadable, refer(others))
	unreadable[private] = nil // a dead letter may refer to the body of any queue
	letters := r.subscribe(t.Context(), deadLettersName)
	for range len(unreadable) {
		letter := r.next(letters)
		require.Contains(t, unreadable, string(letter.Payload))
		delete(unreadable, string(letter.Payload))
		letter.Ack()
	}
}
