package console

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/projections"
)

func (v *visit) clients() error {
	found, err := v.Views.FindClients(v.ctx, projections.Find{Text: v.Query("q")}, v.paging())
	if err != nil {
		return err
	}
	return v.show("clients", "Clients", found)
}

type clientPage struct {
	Client  projections.Client
	Name    string
	Dossier dossier
	History projections.Page[projections.Interaction]
	Linked  []link
	Erasure commands.Erasure
}

func (v *visit) client() (err error) {
	var p clientPage
	id := domain.ClientID(v.id())
	if p.Client, err = v.Views.Client(v.ctx, id); err != nil {
		return err
	}
	if p.Erasure, err = v.Commands.Erasure(v.ctx, id); err != nil {
		return err
	}
	p.Name, p.Dossier = clientName(p.Client), dossier{Record: onboarding.Record{Application: p.Client.Application}}
	if query := v.Query("q"); query == "" {
		p.History, err = v.Views.LatestInteractions(v.ctx, id, v.shortPaging())
	} else {
		p.History, err = v.Views.Search(v.ctx, id, query, v.shortPaging())
	}
	if _, noWords := errors.AsType[*domain.Refusal](err); err != nil && !noWords {
		return err
	}
	for _, l := range p.Client.Links {
		if l.To == id {
			l.To = l.Client
		}
		other, err := v.Views.Client(v.ctx, l.To)
		if err != nil && !errors.Is(err, domain.ErrNotFound) {
			return err
		}
		p.Linked = append(p.Linked, link{Label: clientName(other) + " (linked by " + l.By + ")", Href: pathOf("clients", l.To)})
	}
	return v.show("client", p.Name, p)
}

func clientName(c projections.Client) string {
	if c.Erased {
		return "Erased client"
	}
	return cmp.Or(c.Name, "Unnamed")
}

func (v *visit) addNote() error {
	text := v.typed("text")
	if text == "" {
		return wrongField("text", "Write the note first.")
	}
	first, err := v.Views.FirstWorkflow(v.ctx, domain.ClientID(v.id()))
	if err != nil {
		return err
	}
	masked, err := v.Commands.NoteClient(v.ctx, commands.NoteClient{
		Workflow: first, Kind: memory.StaffNote, Note: memory.Note{From: v.Caller.Name, Text: text}, Key: v.key(""), By: v.Caller.Name,
	})
	switch {
	case err != nil:
		return err
	case masked:
		return v.done(pathOf("clients", v.id()), "masked")
	}
	return v.done(pathOf("clients", v.id()), "noted")
}

type erasurePage struct {
	commands.Erasure
	// Of leads to the client, or to the document or the inbox item that belongs to none.
	Of link
}

func (v *visit) erasure() (err error) {
	var p erasurePage
	if p.Erasure, err = v.Commands.Erasure(v.ctx, domain.ClientID(v.id())); err != nil {
		return err
	}
	if client, err := v.Views.Client(v.ctx, p.Client); err == nil {
		p.Of = link{Label: clientName(client), Href: pathOf("clients", p.Client)}
	} else if c, err := v.Commands.Case(v.ctx, v.workflow()); err == nil {
		p.Of = link{Label: headingOf(c, "").Name, Href: pathOf("onboardings", p.Client)}
	} else {
		return err
	}
	return v.show("erasure", "Legal hold and erasure", p)
}

func (v *visit) demand(do func(context.Context, commands.ClientCommand) (commands.Erasure, error), notice string) error {
	reason, err := v.reason()
	if err == nil {
		_, err = do(v.ctx, commands.ClientCommand{Client: domain.ClientID(v.id()), By: v.Caller.Name, Reason: reason})
	}
	if err != nil {
		return err
	}
	return v.done(pathOf("erasure", v.id()), notice)
}

func (v *visit) placeHold() error   { return v.demand(v.Commands.PlaceHold, "held") }
func (v *visit) releaseHold() error { return v.demand(v.Commands.ReleaseHold, "released") }

func (v *visit) erase() error {
	if !strings.EqualFold(v.typed("confirm"), "erase") {
		return wrongField("confirm", "Type the word erase to confirm.")
	}
	return v.demand(v.Commands.EraseClient, "erasing")
}
