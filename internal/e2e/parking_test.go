package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type parked struct {
	Stream       string
	Version      int
	OnboardingID string `json:"onboarding_id"`
}

func TestPoisonEventParksOnlyItsOwnStream(t *testing.T) {
	t.Parallel()
	hook := newOutlet(t)
	s := serve(t, hook.getsAlerts)
	sick, well := s.apply(application(dissolved)), s.apply(application(dissolved+1))
	for _, id := range []string{sick, well} {
		s.awaitStep(id, "create_workspace", "completed")
		s.awaitReview(id, "low_confidence")
	}
	poison, before := s.events(sick, "task.completed")[1], list[entry](s.client, "/v1/audit")
	s.process.kill()
	s.flip(poison, "clear")
	s.deleteViews() // so that the views meet the record too
	s.start()

	assert.Contains(t, hook.await("stream_parked", 1)[0].Text, poison.Stream)
	s.awaitAudit(sick, "PARK")
	assert.Equal(t, []parked{{poison.Stream, poison.Version, sick}}, list[parked](s.client, "/v1/parked"))
	assert.Contains(t, s.send("GET", "/v1/onboardings/"+sick, "").problem(500).Detail, poison.Stream)
	assert.Equal(t, []string{well}, each(list[review](s.client, "/v1/reviews"), func(r review) string { return r.OnboardingID }))
	s.decide(s.awaitReview(well, "low_confidence"), "approve").want(200)
	s.awaitStatus(well, "completed")
	s.awaitStatus(s.apply(application(active)), "completed")

	after := list[entry](s.client, "/v1/audit")[:len(before)]
	i := slices.IndexFunc(before, func(e entry) bool { return e.Position == poison.Position })
	require.Positive(t, i)
	assert.Equal(t, "UNREADABLE", after[i].Decision)
	assert.Equal(t, slices.Delete(before, i, i+1), slices.Delete(after, i, i+1), "the audit log has no gap")
	unreadable := where(list[event](s.client, "/v1/events"), func(e event) bool { return e.Unreadable })
	assert.Equal(t, []string{poison.Position}, each(unreadable, func(e event) string { return e.Position }))

	s.flip(poison, "clear")
	s.crash()
	assert.Empty(t, list[parked](s.client, "/v1/parked"))
	s.decide(s.awaitReview(sick, "low_confidence"), "approve").want(200)
	s.awaitStatus(sick, "completed")
}
