package provisioning

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-onboarding/usher/agents/provisioning/internal/template"
)

const (
	patchSchema = "urn:ietf:params:scim:api:messages:2.0:PatchOp"
	scimUsers   = "/Users"
	scimGroups  = "/Groups"
)

// scimClient speaks SCIM 2.0.
type scimClient struct{ *service }

// scimResource is what the agent reads of a user or a group.
type scimResource struct {
	ID          string `json:"id"`
	ExternalID  string `json:"externalId"`
	UserName    string `json:"userName"`
	DisplayName string `json:"displayName"`
	// Active is a boolean, or a string such as "False" from some services.
	Active  json.RawMessage `json:"active"`
	Members []scimMember    `json:"members"`
}

type scimMember struct {
	Value string `json:"value"`
}

func (r scimResource) whole() bool { return r.ID != "" && r.UserName+r.DisplayName != "" }

// active is true also for a service without the attribute, since it cannot switch an account off.
func (r scimResource) active() bool {
	active, err := strconv.ParseBool(strings.Trim(string(r.Active), `"`))
	return active || err != nil
}

type scimList struct {
	Total     *int           `json:"totalResults"`
	Resources []scimResource `json:"Resources"`
}

func (l scimList) whole() bool {
	return l.Total != nil && !slices.ContainsFunc(l.Resources, func(r scimResource) bool { return !r.whole() })
}

type scimPatch struct {
	Schemas    []string     `json:"schemas"`
	Operations []scimChange `json:"Operations"`
}

type scimChange struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

func replaceText(path, value string) scimChange {
	return scimChange{Op: "replace", Path: path, Value: json.RawMessage(template.Quote(value))}
}

func send[T any](ctx context.Context, c scimClient, method, path string, body T) (reply, error) {
	raw, err := json.Marshal(body)
	if err != nil {
		return reply{}, err
	}
	return c.call(ctx, request{method: method, path: path, body: raw})
}

func decode[T interface{ whole() bool }](r reply) (*T, error) {
	if err := r.err(); err != nil {
		return nil, err
	}
	var body T
	if json.Unmarshal(r.Body, &body) != nil || !body.whole() {
		return nil, r.unexpected("SCIM resource or list")
	}
	return &body, nil
}

// byName returns the user or group with the name, or nil.
func (c scimClient) byName(ctx context.Context, kind, name string) (*scimResource, error) {
	if kind == scimGroups {
		return c.search(ctx, kind, "displayName", name, func(g scimResource) bool { return strings.EqualFold(g.DisplayName, name) })
	}
	return c.search(ctx, kind, "userName", name, func(u scimResource) bool { return strings.EqualFold(u.UserName, name) })
}

// byKey returns the user or group with the external id, or nil.
func (c scimClient) byKey(ctx context.Context, kind, key string) (*scimResource, error) {
	return c.search(ctx, kind, "externalId", key, func(r scimResource) bool { return r.ExternalID == key })
}

// search checks each result with matches, since some services ignore a filter.
func (c scimClient) search(ctx context.Context, kind, attribute, value string, matches func(scimResource) bool) (*scimResource, error) {
	r, err := c.get(ctx, kind+"?filter="+template.Query(attribute+" eq "+template.Quote(value)))
	if err != nil {
		return nil, err
	}
	if r.Status == http.StatusNotFound {
		return nil, c.checkURL(ctx)
	}
	if attribute == "externalId" && r.Status == http.StatusBadRequest {
		return nil, nil // some services filter by name alone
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
	r, err := c.get(ctx, scimUsers+"?count=1")
	if err == nil && r.Status == http.StatusNotFound {
		r, err = c.get(ctx, "/ServiceProviderConfig")
	}
	if err != nil {
		return err
	}
	return r.err()
}

// byID returns the user or group with the id, or nil.
func (c scimClient) byID(ctx context.Context, kind, id string) (*scimResource, error) {
	r, err := c.get(ctx, kind+"/"+url.PathEscape(id))
	if err != nil || r.gone() {
		return nil, err
	}
	return decode[scimResource](r)
}

// post makes a user or a group, and reads it back. If its name was taken meanwhile, it returns the holder, whoever
// made that.
func post[T any](ctx context.Context, c scimClient, kind, name string, body T) (found *scimResource, made bool, err error) {
	r, err := send(ctx, c, http.MethodPost, kind, body)
	if err != nil {
		return nil, false, err
	}
	if r.Status == http.StatusConflict {
		if holder, err := c.byName(ctx, kind, name); holder != nil || err != nil {
			return holder, false, err
		}
	}
	if found, err = decode[scimResource](r); err == nil {
		found, err = c.byID(ctx, kind, found.ID)
	}
	if err == nil && found == nil {
		err = c.unsettled("%q is not there after its creation", name)
	}
	return found, true, err
}

// patch changes a user or a group, and reads it back, since some services ignore a change. It returns nil for one that is gone.
func (c scimClient) patch(ctx context.Context, kind, id string, changes ...scimChange) (*scimResource, error) {
	r, err := send(ctx, c, http.MethodPatch, kind+"/"+url.PathEscape(id), scimPatch{[]string{patchSchema}, changes})
	if err == nil {
		err = r.errUnlessGone()
	}
	if err != nil {
		return nil, err
	}
	return c.byID(ctx, kind, id)
}
