package console

import (
	"cmp"
	"slices"
	"strings"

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
