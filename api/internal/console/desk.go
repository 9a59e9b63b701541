package console

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/projections"
)

const firstApproval = "first_approval"

// queued is a review in a list.
type queued struct {
	projections.Review
	Name, Kind string
	Causes     []cause
	// Rank is its priority, and Due its deadline.
	Rank, Due badge
}

var priorities = map[domain.Priority]badge{
	domain.PriorityAtRisk: {"Urgent", bad}, domain.PriorityContract: {"High", warn}, domain.PriorityTrial: {"Medium", plain}, domain.PriorityEnquiry: {"Normal", plain},
}

func queuedOf(r projections.Review) queued {
	q := queued{Review: r, Name: cmp.Or(r.Company, "Unnamed"), Kind: stepName(r.Step), Rank: priorities[r.Priority], Due: badge{"No deadline", plain}}
	switch {
	case r.DocumentID != "":
		q.Kind = "Document"
	case r.Undo:
		q.Kind = "Undo of " + strings.ToLower(q.Kind)
	}
	for _, code := range gravestFirst(r.Reasons) {
		// A hit is itself a failed check, so that reason says nothing new beside it.
		if code != domain.ReasonContradicted || !slices.Contains(r.Reasons, onboarding.ReasonSanctionsHit) {
			q.Causes = append(q.Causes, reasonFor(code))
		}
	}
	switch {
	case !r.WaitingUntil.IsZero():
		q.Due = badge{"With the client", plain}
	case r.DueAt.IsZero():
	case time.Now().After(r.DueAt):
		q.Due = badge{due(r.DueAt), bad}
	case r.Priority == domain.PriorityAtRisk:
		q.Due = badge{due(r.DueAt), warn}
	default:
		q.Due = badge{due(r.DueAt), plain}
	}
	return q
}

// gravestFirst puts the general reasons behind the particular ones of the same weight.
func gravestFirst(codes []string) []string {
	rank := func(code string) int {
		n := 2 * slices.Index(gravity, reasonFor(code).Tone)
		if code == domain.ReasonContradicted || code == domain.ReasonLowConfidence {
			n++
		}
		return n
	}
	return slices.SortedStableFunc(slices.Values(codes), func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
}

func queueOf(reviews []projections.Review) (queue []queued) {
	for _, r := range reviews {
		queue = append(queue, queuedOf(r))
	}
	return queue
}

type deskPage struct {
	Queue          []queued
	Next           string
	Counts         projections.DeskCounts
	Causes, People []option
	// Action is the list's own address, to which the bulk form is sent.
	Action string
}

func (v *visit) desk() (err error) {
	show := v.Query("show")
	filter := projections.DeskFilter{Viewer: v.Caller.Name, Mine: show == "mine", Unclaimed: show == "unclaimed", Waiting: show == "waiting", Reason: v.Query("reason")}
	var desk projections.Desk
	if v.Query("q") == "" {
		desk, err = v.Views.Desk(v.ctx, v.Commands, filter, v.shortPaging())
	} else if desk.Page, err = v.Views.FindReviews(v.ctx, v.Commands, projections.Find{Text: v.Query("q")}, v.shortPaging()); err == nil {
		desk.Counts, err = v.Views.DeskCounts(v.ctx, v.Caller.Name)
	}
	if err != nil {
		return err
	}
	p := deskPage{Queue: queueOf(desk.Items), Next: desk.Next, Counts: desk.Counts, Causes: []option{{"", "Any reason"}}, Action: v.With("after", "")}
	for _, code := range slices.Sorted(maps.Keys(desk.Counts.Reasons)) {
		p.Causes = append(p.Causes, option{code, fmt.Sprintf("%s (%s)", reasonFor(code).Label, number(desk.Counts.Reasons[code]))})
	}
	if filter.Reason != "" && desk.Counts.Reasons[filter.Reason] == 0 {
		p.Causes = append(p.Causes, option{filter.Reason, reasonFor(filter.Reason).Label + " (0)"})
	}
	if p.People, err = v.people(); err != nil {
		return err
	}
	return v.show("desk", "Review desk", p)
}

// people returns those to whom the caller could assign a review.
func (v *visit) people() (people []option, err error) {
	if !v.MayDecide() {
		return nil, nil
	}
	others, err := v.Reviewers(v.ctx)
	if err != nil {
		return nil, err
	}
	names := append([]string{v.Caller.Name}, slices.DeleteFunc(others, func(name string) bool { return name == v.Caller.Name })...)
	for _, name := range names {
		people = append(people, option{name, name})
	}
	people[0].Label += " (you)"
	return people, nil
}

// handOver returns the act of claiming, assigning or releasing that the form asks for, or nil if it asks for none.
func (v *visit) handOver() (func(domain.TaskID) error, error) {
	to := ""
	switch v.typed("do") {
	case "claim":
		return func(id domain.TaskID) error {
			_, err := v.Commands.ClaimReview(v.ctx, commands.ClaimReview{Review: id, By: v.Caller.Name})
			return err
		}, nil
	case "assign":
		people, err := v.people()
		if to = v.typed("to"); err != nil {
			return nil, err
		} else if !slices.ContainsFunc(people, func(o option) bool { return o.Value == to }) {
			return nil, wrongField("to", "Choose someone who can decide reviews.")
		}
	case "release":
	default:
		return nil, nil
	}
	return func(id domain.TaskID) error {
		_, err := v.Commands.AssignReview(v.ctx, commands.AssignReview{Review: id, To: to, By: v.Caller.Name})
		return err
	}, nil
}

// inBulk holds what can be said of several cases with one reason.
var inBulk = []string{string(domain.Approve), string(domain.Reject), string(domain.TryAgain), string(domain.Complete), "cancel"}

var errNoDecision = wrongField("decision", "Choose what to do.")

func (v *visit) actInBulk() error {
	notice, halfway := v.typed("do"), 0
	act, err := v.handOver()
	if err != nil {
		return err
	}
	if act == nil {
		if notice = v.typed("decision"); !slices.Contains(inBulk, notice) {
			return errNoDecision
		}
		reason, err := v.reason()
		if err != nil {
			return err
		}
		act = func(id domain.TaskID) (err error) {
			if notice == "cancel" {
				_, err = v.Commands.CancelWorkflow(v.ctx, commands.CancelWorkflow{Workflow: id.Workflow(), By: v.Caller.Name, Reason: reason})
				return err
			}
			outcome, err := v.decideReview(commands.DecideReview{Review: id, Decision: domain.Decision(notice), By: v.Caller.Name, Reason: reason})
			if outcome == firstApproval {
				halfway++
			}
			return err
		}
	}
	switch done, err := v.forEachTicked(act); {
	case err != nil:
		return err
	case halfway > 0:
		return v.doneTo(v.With("after", ""), "some_first", halfway)
	default:
		return v.doneTo(v.With("after", ""), notice, done)
	}
}

// forEachTicked does what it can, and says of each other row why not. An id is a task's or a workflow's.
func (v *visit) forEachTicked(act func(domain.TaskID) error) (done int, err error) {
	ids := slices.Compact(slices.Sorted(slices.Values(v.form["id"])))
	if len(ids) == 0 || len(ids) > commands.MaxBulk {
		return 0, wrongField("id", fmt.Sprintf("Tick from 1 to %d rows.", commands.MaxBulk))
	}
	left := &complaint{Status: http.StatusConflict}
	for _, id := range ids {
		if err := act(domain.TaskID(id)); err != nil {
			workflow := domain.TaskID(id).Workflow()
			names, _ := v.Views.Names(v.ctx, workflow) // the id will do
			left.Each = append(left.Each, cmp.Or(names[workflow], id)+": "+v.complain(err).Message)
		}
	}
	if done = len(ids) - len(left.Each); len(left.Each) == 0 {
		return done, nil
	}
	left.Message = fmt.Sprintf("Done for %d of %d. Nothing changed for the rest:", done, len(ids))
	return done, left
}

// decideReview returns the notice that says what the decision has done.
func (v *visit) decideReview(cmd commands.DecideReview) (string, error) {
	c, err := v.Commands.DecideReview(v.ctx, cmd)
	if refusal, ok := errors.AsType[*domain.Refusal](err); ok && refusal.Code == "already_decided" {
		if first, _ := v.Commands.Case(v.ctx, cmd.Review.Workflow()); len(first.Tasks) > 0 {
			if _, task := first.Task(cmd.Review); task != nil && task.Result != nil {
				facts := task.Result.Facts
				return "", &complaint{Status: http.StatusConflict, Message: fmt.Sprintf("%s got there first, and %s. Your decision was not recorded.", facts.By, decided[facts.Decision].Label)}
			}
		}
	}
	if err != nil {
		return "", err
	}
	if _, task := c.Task(cmd.Review); task.Result == nil {
		return firstApproval, nil
	}
	return string(cmd.Decision), nil
}
