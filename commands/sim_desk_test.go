package commands

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/rulebook"
)

// TestSimulatedDesk adds people who claim, assign and approve in pairs, and clients who are reminded, to the simulation.
func TestSimulatedDesk(t *testing.T) {
	rules, b, reached := must(rulebook.LoadAll("", "testdata/desk-policy.yaml")), newBench(t), map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*seeds/3; seed++ {
		s := newSim(b, seed)
		require.NotPanics(t, func() {
			s.unsettle()
			s.rules = rules
			s.boot()
			for _, c := range s.clients {
				c.application.Notes = "bill " + cardNumber
				for range 12 {
					s.after(s.upTo(time.Second<<s.rand.IntN(11)), c.visitDesk)
				}
			}
			s.run()
			s.checkEnd()
			s.checkDesk()
		}, "seed %d", seed)
		for what, times := range s.reached {
			reached[what] += times
		}
	}
	if *seeds >= 300 {
		for _, what := range []string{"END completed", "CLAIM taken_by_person", "RELEASE back_in_queue", "REQUEST reminder_due", "two approvals"} {
			assert.Positive(t, reached[what], "no seed reached: %s", what)
		}
	}
}

func (c *simClient) visitDesk() {
	if c.id == "" {
		return
	}
	stored := must(c.truth.Case(background, c.id))
	i := slices.IndexFunc(stored.Tasks, func(t *domain.Task) bool { return t.WithPerson() && t.ID.Step() == "review" })
	if i < 0 {
		return
	}
	review, by, other, act := stored.Tasks[i].ID, pick(c.sim, "ada", "bo"), pick(c.sim, "ada", "bo", ""), c.rand.IntN(5)
	c.call(func(s *Service) (err error) {
		switch act {
		case 0:
			_, err = s.ClaimReview(background, ClaimReview{Review: review, By: by})
		case 1:
			_, err = s.AssignReview(background, AssignReview{Review: review, To: other, By: by})
		default:
			_, err = s.DecideReview(background, DecideReview{Review: review, Decision: domain.Approve, By: by, Reason: "simulated"})
		}
		return err
	}, nil)
}

// checkDesk reads the tasks' own records. Every client here has sent payment data.
func (s *sim) checkDesk() {
	holder, first, approved := map[domain.Stream]string{}, map[domain.Stream]string{}, map[domain.WorkflowID]bool{}
	for i := range s.records {
		r := &s.records[i]
		_, id := r.Stream.Split()
		switch e := must(r.Event()).(type) {
		case domain.TaskClaimed:
			holder[r.Stream] = e.Assignee
		case domain.TaskReleased:
			holder[r.Stream] = ""
		case domain.TaskEndorsed:
			s.require(holder[r.Stream] == "" || holder[r.Stream] == e.By, "%s was approved past its holder", id)
			holder[r.Stream], first[r.Stream] = "", e.By
		case domain.TaskDecided:
			s.require(holder[r.Stream] == "" || holder[r.Stream] == e.By, "%s was decided past its holder", id)
			if e.Decision == domain.Approve && first[r.Stream] != "" && first[r.Stream] != e.By {
				approved[r.Workflow.Root()] = true
				s.reached["two approvals"]++
			}
		case domain.TaskAssigned:
			s.require(domain.TaskID(id).Step() != "grant_access" || approved[r.Workflow.Root()], "%s: access without two approvers", id)
		}
	}
}
