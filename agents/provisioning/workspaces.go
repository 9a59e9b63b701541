package provisioning

import (
	"context"
	"fmt"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// workspaces does each skill's work on the workspace.
type workspaces struct{ client workspaceClient }

// locate finds the job's workspace. With none found, manual says that one may exist beyond the connector's
// reach: there is no connector, or a person made it without the key.
func (w workspaces) locate(ctx context.Context, j *job) (found *remoteWorkspace, manual bool, err error) {
	if w.client.service == nil {
		return nil, true, nil
	}
	found, err = w.client.find(ctx, j.key)
	recorded := j.recorded.Workspace
	return found, found == nil && recorded != nil && recorded.ByHand && recorded.ID == "", err
}

func (w workspaces) create(ctx context.Context, j *job) error {
	found, manual, err := w.locate(ctx, j)
	recorded := j.recorded.Workspace
	switch {
	case err != nil:
		return err
	case manual && recorded != nil && recorded.Status != onboarding.Removed:
		j.delta.Workspace = recorded
		return nil
	case manual:
		j.askForWorkspace(onboarding.Suspended, "Create a workspace named %q and note the key %s on it, unless one has that key already. "+
			"Keep it suspended: nobody gets access before approval.")
		return nil
	case found == nil:
		if found, err = w.client.create(ctx, j.key, j.company); err != nil {
			return err
		}
	}
	if recorded != nil && recorded.Status == onboarding.Active {
		w.report(j, found) // a step that runs again does not take back access that was granted
		return nil
	}
	return w.settle(ctx, j, found, onboarding.Suspended)
}

func (w workspaces) activate(ctx context.Context, j *job) error {
	found, manual, err := w.locate(ctx, j)
	switch {
	case err != nil:
		return err
	case found != nil:
		return w.settle(ctx, j, found, onboarding.Active)
	case manual, j.recorded.Workspace == nil: // a step that a person took over after it failed leaves no record
		j.askForWorkspace(onboarding.Active, "Activate the workspace of %q (key %s).")
		return nil
	}
	return agents.Permanent("workspace_missing", fmt.Errorf(
		"the workspace with the key %s was created but is no longer there: restore it or create one with that key, then retry", j.key))
}

func (w workspaces) suspend(ctx context.Context, j *job) error {
	found, manual, err := w.locate(ctx, j)
	switch {
	case err != nil:
		return err
	case found != nil:
		return w.settle(ctx, j, found, onboarding.Suspended)
	case manual:
		j.askForWorkspace(onboarding.Suspended, "If the workspace of %q (key %s) was activated, suspend it.")
	case j.recorded.Workspace != nil:
		w.reportRemoved(j)
	}
	return nil
}

func (w workspaces) remove(ctx context.Context, j *job) error {
	found, manual, err := w.locate(ctx, j)
	switch {
	case err != nil:
		return err
	case manual:
		j.askForWorkspace(onboarding.Removed, "If a workspace was created for %q (key %s), remove it.")
		return nil
	case found != nil:
		if err := w.client.remove(ctx, found); err != nil {
			return err
		}
	}
	w.reportRemoved(j)
	return nil
}

func (w workspaces) settle(ctx context.Context, j *job, found *remoteWorkspace, status onboarding.ResourceStatus) error {
	found, err := w.client.setStatus(ctx, found, status)
	if err == nil {
		w.report(j, found)
	}
	return err
}

func (w workspaces) report(j *job, found *remoteWorkspace) {
	j.delta.Workspace = &onboarding.Workspace{
		Key: j.key, ID: found.ID, Name: found.Name, Status: found.Status, URL: found.URL, Sandbox: w.client.Sandbox,
	}
}

func (w workspaces) reportRemoved(j *job) {
	j.delta.Workspace = &onboarding.Workspace{Key: j.key, Status: onboarding.Removed, Sandbox: w.client.Sandbox}
}

// askForWorkspace leaves it to a person to bring the workspace to a status. The format takes the company and the key.
func (j *job) askForWorkspace(status onboarding.ResourceStatus, format string) {
	j.byHand = append(j.byHand, fmt.Sprintf(format, j.company, j.key))
	j.delta.Workspace = &onboarding.Workspace{Key: j.key, Name: j.company, Status: status, ByHand: true}
}
