package console

import (
	"fmt"
	"maps"
	"net/url"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// dossier is all that is known of a client in one workflow.
type dossier struct {
	ID domain.WorkflowID
	// Record is Intake's, or the application until Intake has read that.
	Record      onboarding.Record
	Problems    []string
	Custom      []leaf
	Files       []onboarding.Document
	Missing     []string
	Assessments []assessment
	Screening   *onboarding.Screening
	Workspaces  map[string]onboarding.Workspace
	Accounts    map[string][]onboarding.Account
	Mail        onboarding.Communications
	Question    string
	Deadlines   []deadline
	Answers     []onboarding.ClientAnswer
}

type assessment struct {
	onboarding.Assessment
	Title   string
	Sandbox bool
	// Replies lead to what the registries sent.
	Replies []link
}

// assess puts the checks that call for attention first.
func (d *dossier) assess(title string, found onboarding.Assessment) {
	a := assessment{Assessment: found, Title: title}
	rank := func(f onboarding.Finding) int { return slices.Index(gravity, badgeFor(string(f.Outcome)).Tone) }
	slices.SortStableFunc(a.Checks, func(x, y onboarding.Finding) int { return rank(x) - rank(y) })
	for _, check := range a.Checks {
		a.Sandbox = a.Sandbox || check.Sandbox
		for _, e := range check.Evidence {
			href := pathOf("onboardings", d.ID) + "/replies/" + url.PathEscape(e.File)
			if e.File != "" && !slices.ContainsFunc(a.Replies, func(l link) bool { return l.Href == href }) {
				a.Replies = append(a.Replies, link{Label: fmt.Sprintf("Reply %d, from %s", len(a.Replies)+1, label(check.Source)), Href: href})
			}
		}
	}
	d.Assessments = append(d.Assessments, a)
}

// part reads one part of a state. A team's own agent may have written another shape, which the state's own page shows.
func part[T any](c domain.Case, path string) (value T) {
	if raw := c.State.At(path); raw != nil && jsonv2.Unmarshal(raw, &value) != nil {
		return *new(T)
	}
	return value
}

func dossierOf(c domain.Case) dossier {
	d := dossier{
		ID: c.Workflow.ID, Record: part[onboarding.Record](c, "intake"), Mail: part[onboarding.Communications](c, "communications"),
		Question: part[string](c, "question"), Custom: leaves(c.State.At("application.custom")), Deadlines: deadlinesOf(c),
	}
	if d.Record.Company.Name == "" {
		d.Record = part[onboarding.Record](c, "application")
	}
	for _, p := range d.Record.Problems {
		d.Problems = append(d.Problems, fieldWords(p.Field)+": "+p.Message)
	}
	d.Answers = slices.SortedFunc(maps.Values(part[map[string]onboarding.ClientAnswer](c, "client_answers")), func(a, b onboarding.ClientAnswer) int { return a.At.Compare(b.At) })
	found, attached := part[onboarding.Documents](c, "documents"), part[map[domain.WorkflowID]onboarding.Attachment](c, "attachments")
	d.Files, d.Missing = found.Files, found.Missing
	for _, id := range slices.Sorted(maps.Keys(attached)) {
		if !slices.ContainsFunc(d.Files, func(f onboarding.Document) bool { return f.ID == id }) {
			d.Files = append(d.Files, onboarding.Document{ID: id, Name: attached[id].Name})
		}
	}
	findings := part[onboarding.Findings](c, "verification")
	if d.Screening = findings.Sanctions; findings.Business != nil {
		d.assess("Company checks", *findings.Business)
	}
	if findings.Identity != nil {
		d.assess("Identity checks", *findings.Identity)
	}
	for _, step := range slices.Sorted(maps.Keys(findings.Rechecks)) {
		d.assess("Checks after the step "+stepName(step)+" failed", onboarding.Assessment{Checks: findings.Rechecks[step]})
	}
	provisioned := part[onboarding.Provisioning](c, "provisioning")
	d.Accounts, d.Workspaces = provisioned.Accounts, map[string]onboarding.Workspace{}
	if maps.Copy(d.Workspaces, provisioned.Workspaces); provisioned.Workspace != nil {
		d.Workspaces["workspace"] = *provisioned.Workspace
	}
	return d
}
