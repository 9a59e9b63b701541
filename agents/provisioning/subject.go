package provisioning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/provisioning/internal/template"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// subject is the workspace or account that a call is about, and the source of the call's placeholders.
type subject struct {
	job *job
	key string
	// id is that of a resource known to be ours, if there is one.
	id   string
	user onboarding.User
	// values grows with each reply about the resource.
	values map[string]string
}

// facts are the placeholders that come from the application.
var facts = map[string]func(*subject) string{
	"key":                         func(s *subject) string { return s.key },
	"workspace_key":               func(s *subject) string { return s.job.key },
	"company.name":                func(s *subject) string { return s.job.intake.Company.Name },
	"company.country":             func(s *subject) string { return s.job.intake.Company.Country },
	"company.region":              func(s *subject) string { return s.job.intake.Company.Region },
	"company.registration_number": func(s *subject) string { return s.job.intake.Company.RegistrationNumber },
	"company.vat_number":          func(s *subject) string { return s.job.intake.Company.VATNumber },
	"company.lei":                 func(s *subject) string { return s.job.intake.Company.LEI },
	"company.website":             func(s *subject) string { return s.job.intake.Company.Website },
	"company.address":             func(s *subject) string { return s.job.intake.Company.Address },
	"contact.name":                func(s *subject) string { return s.job.intake.Contact.Name },
	"contact.email":               func(s *subject) string { return s.job.intake.Contact.Email },
	"contact.phone":               func(s *subject) string { return s.job.intake.Contact.Phone },
	"contact.time_zone":           func(s *subject) string { return s.job.intake.Contact.TimeZone },
	"user.email":                  func(s *subject) string { return s.user.Email },
	"user.role":                   func(s *subject) string { return s.user.Role },
	"user.name":                   func(s *subject) string { return nameOf(s.user).Formatted },
	"user.given_name":             func(s *subject) string { return nameOf(s.user).Given },
	"user.family_name":            func(s *subject) string { return nameOf(s.user).Family },
}

// nameOf leaves no part empty, since many services insist on all.
func nameOf(user onboarding.User) scimName {
	name := cmp.Or(strings.TrimSpace(user.Name), user.Email)
	if i := strings.LastIndexByte(name, ' '); i > 0 {
		return scimName{Formatted: name, Given: name[:i], Family: name[i+1:]}
	}
	return scimName{Formatted: name, Given: name, Family: name}
}

// splitValue reads a placeholder of the form values.SYSTEM.NAME.
func splitValue(placeholder string) (system, name string, ok bool) {
	rest, isValue := strings.CutPrefix(placeholder, "values.")
	system, name, ok = strings.Cut(rest, ".")
	return system, name, isValue && ok
}

// parse reads one of the system's templates, and notes the values that it takes from others. One that is used after
// the resource was found may also have its id and its own values.
func (s *system) parse(kind template.Kind, text string, found bool, alsoKnown func(string) bool) (template.Template, error) {
	t, err := template.Parse(kind, text, &s.service.secrets)
	if err != nil {
		return t, err
	}
	for _, name := range t.Names() {
		from, value, isValue := splitValue(name)
		switch own := name == "id" || isValue && from == s.name; {
		case own && !found:
			return t, fmt.Errorf("uses {{%s}}, which is not known until the resource has been found", name)
		case own && isValue && !slices.Contains(s.gives, value):
			return t, fmt.Errorf("uses {{%s}}, and %q is not under values", name, value)
		case own, alsoKnown != nil && alsoKnown(name):
		case isValue:
			s.takes = append(s.takes, name)
		case facts[name] == nil:
			return t, fmt.Errorf("uses {{%s}}, which is none of id, values.SYSTEM.NAME, %s", name, strings.Join(slices.Sorted(maps.Keys(facts)), ", "))
		case strings.HasPrefix(name, "user.") && !s.perUser:
			return t, fmt.Errorf("uses {{%s}}, and a workspace has no user", name)
		}
	}
	return t, nil
}

// errAbsent says that a resource on which the subject depends does not exist. Then neither can the subject.
var errAbsent = errors.New("it has not been made")

// get returns a placeholder's value for a call to the named system.
func (s *subject) get(ctx context.Context, in, placeholder string) (string, error) {
	from, name, isValue := splitValue(placeholder)
	if !isValue {
		return facts[placeholder](s), nil
	}
	values := s.values
	if from != in {
		var err error
		if values, err = s.valuesIn(ctx, named(s.job.systems, from), name); err != nil {
			return "", err
		}
	}
	if values[name] == "" {
		return "", agents.Permanent(in+"_value_missing", fmt.Errorf(
			"%s needs {{%s}}, which %s has not given: make its look-up show that value, then retry", in, placeholder, from))
	}
	return values[name], nil
}

// valuesIn returns the values of the workspace, or of the same user's account, in another system. It looks them up
// if the named one is not on record, as after an attempt that never reported.
func (s *subject) valuesIn(ctx context.Context, other *system, name string) (map[string]string, error) {
	o, _ := s.job.known(other.name)
	there := &subject{job: s.job, key: s.job.key, values: map[string]string{}}
	if other.perUser {
		there.key, there.user, o.values = s.key, s.user, nil
		if i := slices.IndexFunc(o.accounts, func(a onboarding.Account) bool { return a.Key == s.key }); i >= 0 {
			o.values = o.accounts[i].Values
		}
	}
	if o.values[name] != "" {
		return o.values, nil
	}
	found, err := other.api.find(ctx, there)
	if err == nil && found == nil {
		err = agents.Fail(other.name+"_absent", fmt.Errorf("a call needs a value of the resource in %s: %w", other.name, errAbsent))
	}
	return there.values, err
}

// ifThere passes on a look-up's result, where nothing needs to exist.
func ifThere(r *resource, err error) (*resource, error) {
	if errors.Is(err, errAbsent) {
		return nil, nil
	}
	return r, err
}

func cloneValues(values map[string]string) map[string]string {
	clone := map[string]string{}
	maps.Copy(clone, values)
	return clone
}
