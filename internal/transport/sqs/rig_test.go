package sqs

import (
	"bytes"
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/cloud"
	"github.com/usher-onboarding/usher/internal/testservice"
)

const (
	agentTopic = "agent-intake--intake-001--1"
	farRegion  = "eu-west-2"
	// private is in the tests' bodies, and must never be in the log.
	private = "Ada Okafor"
	// patience only ends a test that has failed.
	patience = time.Minute
)

// rig is a transport with a prefix and a bucket of its own. Its far region is behind the gate.
type rig struct {
	*Transport
	t    *testing.T
	cfg  Config
	gate *testservice.Gate
}

func TestTransport(t *testing.T) {
	moto := testservice.StartMoto(t)
	for name, test := range map[string]func(*testing.T, *rig){
		"NamesFitAndKeepTheirRole":         testNamesFitAndKeepTheirRole,
		"OpenAndCloseQueues":               testOpenAndCloseQueues,
		"OnlyOpenQueueCreates":             testOnlyOpenQueueCreates,
		"CheckSaysWhatToDo":                testCheckSaysWhatToDo,
		"BodiesArriveWhole":                testBodiesArriveWhole,
		"RefusesWhatSQSWould":              testRefusesWhatSQSWould,
		"UnreadableMessagesAreDeadLetters": testUnreadableMessagesAreDeadLetters,
		"ConcurrentPublishers":             testConcurrentPublishers,
		"NackComesBack":                    testNackComesBack,
		"HeldMessageStaysHidden":           testHeldMessageStaysHidden,
		"LeavingReaderSettlesItsMessage":   testLeavingReaderSettlesItsMessage,
		"AbandonedPollGivesBack":           testAbandonedPollGivesBack,
		"CloseWithUnreadMessage":           testCloseWithUnreadMessage,
		"DeletedQueueEndsSubscription":     testDeletedQueueEndsSubscription,
		"RegionDown":                       testRegionDown,
		"RegionThatNeverAnswers":           testRegionThatNeverAnswers,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var log bytes.Buffer
			t.Cleanup(func() { assert.NotContains(t, log.String(), private) })
			r := &rig{t: t, gate: moto.Gate(t)}
			r.cfg = Config{
				AWS:    cloud.Config{Endpoint: moto.URL, Regions: []string{farRegion}, Endpoints: map[string]string{farRegion: r.gate.URL}},
				Prefix: "t" + uuid.NewString()[:8], LargeMessages: moto.NewBucket(t) + "/messages",
				Log: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
			}
			r.Transport = r.another()
			test(t, r)
		})
	}
}

// another returns a further transport from r.cfg, as a second process would have.
func (r *rig) another() *Transport {
	transport, err := New(r.t.Context(), r.cfg)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { assert.NoError(r.t, transport.Close()) })
	return transport
}

func (r *rig) openQueues(topics ...string) {
	for _, topic := range topics {
		require.NoError(r.t, r.OpenQueue(r.t.Context(), topic))
	}
}

func (r *rig) send(topic string) *message.Message {
	m := message.NewMessage(uuid.NewString(), []byte(private))
	require.NoError(r.t, r.Publish(topic, m))
	return m
}

func (r *rig) subscribe(ctx context.Context, topic string) <-chan *message.Message {
	messages, err := r.Subscribe(ctx, topic)
	require.NoError(r.t, err)
	return messages
}

// next returns nil if the channel closes.
func (r *rig) next(messages <-chan *message.Message) *message.Message {
	select {
	case m := <-messages:
		return m
	case <-time.After(patience):
		require.FailNow(r.t, "no message came")
		return nil
	}
}

func (r *rig) locate(topic string) (client *awssqs.Client, url *string) {
	q, err := r.queue(topic)
	require.NoError(r.t, err)
	found, err := q.region.find(r.t.Context(), q.name)
	require.NoError(r.t, err)
	return q.region.client, &found
}

func (r *rig) attributes(topic string) map[string]string {
	client, url := r.locate(topic)
	read, err := client.GetQueueAttributes(r.t.Context(), &awssqs.GetQueueAttributesInput{QueueUrl: url, AttributeNames: []types.QueueAttributeName{"All"}})
	require.NoError(r.t, err)
	return read.Attributes
}

// counts returns "VISIBLE/HIDDEN".
func (r *rig) counts(topic string) string {
	a := r.attributes(topic)
	return a["ApproximateNumberOfMessages"] + "/" + a["ApproximateNumberOfMessagesNotVisible"]
}

func (r *rig) awaitCounts(topic, want string) {
	for deadline := time.Now().Add(patience); r.counts(topic) != want; time.Sleep(50 * time.Millisecond) {
		require.True(r.t, time.Now().Before(deadline), "%s holds %s messages, not %s", topic, r.counts(topic), want)
	}
}
