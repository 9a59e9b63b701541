package provisioning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// The systems that have settings of their own. They also hold the work of a person, where no system of their kind is
// configured.
const (
	mainAccounts  = "scim"
	mainWorkspace = "workspace"
)

// system is one place in which resources are made.
type system struct {
	name    string
	perUser bool
	// service and api are nil where a person does the work.
	service *service
	api     connector
	// staged says that a workspace is made before approval, since it can be kept suspended until then.
	staged bool
	// onlyRemoves says that a workspace cannot be suspended, so that its undo must wait for its turn to be removed.
	onlyRemoves bool
	groups      []groupRule
	// gives lists the names of its values, takes the placeholders for others' values, and after the systems before it.
	gives, takes, after []string
}

// connector is what the agent needs of a system. Each change is read back before it returns.
type connector interface {
	// find returns the resource with the subject's key, or else the holder of its address, or nil.
	find(context.Context, *subject) (*resource, error)
	// findRenamed returns the subject's own account under another address, or nil.
	findRenamed(context.Context, *subject) (*resource, error)
	// create returns the resource that it made, or the one that it met in a conflict.
	create(context.Context, *subject) (r *resource, made bool, err error)
	// bring gives a resource a status. Where the system has no such status, Suspended and Removed stand in for each
	// other. It returns nil for a resource that is gone.
	bring(context.Context, *subject, *resource, onboarding.ResourceStatus) (*resource, error)
	// update sends the subject's details, or returns errNoUpdate.
	update(context.Context, *subject, *resource) (*resource, error)
	// details lists the placeholders that make up those details.
	details() []string
	probe(context.Context) error
}

// probeKey is the key of no resource, which a probe looks up.
const probeKey = "usher-doctor"

var errNoUpdate = errors.New("the system has no call for an update")

// resource is a workspace or an account as its system shows it.
type resource struct {
	id, key, email, name, role, url string
	// status is empty while a change is under way.
	status onboarding.ResourceStatus
}

// part is the part of a step to which the system belongs.
func (s *system) part() string {
	if s.perUser {
		return onboarding.PartAccounts
	}
	return onboarding.PartWorkspace
}

// A system's name begins its reason codes, and may be a part's.
var namePattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)

// newSystems returns the configured systems in the order of their names.
func newSystems(config Config) (systems []*system, err error) {
	var faults []error
	add := func(name, setting string, c System) {
		s, err := newSystem(name, setting, c)
		if err != nil {
			faults = append(faults, fmt.Errorf("%s.%w", setting, err))
			return
		}
		systems = append(systems, s)
	}
	for _, short := range []struct {
		name string
		System
	}{{mainAccounts, config.SCIM}, {mainWorkspace, config.Workspace}} {
		_, twice := config.Systems[short.name]
		switch short.Type = cmp.Or(short.Type, short.name); {
		case strings.TrimSpace(short.URL) == "":
		case twice:
			faults = append(faults, fmt.Errorf("provisioning.%s: it is also in provisioning.systems: keep one", short.name))
		default:
			add(short.name, "provisioning."+short.name, short.System)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(config.Systems)) {
		if !namePattern.MatchString(name) || name == onboarding.PartAccounts {
			faults = append(faults, fmt.Errorf("provisioning.systems: %q cannot name a system: "+
				"use up to 40 lower-case letters, digits and underscores, and not the word accounts", name))
			continue
		}
		add(name, "provisioning.systems."+name, config.Systems[name])
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	slices.SortFunc(systems, func(a, b *system) int { return strings.Compare(a.name, b.name) })
	return systems, link(systems)
}

// newSystem's errors start with the key at fault.
func newSystem(name, setting string, c System) (s *system, err error) {
	s = &system{name: name, perUser: c.Type != TypeWorkspace, after: slices.Clone(c.After), gives: slices.Sorted(maps.Keys(c.Values))}
	hasCalls := !reflect.ValueOf(c.Calls).IsZero()
	describes := hasCalls || c.Fields != Fields{} || !reflect.ValueOf(c.States).IsZero() || len(c.Roles) > 0
	switch {
	case !slices.Contains([]string{TypeSCIM, TypeUsers, TypeWorkspace}, c.Type):
		return nil, errors.New("type: give scim, users or workspace")
	case name == mainWorkspace && s.perUser, name == mainAccounts && !s.perUser:
		return nil, fmt.Errorf("type: the name %s is kept for another type of system", name)
	case c.Type == TypeSCIM && (describes || len(c.Values) > 0):
		return nil, errors.New("type: a SCIM system has no calls, fields, states, values or roles")
	case c.Type != TypeSCIM && len(c.Groups) > 0:
		return nil, errors.New("groups: only a SCIM system has them: use roles")
	case c.Type == TypeWorkspace && !describes:
		c = c.withWorkspaceAPI()
	}
	if s.service, err = newService(name, setting, c); err != nil {
		return nil, err
	}
	if c.Type == TypeSCIM {
		s.api = scimClient{s.service}
		s.groups, err = s.readGroups(c.Groups)
		return s, err
	}
	s.staged = !s.perUser && c.Calls.Activate.Request != ""
	s.onlyRemoves = c.Calls.Suspend.Request == ""
	s.api, err = s.describe(c)
	return s, err
}

// link makes each system come after those whose values it takes, and checks that they can all be done in that order.
func link(systems []*system) error {
	for _, s := range systems {
		for _, placeholder := range s.takes {
			from, value, _ := splitValue(placeholder)
			other := named(systems, from)
			if other == nil || !slices.Contains(other.gives, value) {
				return fmt.Errorf("%s: it uses {{%s}}, and no system %q has %q under values", s.service.setting, placeholder, from, value)
			}
			s.after = append(s.after, from)
		}
		s.after = slices.Compact(slices.Sorted(slices.Values(s.after)))
		for _, name := range s.after {
			switch other := named(systems, name); {
			case other == nil:
				return fmt.Errorf("%s.after: there is no system %q", s.service.setting, name)
			case !s.perUser && other.perUser, s.staged && !other.staged:
				return fmt.Errorf("%s: it cannot come after %q, which is made later", s.service.setting, name)
			}
		}
	}
	for waiting := slices.Clone(systems); len(waiting) > 0; {
		i := slices.IndexFunc(waiting, func(s *system) bool {
			return !slices.ContainsFunc(s.after, func(name string) bool { return named(waiting, name) != nil })
		})
		if i < 0 {
			return fmt.Errorf("%s: the systems that it comes after wait for each other in a circle", waiting[0].service.setting)
		}
		waiting = slices.Delete(waiting, i, i+1)
	}
	return nil
}

func named(systems []*system, name string) *system {
	if i := slices.IndexFunc(systems, func(s *system) bool { return s.name == name }); i >= 0 {
		return systems[i]
	}
	return nil
}

// withManual adds the systems that a person looks after: those that hold recorded resources and are not configured,
// and one for a kind of which there is none.
func withManual(configured []*system, recorded onboarding.Provisioning) []*system {
	systems := slices.Clone(configured)
	add := func(name string, perUser bool) {
		if named(systems, name) == nil {
			systems = append(systems, &system{name: name, perUser: perUser, staged: !perUser})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(recorded.Accounts)) {
		add(name, true)
	}
	for _, name := range slices.Sorted(maps.Keys(recorded.Workspaces)) {
		add(name, false)
	}
	if !slices.ContainsFunc(systems, func(s *system) bool { return s.perUser }) {
		add(mainAccounts, true)
	}
	if recorded.Workspace != nil || !slices.ContainsFunc(systems, func(s *system) bool { return !s.perUser }) {
		add(mainWorkspace, false)
	}
	return systems
}
