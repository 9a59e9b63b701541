package rescreen

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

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
