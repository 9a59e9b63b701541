package projections

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/observe"
	"github.com/usher-onboarding/usher/projections/internal/identity"
)

// intakeStep is the step whose record replaces the application as the client's details.
const intakeStep = "intake"

// clientOf returns the client that a record is about, or "". Only the events that the clients' views read have one.
func (u *update) clientOf(ctx context.Context, r *eventstore.Record, event domain.Event) (domain.ClientID, error) {
	switch e := event.(type) {
	case domain.WorkflowStarted:
		return e.Client, nil
	case domain.ClientNoted, domain.ClientMerged:
		_, id := r.Stream.Split()
		return domain.ClientID(id), nil
	case domain.TaskCompleted, domain.TaskDecided, domain.WorkflowAmended, domain.WorkflowStopping, domain.WorkflowEnded:
		start, err := u.starts.Of(ctx, u.journal, r.Workflow)
		return start.Client, err
	}
	return "", nil
}

// client keeps a client's record, keys and interactions.
func (u *update) client(ctx context.Context, id domain.ClientID, r *eventstore.Record, event domain.Event) (err error) {
	first := r.Workflow == r.Workflow.Root()
	switch e := event.(type) {
	case domain.WorkflowStarted:
		if first {
			u.exec("INSERT INTO clients (id, workflow_id, position, corrected, details) VALUES ($1, $2, $3, $3, '{}') ON CONFLICT DO NOTHING", id, r.Workflow, r.Position)
		}
		if first || e.FollowUp != nil && e.FollowUp.Reason == onboarding.AmendedByCorrection {
			u.applied(id, r, domain.State(e.Sealed.Delta))
		}
	case domain.WorkflowAmended:
		if domain.State(e.Sealed.Delta).At("application") != nil {
			err = u.corrected(ctx, id, r)
		}
	case domain.TaskCompleted:
		if observe.Task(r).Step() == intakeStep {
			u.describe(id, domain.State(e.Sealed.Delta).At(intakeStep), "")
		}
		u.results(id, r, domain.State(e.Sealed.Delta))
	case domain.TaskDecided:
		u.results(id, r, domain.State(e.Sealed.Delta))
	case domain.WorkflowStopping:
		if first {
			u.exec("UPDATE clients SET stopped = $2 WHERE id = $1", id, e.Status)
		}
	case domain.WorkflowEnded:
		if !first && e.Status != domain.Completed {
			err = u.revert(ctx, id, r.Workflow)
		}
	case domain.ClientNoted:
		u.noted(id, r, e)
	case domain.ClientMerged:
		u.exec("UPDATE clients SET merged_into = $2, merged_by = $3, merged_us = $4 WHERE id = $1", id, e.Into, e.By, r.Time.UnixMicro())
	}
	if errors.Is(err, domain.ErrCorrupt) {
		return nil // the damaged record was parked when its own turn came
	}
	return err
}

// applied takes the application from a state that has just been given it.
func (u *update) applied(id domain.ClientID, r *eventstore.Record, state domain.State) {
	u.applicationNotes(id, r, u.describe(id, state.At("application"), r.Position).Notes)
}

// corrected folds the application again, since an amendment holds only what has changed.
func (u *update) corrected(ctx context.Context, id domain.ClientID, r *eventstore.Record) error {
	events, err := u.journal.Read(ctx, r.Stream, domain.Head{})
	var state domain.State
	for _, recorded := range events {
		switch recorded.Event.(type) {
		case domain.WorkflowStarted, domain.WorkflowAmended:
			if recorded.Version <= r.Version {
				state = state.Apply(domain.State(eventstore.SealedPart(recorded.Event).Delta))
			}
		}
	}
	u.applied(id, r, state)
	return err
}

// revert takes back the corrections of a follow-up that was rejected or cancelled.
func (u *update) revert(ctx context.Context, id domain.ClientID, followUp domain.WorkflowID) error {
	started, _, err := observe.Started(ctx, u.journal, followUp)
	if err != nil || started.FollowUp == nil || started.Playbook == onboarding.ScreeningName {
		return err
	}
	before, err := u.journal.Case(ctx, started.FollowUp.Of)
	if err == nil {
		u.describe(id, before.State.At(intakeStep), "")
	}
	return err
}

// describe sets a client's details and keys from an application or Intake's record, if the JSON is one. corrected is
// the position of an application, and empty for a record.
func (u *update) describe(id domain.ClientID, raw []byte, corrected eventstore.Position) (a onboarding.Application) {
	var record onboarding.Record
	if jsonv2.Unmarshal(raw, &record) != nil || record.Company.Name == "" {
		return a
	}
	a = record.Application
	keys := append(identity.Of(a).Keys(), addressKey(a.Contact.Email))
	for _, user := range a.Users {
		keys = append(keys, addressKey(user.Email))
	}
	for i, key := range keys {
		keys[i] = storedKey(key)
	}
	list := keyList(keys)
	u.exec("UPDATE clients SET details = $2, corrected = coalesce(nullif($3, ''), corrected) WHERE id = $1", id, string(raw), corrected)
	u.exec("DELETE FROM client_keys WHERE client_id = $1 AND key NOT IN (SELECT value FROM "+u.elements+"($2))", id, list)
	u.exec("INSERT INTO client_keys SELECT c.id, k.value, c.position FROM clients c, "+u.elements+"($2) k WHERE c.id = $1 ON CONFLICT DO NOTHING", id, list)
	return a
}

func addressKey(email string) string { return "address:" + strings.ToLower(strings.TrimSpace(email)) }

// storedKey has a length and an alphabet that any index takes.
func storedKey(parts ...string) string {
	const keyBytes = 12
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:keyBytes])
}

// keyList writes stored keys as a JSON array.
func keyList(keys []string) string { return `["` + strings.Join(keys, `","`) + `"]` }
