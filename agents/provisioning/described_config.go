package provisioning

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/usher-onboarding/usher/agents/provisioning/internal/template"
)

const (
	defaultPollEvery   = time.Second
	defaultPollTimeout = 30 * time.Second
)

var methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// call is a Call that has been read. It is nil where none is described.
type call struct {
	name, method string
	path, body   template.Template
	headers      map[string]template.Template
	item, list   string
}

// uses lists the call's placeholders.
func (c *call) uses() (names []string) {
	if c == nil {
		return nil
	}
	for _, t := range append(slices.Collect(maps.Values(c.headers)), c.path, c.body) {
		names = append(names, t.Names()...)
	}
	return names
}

// describe reads a system's description. Its errors start with the key at fault.
func (s *system) describe(c System) (d *described, err error) {
	d = &described{service: s.service, perUser: s.perUser, fields: c.Fields, states: c.States, values: c.Values, poll: c.Poll}
	d.fields.ID = cmp.Or(c.Fields.ID, "id")
	d.poll.Every, d.poll.Timeout = cmp.Or(c.Poll.Every, defaultPollEvery), cmp.Or(c.Poll.Timeout, defaultPollTimeout)
	for role, word := range c.Roles {
		put(&d.roles, strings.ToLower(role), word)
	}
	for _, each := range []struct {
		name  string
		given Call
		into  **call
	}{
		{"look_up", c.Calls.LookUp, &d.calls.lookUp}, {"read", c.Calls.Read, &d.calls.read}, {"create", c.Calls.Create, &d.calls.create},
		{"activate", c.Calls.Activate, &d.calls.activate}, {"update", c.Calls.Update, &d.calls.update},
		{"suspend", c.Calls.Suspend, &d.calls.suspend}, {"remove", c.Calls.Remove, &d.calls.remove},
	} {
		if *each.into, err = s.readCall(each.name, each.given); err != nil {
			return nil, fmt.Errorf("calls.%s.%w", each.name, err)
		}
	}
	if c.Poll.Path != "" {
		if d.pollPath, err = s.parse(template.URL, c.Poll.Path, false, func(name string) bool { return strings.HasPrefix(name, replyPrefix) }); err != nil {
			return nil, fmt.Errorf("poll.path: %w", err)
		}
	}
	return d, d.check()
}

func (s *system) readCall(name string, given Call) (c *call, err error) {
	if given.Request+given.Body+given.Item+given.List == "" && len(given.Headers) == 0 {
		return nil, nil
	}
	method, path, _ := strings.Cut(strings.TrimSpace(given.Request), " ")
	c = &call{name: name, method: strings.ToUpper(method), item: given.Item, list: given.List}
	found := name != "look_up" && name != "create"
	switch {
	case !slices.Contains(methods, c.method):
		return nil, errors.New("request: give a method and a path, like GET /tenants/{{id}}")
	case c.list != "" && (name != "look_up" || c.item != ""):
		return nil, errors.New("list: only a look-up has one, and then no item")
	}
	if c.path, err = s.parse(template.URL, strings.TrimSpace(path), found, nil); err != nil {
		return nil, fmt.Errorf("request: %w", err)
	}
	if c.body, err = s.parse(template.JSON, strings.TrimSpace(given.Body), found, nil); err != nil {
		return nil, fmt.Errorf("body: %w", err)
	}
	for _, header := range slices.Sorted(maps.Keys(given.Headers)) {
		if !httpguts.ValidHeaderFieldName(header) {
			return nil, errors.New("headers: one has a name that HTTP does not allow")
		}
		t, err := s.parse(template.Header, given.Headers[header], found, nil)
		if err != nil {
			return nil, fmt.Errorf("headers.%s: %w", header, err)
		}
		put(&c.headers, header, t)
		s.service.noteCredential(header, given.Headers[header])
	}
	return c, nil
}

// check refuses a description under which a resource could be made twice, or never be found or undone.
func (d *described) check() error {
	by := d.calls.lookUp.uses()
	all := slices.Concat(by, d.calls.create.uses(), d.calls.activate.uses(), d.calls.update.uses())
	for _, rule := range []struct {
		holds bool
		fault string
	}{
		{d.calls.lookUp != nil, "calls.look_up: it is needed, to find what an earlier attempt has made"},
		{d.calls.create != nil, "calls.create: it is needed"},
		{d.calls.suspend != nil || d.calls.remove != nil, "calls: an undo needs suspend or remove"},
		{d.calls.create != nil && slices.Contains(append(d.calls.create.path.Names(), d.calls.create.body.Names()...), "key"),
			"calls.create: its path or body must give the system {{key}} to store"},
		{d.fields.Key != "", "fields.key: say where a resource shows the {{key}} that it was made with"},
		{slices.Contains(by, "key") || slices.Contains(by, "user.email") || !d.perUser && slices.Contains(by, "workspace_key"),
			"calls.look_up: it must search by {{key}}, or for users by {{user.email}}"},
		{!d.perUser || d.fields.Email != "", "fields.email: say where an account shows its address"},
		{!d.perUser || d.calls.read != nil || slices.Contains(by, "key"), "calls.read: it is needed, to find an account whose address was changed in the system"},
		{d.fields.Status != "" || d.calls.activate == nil && d.calls.suspend == nil, "fields.status: it is needed, to read back activate and suspend"},
		{(d.fields.Status != "") == (len(d.states.Active) > 0), "states.active: list the words in fields.status that mean active, or give neither"},
		{len(d.states.Suspended) > 0 || d.calls.suspend == nil && (d.calls.activate == nil || d.perUser), "states.suspended: list the words that mean suspended"},
		{len(d.roles) > 0 || !slices.Contains(all, "user.role"), "roles: list the roles that a client may ask for, with the system's word for each"},
		{d.poll.Every > 0 && d.poll.Timeout > 0, "poll: every and timeout must be longer than nothing"},
		{(d.poll.Status != "") == (len(d.poll.Done) > 0) && (d.poll.Status != "" || d.poll.Path+d.poll.Item == "" && len(d.poll.Failed) == 0),
			"poll.status: to follow a job, give both status and done"},
		{!slices.ContainsFunc(slices.Collect(maps.Keys(d.values)), func(name string) bool { return !namePattern.MatchString(name) || d.values[name] == "" }),
			"values: give each a name of lower-case letters, digits and underscores, and a path"},
	} {
		if !rule.holds {
			return errors.New(rule.fault)
		}
	}
	return nil
}

// details are the facts that the system is given, less those that never change for one resource.
func (d *described) details() []string {
	names := slices.DeleteFunc(slices.Concat(d.calls.create.uses(), d.calls.update.uses()), func(name string) bool {
		return facts[name] == nil || name == "key" || name == "workspace_key" || name == "user.email"
	})
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
