package provisioning

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// accountSystem is where the state lists the accounts, whether the connector or a person made them.
const accountSystem = "scim"

// accounts does each skill's work on the users' accounts.
type accounts struct{ client scimClient }

// seat is one user's account as a job works on it. It starts as the state records it, or with no status.
type seat struct {
	onboarding.Account
	// user is zero for a recorded account whose user has since left the application.
	user onboarding.User
	// manual says that the status is true only once a person has seen to it.
	manual bool
}

// seats joins the recorded accounts and the application's users. A delta replaces the whole list, so it must
// carry every account that an undo has to find.
func (j *job) seats() []seat {
	var seats []seat
	at := map[string]int{}
	for i, account := range j.recorded.Accounts[accountSystem] {
		seats, at[account.Key] = append(seats, seat{Account: account}), i
	}
	for _, user := range j.users {
		sum := sha256.Sum256([]byte(j.key + "\x00" + user.Email))
		key := fmt.Sprintf("%s-%x", j.key, sum[:8])
		if _, ok := at[key]; !ok {
			seats, at[key] = append(seats, seat{Account: onboarding.Account{Key: key, UserName: user.Email}}), len(seats)
		}
		seats[at[key]].user = user
	}
	return seats
}

// owns reports whether this onboarding made the account.
func (s *seat) owns(u *scimUser) bool {
	return u != nil && (u.ExternalID == s.Key || (u.ID == s.ID && !s.Existing))
}

func (s *seat) leaveToPerson(status onboarding.ResourceStatus) {
	s.Status, s.ByHand, s.manual = status, true, true
}

func (a accounts) grant(ctx context.Context, j *job) error {
	ask := "Create an active account for each of these users of %q, with its key as the external id. Keep any that exists already:"
	if a.client.service != nil {
		ask = "These users of %q have an account from before, and it is switched off. Usher changes no account that it did not make. " +
			"Find out why it is off, and switch it on if the user may have access:"
	}
	return j.eachSeat(ctx, a.open, ask)
}

func (a accounts) revoke(ctx context.Context, j *job) error {
	return j.eachSeat(ctx, a.close,
		"If any of these accounts was created or switched on for %q, switch it off. Leave alone any that was in use before:")
}

// eachSeat works on every seat and reports the outcome. The format takes the company, and heads the list for a person.
func (j *job) eachSeat(ctx context.Context, work func(context.Context, *seat) error, format string) error {
	var list []onboarding.Account
	var manual []string
	for _, s := range j.seats() {
		if err := work(ctx, &s); err != nil {
			return err
		}
		if s.Status != "" {
			list = append(list, s.Account)
		}
		if s.manual {
			manual = append(manual, s.describe())
		}
	}
	if len(list) > 0 {
		j.delta.Accounts = map[string][]onboarding.Account{accountSystem: list}
	}
	if len(manual) > 0 {
		j.byHand = append(j.byHand, strings.Join(slices.Insert(manual, 0, fmt.Sprintf(format, j.company)), "\n"))
	}
	return nil
}

// describe quotes the client's text, so that it cannot pass for a line of the instructions.
func (s *seat) describe() string {
	line := fmt.Sprintf("- %q", s.UserName)
	if s.user.Name != "" {
		line += fmt.Sprintf(", name %q", s.user.Name)
	}
	if s.user.Role != "" {
		line += fmt.Sprintf(", role %q", s.user.Role)
	}
	return line + ", key " + s.Key
}

func (a accounts) open(ctx context.Context, s *seat) error {
	configured := a.client.service != nil
	switch {
	case s.user.Email == "", s.Status == onboarding.Active && (s.ByHand || !configured):
		return nil
	case !configured:
		s.leaveToPerson(onboarding.Active)
		return nil
	}
	u, err := a.client.byName(ctx, s.UserName)
	if err == nil && u == nil && s.ID != "" && !s.Existing {
		u, err = a.client.byID(ctx, s.ID) // it may have been renamed
	}
	ours := false
	if err == nil && u == nil {
		u, ours, err = a.client.create(ctx, s.Key, s.user)
	}
	if err != nil {
		return err
	}
	if ours = ours || s.owns(u); ours {
		if u, err = a.client.setActive(ctx, u, true); err != nil {
			return err
		}
	}
	s.ID, s.Status, s.Existing, s.ByHand, s.Sandbox = u.ID, onboarding.Active, !ours, false, a.client.Sandbox
	if !u.active() {
		s.leaveToPerson(onboarding.Active)
	}
	return nil
}

func (a accounts) close(ctx context.Context, s *seat) error {
	switch {
	case s.Existing && !s.ByHand:
		return nil
	case a.client.service == nil:
		s.leaveToPerson(onboarding.Suspended)
		return nil
	}
	u, err := a.findOwn(ctx, s)
	if err != nil {
		return err
	}
	if u == nil && s.ByHand {
		s.leaveToPerson(onboarding.Suspended)
		return nil
	}
	if u != nil {
		s.ID, s.Status, s.Sandbox = u.ID, onboarding.Suspended, a.client.Sandbox
		u, err = a.client.setActive(ctx, u, false)
	}
	if u == nil && s.Status != "" {
		s.Status = onboarding.Removed
	}
	return err
}

// findOwn returns the account that this onboarding made, even if it was renamed since, or nil.
func (a accounts) findOwn(ctx context.Context, s *seat) (*scimUser, error) {
	u, err := a.client.byName(ctx, s.UserName)
	switch {
	case err != nil, s.owns(u):
		return u, err
	case s.ID != "" && !s.Existing:
		return a.client.byID(ctx, s.ID)
	}
	return a.client.byKey(ctx, s.Key)
}
