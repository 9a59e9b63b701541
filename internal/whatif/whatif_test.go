package whatif

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/sqlite"
	"github.com/usher-onboarding/usher/internal/rulebook"
)

var noon = time.Date(2026, 4, 2, 12, 0, 0, 0, time.UTC)

type rig struct {
	*testing.T
	journal *eventstore.Journal
	keys    eventstore.Keys
	now     time.Time
	started int
}

func newRig(t *testing.T) *rig {
	log, err := sqlite.OpenLog(t.Context(), filepath.Join(t.TempDir(), "log.db"))
	require.NoError(t, err)
	keys, err := sqlite.OpenKeys(t.Context(), filepath.Join(t.TempDir(), "keys.db"))
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = log.Close(), keys.Close() })
	journal, err := eventstore.NewJournal(t.Context(), log, keys, nil)
	require.NoError(t, err)
	return &rig{T: t, journal: journal, keys: keys, now: noon}
}

func (r *rig) book(policy string) domain.Rulebook {
	path := filepath.Join(r.TempDir(), "policy.yaml")
	require.NoError(r, os.WriteFile(path, []byte(policy), 0o600))
	book, err := rulebook.LoadAll("", path)
	require.NoError(r, err)
	return book
}

// story writes a workflow's stream as the control loop would.
type story struct {
	*rig
	w domain.Workflow
}

func (r *rig) begin(id domain.WorkflowID, rules *domain.Rules, start domain.StartWorkflow) *story {
	require.NoError(r, r.journal.PublishRules(r.Context(), rules, r.now))
	require.NoError(r, r.journal.NewKey(r.Context(), id))
	s := &story{r, domain.Workflow{ID: id, Rules: rules}}
	start.State, start.At = []byte("{}"), r.now
	events, err := s.w.Begin(start)
	require.NoError(r, err)
	return s.write(events)
}

// verified is an onboarding whose verification has just ended.
func (r *rig) verified(policy string, facts domain.Facts) *story {
	r.started++
	s := r.begin(domain.WorkflowID(fmt.Sprint("w", r.started)), r.book(policy).Onboarding, domain.StartWorkflow{Tier: "standard"})
	return s.pass("intake", "documents", "create_workspace").accept("verify", facts)
}

func (s *story) write(events []domain.Event) *story {
	a, err := s.journal.Encode(s.Context(), s.w.ID.Stream(), s.w.Head, eventstore.Origin{Time: s.now, Workflow: s.w.ID}, events...)
	require.NoError(s, err)
	require.NoError(s, s.journal.Append(s.Context(), a))
	s.w = fold(s.w, events, s.now)
	s.w.Head = a.Records[len(events)-1].Head()
	return s
}

func (s *story) accept(step string, facts domain.Facts) *story {
	i := slices.IndexFunc(s.w.Requests, func(r *domain.Request) bool { return r.Step == step && r.Ending == domain.StillOpen })
	require.GreaterOrEqual(s, i, 0, "%s is not open", step)
	return s.write(s.w.React(domain.StepAccepted{Task: s.w.Requests[i].Task, Facts: facts}, s.now))
}

func (s *story) pass(steps ...string) *story {
	for _, step := range steps {
		s.accept(step, sure(1))
	}
	return s
}

func (s *story) decide(d domain.Decision) *story {
	return s.accept("review", domain.Facts{Confidence: 1, Decision: d, By: "sample"})
}

// wait lets time pass, and fires the timers a moment late.
func (s *story) wait(d time.Duration) *story {
	end := s.now.Add(d)
	for input, at := s.w.Timer(); input != nil && at.Before(end); input, at = s.w.Timer() {
		s.now = at.Add(time.Second)
		s.write(s.w.React(input, s.now))
	}
	s.now = end
	return s
}

func (s *story) under(policy string) Result {
	result, err := New(s.journal, s.book(policy), s.now).One(s.Context(), s.w.ID)
	require.NoError(s, err)
	return result
}

func sure(confidence float64) domain.Facts { return domain.Facts{Confidence: confidence} }

func brief(r Result) string {
	if r.First == nil {
		return string(r.Outcome)
	}
	return fmt.Sprintf("%s %+d at %s: %s -> %s", r.Outcome, r.ReviewChange, r.First.Step, r.First.Recorded, r.First.Would)
}

const builtIn = "{}"

func TestAHigherBarAddsReviewsAndALowerOneSparesThem(t *testing.T) {
	r := newRig(t)
	passed := r.verified(builtIn, domain.Facts{Confidence: 0.85, Scores: map[string]float64{"business": 0.85}}).pass("grant_access", "welcome")
	const added = "different +1 at review: skipped (policy_satisfied) -> a review (low_confidence)"
	assert.Equal(t, added, brief(passed.under("min_confidence: 0.9")))
	assert.Equal(t, added, brief(passed.under("thresholds: {business: 0.9}")))
	assert.Contains(t, passed.under("min_confidence: 0.9").CannotTell, "what the reviewer would have decided")
	assert.EqualValues(t, 10, passed.under("min_confidence: 0.9").First.Version)
	assert.Equal(t, "same", brief(passed.under("min_confidence: 0.85")))

	rejected := r.verified(builtIn, sure(0.7)).decide(domain.RequestInfo).pass("request_info").decide(domain.Reject)
	spared := rejected.under("min_confidence: 0.6")
	assert.Equal(t, "different -1 at review: a review (low_confidence) -> skipped (policy_satisfied)", brief(spared))
	assert.Equal(t, domain.Reject, spared.First.Answer)
	assert.Equal(t, "other_reasons +0 at review: a review (low_confidence) -> a review (low_confidence, manual_verification)", brief(rejected.under("verification: manual")))

	strict := r.verified("min_confidence: 0.9", sure(0.85))
	assert.Equal(t, -1, strict.under(builtIn).ReviewChange, "each is held against the policy that it pinned")
}

func TestDeadlinesAreJudgedAgainstTheRecordedTimes(t *testing.T) {
	r := newRig(t)
	quick := r.verified(builtIn, sure(1)).wait(2*time.Hour).pass("grant_access", "welcome").wait(100 * time.Hour)
	tight := quick.under("sla_tiers: {standard: {grant_access: 1h, end: 24h}}")
	assert.Equal(t, "different +1 at grant_access: time left -> a missed deadline", brief(tight))
	assert.Equal(t, noon.Add(time.Hour), tight.First.Time)
	assert.Equal(t, "same", brief(quick.under("sla_tiers: {standard: {grant_access: 121m, end: 3h}}")), "being at risk opens no review")

	late := r.verified(builtIn, sure(1)).wait(5 * time.Hour)
	assert.Equal(t, "same", brief(late.under(builtIn)))
	assert.Equal(t, "different -1 at grant_access: a missed deadline -> time left", brief(late.under("sla_tiers: {standard: {end: 24h}}")))
	assert.Equal(t, "different +1 at end: time left -> a missed deadline", brief(late.under("sla_tiers: {standard: {grant_access: 4h, end: 270m}}")), "while it is still open")

	asked := r.verified(builtIn, sure(0.5)).decide(domain.RequestInfo).pass("request_info").wait(48 * time.Hour).decide(domain.Approve)
	assert.Equal(t, "same", brief(asked.under("wait_for_client: 10d\nremind_client_after: []")))
	assert.Contains(t, brief(asked.under("wait_for_client: 1d\nremind_client_after: []")), "at review: time left -> the end of the wait for the client")

	gold := r.begin("gold", r.book("sla_tiers: {gold: {end: 1h}}").Onboarding, domain.StartWorkflow{Tier: "gold"})
	assert.Contains(t, brief(gold.under(builtIn)), "refused, since the policy has no tier gold")
}

func TestAllTotalsWhatHistoryCanTellWithoutKeys(t *testing.T) {
	r := newRig(t)
	book := r.book(builtIn)
	first := r.verified(builtIn, sure(0.85)).pass("grant_access", "welcome")
	r.begin("w1--f1", book.Onboarding, domain.StartWorkflow{FollowUp: &domain.FollowUp{Of: "w1"}})
	r.begin("w1--f2", book.Onboarding, domain.StartWorkflow{FollowUp: &domain.FollowUp{Of: "w1--f1"}})
	r.begin("w1--s1", book.Screening, domain.StartWorkflow{FollowUp: &domain.FollowUp{Of: "w1"}}).pass("screen")
	r.begin("w1--d1", book.Attachment, domain.StartWorkflow{})
	r.verified(builtIn, sure(0.86))
	r.verified(builtIn, sure(0.5))
	r.verified("min_confidence: 0.99", sure(0.95)).decide(domain.Reject)
	r.verified(builtIn, sure(1)).write([]domain.Event{domain.WorkflowEnded{Status: domain.Completed}})
	require.NoError(t, r.keys.Destroy(t.Context(), string(first.w.ID.Stream())))
	r.journal.Forget(first.w.ID)

	var totals Totals
	trial := New(r.journal, r.book("min_confidence: 0.9\nretry_delays: [1s]\nrequired_documents: [{types: [contract]}]"), r.now)
	require.NoError(t, trial.All(t.Context(), totals.Add, func(int) {}))
	assert.Equal(t, Totals{
		Workflows: 8, Same: 2, Different: 3, Unknown: 2, Unreadable: 1, Reviews: 2, More: 2, Fewer: 1, ReviewChange: 1, Rejected: 1,
		NotJudged: []string{"required_documents", "retry_delays"},
	}, totals)
	_, err := trial.One(t.Context(), "nobody")
	assert.ErrorIs(t, err, domain.ErrNotFound)
}
