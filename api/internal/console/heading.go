package console

import (
	"cmp"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/projections"
)

// heading is the top of every page about one workflow.
type heading struct {
	projections.Onboarding
	Name string
	// Path is that of the workflow's own page, and List leads back to the list that it is in.
	Path string
	List link
	Tabs []link
	// Parent is the onboarding to which a file is attached.
	Parent domain.WorkflowID
	// Amendable says that a correction or a file would be taken.
	Amendable bool
}

func headingOf(c domain.Case, tab string) heading {
	w := c.Workflow
	h := heading{Onboarding: projections.Describe(c), Path: pathOf("onboardings", w.ID), List: link{Label: "Onboardings", Href: Root + "/onboardings"}}
	history := h.Path
	if h.Name = cmp.Or(h.Company, "Unnamed"); c.Erased {
		h.Name = "Erased client"
	}
	if w.Start.Playbook == document.Name {
		h.Path, h.List = pathOf("documents", w.ID), link{Label: "Documents", Href: Root + "/documents"}
		if c.Erased {
			h.Name = "Erased document"
		} else {
			h.Status = document.OutcomeOf(c).Status
		}
		if w.ID != w.ID.Root() {
			h.Parent = w.ID.Root()
		}
	}
	h.Amendable = !c.Erased && w.Stopping == "" && (w.Start.Playbook == onboarding.Name || w.Start.Playbook == onboarding.RecordName)
	h.Tabs = []link{
		{Label: "Summary", Href: h.Path, Current: tab == ""},
		{Label: "Timeline", Href: history + "/timeline", Current: tab == "/timeline"},
		{Label: "State at any event", Href: history + "/state", Current: tab == "/state"},
	}
	return h
}
