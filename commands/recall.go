package commands

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
)

// Memory is the index of clients and their interactions. Each call waits until the index has all that the log held
// when the call began.
type Memory interface {
	// Duplicates compares a workflow's normalised application with the clients that came before its own.
	Duplicates(ctx context.Context, client domain.ClientID, application onboarding.Application) ([]onboarding.Duplicate, error)
	// Relevant returns, for each text, the client's interactions that bear on it, best first.
	Relevant(ctx context.Context, client domain.ClientID, texts []string) ([][]memory.Interaction, error)
}

// Recall answers the holder of an open lease, about its own client, from the parts of memory that its role uses.
func (s *Service) Recall(ctx context.Context, holder message.Holder, q memory.Question) (a memory.Answer, err error) {
	c, err := s.heldCase(ctx, holder)
	if err != nil {
		return a, err
	}
	request, _ := c.Task(domain.TaskID(holder.TaskID))
	w := c.Workflow
	switch part := q.Needs(); {
	case part == "":
		err = &domain.Refusal{Code: "bad_question", Field: "body", Message: "ask one thing, with at most " + strconv.Itoa(memory.MaxAsked) + " items"}
	case w.Start.Client == "" || !slices.Contains(w.Rules.Playbook.Roles[w.Rules.Grant(request.StepRequested).Role].Uses, part):
		err = &domain.Refusal{Code: domain.RefusedOutsidePaths, Message: "the playbook does not let this role use " + string(part)}
	case part == domain.RecallDuplicates:
		a.Duplicates, err = s.cfg.Memory.Duplicates(ctx, w.Start.Client, *q.Duplicates)
	case part == domain.RecallClearedHits:
		a.ClearedHits, err = s.ClearedHits(ctx, w.Start.Client)
	case part == domain.RecallHistory:
		a.Found, err = s.cfg.Memory.Relevant(ctx, w.Start.Client, q.Search)
	}
	for i := 0; i < len(q.Reserve) && err == nil && a.Reserved == nil; i++ {
		var ours bool
		if ours, err = s.changeSlot(ctx, w.ID, holder.Agent, q.Reserve[i], true); ours {
			a.Reserved = &q.Reserve[i]
		}
	}
	for i := 0; i < len(q.Release) && err == nil; i++ {
		_, err = s.changeSlot(ctx, w.ID, holder.Agent, q.Release[i], false)
	}
	return a, err
}

// changeSlot takes a slot that is free, or frees one that is the family's, and reports whether the family holds it.
func (s *Service) changeSlot(ctx context.Context, id domain.WorkflowID, actor string, slot memory.Slot, take bool) (ours bool, err error) {
	stream := domain.NewStream(domain.KindSlot, s.journal.MAC("host", strings.ToLower(slot.Host)).String()[:20]+"-"+strconv.FormatInt(slot.Start.Unix(), 10))
	err = again(func() error {
		events, err := s.journal.Read(ctx, stream, domain.Head{})
		if err != nil {
			return err
		}
		var last domain.Recorded
		if len(events) > 0 {
			last = events[len(events)-1]
		}
		held, _ := last.Event.(domain.SlotReserved)
		var event domain.Event
		switch ours = held.Workflow == id.Root(); {
		case take && held.Workflow == "":
			event, ours = domain.SlotReserved{Workflow: id.Root()}, true
		case !take && ours:
			event, ours = domain.SlotReleased{}, false
		default:
			return nil
		}
		return s.journal.Write(ctx, stream, last.Head, eventstore.Origin{Time: s.now(), Actor: actor, Workflow: id}, event)
	})
	return ours && err == nil, err
}
