package provisioning

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

func (w *work) workspaceSubject() *subject {
	return &subject{job: w.job, key: w.key, values: cloneValues(w.values)}
}

// locateWorkspace finds the job's workspace. With none found, manual says that one may exist beyond the connector's
// reach: there is no connector, or a person made it without the key.
func (w *work) locateWorkspace(ctx context.Context, s *subject) (found *resource, manual bool, err error) {
	if w.system.api == nil {
		return nil, true, nil
	}
	found, err = ifThere(w.system.api.find(ctx, s))
	return found, found == nil && w.workspace != nil && w.workspace.ByHand && w.workspace.ID == "", err
}

// createWorkspace leaves one that is on record as it is: a correction is applied only once it has been approved.
func (w *work) createWorkspace(ctx context.Context) error {
	switch {
	case !w.system.staged, w.workspace != nil && w.workspace.Status != onboarding.Removed:
		return nil
	case w.system.api == nil:
		w.askForWorkspace(onboarding.Suspended, "Create a workspace named {company} and note the key {key} on it, unless one has that key already. "+
			"Keep it suspended: nobody gets access before approval.")
		return nil
	}
	s := w.workspaceSubject()
	found, err := w.system.api.find(ctx, s)
	made := false
	if err == nil && found == nil {
		found, made, err = w.system.api.create(ctx, s)
	}
	if err == nil {
		found, err = w.system.api.bring(ctx, s, found, onboarding.Suspended)
	}
	if err != nil {
		return err
	}
	if found == nil {
		return agents.Permanent(w.system.name+"_not_suspended", fmt.Errorf(
			"%s made the workspace active before approval, so it was removed: let %s.calls.create make it suspended, or describe suspend",
			w.system.name, w.system.service.setting))
	}
	w.reportWorkspace(s, found)
	if !made && w.corrections > 0 {
		w.workspace.Digest = "" // an attempt that never reported made it, with the details of that time
	}
	return nil
}

// activateWorkspace also applies a correction. It does not activate again what others have suspended since.
func (w *work) activateWorkspace(ctx context.Context) error {
	s, api := w.workspaceSubject(), w.system.api
	was, now := *cmp.Or(w.workspace, &onboarding.Workspace{}), w.basis(s)
	granted, renamed := was.Status == onboarding.Active, was.Name != "" && was.Name != w.intake.Company.Name
	stale := was.Digest != now.Digest || w.inDoubt(was.Basis)
	if api == nil || was.ByHand {
		stale = renamed
	} else if was.Status == "" {
		stale = w.corrections > 0
	}
	if granted && !stale {
		was.Corrections, w.workspace = w.corrections, &was
		return nil
	}
	found, manual, err := w.locateWorkspace(ctx, s)
	switch {
	case err != nil:
		return err
	case found == nil && !manual && !w.system.staged && was.Status == "":
		found, _, err = api.create(ctx, s)
	case manual, found == nil && was.Status == "": // a step that a person took over after it failed leaves no record
		if renamed {
			w.askForWorkspace(onboarding.Active, "The company's name has been corrected. Rename its workspace (key {key}) to {company}.")
		}
		if !granted {
			w.askForWorkspace(onboarding.Active, "Activate the workspace of {company} (key {key}).")
		}
		return nil
	case found == nil:
		return agents.Permanent(w.system.name+"_missing", fmt.Errorf(
			"the workspace with the key %s was created in %s but is no longer there: restore it or create one with that key, then retry", w.key, w.system.name))
	case stale:
		found, err = w.updateWorkspace(ctx, s, found, was.Digest != now.Digest)
	}
	if err == nil && !granted {
		found, err = api.bring(ctx, s, found, onboarding.Active)
		w.askForValues(s.values)
	}
	if err != nil {
		return err
	}
	if w.reportWorkspace(s, found); found.status != onboarding.Active {
		w.workspace.Status = onboarding.Active
		w.ask("The workspace of {company} has been suspended, and not by Usher, which leaves it so. Find out why, and activate it if the client may have access.")
	}
	return nil
}

func (w *work) updateWorkspace(ctx context.Context, s *subject, found *resource, changed bool) (*resource, error) {
	updated, err := w.system.api.update(ctx, s, found)
	if !errors.Is(err, errNoUpdate) {
		return updated, err
	}
	if found.name = ""; changed {
		var lines []string
		for _, name := range w.system.api.details() {
			lines = append(lines, fmt.Sprintf("- %s %q", name, facts[name](s)))
		}
		w.ask("The details of {company} have been corrected. Bring its workspace in line:", lines...)
	}
	return found, nil
}

func (w *work) suspendWorkspace(ctx context.Context) error {
	if w.system.onlyRemoves {
		return nil
	}
	return w.undoWorkspace(ctx, onboarding.Suspended, "If the workspace of {company} (key {key}) was activated, suspend it.")
}

func (w *work) removeWorkspace(ctx context.Context) error {
	return w.undoWorkspace(ctx, onboarding.Removed, "If a workspace was created for {company} (key {key}), remove it.")
}

func (w *work) undoWorkspace(ctx context.Context, status onboarding.ResourceStatus, byHand string) error {
	s := w.workspaceSubject()
	found, manual, err := w.locateWorkspace(ctx, s)
	if err != nil {
		return err
	}
	if manual {
		w.askForWorkspace(status, byHand)
		return nil
	}
	gone := *cmp.Or(w.workspace, &onboarding.Workspace{})
	if found != nil {
		gone.ID, gone.Name = found.id, cmp.Or(found.name, gone.Name)
		if found, err = w.system.api.bring(ctx, s, found, status); err != nil {
			return err
		}
	}
	if found != nil {
		w.reportWorkspace(s, found)
	} else if gone.ID != "" || status == onboarding.Removed && w.system.staged {
		w.workspace, w.values = &onboarding.Workspace{Key: w.key, ID: gone.ID, Name: gone.Name, Status: onboarding.Removed, Sandbox: w.system.service.sandbox}, nil
	}
	return nil
}

func (w *work) reportWorkspace(s *subject, found *resource) {
	w.values = s.values
	w.workspace = &onboarding.Workspace{
		Key: w.key, ID: found.id, Name: cmp.Or(found.name, w.intake.Company.Name), Status: found.status, URL: found.url,
		Sandbox: w.system.service.sandbox, Basis: w.basis(s),
	}
}

// askForWorkspace leaves it to a person to bring the workspace to a status.
func (w *work) askForWorkspace(status onboarding.ResourceStatus, text string) {
	w.ask(text)
	w.workspace = &onboarding.Workspace{
		Key: w.key, Name: w.intake.Company.Name, Status: status, ByHand: true, Basis: onboarding.Basis{Corrections: w.corrections},
	}
}
