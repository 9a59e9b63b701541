package sandbox

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/elimity-com/scim"
	scimerrors "github.com/elimity-com/scim/errors"
	"github.com/elimity-com/scim/optional"
	"github.com/elimity-com/scim/schema"
	filter "github.com/scim2/filter-parser/v2"
)

// User is an account that the SCIM server holds. It checks the core schema's other attributes, and drops them.
type User struct {
	ID          string `json:"id"`
	UserName    string `json:"user_name"`
	ExternalID  string `json:"external_id"`
	DisplayName string `json:"display_name"`
	Active      bool   `json:"active"`
}

// SCIM compares user names without regard to case, and external ids exactly.
func (u User) keys() (unique, shared string) { return strings.ToLower(u.UserName), u.ExternalID }

// set takes attributes that the library has checked against the schema. A nil value removes one.
func (u *User) set(attributes scim.ResourceAttributes) {
	for name, value := range attributes {
		text, _ := value.(string)
		switch strings.ToLower(name) {
		case "username":
			u.UserName = text
		case "externalid":
			u.ExternalID = text
		case "displayname":
			u.DisplayName = text
		case "active":
			u.Active, _ = value.(bool)
		}
	}
}

func (u User) resource() scim.Resource {
	r := scim.Resource{ID: u.ID, Attributes: scim.ResourceAttributes{"userName": u.UserName, "active": u.Active}}
	if u.DisplayName != "" {
		r.Attributes["displayName"] = u.DisplayName
	}
	if u.ExternalID != "" {
		r.ExternalID = optional.NewString(u.ExternalID)
	}
	return r
}

func scimAPI(users *table[User]) (http.Handler, error) {
	return scim.NewServer(&scim.ServerArgs{
		ServiceProviderConfig: &scim.ServiceProviderConfig{SupportFiltering: true, SupportPatch: true},
		ResourceTypes: []scim.ResourceType{{
			ID: optional.NewString("User"), Name: "User", Endpoint: "/Users",
			Schema: schema.CoreUserSchema(), Handler: directory{users},
		}},
	})
}

// directory is the storage behind the SCIM server.
type directory struct{ users *table[User] }

func (d directory) Create(_ *http.Request, attributes scim.ResourceAttributes) (scim.Resource, error) {
	u, err := d.users.insert(func(id string) User {
		u := User{ID: id}
		u.set(attributes)
		return u
	})
	return u.resource(), scimError(err, "")
}

func (d directory) Get(_ *http.Request, id string) (scim.Resource, error) {
	u, err := d.users.get(id)
	return u.resource(), scimError(err, id)
}

func (d directory) GetAll(_ *http.Request, params scim.ListRequestParams) (scim.Page, error) {
	found, err := d.search(params)
	page := scim.Page{TotalResults: len(found), Resources: []scim.Resource{}}
	found = found[min(params.StartIndex-1, len(found)):]
	for _, u := range found[:min(params.Count, len(found))] {
		page.Resources = append(page.Resources, u.resource())
	}
	return page, err
}

// search answers the two filters that have an index, and refuses the rest.
func (d directory) search(params scim.ListRequestParams) ([]User, error) {
	if params.FilterValidator == nil {
		return d.users.all(), nil
	}
	test, ok := params.FilterValidator.GetFilter().(*filter.AttributeExpression)
	if !ok || test.Operator != filter.EQ {
		return nil, scimerrors.ScimErrorInvalidFilter
	}
	// The parser strips a string's quotes but leaves its escapes.
	escaped, ok := test.CompareValue.(string)
	var value string
	if !ok || json.Unmarshal([]byte(`"`+escaped+`"`), &value) != nil {
		return nil, scimerrors.ScimErrorInvalidFilter
	}
	switch strings.ToLower(test.AttributePath.AttributeName) {
	case "username":
		return d.users.byUnique(strings.ToLower(value)), nil
	case "externalid":
		return d.users.byShared(value), nil
	}
	return nil, scimerrors.ScimErrorInvalidFilter
}

func (d directory) Replace(_ *http.Request, id string, attributes scim.ResourceAttributes) (scim.Resource, error) {
	u, err := d.users.update(id, func(u *User) error {
		*u = User{ID: u.ID}
		u.set(attributes)
		return nil
	})
	return u.resource(), scimError(err, id)
}

func (d directory) Patch(_ *http.Request, id string, operations []scim.PatchOperation) (scim.Resource, error) {
	u, err := d.users.update(id, func(u *User) error {
		for _, op := range operations {
			if op.Path != nil {
				u.set(scim.ResourceAttributes{op.Path.AttributePath.AttributeName: op.Value})
			} else if attributes, ok := op.Value.(map[string]any); ok {
				u.set(attributes)
			}
		}
		if u.UserName == "" {
			return scimerrors.ScimErrorInvalidValue
		}
		return nil
	})
	return u.resource(), scimError(err, id)
}

func (d directory) Delete(_ *http.Request, id string) error { return scimError(d.users.remove(id), id) }

func scimError(err error, id string) error {
	switch {
	case errors.Is(err, errTaken):
		return scimerrors.ScimErrorUniqueness
	case errors.Is(err, errNoRow):
		return scimerrors.ScimErrorResourceNotFound(id)
	}
	return err
}
