package provisioning

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// What a person may be asked to do to the accounts that are listed beneath.
const (
	askToCreate = "Create an active account for each of these users of {company}, with its key as the external id. Keep any that exists already:"
	askToUpdate = "The details of these users of {company} have been corrected. Bring their accounts in line:"
	askToClose  = "If any of these accounts was created, switched on or put in a group for {company}, switch it off or take it out again. " +
		"Leave alone any that was in use before:"
	askAboutInactive = "These users of {company} have an account that is switched off or deleted, and not by Usher, which leaves it so. " +
		"Find out why, and switch it on if the user may have access:"
)

// grantAccounts switches off the accounts of addresses that have gone, and then sees to the users'.
func (w *work) grantAccounts(ctx context.Context) error {
	seats := w.seats()
	for _, s := range seats {
		if s.wanted {
			continue
		}
		found, err := w.locate(ctx, s, false)
		if found != nil && slices.ContainsFunc(w.intake.Users, func(u onboarding.User) bool { return strings.EqualFold(u.Email, found.email) }) {
			s.ID, s.Status = "", onboarding.Removed // someone has mended the address in the system, so the account is the right user's now
			continue
		}
		if err == nil {
			err = w.close(ctx, s, found)
		}
		if err != nil {
			return err
		}
	}
	for _, s := range seats {
		if !s.wanted {
			continue
		}
		if err := w.open(ctx, s, seats); err != nil {
			return err
		}
	}
	if err := w.fillGroups(ctx, seats); err != nil {
		return err
	}
	w.record(seats)
	return nil
}

// revokeAccounts undoes the groups and then the accounts, the last one first.
func (w *work) revokeAccounts(ctx context.Context) (err error) {
	seats := w.seats()
	found := make([]*resource, len(seats))
	var own []*seat
	for i, s := range seats {
		if found[i], err = w.locate(ctx, s, true); err != nil {
			return err
		}
		if found[i] != nil {
			own = append(own, s)
		}
	}
	if err := w.emptyGroups(ctx, own); err != nil {
		return err
	}
	for i, s := range slices.Backward(seats) {
		if err := w.close(ctx, s, found[i]); err != nil {
			return err
		}
	}
	w.record(seats)
	w.values = nil
	return nil
}

// locate returns the account that this onboarding made for a seat that is to be closed. Where there is none to be
// found, it settles the seat.
func (w *work) locate(ctx context.Context, s *seat, undo bool) (found *resource, err error) {
	api := w.system.api
	// The seat is open if the record, or an attempt that never reported, may have left the account on.
	open := s.Status == onboarding.Active || undo && s.wanted || w.strayed(s)
	if api != nil && !s.Existing && (open || s.Status == "") {
		if found, err = ifThere(api.find(ctx, s.subject)); err == nil && !s.owns(found) {
			if found != nil && s.Status == "" && w.strayed(s) {
				s.ID, s.Existing = found.id, true // a stranger's, which may have been put in the client's groups
			}
			s.subject.values = cloneValues(s.Values)
			found, err = ifThere(api.findRenamed(ctx, s.subject))
		}
	}
	switch {
	case err != nil:
		return nil, err
	case s.owns(found):
		s.ID, s.Existing, s.ByHand, s.Sandbox = found.id, false, false, w.system.service.sandbox
		return found, nil
	case !open:
	case s.Existing && !s.ByHand:
		s.changed = true
		if !s.wanted {
			s.Status = "" // it leaves the record and the client's groups, and is otherwise as it was
		}
	case api == nil, s.ByHand:
		s.Status, s.ByHand, s.changed = onboarding.Suspended, true, true
		w.ask(askToClose, s.describe())
	case s.Status != "":
		s.Status = onboarding.Removed
	}
	return nil, nil
}

func (w *work) close(ctx context.Context, s *seat, found *resource) error {
	if found == nil {
		return nil
	}
	after, err := w.system.api.bring(ctx, s.subject, found, onboarding.Suspended)
	if s.Status, s.changed = onboarding.Suspended, true; after == nil {
		s.Status = onboarding.Removed
	}
	return err
}

// open gives a user an account. One that is on record is left as it is now, whatever others have done to it since,
// unless a correction concerns it.
func (w *work) open(ctx context.Context, s *seat, seats []*seat) error {
	was, user, api := s.Account, s.subject.user, w.system.api
	s.Name, s.Role, s.Basis, s.Status = user.Name, user.Role, w.basis(s.subject), onboarding.Active
	// Access is granted if the account is on, as far as this onboarding's own acts go.
	granted := was.Status == onboarding.Active && s.leftAt <= was.Corrections
	corrected := s.Name != was.Name || s.Role != was.Role
	switch {
	case granted && !corrected && (api == nil || was.ByHand || s.Digest == was.Digest && !w.inDoubt(was.Basis)):
		return nil
	case granted && (api == nil || was.ByHand && was.ID == ""):
		w.ask(askToUpdate, s.describe())
		return nil
	case api == nil:
		s.ByHand = true
		w.ask(askToCreate, s.describe())
		return nil
	}
	found, made, err := w.findOrCreate(ctx, s, !granted)
	if err != nil {
		return err
	}
	if found == nil {
		w.ask(askAboutInactive, s.describe())
		return nil
	}
	ours := made || s.owns(found) || slices.ContainsFunc(seats, func(other *seat) bool { return !other.wanted && other.Key == found.key })
	// An account that an unreported attempt made has the details of that time.
	if ours && !made && (was.Status == "" && w.corrections > 0 || was.Status != "" && (s.Digest != was.Digest || w.inDoubt(was.Basis))) {
		switch updated, err := api.update(ctx, s.subject, found); {
		case err == nil:
			found = updated
		case !errors.Is(err, errNoUpdate):
			return err
		case s.Digest != was.Digest:
			w.ask(askToUpdate, s.describe())
		}
	}
	if ours && !granted {
		if found, err = api.bring(ctx, s.subject, found, onboarding.Active); err != nil {
			return err
		}
	}
	s.ID, s.Existing, s.ByHand, s.Sandbox = found.id, !ours, granted && was.ByHand, w.system.service.sandbox
	s.changed = !granted || s.Role != was.Role || w.inDoubt(was.Basis)
	if found.status != onboarding.Active && (!granted || corrected) {
		s.ByHand = !ours
		w.ask(askAboutInactive, s.describe())
	}
	if ours && !granted && s.UserName == w.intake.Contact.Email {
		w.askForValues(s.subject.values)
	}
	return nil
}

// findOrCreate prefers the seat's own account, even if it was renamed since, to another's that now has the address.
func (w *work) findOrCreate(ctx context.Context, s *seat, create bool) (found *resource, made bool, err error) {
	api := w.system.api
	found, err = api.find(ctx, s.subject)
	if err == nil && !s.owns(found) && s.subject.id != "" {
		var renamed *resource
		if renamed, err = api.findRenamed(ctx, s.subject); renamed != nil {
			found = renamed
		}
	}
	if err == nil && found == nil && create {
		clear(s.subject.values)
		return api.create(ctx, s.subject)
	}
	return found, false, err
}
