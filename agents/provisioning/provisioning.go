// Package provisioning is the agent that makes a client's workspace and accounts, and undoes them. Every
// resource carries a key made from the workflow's id, and every skill looks for that key before it acts, so an
// attempt may be repeated or cut short anywhere. Work that no connector covers is handed to a person.
package provisioning

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/guard"
)

// Config names the systems to provision. A connector is configured when its URL is set.
type Config struct {
	SCIM      SCIM      `yaml:"scim"`
	Workspace Workspace `yaml:"workspace"`
}

// SCIM is a SCIM 2.0 service that holds the accounts.
type SCIM struct {
	// URL is the service's base, without /Users.
	URL    string        `yaml:"url"`
	Token  string        `yaml:"token"`
	Limits agents.Limits `yaml:"limits"`
	// Sandbox labels the results as the sandbox's.
	Sandbox bool `yaml:"-"`
}

// Workspace is a service that follows the workspace API of docs/connectors.md.
type Workspace struct {
	// URL is the service's base, without /workspaces.
	URL    string        `yaml:"url"`
	Token  string        `yaml:"token"`
	Limits agents.Limits `yaml:"limits"`
	// Sandbox labels the results as the sandbox's.
	Sandbox bool `yaml:"-"`
}

// New returns the Provisioning role. It contacts nothing.
func New(config Config) (agents.Role, error) {
	scim, scimErr := newService("scim", "application/scim+json", settings(config.SCIM))
	workspace, workspaceErr := newService("workspace", "application/json", settings(config.Workspace))
	if err := errors.Join(scimErr, workspaceErr); err != nil {
		return agents.Role{}, err
	}
	a, w := accounts{scimClient{scim}}, workspaces{workspaceClient{workspace}}
	return agents.Role{
		Name: onboarding.RoleProvisioning,
		Skills: map[string]agents.Skill{
			onboarding.CanCreateWorkspace: skill(part{onboarding.PartWorkspace, w.create}),
			onboarding.CanRemoveWorkspace: skill(part{onboarding.PartWorkspace, w.remove}),
			onboarding.CanGrantAccess:     skill(part{onboarding.PartAccounts, a.grant}, part{onboarding.PartWorkspace, w.activate}),
			onboarding.CanRevokeAccess:    skill(part{onboarding.PartWorkspace, w.suspend}, part{onboarding.PartAccounts, a.revoke}),
		},
		Probes: probes(scim, workspace),
		Breakers: func() (breakers []message.Breaker) {
			for _, s := range []*service{scim, workspace} {
				if s != nil {
					breakers = append(breakers, s.guard.State())
				}
			}
			return breakers
		},
	}, nil
}

func probes(scim, workspace *service) (list []agents.Probe) {
	if scim != nil {
		list = append(list, agents.Probe{Name: "SCIM", Run: func(ctx context.Context) error {
			_, err := scimClient{scim}.byKey(ctx, "usher-doctor")
			return guard.Advise(err, "provisioning.scim.url")
		}})
	}
	if workspace != nil {
		list = append(list, agents.Probe{Name: "workspace API", Run: func(ctx context.Context) error {
			_, err := workspaceClient{workspace}.find(ctx, "usher-doctor")
			return guard.Advise(err, "provisioning.workspace.url")
		}})
	}
	return list
}

// part is what a skill does in one system.
type part struct {
	name string
	do   func(context.Context, *job) error
}

// job is one attempt: what it knows, and what its parts have to report.
type job struct {
	// key is the workspace's key, and begins each account's.
	key     string
	company string
	users   []onboarding.User
	// recorded is what earlier steps reported. An attempt that never reported may have made more.
	recorded onboarding.Provisioning

	delta onboarding.Provisioning
	// byHand holds what a person must do before delta is true.
	byHand []string
}

func skill(parts ...part) agents.Skill {
	return func(ctx context.Context, task agents.Task) (agents.Result, error) {
		j, err := newJob(task)
		if err != nil {
			return agents.Result{}, err
		}
		known := false
		for _, p := range parts {
			if task.Part != "" && task.Part != p.name {
				continue
			}
			known = true
			if err := p.do(ctx, j); err != nil {
				return agents.Result{}, err
			}
		}
		if !known {
			return agents.Result{}, agents.Permanent("unknown_part", fmt.Errorf("this step has no part %q: check the playbook", task.Part))
		}
		return j.result()
	}
}

func newJob(task agents.Task) (*job, error) {
	state, err := agents.Read[onboarding.State](task)
	if err != nil {
		return nil, err
	}
	if state.Intake == nil {
		return nil, agents.Permanent("bad_snapshot", errors.New("the snapshot has no intake record: let this step read it in the playbook"))
	}
	j := &job{key: "usher-" + task.WorkflowID, company: state.Intake.Company.Name, users: state.Intake.Users}
	if state.Provisioning != nil {
		j.recorded = *state.Provisioning
	}
	return j, nil
}

func (j *job) result() (agents.Result, error) {
	var delta onboarding.State
	if j.delta.Workspace != nil || j.delta.Accounts != nil {
		delta.Provisioning = &j.delta
	}
	result, err := agents.Done(delta)
	if len(j.byHand) > 0 {
		result.Manual = &message.Instruction{Text: strings.Join(j.byHand, "\n\n")}
	}
	return result, err
}
