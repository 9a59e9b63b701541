package provisioning

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/provisioning/internal/template"
)

// replyPrefix begins a placeholder for a part of a 202's body.
const replyPrefix = "reply."

var errLate = errors.New("a change is still under way")

// follow checks the reply to a change, keeps its values, and after a 202 waits for the job to end.
func (d *described) follow(ctx context.Context, c *call, r reply, s *subject) error {
	if err := r.err(); err != nil {
		return err
	}
	if r.Status != http.StatusAccepted || d.poll.Status == "" {
		return d.keepValues(r, node(r.Body).at(c.item), s)
	}
	path, err := d.jobPath(ctx, r, s)
	if err != nil {
		return err
	}
	return d.wait(ctx, func() (bool, error) {
		job, err := d.get(ctx, path)
		if err != nil || job.Status == http.StatusSeeOther || job.gone() { // both say that it has ended, and the look-up says how
			return true, err
		}
		switch status := node(job.Body).text(d.poll.Status); {
		case job.err() != nil:
			return true, job.err()
		case oneOf(d.poll.Failed, status):
			return true, agents.Permanent(d.name+"_refused", fmt.Errorf(
				"%s could not finish the call %s, %q: mend what it names and retry, or do the step by hand", d.name, c.name, job.quote()))
		case !oneOf(d.poll.Done, status):
			return false, nil
		case d.poll.Item == "":
			return true, nil
		}
		return true, d.keepValues(job, node(job.Body).at(d.poll.Item), s)
	}, true)
}

// jobPath leads to a job, and never outside the system's URL: the credentials go with the call.
func (d *described) jobPath(ctx context.Context, r reply, s *subject) (string, error) {
	if d.poll.Path != "" {
		others := d.sourceFor(ctx, s, "")
		return d.fill(d.pollPath, func(name string) (string, error) {
			path, inReply := strings.CutPrefix(name, replyPrefix)
			if !inReply {
				return others(name)
			}
			if text := node(r.Body).text(path); text != "" {
				return text, nil
			}
			return "", fmt.Errorf("%w: the 202 does not have {{%s}}", template.ErrUnfit, name)
		})
	}
	location := r.Header.Get("Location")
	if u, err := r.url.Parse(location); err == nil && location != "" {
		if path, within := strings.CutPrefix(u.String(), d.base.String()+"/"); within {
			return "/" + path, nil
		}
	}
	return "", agents.Permanent(d.name+"_bad_url", fmt.Errorf(
		"%s answered 202 with no Location beneath its url: give %s.poll.path, then retry", d.name, d.setting))
}

// wait looks until something has ended. A patient wait sits out passing faults too, since a new attempt may not
// be able to see the work that was accepted.
func (d *described) wait(ctx context.Context, look func() (ended bool, err error), patient bool) error {
	for deadline := time.Now().Add(d.poll.Timeout); ; {
		ended, err := look()
		late := time.Now().After(deadline)
		switch {
		case err == nil && ended:
			return nil
		case err != nil && (!patient || late || gravityOf(err) != passing):
			return err
		case late:
			return agents.Fail(d.name+"_pending", fmt.Errorf("%s: %w after %s: check the system, and poll and states under %s", d.name, errLate, d.poll.Timeout, d.setting))
		}
		select {
		case <-time.After(d.poll.Every):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
