package sqs

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// watch sends the far region's calls through a server that tells of each as it arrives, such as "ReceiveMessage".
func (r *rig) watch() <-chan string {
	target, err := url.Parse(r.cfg.AWS.Endpoint)
	require.NoError(r.t, err)
	calls, proxy := make(chan string, 1000), httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	r.replaceFarRegion(func(w http.ResponseWriter, req *http.Request) {
		calls <- strings.TrimPrefix(req.Header.Get("X-Amz-Target"), "AmazonSQS.")
		proxy.ServeHTTP(w, req)
	})
	return calls
}

func (r *rig) replaceFarRegion(handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	r.t.Cleanup(server.Close)
	r.cfg.AWS.Endpoints[farRegion] = server.URL
	r.Transport = r.another()
}

func (r *rig) awaitCall(calls <-chan string, want string) {
	for deadline := time.After(patience); ; {
		select {
		case call := <-calls:
			if call == want {
				return
			}
		case <-deadline:
			require.FailNow(r.t, "no call of "+want)
		}
	}
}

func testConcurrentPublishers(t *testing.T, r *rig) {
	r.openQueues(reportsName)
	const count = 8
	var publishers sync.WaitGroup
	for i := range count {
		publishers.Go(func() { assert.NoError(t, r.Publish(reportsName, message.NewMessage(fmt.Sprint(i), []byte(private)))) })
	}
	publishers.Wait()
	// Each subscription holds its message, so the next must get another.
	held := map[string]*message.Message{}
	for range count {
		m := r.next(r.subscribe(t.Context(), reportsName))
		held[m.UUID] = m
	}
	assert.Len(t, held, count)
	for _, m := range held {
		m.Ack()
	}
	r.awaitCounts(reportsName, "0/0")
}

func testNackComesBack(t *testing.T, r *rig) {
	calls, topic := r.watch(), reportsName+"@"+farRegion
	r.openQueues(topic)
	sent, messages := r.send(topic), r.subscribe(t.Context(), topic)
	r.next(messages).Nack()
	r.awaitCall(calls, "ChangeMessageVisibility")
	again := r.next(messages)
	assert.Equal(t, sent.UUID, again.UUID)
	again.Ack()
	r.awaitCounts(topic, "0/0")
}

func testHeldMessageStaysHidden(t *testing.T, r *rig) {
	calls, topic := r.watch(), reportsName+"@"+farRegion
	r.openQueues(topic)
	r.send(topic)
	r.next(r.subscribe(t.Context(), topic))
	for range visibilitySeconds*time.Second/extendEvery + 1 {
		r.awaitCall(calls, "ChangeMessageVisibility")
	}
	assert.Equal(t, "0/1", r.counts(topic))
}

func testLeavingReaderSettlesItsMessage(t *testing.T, r *rig) {
	r.openQueues(agentTopic)
	r.send(agentTopic)
	ctx, cancel := context.WithCancel(t.Context())
	messages := r.subscribe(ctx, agentTopic)
	r.next(messages)
	cancel()
	require.Nil(t, r.next(messages))
	require.Equal(t, "1/0", r.counts(agentTopic), "an unanswered message is given back")

	ctx, cancel = context.WithCancel(t.Context())
	r.next(r.subscribe(ctx, agentTopic)).Ack()
	cancel()
	require.NoError(t, r.Close())
	r.Transport = r.another()
	assert.Equal(t, "0/0", r.counts(agentTopic), "an acknowledged message is deleted")
}

func testAbandonedPollGivesBack(t *testing.T, r *rig) {
	calls, topic := r.watch(), agentTopic+"@"+farRegion
	r.openQueues(topic)
	ctx, cancel := context.WithCancel(t.Context())
	messages := r.subscribe(ctx, topic)
	r.awaitCall(calls, "ReceiveMessage")
	cancel()
	require.Nil(t, r.next(messages))
	r.send(topic)
	r.subscriptions.Wait()
	assert.Equal(t, "1/0", r.counts(topic))
}

func testCloseWithUnreadMessage(t *testing.T, r *rig) {
	r.openQueues(agentTopic, reportsName)
	r.send(agentTopic)
	unread, polling := r.subscribe(t.Context(), agentTopic), r.subscribe(t.Context(), reportsName)
	r.awaitCounts(agentTopic, "0/1")
	require.NoError(t, r.Close())
	assert.Nil(t, r.next(unread))
	assert.Nil(t, r.next(polling))
	assert.ErrorIs(t, r.Publish(agentTopic, message.NewMessage("1", []byte("text"))), errClosed)
	_, err := r.Subscribe(t.Context(), agentTopic)
	assert.ErrorIs(t, err, errClosed)
}

func testDeletedQueueEndsSubscription(t *testing.T, r *rig) {
	r.openQueues(agentTopic)
	r.send(agentTopic)
	messages := r.subscribe(t.Context(), agentTopic)
	m := r.next(messages)
	require.NoError(t, r.CloseQueue(t.Context(), agentTopic))
	m.Ack()
	assert.Nil(t, r.next(messages))
}

func testRegionDown(t *testing.T, r *rig) {
	far := reportsName + "@" + farRegion
	r.openQueues(reportsName, far)
	r.send(far)
	early := r.subscribe(t.Context(), far)
	held := r.next(early)
	r.gate.Shut()
	held.Nack()
	late := r.subscribe(t.Context(), far)
	assert.ErrorContains(t, r.Publish(far, message.NewMessage("1", []byte("text"))), "in "+farRegion)
	assert.Equal(t, r.send(reportsName).UUID, r.next(r.subscribe(t.Context(), reportsName)).UUID)

	r.gate.Open()
	sent := r.send(far)
	assert.ElementsMatch(t, []string{held.UUID, sent.UUID}, []string{r.next(early).UUID, r.next(late).UUID})
}

func testRegionThatNeverAnswers(t *testing.T, r *rig) {
	r.replaceFarRegion(func(_ http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		<-req.Context().Done()
	})
	far := reportsName + "@" + farRegion
	r.subscribe(t.Context(), far)
	assert.ErrorIs(t, r.Publish(far, message.NewMessage("1", []byte("text"))), context.DeadlineExceeded)
	assert.ErrorIs(t, r.OpenQueue(t.Context(), far), context.DeadlineExceeded)
	assert.NoError(t, r.Close())
}
