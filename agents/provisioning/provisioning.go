// Package provisioning is the agent that makes a client's workspaces, accounts and groups, and undoes them. Every
// resource carries a key made from the workflow's id, and every skill looks for that key before it acts, so an
// attempt may be repeated or cut short anywhere. Work that no connector covers is handed to a person.
package provisioning

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/guard"
)

// New returns the Provisioning role. It reads the secrets, and contacts nothing.
func New(config Config) (agents.Role, error) {
	systems, err := newSystems(config)
	if err != nil {
		return agents.Role{}, err
	}
	role := agents.Role{
		Name:   onboarding.RoleProvisioning,
		Skills: map[string]agents.Skill{},
		Breakers: func() (breakers []message.Breaker) {
			for _, s := range systems {
				breakers = append(breakers, s.service.guard.State())
			}
			return breakers
		},
	}
	for capability, p := range map[string]plan{
		onboarding.CanCreateWorkspace: {workspace: (*work).createWorkspace},
		onboarding.CanGrantAccess:     {workspace: (*work).activateWorkspace, accounts: (*work).grantAccounts},
		onboarding.CanRevokeAccess:    {workspace: (*work).suspendWorkspace, accounts: (*work).revokeAccounts, undo: true},
		onboarding.CanRemoveWorkspace: {workspace: (*work).removeWorkspace, undo: true},
	} {
		role.Skills[capability] = p.skill(systems)
	}
	for _, s := range systems {
		name := cmp.Or(map[string]string{mainAccounts: "SCIM", mainWorkspace: "workspace API"}[s.name], "system "+s.name)
		role.Probes = append(role.Probes, agents.Probe{Name: name, Run: func(ctx context.Context) error {
			return guard.Advise(s.api.probe(ctx), s.service.setting+".url")
		}})
	}
	return role, nil
}

// plan is what a skill does in each kind of system.
type plan struct {
	workspace, accounts func(*work, context.Context) error
	// undo reverses the order of the systems.
	undo bool
}

func (p plan) skill(configured []*system) agents.Skill {
	var earlier finished
	return func(ctx context.Context, task agents.Task) (agents.Result, error) {
		j, err := newJob(task, configured)
		if err != nil {
			return agents.Result{}, err
		}
		systems := slices.DeleteFunc(slices.Clone(j.systems), func(s *system) bool {
			return s.perUser && p.accounts == nil || !slices.Contains([]string{"", s.part(), s.name}, task.Part)
		})
		if len(systems) == 0 {
			return agents.Result{}, agents.Permanent("unknown_part", fmt.Errorf("this step has no part %q: check the playbook", task.Part))
		}
		j.done = earlier.take(task)
		if err := j.run(ctx, p, systems); err != nil {
			earlier.keep(task, j.done)
			return agents.Result{}, err
		}
		return j.result(systems)
	}
}
