package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/api/internal/pages"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/projections"
)

func (v *visit) onboardings() error {
	if stage := v.Query("stage"); stage != "" {
		return v.show("onboardings", "Onboardings", v.atStage(stage))
	}
	found, err := v.Views.FindOnboardings(v.ctx, v.find(), v.paging())
	if err != nil {
		return err
	}
	return v.show("onboardings", "Onboardings", found)
}

// onboardingRows is a table of onboardings, in which the open ones may have boxes to tick.
type onboardingRows struct {
	Items []projections.OnboardingSummary
	Ticks bool
	Form  form
}

// Rows puts a table together for a template.
func (v *visit) Rows(items []projections.OnboardingSummary, ticks bool, f form) onboardingRows {
	return onboardingRows{items, ticks, f}
}

func (v *visit) cancelInBulk() error {
	reason, err := v.reason()
	if err != nil {
		return err
	}
	done, err := v.forEachTicked(func(id domain.TaskID) error {
		_, err := v.Commands.CancelWorkflow(v.ctx, commands.CancelWorkflow{Workflow: id.Workflow(), By: v.Caller.Name, Reason: reason})
		return err
	})
	if err != nil {
		return err
	}
	return v.doneTo(v.With("after", ""), "cancel", done)
}

// atStage lists the open onboardings behind one figure of the pipeline, newest first.
func (v *visit) atStage(stage string) (page projections.Page[projections.OnboardingSummary]) {
	var found []domain.Case
	f, after := v.find(), domain.WorkflowID(v.Query("after"))
	for c := range v.Commands.OpenCases() {
		id := c.Workflow.ID
		full := len(found) > pageRows
		if c.Workflow.Start.Playbook != onboarding.Name || after != "" && id >= after || full && id < found[pageRows].Workflow.ID ||
			stageOf(c) != stage || f.Text != "" && !f.Matches(id, part[string](c, "application.company.name")) {
			continue
		}
		at, _ := slices.BinarySearchFunc(found, id, func(c domain.Case, id domain.WorkflowID) int { return cmp.Compare(id, c.Workflow.ID) })
		found = slices.Insert(found, at, c)
		found = found[:min(len(found), pageRows+1)]
	}
	if len(found) > pageRows {
		found, page.Next = found[:pageRows], string(found[pageRows-1].Workflow.ID)
	}
	for _, c := range found {
		page.Items = append(page.Items, projections.Describe(c).OnboardingSummary)
	}
	return page
}

type onboardingPage struct {
	heading
	Dossier dossier
	Graph   graph
	Reviews []projections.Review
	// Failing lists the steps whose latest attempt failed.
	Failing []domain.StepSummary
	// Zones are those in which a time for the kickoff call can be given.
	Zones []option
}

func (v *visit) onboarding() error {
	c, err := v.Commands.Case(v.ctx, v.workflow())
	if err != nil {
		return err
	}
	switch c.Workflow.Start.Playbook {
	case document.Name:
		return v.redirect(pathOf("documents", c.Workflow.ID))
	case onboarding.InboxName:
		return v.redirect(pathOf("inbox", c.Workflow.ID))
	}
	p := onboardingPage{heading: headingOf(c, ""), Dossier: dossierOf(c), Graph: graphOf(c), Reviews: projections.ReviewsOf(c, projections.Paging{}).Items}
	if c.Workflow.Ended == domain.Completed {
		latest, err := v.Commands.Latest(v.ctx, c.Workflow.ID)
		if err != nil {
			return err
		}
		if latest.Workflow.StartedAt.After(c.Workflow.StartedAt) {
			p.Latest = latest.Workflow.ID
		}
	}
	for _, step := range p.Steps {
		if step.Error != "" && c.Workflow.Ended == "" {
			p.Failing = append(p.Failing, step)
		}
	}
	if zone := p.Dossier.Record.Contact.TimeZone; zone != "" && zone != "UTC" {
		p.Zones = append(p.Zones, option{zone, zone + " (the client's)"})
	}
	p.Zones = append(p.Zones, option{"UTC", "UTC"})
	return v.show("onboarding", p.Name, p)
}

func (v *visit) cancel() error {
	reason, err := v.reason()
	if err == nil {
		_, err = v.Commands.CancelWorkflow(v.ctx, commands.CancelWorkflow{Workflow: v.workflow(), By: v.Caller.Name, Reason: reason})
	}
	if err != nil {
		return err
	}
	return v.done(pathOf("onboardings", v.id()), "cancel")
}

func (v *visit) attach() error {
	if len(v.files) == 0 {
		return errNoFile
	}
	amended, err := v.Commands.AddToOnboarding(v.ctx, commands.AddToOnboarding{Onboarding: v.workflow(), Documents: v.files, By: v.Caller.Name})
	if err != nil {
		return err
	}
	return v.doneTo(pathOf("onboardings", amended.Workflow), "attached", len(v.files))
}

func (v *visit) moveKickoff() error {
	reason, err := v.reason()
	if err != nil {
		return err
	}
	var request onboarding.KickoffRequest
	switch v.typed("change") {
	case "cancel":
		request.Cancel = true
	case "next":
	default:
		zone, err := time.LoadLocation(v.typed("zone"))
		if err != nil {
			return wrongField("zone", "Choose a time zone.")
		}
		if request.At, err = time.ParseInLocation("2006-01-02T15:04", v.typed("at"), zone); err != nil || request.At.Before(time.Now()) {
			return wrongField("at", "Give a date and a time in the future.")
		}
	}
	amended, err := v.Commands.RequestKickoff(v.ctx, commands.RequestKickoff{Onboarding: v.workflow(), Request: request, By: v.Caller.Name, Reason: reason})
	if err != nil {
		return err
	}
	return v.done(pathOf("onboardings", amended.Workflow), "kickoff")
}

type linkPage struct {
	heading
	Address string
	Until   time.Time
}

// clientLink has a page of its own, so that the link is seen only by those who ask for it.
func (v *visit) clientLink() error {
	made, err := v.Commands.ClientLink(v.ctx, v.workflow())
	if err != nil {
		return err
	}
	c, err := v.Commands.Case(v.ctx, v.workflow())
	if err != nil {
		return err
	}
	address := pages.Origin(v.r, v.PublicURL) + made.Path
	return v.show("link", "The client's link", linkPage{headingOf(c, ""), address, made.Until})
}
