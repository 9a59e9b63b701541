// Package rescreen screens the existing clients whenever the sanctions lists change, and opens a screening for those
// with a new hit.
package rescreen

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/agents/verification/sanctions"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/internal/sleep"
	"github.com/usher-onboarding/usher/projections"
)

const (
	progressName = "sanctions_rescreen"
	// poll is how often the lists' versions and the log are looked at, and retry the pause after a fault.
	poll     = time.Second
	retry    = 15 * time.Second
	pageSize = 500
)

// progress is how far the clients have been screened against one version of the lists. Repeating any part
// of the work is harmless, so it is stored after the work and needs no fence.
type progress struct {
	Versions []string `json:"versions"`
	// After is the last client of the pass through them all, until it is Done.
	After string `json:"after"`
	Done  bool   `json:"done"`
	// Position starts at the log's end as the pass begins. Whatever the pass can miss happens after it.
	Position eventstore.Position `json:"position"`
}

// Config is what Run needs.
type Config struct {
	Lists    sanctions.Config
	Journal  *eventstore.Journal
	Commands *commands.Service
	Views    *projections.Views
	// Progress keeps a text under a name, and gives "" for one that it lacks.
	Progress interface {
		Load(ctx context.Context, name string) (string, error)
		Save(ctx context.Context, name, value string) error
	}
	Log *slog.Logger
}

type rescreener struct {
	Config
	screener *sanctions.Screener
	// lag is the longest that an agent in another process may keep a list that has been replaced.
	lag      time.Duration
	progress *progress
}

// Run works until the context ends.
func Run(ctx context.Context, cfg Config) {
	screener, err := sanctions.New(cfg.Lists)
	if err != nil {
		cfg.Log.Error("existing clients will not be screened", "error", err)
		return
	}
	r := &rescreener{Config: cfg, screener: screener, lag: cmp.Or(cfg.Lists.Refresh, sanctions.DefaultRefresh)}
	for ctx.Err() == nil {
		switch more, err := r.step(ctx); {
		case err != nil && ctx.Err() == nil && !errors.As(err, new(*guard.Deferral)):
			cfg.Log.Warn("the screening of existing clients is held up, and will go on", "error", err)
			sleep.For(ctx, retry)
		case !more:
			sleep.For(ctx, poll)
		}
	}
}

// step does one page of the work, and reports whether more is waiting.
func (r *rescreener) step(ctx context.Context) (more bool, err error) {
	lists, err := r.screener.Lists(ctx)
	var versions []string
	for _, list := range lists {
		if list.Version != "" {
			versions = append(versions, list.Version)
		}
	}
	if err != nil || len(versions) == 0 {
		return false, err
	}
	if r.progress == nil {
		stored, err := r.Progress.Load(ctx, progressName)
		if err != nil {
			return false, err
		}
		r.progress = &progress{}
		_ = json.Unmarshal([]byte(stored), r.progress) // with none, a pass begins
	}
	p := *r.progress
	switch {
	case !slices.Equal(p.Versions, versions):
		p, more = progress{Versions: versions}, true
		p.Position, err = r.Journal.Head(ctx)
	case !p.Done:
		more, err = true, r.nextClients(ctx, &p)
	default:
		if more, err = r.nextRecords(ctx, &p); p.Position == r.progress.Position {
			return false, err
		}
	}
	if err != nil {
		return false, err
	}
	value, _ := json.Marshal(p) // strings and a bool cannot fail
	if err := r.Progress.Save(ctx, progressName, string(value)); err != nil {
		return false, err
	}
	if p.Done && !r.progress.Done {
		r.Log.Info("existing clients have been screened", "lists", strings.Join(versions, "+"))
	}
	r.progress = &p
	return more, nil
}

func (r *rescreener) nextClients(ctx context.Context, p *progress) error {
	if err := r.Views.Wait(ctx); err != nil {
		return err
	}
	page, err := r.Views.Clients(ctx, projections.Paging{After: p.After, Limit: pageSize})
	if err != nil {
		return err
	}
	for _, client := range page.Items {
		due, err := r.newHits(ctx, client.ID)
		for _, id := range due.onboardings {
			err = errors.Join(err, r.Commands.Rescreen(ctx, id, strings.Join(p.Versions, "+")))
		}
		if err := r.unlessLasting(err, client.ID); err != nil {
			return err
		}
	}
	p.After, p.Done = page.Next, page.Next == ""
	return nil
}

// nextRecords follows the log for those whom the pass cannot have covered: a client who has since been screened
// against another version or none, and one who has been loaded as a record, which no step screens.
func (r *rescreener) nextRecords(ctx context.Context, p *progress) (more bool, err error) {
	records, err := r.Journal.ReadAll(ctx, p.Position, pageSize)
	for i := range records {
		record := &records[i]
		client, stale, err := r.unscreened(ctx, record, p.Versions)
		var due dueScreenings
		if err == nil && client != "" {
			due, err = r.newHits(ctx, client)
		}
		if len(due.onboardings) > 0 && (stale || due.underWay) && time.Since(record.Time) < r.lag {
			return false, nil // asked now, the agent would answer from the same list, or is answering already
		}
		for _, id := range due.onboardings {
			// The position makes this another screening than the pass's, which may be the one that was stale.
			err = errors.Join(err, r.Commands.Rescreen(ctx, id, strings.Join(p.Versions, "+")+"@"+string(record.Position)))
		}
		if err := r.unlessLasting(err, client); err != nil {
			return false, err
		}
		p.Position = record.Position
	}
	return len(records) == pageSize, err
}

// unscreened returns the client, if any, whom a record shows to be unscreened against the present versions.
func (r *rescreener) unscreened(ctx context.Context, record *eventstore.Record, versions []string) (client domain.ClientID, stale bool, err error) {
	if record.Type != (domain.TaskCompleted{}).EventType() && record.Type != (domain.StepAccepted{}).EventType() {
		return "", false, nil
	}
	event, err := record.Event()
	intake := false
	switch e := event.(type) {
	case domain.TaskCompleted:
		has := func(name string) bool {
			return slices.ContainsFunc(e.Facts.Checks, func(c message.Check) bool { return c.Name == name })
		}
		stale = has(onboarding.CheckSanctions) && slices.ContainsFunc(versions, func(v string) bool { return !has(onboarding.CheckSanctionsList + v) })
	case domain.StepAccepted:
		intake = e.Task.Step() == onboarding.CanIntake
	}
	if !stale && !intake {
		return "", false, err
	}
	c, err := r.Commands.Case(ctx, record.Workflow)
	if err != nil || intake && c.Workflow.Start.Playbook != onboarding.RecordName {
		return "", false, err
	}
	return c.Workflow.Start.Client, stale, nil
}

// unlessLasting passes over a client whom no retry would help, who would otherwise hold up all the others.
func (r *rescreener) unlessLasting(err error, client domain.ClientID) error {
	if errors.Is(err, domain.ErrCorrupt) || errors.Is(err, domain.ErrNotFound) || errors.As(err, new(*domain.Refusal)) {
		r.Log.Error("a client could not be screened again: screen it by hand", "client", client, "error", err)
		return nil
	}
	return err
}
