package provisioning

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/provisioning/internal/template"
)

const (
	groupSchema = "urn:ietf:params:scim:schemas:core:2.0:Group"
	// maxMemberChanges is the most that some services take in one request.
	maxMemberChanges = 100
)

type newGroup struct {
	Schemas     []string `json:"schemas"`
	DisplayName string   `json:"displayName"`
	ExternalID  string   `json:"externalId"`
}

func (r scimResource) has(id string) bool { return slices.Contains(r.Members, scimMember{id}) }

// find returns a shared group by its name, and the client's own only by its id or key.
func (g *group) find(ctx context.Context) (found *scimResource, err error) {
	if g.ID != "" {
		if found, err = g.client.byID(ctx, scimGroups, g.ID); found != nil || err != nil {
			return found, err
		}
	}
	if g.wanted != "" {
		found, err = g.client.byName(ctx, scimGroups, g.wanted)
	}
	if err == nil && !g.Shared && (found == nil || found.ExternalID != g.Key) {
		found, err = g.client.byKey(ctx, scimGroups, g.Key)
	}
	if found == nil || err != nil {
		return nil, err
	}
	return g.client.byID(ctx, scimGroups, found.ID) // a list may leave the members out
}

// checkFree refuses a name that another's group has. Joining that group would let the users into another client's data.
func (g *group) checkFree(holder *scimResource, err error) error {
	if err != nil || holder == nil || holder.ExternalID == g.Key || holder.ID == g.ID {
		return err
	}
	return agents.Permanent(g.client.name+"_group_taken", fmt.Errorf(
		"%s has a group %q that this onboarding did not make: rename it, or put {{workspace_key}} in the name under %s.groups, then retry",
		g.client.name, g.wanted, g.client.setting))
}

func (g *group) create(ctx context.Context) (*scimResource, error) {
	if g.Shared {
		return nil, agents.Permanent(g.client.name+"_group_missing", fmt.Errorf(
			"%s has no group %q: create it or correct %s.groups, then retry", g.client.name, g.wanted, g.client.setting))
	}
	if err := g.checkFree(g.client.byName(ctx, scimGroups, g.wanted)); err != nil {
		return nil, err
	}
	found, made, err := post(ctx, g.client, scimGroups, g.wanted, newGroup{[]string{groupSchema}, g.wanted, g.Key})
	if made {
		return found, err
	}
	return found, g.checkFree(found, err)
}

func (g *group) rename(ctx context.Context, found *scimResource) (*scimResource, error) {
	g.ID = found.ID
	if err := g.checkFree(g.client.byName(ctx, scimGroups, g.wanted)); err != nil {
		return nil, err
	}
	after, err := g.client.patch(ctx, scimGroups, found.ID, replaceText("displayName", g.wanted))
	if err == nil && (after == nil || after.DisplayName != g.wanted) {
		err = g.client.unsettled("the group %q does not show its new name after the change", found.DisplayName)
	}
	return after, err
}

func (g *group) setMembers(ctx context.Context, found *scimResource, in, out []*seat) error {
	var changes []scimChange
	for _, s := range in {
		if !found.has(s.ID) {
			changes = append(changes, scimChange{Op: "add", Path: "members", Value: json.RawMessage(`[{"value":` + template.Quote(s.ID) + `}]`)})
		}
		if !slices.Contains(g.Members, s.UserName) {
			g.Members = append(g.Members, s.UserName)
		}
	}
	for _, s := range out {
		if found.has(s.ID) {
			changes = append(changes, scimChange{Op: "remove", Path: "members[value eq " + template.Quote(s.ID) + "]"})
		}
		g.Members = slices.DeleteFunc(g.Members, func(name string) bool { return name == s.UserName })
	}
	id := found.ID
	for some := range slices.Chunk(changes, maxMemberChanges) {
		var err error
		if found, err = g.client.patch(ctx, scimGroups, id, some...); err != nil {
			return err
		}
	}
	if found == nil || slices.ContainsFunc(in, func(s *seat) bool { return !found.has(s.ID) }) ||
		slices.ContainsFunc(out, func(s *seat) bool { return found.has(s.ID) }) {
		return g.client.unsettled("the group %q does not show its members as they were set", g.wanted)
	}
	return nil
}

func (g *group) remove(ctx context.Context, found *scimResource) error {
	r, err := g.client.call(ctx, request{method: http.MethodDelete, path: scimGroups + "/" + url.PathEscape(found.ID)})
	if err == nil {
		err = r.errUnlessGone()
	}
	if err != nil {
		return err
	}
	left, err := g.client.byID(ctx, scimGroups, found.ID)
	if left != nil {
		return g.client.unsettled("the group %q is still there after its removal", found.DisplayName)
	}
	return err
}
