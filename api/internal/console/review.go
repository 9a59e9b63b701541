package console

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/projections"
)

type reviewPage struct {
	Of   heading
	Path string
	queued
	// Open is set until it has been decided or withdrawn. Outcome is then the decision, if there was one.
	Open    bool
	Outcome *happening
	// Successor is another open review of the same workflow.
	Successor domain.TaskID
	Dossier   dossier
	// Why explains each reason with what was found in this case.
	Why       []cause
	Guidance  string
	DraftName string
	// Sheet is the document under review, or else the attached one that Files shows as current.
	Sheet       *sheet
	Files       []link
	Comparisons []comparison
	// Agreed lists the corrections that a first approver has made.
	Agreed  []leaf
	Choices []choice
	People  []option
}

// choice is one decision that a review takes.
type choice struct {
	Decision      domain.Decision
	Label, Effect string
}

func choiceFor(d domain.Decision, r projections.Review, request *domain.Request, start domain.WorkflowStarted) choice {
	switch {
	case d == domain.Approve && r.DocumentID != "":
		return choice{d, "Approve", "The fields stand as they are shown here, with your corrections."}
	case d == domain.Approve && start.Playbook == onboarding.ScreeningName:
		return choice{d, "Clear the match", "It is not this client."}
	case d == domain.Approve:
		return choice{d, "Approve", "The onboarding goes on."}
	case d == domain.Reject && r.DocumentID != "":
		return choice{d, "Reject", "The document is marked as failed."}
	case d == domain.Reject && start.Playbook == onboarding.ScreeningName:
		return choice{d, "Confirm the match", "It is recorded. The client's access is left for you to end."}
	case d == domain.Reject && start.FollowUp != nil:
		return choice{d, "Reject", "The change is dropped. The client keeps what they have."}
	case d == domain.Reject:
		return choice{d, "Reject", "The onboarding ends, and what was set up is undone."}
	case d == domain.RequestInfo:
		return choice{d, "Ask the client", "They get your question by mail, and the clock stops."}
	case d == domain.TryAgain && request.Purpose == domain.PurposeOverdue:
		return choice{d, "Allow more time", "The stage gets the same time again."}
	case d == domain.TryAgain && request.Purpose == domain.PurposeReview:
		return choice{d, "Check again", "The checks run once more."}
	case d == domain.TryAgain:
		return choice{d, "Retry", "An agent tries the step again."}
	case d == domain.Complete:
		return choice{d, "Mark as done", "You confirm that you have done this step by hand."}
	case d == domain.TakeOver:
		return choice{d, "Take over", "The steps that wait for an agent come to the desk."}
	}
	return choice{Decision: d, Label: words(string(d))}
}

// forAPI finds the parts of built-in instructions that name the API's members. The page has controls in their place.
var forAPI = strings.NewReplacer(
	" If the call has a problem, communications.kickoff.problem says what it is.", "",
	"Approve, with any corrections in fields, or reject.", "Correct any that are wrong, and then decide.",
	"sanctions_hit", "a possible sanctions match", "payment_data", "payment data", "see the history", "see the timeline",
)

func (v *visit) review() error {
	id := domain.TaskID(v.id())
	c, err := v.Commands.Case(v.ctx, id.Workflow())
	if err != nil {
		return err
	}
	request, task := c.Task(id)
	if task == nil || task.Referral == nil {
		return domain.ErrNotFound
	} else if c.Workflow.Start.Playbook == onboarding.InboxName {
		return v.redirect(pathOf("inbox", c.Workflow.ID))
	}
	open, err := v.Views.CaseReviews(v.ctx, c, projections.Paging{})
	if err != nil {
		return err
	}
	p := reviewPage{Of: headingOf(c, ""), Path: pathOf("reviews", id), Dossier: dossierOf(c)}
	r := projections.Review{ID: id, Step: request.Step, Reasons: task.Referral.Reasons, OpenedAt: task.OpenedAt()}
	for _, each := range open.Items {
		if each.ID == id {
			r, p.Open = each, true
		} else {
			p.Successor = each.ID
		}
	}
	if p.queued = queuedOf(r); request.Purpose != domain.PurposeOverdue {
		if failure := c.LastFailure(request.Step); failure != nil { // it is told among the reasons
			r.Instructions = strings.TrimPrefix(r.Instructions, "The last attempt failed with "+failure.String())
		}
		p.Guidance = forAPI.Replace(strings.TrimSpace(r.Instructions))
	}
	if file := task.Referral.Sealed.File; file != nil && p.Open {
		p.DraftName = file.Name
	}
	// A form that was sent too late is shown all the same, so that its words are not lost.
	for _, d := range task.Referral.Decisions {
		p.Choices = append(p.Choices, choiceFor(d, r, request, c.Workflow.Start))
	}
	endorsed := endorsedFields(r)
	for _, name := range slices.Sorted(maps.Keys(endorsed)) {
		p.Agreed = append(p.Agreed, leaf{string(name), valueText(endorsed[name])})
	}
	for _, other := range r.Duplicates {
		p.Comparisons = append(p.Comparisons, compare(p.Dossier.Record.Application, other))
	}
	if !p.Open {
		p.Outcome, err = v.outcomeOf(id)
	} else {
		p.People, err = v.people()
	}
	if err == nil && !c.Erased {
		err = v.addSheet(c, &p)
	}
	if err != nil {
		return err
	}
	p.explain(c)
	return v.show("review", "Review of "+p.Of.Name, p)
}

func (p *reviewPage) explain(c domain.Case) {
	var failed []string
	for _, a := range p.Dossier.Assessments {
		for _, check := range a.Checks {
			if check.Outcome == message.Contradicted {
				failed = append(failed, sentence(check.Detail))
			}
		}
	}
	if p.Sheet != nil && p.Sheet.ID == c.Workflow.ID {
		for _, row := range p.Sheet.Rows {
			failed = append(failed, row.Doubts...)
		}
	}
	confidence, wanted := c.Workflow.Confidence(), c.Workflow.Rules.Policy.MinConfidence
	for _, code := range gravestFirst(p.Reasons) {
		why := causeFor(code)
		switch code {
		case domain.ReasonContradicted:
			if len(failed) > 0 {
				why.Explanation = strings.Join(slices.Compact(failed), " ")
			} else if slices.Contains(p.Reasons, onboarding.ReasonSanctionsHit) {
				continue
			}
		case domain.ReasonLowConfidence:
			if confidence < wanted {
				why.Explanation = "The confidence is " + percent(confidence) + ", and the policy asks for " + percent(wanted) + "."
			}
		case domain.ReasonStageFailures, domain.ReasonPermanentError, domain.ReasonUnsoundInput, domain.ReasonUndoFailed:
			if failure := c.LastFailure(p.Step); failure != nil {
				why.Explanation += " The last error: " + failureWords(failure.String())
			}
		}
		p.Why = append(p.Why, why)
	}
}

func (v *visit) addSheet(c domain.Case, p *reviewPage) (err error) {
	if c.Workflow.Start.Playbook == document.Name {
		if p.Sheet, err = v.sheetOf(c); err == nil && p.Open && v.MayDecide() && slices.Contains(p.Decisions, domain.Approve) {
			p.Sheet.edit(v.Form(p.Path, "/decide"), endorsedFields(p.Review))
		}
		return err
	}
	files := p.Dossier.Files
	if len(files) == 0 {
		return nil
	}
	shown := max(0, slices.IndexFunc(files, func(f onboarding.Document) bool { return string(f.ID) == v.Query("file") }))
	for i, f := range files {
		p.Files = append(p.Files, link{Label: cmp.Or(f.Name, "Unnamed file"), Href: p.Path + "?file=" + string(f.ID), Current: i == shown})
	}
	attached, err := v.Commands.Case(v.ctx, files[shown].ID)
	if err == nil {
		p.Sheet, err = v.sheetOf(attached)
	}
	return err
}

// outcomeOf returns the decision that closed a review, or nil if none did.
func (v *visit) outcomeOf(id domain.TaskID) (*happening, error) {
	moments, err := v.Views.Moments(v.ctx, id.Workflow())
	for _, m := range moments {
		if e, ok := m.Event.(domain.TaskDecided); ok && m.Task == id {
			return &happening{Title: e.By + " " + decided[e.Decision].Label, Quote: e.Sealed.Text, Time: m.Time, Tone: decided[e.Decision].Tone}, nil
		}
	}
	return nil, err
}

// comparison sets an application beside an earlier client's record.
type comparison struct {
	projections.PossibleDuplicate
	Name string
	Rows []compared
}

type compared struct {
	Label, Own, Other string
	Same              bool
}

func compare(own onboarding.Application, d projections.PossibleDuplicate) comparison {
	c := comparison{PossibleDuplicate: d, Name: "An earlier client"}
	if d.Record == nil {
		return c
	}
	other := d.Record.Application
	c.Name = cmp.Or(other.Company.Name, c.Name)
	for _, row := range [][3]string{
		{"Company", own.Company.Name, other.Company.Name}, {"Country", own.Company.Country, other.Company.Country},
		{"Registration number", own.Company.RegistrationNumber, other.Company.RegistrationNumber},
		{"VAT number", own.Company.VATNumber, other.Company.VATNumber}, {"LEI", own.Company.LEI, other.Company.LEI},
		{"Website", own.Company.Website, other.Company.Website}, {"Address", own.Company.Address, other.Company.Address},
		{"Contact", own.Contact.Name, other.Contact.Name}, {"Email", own.Contact.Email, other.Contact.Email},
	} {
		if row[1]+row[2] != "" {
			c.Rows = append(c.Rows, compared{row[0], row[1], row[2], strings.EqualFold(row[1], row[2])})
		}
	}
	return c
}
