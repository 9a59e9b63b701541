package alerts

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/metrics"
	"github.com/usher-onboarding/usher/internal/observe"
	"github.com/usher-onboarding/usher/internal/sleep"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

const ruleInterval = time.Second

// Rules are the thresholds. A zero takes its default.
type Rules struct {
	// A role with more than Depth (1,000) waiting tasks for DepthFor (5 minutes) needs more agents.
	Depth    int
	DepthFor time.Duration
	// ErrorRate (0.05) counts only from MinErrors (5) failed attempts on, which is more than one task can have.
	ErrorRate float64
	MinErrors int
	// ResolveAfter (5 minutes) is how long a figure must stay within its limit, so that one which hovers fires once.
	ResolveAfter time.Duration
}

func (r Rules) withDefaults() Rules {
	return Rules{
		Depth: cmp.Or(r.Depth, 1000), DepthFor: cmp.Or(r.DepthFor, 5*time.Minute), ErrorRate: cmp.Or(r.ErrorRate, 0.05),
		MinErrors: cmp.Or(r.MinErrors, 5), ResolveAfter: cmp.Or(r.ResolveAfter, 5*time.Minute),
	}
}

// finding is what one rule makes of one role. It may be neither broken nor sound.
type finding struct {
	broken, sound bool
	// after is how long the rule must be broken to fire.
	after            time.Duration
	firing, resolved func() string
}

func (r Rules) find(kind string, role metrics.Role, whole bool) finding {
	if kind == ScaleOut {
		return finding{
			broken: role.Depth > r.Depth, sound: role.Depth <= r.Depth, after: r.DepthFor,
			firing: func() string {
				return fmt.Sprintf("Role %s has had more than %d tasks waiting for %s, and has %d now: give it more agents.", role.Name, r.Depth, r.DepthFor, role.Depth)
			},
			resolved: func() string { return fmt.Sprintf("role %s has %d tasks waiting.", role.Name, role.Depth) },
		}
	}
	// No attempts are no sign of health in a process that has just started, or while an open breaker holds tasks back.
	known := role.Attempts > 0 || whole && role.Depth == 0
	return finding{
		broken: role.ErrorRate() > r.ErrorRate && role.Errors >= r.MinErrors, sound: role.ErrorRate() <= r.ErrorRate && known,
		firing: func() string {
			return fmt.Sprintf("Role %s has failed %d of %d attempts in the last 5 minutes (%.1f%%), and the limit is %.4g%%.",
				role.Name, role.Errors, role.Attempts, 100*role.ErrorRate(), 100*r.ErrorRate)
		},
		resolved: func() string {
			return fmt.Sprintf("role %s has an error rate of %.1f%%.", role.Name, 100*role.ErrorRate())
		},
	}
}

// watched is an open alert of a rule.
type watched struct {
	Alert
	soundSince time.Time
}

// next returns the alert as it should stand after a finding.
func (w *watched) next(f finding, now time.Time, resolveAfter time.Duration) Alert {
	a := w.Alert
	if a.Status == "" && f.broken {
		a.ID, a.Status, a.Time = eventstore.NewID(), pending, now
	}
	if !f.sound || a.Status != Firing {
		w.soundSince = time.Time{}
	} else if w.soundSince.IsZero() {
		w.soundSince = now
	}
	switch {
	case a.Status == pending && !f.broken:
		a.Status = Resolved
	case a.Status == pending && now.Sub(a.Time) >= f.after:
		a.Status, a.Time, a.Text = Firing, now, f.firing()
	case a.Status == Firing && f.sound && now.Sub(w.soundSince) >= resolveAfter:
		a = a.resolved(now, f.resolved())
	}
	return a
}

// watch applies the rules to the figures.
func (s *Sender) watch(ctx context.Context, progress func()) error {
	stored, err := s.open(ctx)
	if err != nil {
		return err
	}
	type key struct{ kind, role string }
	all := map[key]*watched{}
	for _, a := range stored {
		if a.Role != "" { // even of a role that is no longer in use
			all[key{a.Kind, a.Role}] = &watched{Alert: a}
		}
	}
	for ; ctx.Err() == nil; sleep.For(ctx, ruleInterval) {
		reading, now := s.Read(), time.Now().UTC()
		for _, role := range reading.Roles {
			for _, k := range []key{{ScaleOut, role.Name}, {ErrorRate, role.Name}} {
				if all[k] == nil {
					all[k] = &watched{Alert: Alert{Kind: k.kind, Role: k.role}}
				}
			}
		}
		for k, w := range all {
			next := w.next(s.Rules.find(k.kind, reading.Role(k.role), reading.Whole), now, s.Rules.ResolveAfter)
			if next.Status == w.Status {
				continue
			}
			if err := s.move(ctx, w.Alert, next); err != nil {
				return err
			}
			if w.Alert = next; next.Status == Resolved {
				delete(all, k)
			}
			progress()
		}
	}
	return nil
}

func (s *Sender) move(ctx context.Context, before, after Alert) error {
	var word []sqldb.Statement
	if before.Status == Firing || after.Status == Firing {
		word = s.queue(after)
	}
	moved, err := s.DB.WriteIf(ctx, change(before, after), word)
	if !moved {
		return cmp.Or(err, observe.ErrOvertaken)
	}
	s.wake()
	return nil
}
