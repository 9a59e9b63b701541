package provisioning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/provisioning/internal/template"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// described is the connector for an HTTP API that the configuration describes.
type described struct {
	*service
	calls struct{ lookUp, read, create, activate, update, suspend, remove *call }

	perUser       bool
	fields        Fields
	states        States
	values, roles map[string]string
	poll          Poll
	pollPath      template.Template
}

// source gives the values of a call's placeholders.
type source func(name string) (string, error)

func (d *described) sourceFor(ctx context.Context, s *subject, id string) source {
	return func(name string) (string, error) {
		switch name {
		case "id":
			return id, nil
		case "user.role":
			return d.roleOf(s)
		}
		return s.get(ctx, d.name, name)
	}
}

// roleOf never passes on the client's own word, which could name a role that is not on offer.
func (d *described) roleOf(s *subject) (string, error) {
	if word := cmp.Or(d.roles[s.user.Role], d.roles[anyRole]); word != "" {
		return word, nil
	}
	return "", agents.Permanent(d.name+"_unknown_role", fmt.Errorf(
		"%q has the role %q, which %s.roles does not list: correct the application, or list it and retry", s.user.Email, s.user.Role, d.setting))
}

func (d *described) fill(t template.Template, from source) (string, error) {
	text, err := t.Fill(from)
	if errors.Is(err, template.ErrUnfit) {
		err = agents.Permanent(d.name+"_bad_value", fmt.Errorf("%s: %w", d.setting, err))
	}
	return text, err
}

func (d *described) send(ctx context.Context, c *call, from source) (reply, error) {
	path, pathErr := d.fill(c.path, from)
	body, bodyErr := d.fill(c.body, from)
	req, err := request{method: c.method, path: path, body: []byte(body), header: http.Header{}}, cmp.Or(pathErr, bodyErr)
	for name, t := range c.headers {
		value, headerErr := d.fill(t, from)
		req.header.Set(name, value)
		err = cmp.Or(err, headerErr)
	}
	if err != nil {
		return reply{}, err
	}
	return d.call(ctx, req)
}

// look makes a look-up or a read. It checks each result, since some services ignore a query.
func (d *described) look(ctx context.Context, c *call, s *subject, id string) (*resource, error) {
	r, err := d.send(ctx, c, d.sourceFor(ctx, s, id))
	if err != nil {
		return nil, err
	}
	items, err := c.items(r)
	if err != nil {
		return nil, err
	}
	var best *resource
	var bestItem node
	for _, item := range items {
		found, err := d.resourceIn(r, item)
		if err != nil {
			return nil, err
		}
		ours := found.key == s.key || found.id == cmp.Or(id, s.id)
		if found.status != onboarding.Removed && (ours || best == nil && d.perUser && strings.EqualFold(found.email, s.user.Email)) {
			if best, bestItem = found, item; ours {
				break
			}
		}
	}
	if best == nil {
		return nil, nil
	}
	return best, d.keepValues(r, bestItem, s)
}

func (d *described) find(ctx context.Context, s *subject) (*resource, error) {
	return d.look(ctx, d.calls.lookUp, s, "")
}

func (d *described) findRenamed(ctx context.Context, s *subject) (*resource, error) {
	if d.calls.read == nil || s.id == "" {
		return nil, nil
	}
	return d.look(ctx, d.calls.read, s, s.id)
}

// again looks at a resource that has been found before.
func (d *described) again(ctx context.Context, s *subject, r *resource) (*resource, error) {
	return d.look(ctx, cmp.Or(d.calls.read, d.calls.lookUp), s, r.id)
}

func (d *described) create(ctx context.Context, s *subject) (found *resource, made bool, err error) {
	r, err := d.send(ctx, d.calls.create, d.sourceFor(ctx, s, ""))
	if err != nil {
		return nil, false, err
	}
	if r.Status == http.StatusConflict {
		if holder, err := d.find(ctx, s); holder != nil || err != nil {
			return holder, false, err
		}
	}
	if err = d.follow(ctx, d.calls.create, r, s); errors.Is(err, errLate) {
		if slow, _ := d.find(ctx, s); slow != nil {
			return nil, false, err // the next attempt will find it, and wait on
		}
	} else if err == nil {
		err = d.wait(ctx, func() (shown bool, err error) {
			found, err = d.find(ctx, s)
			return found != nil, err
		}, r.Status == http.StatusAccepted)
	}
	if errors.Is(err, errLate) || err == nil && found.key == "" { // another attempt would make another, or take it for a stranger's
		err = agents.Permanent(d.name+"_not_shown", fmt.Errorf(
			"%s accepted the creation of %s, and its look-up does not show that key: check the system, and calls.look_up and fields.key under %s, before you retry",
			d.name, s.key, d.setting))
	}
	return found, err == nil && found.key == s.key, err
}

func (d *described) bring(ctx context.Context, s *subject, r *resource, status onboarding.ResourceStatus) (*resource, error) {
	first := r
	if r.status == "" {
		if err := d.wait(ctx, func() (settled bool, err error) {
			r, err = d.again(ctx, s, first)
			return r == nil || r.status != "", err
		}, false); err != nil {
			return nil, err
		}
	}
	c := d.calls.activate
	switch {
	case r == nil && status == onboarding.Active:
		return nil, d.unsettled("%s has gone while it was being made", s.key)
	case r == nil, r.status == status:
		return r, nil
	case status == onboarding.Active && c == nil:
		return nil, agents.Permanent(d.name+"_not_active", fmt.Errorf(
			"%s is suspended in %s, and %s.calls has no activate: activate it there, then retry", s.key, d.name, d.setting))
	case status == onboarding.Active:
	case status == onboarding.Suspended && d.calls.suspend != nil, d.calls.remove == nil:
		c, status = d.calls.suspend, onboarding.Suspended
	default:
		c, status = d.calls.remove, onboarding.Removed
	}
	if r.status == status {
		return r, nil
	}
	return d.apply(ctx, c, s, r, func(after *resource) bool {
		return after == nil && status != onboarding.Active || after != nil && after.status == status
	})
}

func (d *described) update(ctx context.Context, s *subject, r *resource) (*resource, error) {
	if d.calls.update == nil {
		return nil, errNoUpdate
	}
	name, role := s.job.intake.Company.Name, cmp.Or(d.roles[s.user.Role], d.roles[anyRole])
	if d.perUser {
		name = nameOf(s.user).Formatted
	}
	return d.apply(ctx, d.calls.update, s, r, func(after *resource) bool {
		return after != nil && cmp.Or(after.name, name) == name && (role == "" || cmp.Or(after.role, role) == role)
	})
}

// apply makes a change, and reads the resource back until it shows it. Only a change that is under way is waited for.
func (d *described) apply(ctx context.Context, c *call, s *subject, before *resource, shows func(*resource) bool) (after *resource, err error) {
	r, err := d.send(ctx, c, d.sourceFor(ctx, s, before.id))
	if err == nil && (!r.gone() || !shows(nil)) {
		err = d.follow(ctx, c, r, s)
	}
	if err != nil {
		return nil, err
	}
	accepted := r.Status == http.StatusAccepted
	err = d.wait(ctx, func() (ended bool, err error) {
		after, err = d.again(ctx, s, before)
		underWay := after != nil && after.status == ""
		return !underWay && (shows(after) || !accepted), err
	}, accepted)
	if err == nil && !shows(after) {
		err = d.unsettled("%s does not show the change after the call %s", s.key, c.name)
	}
	return after, err
}

func (d *described) probe(ctx context.Context) error {
	r, err := d.send(ctx, d.calls.lookUp, func(name string) (string, error) {
		if _, _, isValue := splitValue(name); isValue {
			return "0", nil
		}
		if strings.HasSuffix(name, ".email") {
			return probeKey + "@sample.example", nil
		}
		return probeKey, nil
	})
	takesValues := strings.Contains(strings.Join(d.calls.lookUp.uses(), " "), "values.")
	if err == nil && (!takesValues || !r.gone()) { // the made-up parent does not exist
		_, err = d.calls.lookUp.items(r)
	}
	return err
}
