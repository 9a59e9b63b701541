package commands

import (
	"context"
	"fmt"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/mask"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
)

// NoteClient adds an interaction to a client's history.
type NoteClient struct {
	// Workflow is any of the client's. The note is sealed under its key.
	Workflow domain.WorkflowID
	Kind     memory.Kind
	Note     memory.Note
	// Key, if set, makes a repeat add nothing.
	Key string
	By  string
}

// NoteClient masks the note, and reports whether it held payment data.
func (s *Service) NoteClient(ctx context.Context, cmd NoteClient) (payment bool, err error) {
	c, err := s.Case(ctx, cmd.Workflow)
	if err != nil {
		return false, err
	}
	noted := domain.ClientNoted{Kind: string(cmd.Kind)}
	if noted.Sealed.Delta, err = jsonv2.Marshal(cmd.Note, jsontext.AllowInvalidUTF8(true)); err == nil {
		noted.Sealed.Delta, payment, err = mask.JSON(noted.Sealed.Delta)
	}
	if err != nil {
		return false, fmt.Errorf("mask the note: %w", err)
	}
	if cmd.Key != "" {
		noted.Key = s.journal.MAC("note", cmd.Key).String()
	}
	return payment, s.tellClient(ctx, c.Workflow, cmd.By, noted, func(e domain.Event) bool {
		earlier, ok := e.(domain.ClientNoted)
		return ok && noted.Key != "" && earlier.Key == noted.Key
	})
}

// tellClient appends an event to the stream of a workflow's client, unless the clear part of one there repeats it.
func (s *Service) tellClient(ctx context.Context, w domain.Workflow, by string, event domain.Event, repeats func(domain.Event) bool) error {
	if w.Start.Client == "" {
		return domain.ErrNotFound
	}
	return again(func() error {
		records, err := s.journal.ReadStream(ctx, w.Start.Client.Stream(), 0)
		if err != nil {
			return err
		}
		head, repeated := domain.Head{}, false
		for i := range records {
			earlier, err := records[i].Event()
			if _, begun := earlier.(domain.ErasureBegun); begun {
				return domain.ErrErased
			} else if err != nil {
				return err
			}
			head, repeated = records[i].Head(), repeated || repeats(earlier)
		}
		if repeated {
			return nil
		}
		return s.journal.Write(ctx, w.Start.Client.Stream(), head, eventstore.Origin{Time: s.now(), Actor: by, Workflow: w.ID}, event)
	})
}

// link lists a workflow in the stream of another's client, once.
func (s *Service) link(ctx context.Context, w domain.Workflow, id domain.WorkflowID, by string) error {
	link := domain.WorkflowLinked{Workflow: id}
	return s.tellClient(ctx, w, by, link, func(e domain.Event) bool { earlier, ok := e.(domain.WorkflowLinked); return ok && earlier == link })
}

// adopt has an inbox item kept and erased with an onboarding's client, since it holds that client's data under a key
// of its own.
func (s *Service) adopt(ctx context.Context, item, onboardingID domain.WorkflowID, by string) error {
	c, err := s.Case(ctx, onboardingID)
	if err == nil {
		err = s.link(ctx, c.Workflow, item, by)
	}
	if err != nil {
		return err
	}
	return s.markPlaced(ctx, item, c.Workflow.Start.Client, by)
}

// markPlaced has an inbox item name its client, who also takes over any hold on it.
func (s *Service) markPlaced(ctx context.Context, item domain.WorkflowID, client domain.ClientID, by string) error {
	return again(func() error {
		own, err := s.journal.Client(ctx, domain.ClientID(item))
		if err != nil || own.MergedInto != "" {
			return err
		}
		if own.Hold != nil {
			if _, err := s.PlaceHold(ctx, ClientCommand{Client: client, By: own.Hold.By, Reason: own.Hold.Reason}); err != nil {
				return err
			}
		}
		return s.journal.Write(ctx, own.ID.Stream(), own.Head, eventstore.Origin{Time: s.now(), Actor: by, Workflow: item}, domain.ClientMerged{Into: client, By: by})
	})
}

// clearedKeys is the sealed delta of domain.HitsCleared.
type clearedKeys struct {
	Keys []string `json:"keys"`
}

// clearHits remembers the hits that a person saw as they approved.
func (s *Service) clearHits(ctx context.Context, c domain.Case, by string) error {
	var screening onboarding.Screening
	if err := jsonv2.Unmarshal(c.State.At("verification.sanctions"), &screening); err != nil || len(screening.Hits) == 0 {
		return nil //nolint:nilerr // a team's own agent may raise the flag and list no hits
	}
	var cleared clearedKeys
	for _, hit := range screening.Hits {
		cleared.Keys = append(cleared.Keys, hit.Key)
	}
	delta, err := jsonv2.Marshal(cleared)
	if err != nil {
		return err
	}
	return s.tellClient(ctx, c.Workflow, by, domain.HitsCleared{By: by, Sealed: domain.Sealed{Delta: delta}}, func(domain.Event) bool { return false })
}

// ClearedHits returns the keys of the sanctions hits that people have cleared for a client.
func (s *Service) ClearedHits(ctx context.Context, client domain.ClientID) (keys []string, err error) {
	events, err := s.journal.Read(ctx, client.Stream(), domain.Head{})
	for _, r := range events {
		if e, ok := r.Event.(domain.HitsCleared); ok && !r.Erased {
			var cleared clearedKeys
			if err := jsonv2.Unmarshal(e.Sealed.Delta, &cleared); err != nil {
				return nil, err
			}
			keys = append(keys, cleared.Keys...)
		}
	}
	return keys, err
}

// checkLink refuses a link to any client but one that Intake found.
func checkLink(c domain.Case, cmd DecideReview) error {
	var found []onboarding.Duplicate
	_ = jsonv2.Unmarshal(c.State.At("intake.duplicates"), &found) // most have none
	if cmd.Decision != domain.Approve && cmd.Decision != domain.Reject || !slices.ContainsFunc(found, func(d onboarding.Duplicate) bool { return d.Client == cmd.LinkTo }) {
		return &domain.Refusal{Code: "bad_link", Field: "link_to", Message: "give one of the review's possible duplicates, with approve or reject"}
	}
	return nil
}
