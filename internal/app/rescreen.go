package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/agents/verification/sanctions"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/projections"
)

const (
	rescreenSetting = "sanctions_rescreen"
	// rescreenPoll is how often the lists' versions and the log are looked at, and rescreenRetry the pause after a fault.
	rescreenPoll  = time.Second
	rescreenRetry = 15 * time.Second
	rescreenPage  = 500
)

// rescreenProgress is how far the clients have been screened against one version of the lists. Repeating any part
// of the work is harmless, so it is stored after the work and needs no fence.
type rescreenProgress struct {
	Versions []string `json:"versions"`
	// After is the last client of the pass through them all, until it is Done.
	After string `json:"after"`
	Done  bool   `json:"done"`
	// Position starts at the log's end as the pass begins. Whatever the pass can miss happens after it.
	Position eventstore.Position `json:"position"`
}

type rescreener struct {
	*Engine
	screener *sanctions.Screener
	// lag is the longest that an agent in another process may keep a list that has been replaced.
	lag      time.Duration
	progress *rescreenProgress
}

// rescreen screens the existing clients whenever the lists change, and opens a screening for those with a new hit.
func (e *Engine) rescreen(ctx context.Context) {
	cfg := e.cfg.Verification.Sanctions
	if e.cfg.Sandbox || cfg.OFAC == "" && cfg.OpenSanctions == "" {
		return
	}
	screener, err := sanctions.New(cfg)
	if err != nil {
		e.log.Error("existing clients will not be screened", "error", err)
		return
	}
	r := &rescreener{Engine: e, screener: screener, lag: cmp.Or(cfg.Refresh, sanctions.DefaultRefresh)}
	for ctx.Err() == nil {
		switch more, err := r.step(ctx); {
		case err != nil && ctx.Err() == nil && !errors.As(err, new(*guard.Deferral)):
			e.log.Warn("the screening of existing clients is held up, and will go on", "error", err)
			pause(ctx, rescreenRetry)
		case !more:
			pause(ctx, rescreenPoll)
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
		stored, err := r.settled(ctx, rescreenSetting)
		if err != nil {
			return false, err
		}
		r.progress = &rescreenProgress{}
		_ = json.Unmarshal([]byte(stored), r.progress) // with none, a pass begins
	}
	p := *r.progress
	switch {
	case !slices.Equal(p.Versions, versions):
		p, more = rescreenProgress{Versions: versions}, true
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
	_, err = r.Operations.Writer.ExecContext(ctx, "INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value", rescreenSetting, string(value))
	if err != nil {
		return false, err
	}
	if p.Done && !r.progress.Done {
		r.log.Info("existing clients have been screened", "lists", strings.Join(versions, "+"))
	}
	r.progress = &p
	return more, nil
}

func (r *rescreener) nextClients(ctx context.Context, p *rescreenProgress) error {
	if err := r.Views.Wait(ctx); err != nil {
		return err
	}
	page, err := r.Views.Clients(ctx, projections.Paging{After: p.After, Limit: rescreenPage})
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
func (r *rescreener) nextRecords(ctx context.Context, p *rescreenProgress) (more bool, err error) {
	records, err := r.Journal.ReadAll(ctx, p.Position, rescreenPage)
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
	return len(records) == rescreenPage, err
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

type dueScreenings struct {
	// onboardings have a hit that no person has been shown.
	onboardings []domain.WorkflowID
	// underWay says that a screening of the client has yet to give its result.
	underWay bool
}

// newHits screens a client. A hit is not new if it is cleared, or in the state of the onboarding or of an earlier
// screening: a person is deciding that one, or has found it true, and should not be asked again with every version.
func (r *rescreener) newHits(ctx context.Context, client domain.ClientID) (due dueScreenings, err error) {
	roots, err := r.onboardingsOf(ctx, client)
	if err != nil {
		return due, err
	}
	for _, id := range roots {
		c, err := r.Commands.Latest(ctx, id)
		if errors.Is(err, domain.ErrNotFound) || err == nil && (c.Workflow.Stopping != "" || c.State.At("intake") == nil) {
			continue
		} else if err != nil {
			return due, err
		}
		var record onboarding.Application
		if err := json.Unmarshal(c.State.At("intake"), &record); err != nil {
			return due, errors.Join(domain.ErrCorrupt, err)
		}
		known := hitKeys(c)
		found, err := r.screener.Screen(ctx, record, known)
		if err == nil && found.Outcome == onboarding.ScreeningHit { // which is rare, and worth more reading
			if known, due.underWay, err = r.knownHits(ctx, client, known); err == nil {
				found, err = r.screener.Screen(ctx, record, known)
			}
		}
		if err != nil {
			return due, err
		} else if found.Outcome == onboarding.ScreeningHit {
			due.onboardings = append(due.onboardings, id)
		}
	}
	return due, nil
}

func (r *rescreener) onboardingsOf(ctx context.Context, client domain.ClientID) (roots []domain.WorkflowID, err error) {
	records, err := r.Journal.ReadStream(ctx, client.Stream(), 0)
	for i := range records {
		event, err := records[i].Event()
		if err != nil {
			return nil, err
		}
		if link, ok := event.(domain.WorkflowLinked); ok && link.Workflow == link.Workflow.Root() {
			roots = append(roots, link.Workflow)
		}
	}
	return roots, err
}

// knownHits adds to known the cleared hits, and those of the client's screenings.
func (r *rescreener) knownHits(ctx context.Context, client domain.ClientID, known []string) (all []string, underWay bool, err error) {
	view, err := r.Views.Client(ctx, client)
	if err != nil && !errors.Is(err, domain.ErrNotFound) { // a view that lags can only cause a second review
		return nil, false, err
	}
	for _, listed := range view.Onboardings {
		c, err := r.Commands.Case(ctx, listed.ID)
		if err != nil {
			return nil, false, err
		}
		if w := c.Workflow; w.Start.Playbook == onboarding.ScreeningName && w.Stopping != domain.Cancelled {
			known = append(known, hitKeys(c)...)
			underWay = underWay || w.Ended == "" && c.State.At(sanctionsPath) == nil
		}
	}
	cleared, err := r.Commands.ClearedHits(ctx, client)
	return append(known, cleared...), underWay, err
}

const sanctionsPath = "verification.sanctions"

func hitKeys(c domain.Case) (keys []string) {
	var screening onboarding.Screening
	_ = json.Unmarshal(c.State.At(sanctionsPath), &screening) // it may not have been screened
	for _, hit := range screening.Hits {
		keys = append(keys, hit.Key)
	}
	return keys
}

// unlessLasting passes over a client whom no retry would help, who would otherwise hold up all the others.
func (r *rescreener) unlessLasting(err error, client domain.ClientID) error {
	if errors.Is(err, domain.ErrCorrupt) || errors.Is(err, domain.ErrNotFound) || errors.As(err, new(*domain.Refusal)) {
		r.log.Error("a client could not be screened again: screen it by hand", "client", client, "error", err)
		return nil
	}
	return err
}
