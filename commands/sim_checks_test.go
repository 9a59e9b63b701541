package commands

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/projections"
)

// checkEnd checks the invariants that need the whole history. Those about effects are checked as each happens.
func (s *sim) checkEnd() {
	s.checkLog()
	s.checkApprovals()
	s.require(s.views.CatchUp(background, nil) == nil, "the views cannot catch up")
	live := s.readViews()
	s.require(s.views.Rebuild(background, nil) == nil, "the views cannot be rebuilt")
	s.require(reflect.DeepEqual(live, s.readViews()), "rebuilt views differ from the live ones")
	firsts := slices.DeleteFunc(slices.Clone(live.onboardings), func(o projections.OnboardingSummary) bool { return o.ID != o.ID.Root() })
	s.require(len(firsts) == len(s.clients), "%d clients have %d onboardings", len(s.clients), len(firsts))
	s.require(projections.ReplayAll(background, s.truth, func(r projections.Replayed) {
		s.require(r.Divergence == nil, "replay diverges: %+v", r.Divergence)
		s.require(r.Status != domain.Running, "%s has neither ended nor reached a person", r.ID)
	}) == nil, "the log cannot be replayed")
	for _, agent := range live.agents {
		s.require(agent.CurrentLoad == 0, "the registry shows %s with a load of %d", agent.ID, agent.CurrentLoad)
	}
	for _, entry := range live.audit {
		s.reached[entry.Decision+" "+entry.Reason]++
	}
	for _, listed := range firsts {
		s.clientOf(listed.ID).checkEnd(listed)
	}
}

func (c *simClient) checkEnd(listed projections.OnboardingSummary) {
	stored := must(c.truth.Case(background, c.id))
	status := stored.Status()
	c.require(status == listed.Status, "%s is %s, and listed as %s", c.id, status, listed.Status)
	c.require(!bytes.Contains(stored.State, []byte("rewritten")), "%s: a delta outside its paths was accepted", c.id)
	remembered, open := c.server.memory.get(c.id)
	switch status {
	case domain.Completed:
		c.require(c.workspace && c.activated && c.accounts && c.welcomed && c.billed == (c.rules == extendedRules()), "%s completed with work undone", c.id)
	case domain.Rejected, domain.Cancelled:
		c.require(!c.workspace && !c.activated && !c.accounts && !c.billed, "%s was %s and left something behind", c.id, status)
	default:
		c.require(status == domain.NeedsReview, "%s has neither ended nor reached a person", c.id)
		c.require(open && bytes.Equal(remembered.State, stored.State), "%s: memory and the log disagree", c.id)
		return
	}
	c.require(!open, "%s has ended and is still in memory", c.id)
}

// checkStatuses compares the list with the log in mid-flight, where a wrong status cannot yet have been overwritten.
func (s *sim) checkStatuses() {
	s.require(s.views.CatchUp(background, nil) == nil, "the views cannot catch up")
	if listed := must(s.views.Onboardings(background, "", projections.Paging{})).Items; len(listed) > 0 && s.chance(0.3) {
		o := pick(s, listed...)
		status := must(s.truth.Case(background, o.ID)).Status()
		s.require(status == o.Status, "%s is %s, and listed as %s", o.ID, status, o.Status)
	}
}

// checkApprovals requires that after a change of company or a late file, no access is assigned unless the latest
// verification that was requested since has passed, or a review that was requested since has been approved.
func (s *sim) checkApprovals() {
	type standing struct {
		since              map[domain.TaskID]bool
		verified, approved bool
	}
	changed := map[domain.WorkflowID]*standing{}
	last := map[domain.WorkflowID]string{}
	for i := range s.records {
		r := &s.records[i]
		_, id := r.Stream.Split()
		task, now := domain.TaskID(id), changed[r.Workflow]
		switch e := must(s.truth.Decode(background, r)).Event.(type) {
		case domain.WorkflowStarted, domain.WorkflowAmended:
			delta := domain.State(eventstore.SealedPart(e).Delta)
			subject := string(delta.At("application.company.registration_number")) + string(delta.At("attachments"))
			if started, ok := e.(domain.WorkflowStarted); ok && started.FollowUp != nil {
				before := must(s.truth.Case(background, started.FollowUp.Of)).State
				last[r.Workflow] = string(before.At("application.company.registration_number")) + string(before.At("attachments"))
			}
			if subject != "" && subject != last[r.Workflow] {
				changed[r.Workflow] = &standing{since: map[domain.TaskID]bool{}}
			}
		case domain.StepRequested:
			if now != nil {
				now.since[e.Task] = e.Purpose == domain.PurposeWork && e.Step == "verify" || e.Purpose == domain.PurposeReview
			}
		case domain.TaskCompleted:
			if now != nil && now.since[task] {
				now.verified = e.Facts.Confidence >= 0.8
			}
		case domain.TaskDecided:
			if now != nil && now.since[task] && e.Decision == domain.Approve {
				now.approved = true
			}
		case domain.TaskAssigned:
			if now != nil && !now.verified && !now.approved && task.Step() == "grant_access" && !strings.HasSuffix(id, ".undo") {
				_, requestedSince := now.since[task]
				s.require(!requestedSince, "%s: access without approval of the change", task)
			}
		}
	}
}

// checkLog counts for itself, from the records alone.
func (s *sim) checkLog() {
	holders, ceilings := map[domain.Stream]domain.AgentID{}, map[domain.AgentID]int{}
	loads, results, accepted := map[domain.AgentID]int{}, map[domain.Stream]int{}, map[domain.TaskID]int{}
	for _, agent := range s.agents {
		ceilings[domain.AgentID(agent.profile.ID)] = agent.profile.MaxLoad
	}
	for i := range s.records {
		r := &s.records[i]
		event := must(r.Event())
		if agent := domain.LeaseEndedBy(event); agent != "" {
			s.require(holders[r.Stream] == agent, "%s: %s ended a lease that it did not hold", r.Stream, agent)
			loads[agent]--
			delete(holders, r.Stream)
		}
		switch e := event.(type) {
		case domain.TaskAssigned:
			s.require(holders[r.Stream] == "", "%s has two holders", r.Stream)
			holders[r.Stream] = e.Agent
			loads[e.Agent]++
			s.require(loads[e.Agent] <= ceilings[e.Agent], "%s is above its ceiling", e.Agent)
		case domain.TaskCompleted, domain.TaskDecided:
			results[r.Stream]++
			s.require(results[r.Stream] == 1, "%s has two results", r.Stream)
		case domain.StepAccepted:
			accepted[e.Task]++
			s.require(accepted[e.Task] == 1, "%s was accepted twice", e.Task)
		case domain.StreamParked:
			s.require(false, "%s was parked: %s", e.Stream, e.Reason)
		}
	}
}

type viewRows struct {
	onboardings []projections.OnboardingSummary
	reviews     []projections.Review
	clients     []projections.ClientSummary
	agents      []projections.RegisteredAgent
	deadLetters []projections.DeadLetter
	audit       []projections.AuditEntry
}

func (s *sim) readViews() viewRows {
	v, cases := s.views, s.server.Service
	s.server.store.fault = nil
	return viewRows{
		onboardings: whole(func(p projections.Paging) (projections.Page[projections.OnboardingSummary], error) {
			return v.Onboardings(background, "", p)
		}),
		reviews: whole(func(p projections.Paging) (projections.Page[projections.Review], error) {
			return v.Reviews(background, cases, p)
		}),
		clients: whole(func(p projections.Paging) (projections.Page[projections.ClientSummary], error) {
			return v.Clients(background, p)
		}),
		agents: whole(func(p projections.Paging) (projections.Page[projections.RegisteredAgent], error) {
			return v.Agents(background, p)
		}),
		deadLetters: whole(func(p projections.Paging) (projections.Page[projections.DeadLetter], error) {
			return v.DeadLetters(background, cases, "", p)
		}),
		audit: whole(func(p projections.Paging) (projections.Page[projections.AuditEntry], error) {
			return v.Audit(background, projections.AuditFilter{}, p)
		}),
	}
}

func whole[T any](list func(projections.Paging) (projections.Page[T], error)) (items []T) {
	for p := (projections.Paging{Limit: projections.MaxLimit}); ; {
		page := must(list(p))
		if items, p.After = slices.Concat(items, page.Items), page.Next; page.Next == "" {
			return items
		}
	}
}
