package provisioning

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

const (
	userSchema  = "urn:ietf:params:scim:schemas:core:2.0:User"
	patchSchema = "urn:ietf:params:scim:api:messages:2.0:PatchOp"
)

// scimClient speaks SCIM 2.0. Its service is nil when none is configured.
type scimClient struct{ *service }

// scimUser is what the agent reads of an account.
type scimUser struct {
	ID         string `json:"id"`
	UserName   string `json:"userName"`
	ExternalID string `json:"externalId"`
	// Active is a boolean, or a string such as "False" from some services.
	Active json.RawMessage `json:"active"`
}

func (u scimUser) whole() bool { return u.ID != "" && u.UserName != "" }

// active is true also for a service without the attribute, since it cannot switch an account off.
func (u scimUser) active() bool {
	active, err := strconv.ParseBool(strings.Trim(string(u.Active), `"`))
	return active || err != nil
}

type scimList struct {
	Total     *int       `json:"totalResults"`
	Resources []scimUser `json:"Resources"`
}

func (l scimList) whole() bool {
	return l.Total != nil && !slices.ContainsFunc(l.Resources, func(u scimUser) bool { return !u.whole() })
}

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

type scimPatch struct {
	Schemas    []string       `json:"schemas"`
	Operations []activeChange `json:"Operations"`
}

type activeChange struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value bool   `json:"value"`
}

// byName returns the account with the user name, or nil.
func (c scimClient) byName(ctx context.Context, name string) (*scimUser, error) {
	return c.search(ctx, "userName", name, func(u scimUser) bool { return strings.EqualFold(u.UserName, name) })
}

// byKey returns the account with the external id, or nil.
func (c scimClient) byKey(ctx context.Context, key string) (*scimUser, error) {
	return c.search(ctx, "externalId", key, func(u scimUser) bool { return u.ExternalID == key })
}

// search checks each result with matches, since some services ignore a filter.
func (c scimClient) search(ctx context.Context, attribute, value string, matches func(scimUser) bool) (*scimUser, error) {
	quoted, err := jsontext.AppendQuote(nil, value)
	if err != nil {
		return nil, err
	}
	// Not every service reads a plus as a space.
	filter := strings.ReplaceAll(url.QueryEscape(attribute+" eq "+string(quoted)), "+", "%20")
	r, err := c.call(ctx, http.MethodGet, "/Users?filter="+filter, nil)
	if err != nil {
		return nil, err
	}
	if r.Status == http.StatusNotFound {
		return nil, c.checkURL(ctx)
	}
	if attribute == "externalId" && r.Status == http.StatusBadRequest {
		return nil, nil // some services filter by userName alone
	}
	list, err := decode[scimList](r)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(list.Resources, matches); i >= 0 {
		return &list.Resources[i], nil
	}
	return nil, nil
}

// checkURL tells the 404 that some services send for an empty search from that of a wrong URL, which would
// otherwise let an undo report accounts as gone.
func (c scimClient) checkURL(ctx context.Context) error {
	r, err := c.call(ctx, http.MethodGet, "/Users?count=1", nil)
	if err == nil && r.Status == http.StatusNotFound {
		r, err = c.call(ctx, http.MethodGet, "/ServiceProviderConfig", nil)
	}
	if err != nil {
		return err
	}
	return r.err()
}

// byID returns the account with the id, or nil.
func (c scimClient) byID(ctx context.Context, id string) (*scimUser, error) {
	r, err := c.call(ctx, http.MethodGet, "/Users/"+url.PathEscape(id), nil)
	if err != nil || r.Status == http.StatusNotFound {
		return nil, err
	}
	u, err := decode[scimUser](r)
	return &u, err
}

// create makes an active account. If its name was taken meanwhile, it returns the holder, whoever made that.
func (c scimClient) create(ctx context.Context, key string, user onboarding.User) (u *scimUser, made bool, err error) {
	name := cmp.Or(strings.TrimSpace(user.Name), user.Email)
	given, family := name, name // many services insist on both
	if i := strings.LastIndexByte(name, ' '); i > 0 {
		given, family = name[:i], name[i+1:]
	}
	r, err := send(ctx, c.service, http.MethodPost, "/Users", newUser{
		Schemas: []string{userSchema}, UserName: user.Email, ExternalID: key, Active: true,
		DisplayName: name, Name: scimName{Formatted: name, Given: given, Family: family},
		Emails: []scimEmail{{Value: user.Email, Type: "work", Primary: true}},
	})
	if err != nil {
		return nil, false, err
	}
	if r.Status == http.StatusConflict {
		if holder, err := c.byName(ctx, user.Email); holder != nil || err != nil {
			return holder, false, err
		}
	}
	created, err := decode[scimUser](r)
	return &created, true, err
}

// setActive switches an account on or off, and reads it back, since some services ignore the change.
// It returns nil for an account that was to be switched off and is gone, which is how others do it.
func (c scimClient) setActive(ctx context.Context, u *scimUser, active bool) (*scimUser, error) {
	if u.active() == active {
		return u, nil
	}
	r, err := send(ctx, c.service, http.MethodPatch, "/Users/"+url.PathEscape(u.ID), scimPatch{
		Schemas: []string{patchSchema}, Operations: []activeChange{{Op: "replace", Path: "active", Value: active}},
	})
	if err != nil {
		return nil, err
	}
	if err := r.err(); err != nil && r.Status != http.StatusNotFound {
		return nil, err
	}
	after, err := c.byID(ctx, u.ID)
	if err != nil {
		return nil, err
	}
	if (after != nil && after.active()) != active {
		return nil, c.unsettled("the account " + strconv.Quote(u.UserName) + " does not show active=" + strconv.FormatBool(active) + " after the change")
	}
	return after, nil
}
