package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/projections"
)

type agentsPage struct {
	Roles []agentRole
}

type agentRole struct {
	Name string
	// Waiting counts the tasks that no agent has room for.
	Waiting int
	Agents  []agent
}

type agent struct {
	projections.RegisteredAgent
	Breakers []breaker
}

type breaker struct {
	message.Breaker
	badge
}

var breakerStates = map[string]badge{"closed": {"in order", good}, "half_open": {"being tried again", warn}, "open": {"cut off", bad}}

func (v *visit) agents() error {
	var (
		p      agentsPage
		byRole = map[string][]agent{}
	)
	for paging := (projections.Paging{Limit: projections.MaxLimit}); ; {
		page, err := v.Agents(v.ctx, paging)
		if err != nil {
			return err
		}
		for _, registered := range page.Items {
			if registered.Status == domain.Terminated && v.Query("stopped") == "" {
				continue
			}
			a, health := agent{RegisteredAgent: registered}, v.Commands.AgentHealth(v.ctx, registered.ID)
			a.Status = a.Status.Shown(a.CurrentLoad, health)
			for _, b := range health.Breakers {
				a.Breakers = append(a.Breakers, breaker{b, cmp.Or(breakerStates[b.State], badge{b.State, plain})})
			}
			byRole[a.Role] = append(byRole[a.Role], a)
		}
		if paging.After = page.Next; page.Next == "" {
			break
		}
	}
	backlog := v.Commands.Backlog()
	for role, waiting := range backlog {
		if _, staffed := byRole[role]; !staffed && waiting > 0 {
			byRole[role] = nil
		}
	}
	for role, agents := range byRole {
		p.Roles = append(p.Roles, agentRole{Name: role, Waiting: backlog[role], Agents: agents})
	}
	// The roles of an onboarding come first, in the order of their steps.
	rank := func(r agentRole) uint {
		return uint(slices.IndexFunc(v.Rules.Playbook.Steps, func(s domain.Step) bool { return s.Role == r.Name }))
	}
	slices.SortFunc(p.Roles, func(a, b agentRole) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a.Name, b.Name))
	})
	return v.show("agents", "Agents", p)
}

type deadLettersPage struct {
	projections.Page[projections.DeadLetter]
	Companies map[domain.WorkflowID]string
	Parked    []projections.Parked
}

func (v *visit) deadLetters() (err error) {
	var p deadLettersPage
	if p.Page, err = v.Views.FindDeadLetters(v.ctx, v.Commands, projections.Find{Text: v.Query("q")}, v.shortPaging()); err != nil {
		return err
	}
	var ids []domain.WorkflowID
	for _, d := range p.Items {
		ids = append(ids, d.OnboardingID)
	}
	if p.Companies, err = v.Views.Names(v.ctx, ids...); err != nil {
		return err
	}
	parked, err := v.Views.Parked(v.ctx, projections.Paging{Limit: pageRows})
	if p.Parked = parked.Items; err != nil {
		return err
	}
	return v.show("dead-letters", "Dead letters", p)
}

type deadLetterPage struct {
	projections.DeadLetterDetail
	Of       heading
	Attempts []happening
	Sections []section
}

func (v *visit) deadLetter() error {
	id := domain.TaskID(v.id())
	detail, err := v.Views.DeadLetter(v.ctx, id)
	if err != nil {
		return err
	}
	moments, err := v.history(id.Workflow())
	if err != nil {
		return err
	}
	snapshot := domain.State(detail.Snapshot)
	p := deadLetterPage{DeadLetterDetail: detail, Of: headingOf(moments[len(moments)-1].Case, ""), Sections: sections(snapshot, nil)}
	for i, m := range moments {
		if m.Task == id {
			p.Attempts = append(p.Attempts, tell(moments, i))
		}
	}
	return v.show("dead-letter", stepName(detail.Step)+" failed for "+p.Of.Name, p)
}

func (v *visit) resend() error {
	reason, err := v.reason()
	if err == nil {
		_, err = v.Commands.ResendDeadLetter(v.ctx, commands.ResendDeadLetter{Task: domain.TaskID(v.id()), By: v.Caller.Name, Reason: reason})
	}
	if err != nil {
		return err
	}
	return v.done(Root+"/dead-letters", "retry")
}
