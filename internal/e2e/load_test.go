package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sources are in the order of their priority.
var sources = []string{"contract_signed", "trial_conversion", "inbound_enquiry"}

func TestFiveHundredAtOnceKeepToCeilingsAndPriority(t *testing.T) {
	s := serve(t)
	s.fault("workspace", `{"status": 429, "retry_after": 1}`) // so that a queue forms on any machine
	replies := make([]reply, 500)
	// The least urgent come first. Otherwise a slow machine's queue at Intake would sort them before this one forms.
	for kind, source := range slices.Backward(sources) {
		var posting sync.WaitGroup
		for i := kind; i < len(replies); i += len(sources) {
			posting.Go(func() {
				var err error
				replies[i], err = s.try("POST", "/v1/onboardings", application(active+i, fmt.Sprintf(`"source": %q`, source)))
				assert.NoError(t, err)
			})
		}
		posting.Wait()
		for i := kind; i < len(replies); i += len(sources) {
			s.awaitStep(replies[i].accepted(), "intake", "completed")
		}
	}
	s.mend("workspace")
	s.awaitAll(each(replies, reply.accepted))
	s.provisionedOnce(len(replies))

	log := list[event](s.client, "/v1/events")
	assert.Equal(t, 10, highestLoad(log), "the ceiling is reached, and never passed")
	priority := map[string]int{}
	finishing := make([]int, len(sources)) // the sum of each source's places in the log
	for i, e := range log {
		switch e.Type {
		case "workflow.started":
			priority[e.Workflow] = slices.Index(sources, e.Data.Source)
		case "workflow.ended":
			finishing[priority[e.Workflow]] += i
		}
	}
	assert.IsIncreasing(t, finishing)
	assert.Greater(t, checkDispatchOrder(t, log, priority), 50, "there was a queue to jump")
}

// checkDispatchOrder requires that no task is first assigned while a more urgent one of its capability waits, and counts
// those that overtook an older one. Intake is left out: the API requests it, and the loop hears of that a moment later.
func checkDispatchOrder(t *testing.T, log []event, priority map[string]int) (overtakes int) {
	waiting := map[string]event{}
	for _, e := range log {
		if e.Type == "workflow.step_requested" && e.Data.Step != "intake" {
			waiting[e.Data.Task] = e
		}
		request, queued := waiting[strings.TrimPrefix(e.Stream, "task-")]
		if e.Type != "task.assigned" || !queued {
			continue
		}
		delete(waiting, request.Data.Task)
		overtook := false
		for _, other := range waiting {
			if other.Data.Capability != request.Data.Capability {
				continue
			}
			if priority[other.Workflow] < priority[e.Workflow] {
				t.Fatalf("%s was assigned while the more urgent %s waited", request.Data.Task, other.Data.Task)
			}
			overtook = overtook || other.Position < request.Position && priority[other.Workflow] > priority[e.Workflow]
		}
		if overtook {
			overtakes++
		}
	}
	return overtakes
}

func TestKillsUnderLoadLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	const rounds, perRound = 6, 15
	random := rand.New(rand.NewPCG(1, 2))
	s := serve(t)
	post := func(i int) (reply, error) {
		return s.try("POST", "/v1/onboardings", application(active+i), "Idempotency-Key", strconv.Itoa(i))
	}
	replies := make([]reply, rounds*perRound)
	for round := range rounds {
		// The services act on a creation after a delay, so a kill often comes between an effect and its report.
		s.fault("workspace", `{"method": "POST", "delay_ms": 50}`)
		s.fault("scim", `{"method": "POST", "delay_ms": 50}`)
		var posting sync.WaitGroup
		for i := round * perRound; i < (round+1)*perRound; i++ {
			delay := time.Duration(random.IntN(300)) * time.Millisecond
			posting.Go(func() {
				time.Sleep(delay)
				replies[i], _ = post(i) // the kill cuts some off
			})
		}
		await(t, "work to be under way", func() bool { return s.caught("workspace") > 0 || round > 0 && s.caught("scim") > 0 })
		time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
		s.process.kill()
		posting.Wait()
		s.start()
	}

	var ids []string
	for i, first := range replies {
		if first.status == 202 {
			s.awaitStatus(first.accepted(), "completed")
		}
		again, err := post(i)
		require.NoError(t, err)
		if ids = append(ids, again.accepted()); first.status == 202 {
			assert.Equal(t, first.accepted(), ids[i])
		}
	}
	s.awaitAll(ids)
	s.provisionedOnce(len(ids))
	assert.Contains(t, each(s.audit("", "EXPIRE"), reasonOf), "agent_lost", "the kills cut work off")
	assert.LessOrEqual(t, highestLoad(list[event](s.client, "/v1/events")), 10)
	assert.Contains(t, s.mustRun("replay", "--all"), fmt.Sprintf("Replayed %d workflows", len(ids)))
}

func TestFullBacklogGives429AndDropsNothingAccepted(t *testing.T) {
	t.Parallel()
	s := serve(t, roles("verification,provisioning,communications"), set("USHER_MAX_BACKLOG=5"))
	ids, again := s.postUntil(429)
	require.GreaterOrEqual(t, len(ids), 5)
	assert.Equal(t, ids[0], s.send("POST", "/v1/onboardings", application(active), "Idempotency-Key", "0").accepted(), "a repeat adds no work")

	s.startAgent(s.url, "intake", "intake-a")
	s.awaitAll(ids)
	s.awaitAll(append(ids, again().accepted()))
}
