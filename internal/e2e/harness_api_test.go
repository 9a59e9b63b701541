package e2e

import (
	"bufio"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (c client) apply(body string) string {
	c.t.Helper()
	return c.send("POST", "/v1/onboardings", body).accepted()
}

func (c client) onboarding(id string) onboarding {
	c.t.Helper()
	return get[onboarding](c, "/v1/onboardings/"+id)
}

// until waits for an onboarding to meet a condition, and fails at once if it ends without.
func (c client) until(id, what string, reached func(onboarding) bool) (o onboarding) {
	c.t.Helper()
	await(c.t, what, func() bool {
		o = c.onboarding(id)
		done := reached(o)
		require.True(c.t, done || o.EndedAt.IsZero(), "it ended as %s, before %s: %+v", o.Status, what, o.Steps)
		return done
	})
	return o
}

func (c client) awaitStatus(id, status string) onboarding {
	c.t.Helper()
	return c.until(id, "status "+status, func(o onboarding) bool { return o.Status == status })
}

func (c client) awaitStep(id, name, status string) onboarding {
	c.t.Helper()
	return c.until(id, "step "+name+" to be "+status, func(o onboarding) bool { return o.step(name).Status == status })
}

// awaitAll waits until nothing is running, and requires that exactly these onboardings have completed.
func (c client) awaitAll(ids []string) {
	c.t.Helper()
	var all []onboarding
	await(c.t, "all onboardings to end", func() bool {
		if len(get[page[onboarding]](c, "/v1/onboardings?status=running&limit=1").Items) > 0 {
			return false
		}
		all = list[onboarding](c, "/v1/onboardings")
		return len(all) >= len(ids) && !slices.ContainsFunc(all, func(o onboarding) bool { return o.Status == "running" })
	})
	require.Empty(c.t, where(all, func(o onboarding) bool { return o.Status != "completed" }))
	require.Equal(c.t, slices.Sorted(slices.Values(ids)), each(all, func(o onboarding) string { return o.ID }))
}

// awaitReview returns an onboarding's open review with the reason.
func (c client) awaitReview(id, reason string) review {
	c.t.Helper()
	var found []review
	c.until(id, "a review for "+reason, func(onboarding) bool {
		found = where(list[review](c, "/v1/reviews?onboarding="+id), func(r review) bool { return slices.Contains(r.Reasons, reason) })
		return len(found) > 0
	})
	return found[0]
}

func (c client) decide(r review, decision string) reply {
	c.t.Helper()
	return c.send("POST", "/v1/reviews/"+r.ID+"/decision", fmt.Sprintf(`{"decision": %q, "reason": "checked by hand"}`, decision))
}

// audit returns one kind of decision, for one onboarding or for all.
func (c client) audit(id, decision string) []entry {
	c.t.Helper()
	return where(list[entry](c, "/v1/audit?onboarding="+id), func(e entry) bool { return e.Decision == decision })
}

func (c client) awaitAudit(id, decision string) (found []entry) {
	c.t.Helper()
	await(c.t, "the audit log to show "+decision, func() bool {
		found = c.audit(id, decision)
		return len(found) > 0
	})
	return found
}

// events returns an onboarding's events of one type.
func (c client) events(id, kind string) []event {
	c.t.Helper()
	return where(list[event](c, "/v1/onboardings/"+id+"/events"), func(e event) bool { return e.Type == kind })
}

// applyAll posts sample companies at once, to the servers in turn.
func applyAll(t *testing.T, first, n int, servers ...*server) []string {
	t.Helper()
	replies := make([]reply, n)
	var posting sync.WaitGroup
	for i := range n {
		posting.Go(func() {
			replies[i], _ = servers[i%len(servers)].try("POST", "/v1/onboardings", application(active+first+i), "Idempotency-Key", strconv.Itoa(first+i))
		})
	}
	posting.Wait()
	return each(replies, reply.accepted)
}

// postUntil posts applications, each under a key of its own, until one gets the status. It returns the ids of those
// before it, and a function that sends the refused one again.
func (s *server) postUntil(status int) (ids []string, again func() reply) {
	s.t.Helper()
	var refusal reply
	again = func() reply {
		return s.send("POST", "/v1/onboardings", application(active+len(ids)), "Idempotency-Key", strconv.Itoa(len(ids)))
	}
	await(s.t, "status "+strconv.Itoa(status), func() bool {
		if refusal = again(); refusal.status != status {
			ids = append(ids, refusal.accepted())
		}
		return refusal.status == status
	})
	refusal.problem(status)
	seconds, err := strconv.Atoi(refusal.header.Get("Retry-After"))
	require.NoError(s.t, err)
	assert.Positive(s.t, seconds)
	return ids, again
}

// follow opens the feed as server-sent events, and returns a function that reads the next.
func (c client) follow(query, lastEventID string) func() event {
	c.t.Helper()
	res, err := c.request("GET", "/v1/events"+query, "", "Accept", "text/event-stream", "Last-Event-ID", lastEventID)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = res.Body.Close() })
	require.Equal(c.t, "text/event-stream", res.Header.Get("Content-Type"))
	lines := bufio.NewScanner(res.Body)
	return func() event {
		for id := ""; ; {
			require.True(c.t, lines.Scan(), "the stream ended: %v", lines.Err())
			switch field, value, _ := strings.Cut(lines.Text(), ": "); field {
			case "id":
				id = value
			case "data":
				e := parse[event](c.t, value)
				require.Equal(c.t, e.Position, id)
				return e
			}
		}
	}
}

// dispatches returns the assignments of one task.
func (c client) dispatches(id, task string) []entry {
	return where(c.audit(id, "DISPATCH"), func(e entry) bool { return e.Task == id+"."+task })
}

// rungs returns what the ladder did for an onboarding beyond retries, as decision:reason.
func (c client) rungs(id string) (rungs []string) {
	for _, e := range list[entry](c, "/v1/audit?onboarding="+id) {
		switch {
		case e.Decision == "DEAD_LETTER":
			rungs = append(rungs, e.Decision)
		case slices.Contains([]string{"RECHECK", "REPLAN", "ESCALATE"}, e.Decision), e.Reason == "input_sound":
			rungs = append(rungs, e.Decision+":"+e.Reason)
		}
	}
	return rungs
}

func (c client) agent(id string) agent {
	c.t.Helper()
	found := where(list[agent](c, "/v1/agents"), func(a agent) bool { return a.ID == id })
	require.Len(c.t, found, 1)
	return found[0]
}

func (c client) awaitAgent(id, status string) {
	c.t.Helper()
	await(c.t, id+" to be "+status, func() bool {
		return len(where(list[agent](c, "/v1/agents"), func(a agent) bool { return a.ID == id && a.Status == status })) > 0
	})
}

func (c client) awaitDocument(id string) (d document) {
	c.t.Helper()
	await(c.t, "the document to be read", func() bool {
		d = get[document](c, "/v1/documents/"+id)
		return d.Status != "running"
	})
	return d
}

type receipt struct {
	Outcome    string
	Onboarding string `json:"onboarding_id"`
	Item       string `json:"inbox_id"`
}

func (c client) postMail(raw, outcome string) receipt {
	c.t.Helper()
	r := parse[receipt](c.t, c.send("POST", "/v1/mail", raw).want(202).body)
	require.Equal(c.t, outcome, r.Outcome)
	return r
}

func highestLoad(log []event) (highest int) {
	load := map[string]int{}
	for _, e := range log {
		switch e.Type {
		case "task.assigned":
			load[e.Data.Agent]++
			highest = max(highest, load[e.Data.Agent])
		case "task.completed", "task.attempt_failed", "task.lease_expired", "task.deferred", "task.referred":
			load[e.Data.Agent]--
		}
	}
	return highest
}
