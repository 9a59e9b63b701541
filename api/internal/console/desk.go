package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/projections"
)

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
			q.Causes = append(q.Causes, causeFor(code))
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
		n := 2 * slices.Index(gravity, causeFor(code).Tone)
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
		p.Causes = append(p.Causes, option{code, fmt.Sprintf("%s (%s)", causeFor(code).Label, number(desk.Counts.Reasons[code]))})
	}
	if filter.Reason != "" && desk.Counts.Reasons[filter.Reason] == 0 {
		p.Causes = append(p.Causes, option{filter.Reason, causeFor(filter.Reason).Label + " (0)"})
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
