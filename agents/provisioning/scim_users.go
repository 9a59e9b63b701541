package provisioning

import (
	"context"
	"strconv"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

const userSchema = "urn:ietf:params:scim:schemas:core:2.0:User"

type newUser struct {
	Schemas     []string    `json:"schemas"`
	UserName    string      `json:"userName"`
	ExternalID  string      `json:"externalId"`
	Name        scimName    `json:"name"`
	DisplayName string      `json:"displayName"`
	Emails      []scimEmail `json:"emails"`
	Active      bool        `json:"active"`
}

type scimName struct {
	Formatted string `json:"formatted"`
	Given     string `json:"givenName"`
	Family    string `json:"familyName"`
}

type scimEmail struct {
	Value   string `json:"value"`
	Type    string `json:"type"`
	Primary bool   `json:"primary"`
}

func asAccount(u *scimResource, err error) (*resource, error) {
	if u == nil || err != nil {
		return nil, err
	}
	r := &resource{id: u.ID, key: u.ExternalID, email: u.UserName, name: u.DisplayName, status: onboarding.Suspended}
	if u.active() {
		r.status = onboarding.Active
	}
	return r, nil
}

func (c scimClient) find(ctx context.Context, s *subject) (*resource, error) {
	return asAccount(c.byName(ctx, scimUsers, s.user.Email))
}

func (c scimClient) findRenamed(ctx context.Context, s *subject) (*resource, error) {
	if s.id != "" {
		return asAccount(c.byID(ctx, scimUsers, s.id))
	}
	return asAccount(c.byKey(ctx, scimUsers, s.key))
}

func (c scimClient) create(ctx context.Context, s *subject) (*resource, bool, error) {
	name := nameOf(s.user)
	u, made, err := post(ctx, c, scimUsers, s.user.Email, newUser{
		Schemas: []string{userSchema}, UserName: s.user.Email, ExternalID: s.key, Active: true, DisplayName: name.Formatted, Name: name,
		Emails: []scimEmail{{Value: s.user.Email, Type: "work", Primary: true}},
	})
	r, err := asAccount(u, err)
	return r, made, err
}

// bring deletes no account. Some services do, when one is switched off.
func (c scimClient) bring(ctx context.Context, _ *subject, r *resource, status onboarding.ResourceStatus) (*resource, error) {
	active := status == onboarding.Active
	if (r.status == onboarding.Active) == active {
		return r, nil
	}
	after, err := asAccount(c.patch(ctx, scimUsers, r.id, scimChange{Op: "replace", Path: "active", Value: strconv.AppendBool(nil, active)}))
	if err == nil && (after != nil && after.status == onboarding.Active) != active {
		err = c.unsettled("the account %q does not show active=%t after the change", r.email, active)
	}
	return after, err
}

func (c scimClient) update(ctx context.Context, s *subject, r *resource) (*resource, error) {
	name := nameOf(s.user)
	if r.name == name.Formatted {
		return r, nil
	}
	after, err := asAccount(c.patch(ctx, scimUsers, r.id, replaceText("displayName", name.Formatted),
		replaceText("name.formatted", name.Formatted), replaceText("name.givenName", name.Given), replaceText("name.familyName", name.Family)))
	if err == nil && (after == nil || after.name != "" && after.name == r.name) {
		err = c.unsettled("the account %q does not show its new name after the change", r.email)
	}
	return after, err
}

func (scimClient) details() []string { return []string{"user.name"} }

func (c scimClient) probe(ctx context.Context) error {
	_, err := c.byKey(ctx, scimUsers, probeKey)
	return err
}
