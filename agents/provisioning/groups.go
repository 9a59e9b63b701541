package provisioning

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents/provisioning/internal/template"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// anyRole stands for every role under groups, and for any other under roles.
const anyRole = "*"

// groupRule is a group and the roles that belong in it. A name with a placeholder is that of the client's own group.
type groupRule struct {
	text  string
	name  template.Template
	roles []string
}

func (s *system) readGroups(byRole map[string][]string) (rules []groupRule, err error) {
	for _, role := range slices.Sorted(maps.Keys(byRole)) {
		for _, text := range byRole[role] {
			i := slices.IndexFunc(rules, func(r groupRule) bool { return r.text == text })
			if i < 0 {
				name, err := s.parse(template.Text, text, false, nil)
				if err == nil && (strings.TrimSpace(text) == "" || strings.Contains(text, "${") ||
					slices.ContainsFunc(name.Names(), func(n string) bool { return strings.HasPrefix(n, "user.") })) {
					err = errors.New("needs a name that has no secret and nothing about one user")
				}
				if err != nil {
					return nil, fmt.Errorf("groups.%s: %w", role, err)
				}
				i, rules = len(rules), append(rules, groupRule{text: text, name: name})
			}
			rules[i].roles = append(rules[i].roles, strings.ToLower(role))
		}
	}
	return rules, nil
}

// group is one group as a job works on it. It starts as the state records it, or with no status.
type group struct {
	onboarding.Group
	client scimClient
	// rule is nil for a recorded group that is no longer configured.
	rule *groupRule
	// wanted is the name that it should have.
	wanted string
}

// eachGroup works on the configured and the recorded groups, and records the outcome.
func (w *work) eachGroup(ctx context.Context, undo bool, do func(*group) error) error {
	client, ok := w.system.api.(scimClient)
	if !ok {
		return nil
	}
	var groups []*group
	for _, recorded := range w.groups {
		recorded.Members = slices.Clone(recorded.Members)
		groups = append(groups, &group{Group: recorded, client: client, wanted: recorded.Name})
	}
	s := &subject{job: w.job, key: w.key}
	for _, rule := range w.system.groups {
		key := w.keyFor("group " + rule.text)
		name, err := rule.name.Fill(func(name string) (string, error) { return s.get(ctx, w.system.name, name) })
		if err != nil && (!undo || !errors.Is(err, errAbsent)) { // an undo can do with the key
			return err
		}
		i := slices.IndexFunc(groups, func(g *group) bool { return g.Key == key })
		if i < 0 {
			i, groups = len(groups), append(groups, &group{Group: onboarding.Group{Key: key, Shared: len(rule.name.Names()) == 0}, client: client})
		}
		groups[i].rule, groups[i].wanted = &rule, name
	}
	w.groups = nil
	for _, g := range groups {
		if err := do(g); err != nil {
			return err
		}
		if g.Status != "" {
			w.groups = append(w.groups, g.Group)
		}
	}
	return nil
}

// fillGroups brings the groups in line with the seats that have changed. It touches no other member.
func (w *work) fillGroups(ctx context.Context, seats []*seat) error {
	return w.eachGroup(ctx, false, func(g *group) error {
		var in, out []*seat
		for _, s := range seats {
			switch {
			case !s.changed || s.ID == "" || s.Status == onboarding.Removed:
			case s.wanted && g.rule != nil && (slices.Contains(g.rule.roles, s.Role) || slices.Contains(g.rule.roles, anyRole)):
				in = append(in, s)
			case g.rule != nil || !s.wanted:
				out = append(out, s)
			}
		}
		if len(in)+len(out) == 0 && (g.Status == "" || g.Name == g.wanted) {
			return nil
		}
		found, err := g.find(ctx)
		if err == nil && found == nil && len(in) > 0 {
			found, err = g.create(ctx)
		}
		// With two corrections, an attempt that never reported may have given it a name that is no longer wanted.
		if err == nil && found != nil && !g.Shared && found.DisplayName != g.wanted && (g.Name != g.wanted || w.corrections > 1) {
			found, err = g.rename(ctx, found)
		}
		if err != nil || found == nil {
			return err
		}
		if g.Shared { // after a crash, nothing would show whether an account from before had been a member all along
			in = slices.DeleteFunc(in, func(s *seat) bool {
				if s.Existing && !found.has(s.ID) {
					s.ByHand = true
					w.ask("These users of {company} have an account from before, which Usher does not change. Add each to its group if they may have that role:",
						fmt.Sprintf("%s, group %q", s.describe(), g.wanted))
				}
				return s.Existing
			})
			out = slices.DeleteFunc(out, func(s *seat) bool { return s.Existing })
		}
		if len(in) > 0 || g.Status != "" || !g.Shared {
			g.ID, g.Name, g.Status = found.ID, g.wanted, onboarding.Active
		}
		return g.setMembers(ctx, found, in, out)
	})
}

// emptyGroups removes the client's own groups, and takes the accounts that it made out of shared ones.
func (w *work) emptyGroups(ctx context.Context, own []*seat) error {
	return w.eachGroup(ctx, true, func(g *group) error {
		if g.Shared && len(own) == 0 {
			return nil
		}
		found, err := g.find(ctx)
		switch {
		case err != nil:
			return err
		case found != nil && g.Shared:
			return g.setMembers(ctx, found, nil, own)
		case found != nil:
			g.ID, g.Name, err = found.ID, found.DisplayName, g.remove(ctx, found)
		}
		if g.ID != "" {
			g.Status, g.Members = onboarding.Removed, nil
		}
		return err
	})
}
