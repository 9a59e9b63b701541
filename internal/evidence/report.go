package evidence

import (
	"bytes"
	"cmp"
	_ "embed" // the report's template
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/proof"
)

//go:embed report.html
var reportHTML string

var reportTemplate = template.Must(template.New("report").Funcs(template.FuncMap{
	"when":  func(t time.Time) string { return t.UTC().Format(time.DateTime) },
	"words": func(code any) string { return words(fmt.Sprint(code)) },
	"list":  func(codes []string) string { return words(codes...) },
}).Parse(reportHTML))

// words makes reason codes easier to read.
func words(codes ...string) string {
	return strings.NewReplacer("_", " ", ".", " ").Replace(strings.Join(codes, ", "))
}

// report is what report.html shows.
type report struct {
	Title             string
	ID                domain.WorkflowID
	Client            domain.ClientID
	Sandbox, Erased   bool
	Status            domain.Status
	Started, Ended    time.Time
	Export            row
	Checkpoint        proof.Checkpoint
	Key               string
	Findings          []proof.Finding
	NotChecked        []string
	ReplayedDecisions int
	// State is the onboarding's, or that of its last completed follow-up.
	State       onboarding.State
	Application *onboarding.Application
	Parts       []part
	Decisions   []decision
	Results     []result
	Files       []filed
	Rules       []pinned
	Access      []row
	History     []row
}

// part is one workflow of the family.
type part struct {
	Name   string
	ID     domain.WorkflowID
	Status domain.Status
	Events int
}

// row is one event. Number is its line in events.jsonl.
type row struct {
	Number                         int
	Time                           time.Time
	Part, Step, What, Actor, Codes string
}

type decision struct {
	row
	// Asked is why a person was asked, and Why is their own words.
	Asked, Why string
	// Sealed says that there were words, even if they are gone.
	Sealed bool
}

// result is what an agent found.
type result struct {
	row
	domain.Facts
	Assessments []assessment
	Sanctions   *onboarding.Screening
	// Bare are the checks of which nothing but the outcome is known.
	Bare []message.Check
}

type assessment struct {
	Name string
	*onboarding.Assessment
}

type filed struct {
	entry
	Kind, Name string
}

type pinned struct{ Kind, Path, UsedBy, Text string }

// facts are the members that events have in common, so that a type of event needs no code here to be shown.
type facts struct {
	By       string        `json:"by"`
	Decision string        `json:"decision"`
	Task     domain.TaskID `json:"task_id"`
	Agent    string        `json:"agent_id"`
	Step     string        `json:"step"`
	Stage    string        `json:"stage"`
	Status   string        `json:"status"`
	Kind     string        `json:"kind"`
	Code     string        `json:"code"`
	Reason   string        `json:"reason"`
	Reasons  []string      `json:"reasons"`
}

func render(d *dossier, m manifest, signed proof.Signed) ([]byte, error) {
	root := d.workflow(d.root)
	r := &report{
		Title: string(d.root), ID: d.root, Client: root.started.Client, Sandbox: m.Sandbox, Erased: d.key == nil, Status: root.Status,
		Checkpoint: signed.Checkpoint, Key: signed.Key.String(), Findings: d.List, NotChecked: d.notChecked,
	}
	names := r.addParts(d)
	asked := map[domain.Stream][]string{}
	for i, e := range d.events {
		if referred, ok := e.body.(domain.TaskReferred); ok {
			asked[e.Stream] = referred.Reasons
		}
		if r.addEvent(i+1, e, d.workflow(e.Workflow), names[e.Workflow], asked[e.Stream]); e.ID == m.Export {
			r.Export = r.History[i]
		}
	}
	r.addFiles(d, m)
	r.addRules(d, names)
	var out bytes.Buffer
	err := reportTemplate.Execute(&out, r)
	return out.Bytes(), err
}

// addParts returns the name by which the report calls each workflow.
func (r *report) addParts(d *dossier) map[domain.WorkflowID]string {
	names, counts := map[domain.WorkflowID]string{}, map[string]int{}
	state := d.workflow(d.root).State
	for _, w := range d.workflows {
		name := w.started.Playbook
		if w.ID != d.root {
			if w.started.FollowUp != nil && name != onboarding.ScreeningName {
				if name = "follow-up"; w.Status == domain.Completed {
					state = w.State
				}
			}
			counts[name]++
			name = fmt.Sprintf("%s %d", name, counts[name])
		}
		names[w.ID], r.ReplayedDecisions = name, r.ReplayedDecisions+w.Decisions
		r.Parts = append(r.Parts, part{name, w.ID, w.Status, w.Events})
	}
	_ = jsonv2.Unmarshal(state, &r.State) // a team's own agent may write another shape, and the report then shows less
	if r.Application = r.State.Application; r.Application != nil {
		r.Title = r.Application.Company.Name
	}
	return names
}

func (r *report) addEvent(n int, e event, w workflow, partName string, asked []string) {
	var f facts
	_ = jsonv2.Unmarshal(e.Clear, &f) // it has been read as its own type
	kind, id := e.Stream.Split()
	if kind == domain.KindTask {
		f.Task = domain.TaskID(id)
	}
	codes := slices.DeleteFunc(append(f.Reasons, f.Decision, f.Status, f.Kind, f.Code, f.Reason), func(code string) bool { return code == "" })
	line := row{
		Number: n, Time: e.Time, Part: partName, Step: words(cmp.Or(f.Step, f.Task.Step(), f.Stage)),
		What: words(strings.TrimPrefix(e.Type, "incident.")), Actor: cmp.Or(f.By, f.Agent, e.Actor), Codes: words(codes...),
	}
	r.History = append(r.History, line)
	made := decision{row: line, Asked: words(asked...), Why: e.sealed.Text, Sealed: len(e.Sealed) > 0}
	_, act, _ := strings.Cut(e.Type, ".")
	switch body := e.body.(type) {
	case domain.WorkflowStarted:
		if w.ID == r.ID {
			r.Started = e.Time
		} else if body.FollowUp != nil {
			made.What = "start: " + words(body.FollowUp.Reason)
			r.Decisions = append(r.Decisions, made)
		}
	case domain.WorkflowEnded:
		if w.ID == r.ID {
			r.Ended = e.Time
		}
	case domain.StepSkipped:
		if isApproval(w.rules, body) {
			made.What, made.Actor, made.Why = "pass, with no review", "the policy", words(body.Reason)
			r.Decisions = append(r.Decisions, made)
		}
	case domain.TaskCompleted:
		r.addResult(line, e, body.Facts)
	case domain.FileRead, domain.EvidenceExported:
		r.Access = append(r.Access, line)
	case domain.ClientErased:
		made.What = "client erased"
		r.Decisions = append(r.Decisions, made)
	case domain.TaskDecided:
		made.What = words(f.Decision)
		r.Decisions = append(r.Decisions, made)
	case domain.TaskEndorsed:
		made.What = words(f.Decision) + ", as the first of two"
		r.Decisions = append(r.Decisions, made)
	case domain.TaskClaimed, domain.TaskReleased: // who holds a review decides nothing
	default:
		if f.By != "" {
			if made.What = words(act); !strings.Contains(made.What, line.Codes) {
				made.What += ": " + line.Codes
			}
			r.Decisions = append(r.Decisions, made)
		}
	}
}

// isApproval leaves out the gates that only decide whether an attachment's reading needs a person, which it never does.
func isApproval(rules *domain.Rules, skipped domain.StepSkipped) bool {
	return rules != nil && !rules.Policy.Advisory && skipped.Reason != "unchanged" &&
		slices.ContainsFunc(rules.Playbook.Steps, func(s domain.Step) bool { return s.Name == skipped.Step && s.Approval != "" })
}

func (r *report) addResult(line row, e event, reported domain.Facts) {
	findings := findingsOf(e)
	found := result{row: line, Facts: reported, Sanctions: findings.Sanctions}
	for _, a := range []assessment{{"The company", findings.Business}, {"Identity", findings.Identity}} {
		if a.Assessment != nil {
			found.Assessments = append(found.Assessments, a)
		}
	}
	for _, check := range reported.Checks {
		explains := func(a assessment) bool {
			return slices.ContainsFunc(a.Checks, func(f onboarding.Finding) bool { return f.Name == check.Name })
		}
		if !slices.ContainsFunc(found.Assessments, explains) && (found.Sanctions == nil || !strings.HasPrefix(check.Name, onboarding.CheckSanctions)) {
			found.Bare = append(found.Bare, message.Check{Name: checkName(check.Name), Outcome: check.Outcome})
		}
	}
	if len(reported.Checks)+len(reported.Scores)+len(reported.Flags)+len(found.Assessments) > 0 {
		r.Results = append(r.Results, found)
	}
}

// checkName keeps "sanctions: confirmed" from being read as its opposite.
func checkName(name string) string {
	if version, isList := strings.CutPrefix(name, onboarding.CheckSanctionsList); isList {
		return "searched the sanctions list " + version
	} else if name == onboarding.CheckSanctions {
		return "no open sanctions hit"
	}
	return words(name)
}

var kindNames = map[fileKind]string{
	original: "Document, as it was sent", extractedText: "Text read from a document", registryReply: "Registry's reply",
	draft: "Draft for a manual step", mentioned: "An agent's file",
}

func (r *report) addFiles(d *dossier, m manifest) {
	stored := map[string]entry{}
	for _, e := range m.Entries {
		stored[e.FileID] = e
	}
	for _, f := range d.files {
		if e, there := stored[f.id]; there {
			r.Files = append(r.Files, filed{e, kindNames[f.kind], f.name})
		}
	}
}

func (r *report) addRules(d *dossier, names map[domain.WorkflowID]string) {
	for _, definition := range d.definitions {
		p := pinned{Kind: definition.Kind, Path: rulesPath(definition)}
		var users []string
		for _, w := range d.workflows {
			if hash := definition.Hash(); hash == w.started.PlaybookHash || hash == w.started.PolicyHash {
				users = append(users, names[w.ID])
				if text := jsontext.Value(slices.Clone(definition.Body)); hash == w.started.PolicyHash && w.ID == d.root && text.Format(jsontext.SpaceAfterComma(true), jsontext.SpaceAfterColon(true)) == nil {
					p.Text = string(text)
				}
			}
		}
		p.UsedBy = strings.Join(users, ", ")
		r.Rules = append(r.Rules, p)
	}
}
