package console

import (
	"cmp"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/projections"
)

// maxMatches is how many onboardings a search for an item's place offers.
const maxMatches = 8

type inboxPage struct {
	commands.Inboxed
	Outcome  *happening
	Assignee string
	// Alone says that it belongs to no client, and so is held or erased by itself.
	Alone bool
	// Places are the onboardings that it may belong to, and those that a search has found.
	Places  []projections.OnboardingSummary
	Details details
}

func (v *visit) inboxItem() error {
	item, err := v.Commands.InboxItem(v.ctx, v.workflow())
	if err != nil {
		return err
	}
	p := inboxPage{Inboxed: item, Details: detailsOf(v.Form(pathOf("inbox", item.ID), "/start"), item.Application)}
	c, err := v.Commands.Case(v.ctx, item.ID)
	if err != nil {
		return err
	} else if c.Erased {
		return domain.ErrErased
	}
	review, _ := projections.ReviewOf(c, item.Review)
	_, partOfClient := v.Commands.Erasure(v.ctx, domain.ClientID(item.ID))
	p.Assignee, p.Alone = review.Assignee, partOfClient == nil
	var searches []string
	for _, id := range item.Candidates {
		searches = append(searches, string(id))
	}
	if text := v.Query("q"); text != "" {
		searches = []string{text}
	}
	for _, text := range searches {
		found, err := v.Views.FindOnboardings(v.ctx, projections.Find{Text: text}, projections.Paging{Limit: maxMatches})
		if err != nil {
			return err
		}
		p.Places = append(p.Places, found.Items...)
	}
	if item.Review == "" {
		if p.Outcome, err = v.outcomeOf(domain.TaskID(item.ID + ".place")); err != nil {
			return err
		}
	}
	return v.show("inbox", cmp.Or(item.Subject, "Inbox item"), p)
}

func (v *visit) joinItem() error {
	if v.typed("onboarding_id") == "" {
		return wrongField("onboarding_id", "Choose the onboarding that this belongs to.")
	}
	return v.placeItem(commands.PlaceItem{Onboarding: domain.WorkflowID(v.typed("onboarding_id"))})
}

func (v *visit) startFromItem() error {
	item, err := v.Commands.InboxItem(v.ctx, v.workflow())
	if err != nil {
		return err
	}
	typed, err := v.typedApplication()
	if err != nil {
		return err
	}
	patch, err := patchFor(item.Application, typed)
	if err != nil {
		return err
	}
	return v.placeItem(commands.PlaceItem{Patch: patch})
}

func (v *visit) placeItem(cmd commands.PlaceItem) (err error) {
	if cmd.Reason, err = v.reason(); err != nil {
		return err
	}
	cmd.Item, cmd.By = v.workflow(), v.Caller.Name
	receipt, err := v.Commands.PlaceItem(v.ctx, cmd)
	if err != nil {
		return err
	}
	return v.done(pathOf("onboardings", receipt.Onboarding), "placed")
}

func (v *visit) closeItem() error {
	item, err := v.Commands.InboxItem(v.ctx, v.workflow())
	if err != nil {
		return err
	}
	cmd := commands.DecideReview{Review: cmp.Or(item.Review, domain.TaskID(item.ID+".place")), Decision: domain.Decision(v.typed("decision")), By: v.Caller.Name}
	if cmd.Reason, err = v.reason(); err != nil {
		return err
	}
	notice, err := v.decideReview(cmd)
	if err != nil {
		return err
	} else if notice != firstApproval {
		notice = "closed"
	}
	return v.done(Root+"/reviews", notice)
}
