package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var toOwnSubscribers = set("USHER_SUBSCRIPTIONS_ALLOW=127.0.0.1", "USHER_SUBSCRIPTIONS_FIRST_RETRY=50ms", "USHER_SUBSCRIPTIONS_MAX_RETRY=200ms")

type subscription struct {
	ID, Secret, Status, Position string
	Lag                          float64 `json:"lag_seconds"`
	LastError                    struct {
		Message  string
		Workflow string `json:"workflow_id"`
	} `json:"last_error"`
}

// webhookCall is one request that a subscriber has accepted.
type webhookCall struct {
	SpecVersion, ID, Source, Type, Subject, Sequence string
	Data                                             event

	header http.Header
	body   []byte
}

// subscriber is a webhook's other end.
type subscriber struct {
	subscription
	mu     sync.Mutex
	answer func(webhookCall) int
	calls  []webhookCall
}

// subscribe takes the request's further members.
func (c client) subscribe(members string, answer func(webhookCall) int) *subscriber {
	c.t.Helper()
	sub := &subscriber{answer: answer}
	end := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		call := webhookCall{header: r.Header}
		if call.body, _ = io.ReadAll(r.Body); json.Unmarshal(call.body, &call) != nil {
			return // its sender was killed
		}
		sub.mu.Lock()
		defer sub.mu.Unlock()
		if sub.answer == nil || r.URL.Path == "/elsewhere" || sub.answer(call) == 200 {
			sub.calls = append(sub.calls, call)
			return
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(sub.answer(call))
	}))
	c.t.Cleanup(end.Close)
	sub.subscription = parse[subscription](c.t, c.send("POST", "/v1/subscriptions", fmt.Sprintf(`{"url": %q%s}`, end.URL, members)).want(201).body)
	return sub
}

func (sub *subscriber) path() string { return "/v1/subscriptions/" + sub.ID }

func (sub *subscriber) accepted() []webhookCall {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	return slices.Clone(sub.calls)
}

// reset forgets the calls if told to, and accepts all from now on.
func (sub *subscriber) reset(forget bool) {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	if sub.answer = nil; forget {
		sub.calls = nil
	}
}

// requireSent waits for the subscriber to have accepted these events, and requires that it got no other, and the
// first copies in order within each workflow.
func (sub *subscriber) requireSent(t *testing.T, events []event) {
	t.Helper()
	require.NotEmpty(t, events)
	want, got := map[string][]string{}, map[string][]string{}
	for _, e := range events {
		want[e.Workflow] = append(want[e.Workflow], e.Position)
	}
	await(t, "the webhooks to arrive", func() bool {
		clear(got)
		seen := map[string]bool{}
		for _, call := range sub.accepted() {
			if !seen[call.ID] {
				seen[call.ID], got[call.Subject] = true, append(got[call.Subject], call.Sequence)
			}
		}
		return len(seen) >= len(events)
	})
	require.Equal(t, want, got)
}

func TestWebhooksAreSignedOrderedRetriedAndDurable(t *testing.T) {
	t.Parallel()
	s := serve(t, toOwnSubscribers)
	const types, feed = `, "types": ["workflow.*", "task.*"]`, "/v1/events?type=workflow.*&type=task.*"
	assert.Contains(t, s.send("POST", "/v1/subscriptions", `{"url": "http://127.0.0.2:1/"}`).problem(422).Detail, "subscriptions.allow")
	assert.Equal(t, "after", s.send("POST", "/v1/subscriptions", `{"url": "http://127.0.0.1:1/", "after": "yesterday"}`).problem(422).field())
	s.as(s.newToken("reviewer", "--role", "reviewer")).send("GET", "/v1/subscriptions", "").problem(403)

	stuck := s.apply(application(active))
	picky := s.subscribe(types+`, "after": ""`, func(call webhookCall) int {
		if call.Subject == stuck && call.Type == "task.completed" {
			return 500
		}
		return 200
	})
	moved := s.subscribe(types, func(webhookCall) int { return 307 })
	ids := append(applyAll(t, 1, 3, s), stuck)
	s.awaitAll(ids)

	all := list[event](s.client, feed)
	refused := s.events(stuck, "task.completed")[0].Position
	picky.requireSent(t, where(all, func(e event) bool { return e.Workflow != stuck || e.Position < refused }))
	var now subscription
	await(t, "the failures to be saved", func() bool {
		now = get[subscription](s.client, picky.path())
		return now.LastError.Message != "" && strings.Contains(get[subscription](s.client, moved.path()).LastError.Message, "redirects are not followed")
	})
	assert.Equal(t, []string{"failing", "the subscriber answered 500", stuck, ""}, []string{now.Status, now.LastError.Message, now.LastError.Workflow, now.Secret})
	assert.Less(t, now.Position, refused)
	assert.Positive(t, now.Lag)
	assert.Empty(t, moved.accepted())
	s.send("DELETE", moved.path(), "").want(204)
	s.send("DELETE", moved.path(), "").problem(404)

	s.process.kill()
	picky.reset(false)
	moved.reset(false)
	s.start()
	picky.requireSent(t, all)
	verifier, err := standardwebhooks.NewWebhook(picky.Secret)
	require.NoError(t, err)
	for _, call := range picky.accepted() {
		require.NoError(t, verifier.Verify(call.body, call.header))
		require.Equal(t, []string{"1.0", "urn:usher:log", call.ID, call.Data.Type, "application/cloudevents+json; charset=utf-8"},
			[]string{call.SpecVersion, call.Source, call.header.Get("webhook-id"), call.Type, call.header.Get("Content-Type")})
		require.NotContains(t, string(call.body), "Sample Contact")
	}
	assert.NotEqual(t, picky.Secret, moved.Secret)
	await(t, "the lag to go", func() bool {
		now = get[subscription](s.client, picky.path())
		return now.Status == "active" && now.Lag == 0
	})

	picky.reset(true)
	s.send("POST", picky.path()+"/rewind", fmt.Sprintf(`{"after": %q}`, all[len(all)/2-1].Position)).want(200)
	picky.requireSent(t, all[len(all)/2:])
	assert.Empty(t, moved.accepted(), "it was deleted")
	assert.Len(t, list[subscription](s.client, "/v1/subscriptions"), 1)

	personal := s.subscribe(fmt.Sprintf(`, "types": ["workflow.started"], "workflow_id": %q, "personal": true, "after": ""`, stuck), nil)
	personal.requireSent(t, s.events(stuck, "workflow.started"))
	assert.Contains(t, string(personal.accepted()[0].body), "Sample Contact")

	// The address was allowed when the subscription was made, and is checked again when it is dialled.
	s.crash(set("USHER_SUBSCRIPTIONS_ALLOW="))
	s.send("POST", personal.path()+"/rewind", `{"after": ""}`).want(200)
	await(t, "the address to be refused", func() bool {
		return strings.Contains(get[subscription](s.client, personal.path()).LastError.Message, "127.0.0.1 is not a public address")
	})
}

func TestSubscribersGoOnAcrossReplicas(t *testing.T) {
	t.Parallel()
	_, database := onPostgres(t)
	leader, standby := replicas(t, database, toOwnSubscribers)
	sub := standby.subscribe(`, "types": ["workflow.*"]`, nil)
	next := leader.follow("?after=now&type=workflow.*", "")
	ids := applyAll(t, 0, 4, leader, standby)
	var heard []event
	for range 12 {
		heard = append(heard, next())
	}
	await(t, "a first webhook", func() bool { return len(sub.accepted()) > 0 })
	leader.process.kill()
	next = standby.follow("?after=now&type=workflow.*", heard[len(heard)-1].Position)
	standby.awaitAll(ids)

	all := list[event](standby.client, "/v1/events?type=workflow.*&limit=7")
	for len(heard) < len(all) {
		heard = append(heard, next())
	}
	assert.Equal(t, all, heard)
	sub.requireSent(t, all)
}

func TestTheExampleSubscriber(t *testing.T) {
	t.Parallel()
	s := serve(t, toOwnSubscribers)
	example := filepath.Join(s.dir, "subscriber.exe")
	out, err := exec.Command("go", "build", "-o", example, root+"/examples/subscriber").CombinedOutput()
	require.NoError(t, err, "%s", out)
	p := spawn(t, s.dir, []string{"USHER_TOKEN=" + adminToken}, example, "-server", s.url, "-listen", "127.0.0.1:0")
	itself := client{t: t, url: "http://" + p.logged(`listening on (\S+)\n`)}
	itself.send("POST", "/", `{"id": "1", "type": "workflow.ended"}`).want(401)
	id := s.apply(application(active))
	await(t, "the example to print the end", func() bool { return strings.Contains(p.stdout.String(), "workflow.ended completed\n") })
	assert.Equal(t, id+" workflow.started onboarding\n"+id+" workflow.ended completed\n", p.stdout.String())
}
