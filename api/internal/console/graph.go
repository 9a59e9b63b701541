package console

import (
	"fmt"
	"slices"

	"github.com/usher-onboarding/usher/domain"
)

// graph is a playbook's steps, drawn twice: across for a wide screen, and down for a narrow one.
type graph struct{ Across, Down drawing }

type drawing struct {
	Width, Height int
	Nodes         []node
	Edges         []edge
}

// Broad reports whether fitting it to a phone would make its words too small to read.
func (d drawing) Broad() bool { return d.Width > 360 }

type node struct {
	X, Y, Width, Height int
	Name, Short         string
	Status              domain.StepStatus
	badge
}

type edge struct {
	Path   string
	Passed bool
}

// cell is a step's place: its rank counts the longest chain of steps before it.
type cell struct {
	rank, lane int
	step       domain.StepSummary
	needs      []int
	// asker is the review from which a question to the client hangs.
	asker *cell
}

func graphOf(c domain.Case) graph {
	cells := place(c)
	for i, at := range cells {
		if _, task := c.Task(at.step.Task); at.step.Status == domain.StepIsWithPerson && task.WithPerson() && !task.Referral.WaitUntil.IsZero() {
			cells[i].step.Status = domain.StepStatus(domain.WaitingForClient)
		}
	}
	return graph{Across: draw(cells, false), Down: draw(cells, true)}
}

// place leaves out the steps that did not apply, and joins what came before them to what comes after.
func place(c domain.Case) (cells []cell) {
	steps, summaries := map[string]domain.Step{}, map[string]domain.StepSummary{}
	for _, step := range c.Workflow.Rules.Playbook.Steps {
		steps[step.Name] = step
	}
	ordered := c.Steps()
	for _, summary := range ordered {
		summaries[summary.Name] = summary
	}
	placed, taken := map[string][]int{}, map[[2]int]bool{}
	var visit func(name string) []int
	visit = func(name string) []int {
		if found, seen := placed[name]; seen {
			return found
		}
		at := cell{step: summaries[name]}
		for _, need := range steps[name].Needs {
			at.needs = append(at.needs, visit(need)...)
		}
		if placed[name] = at.needs; at.step.Status == domain.StepIsSkipped && steps[name].When != nil {
			return at.needs
		}
		for i, need := range at.needs {
			if at.rank = max(at.rank, cells[need].rank+1); i == 0 || cells[need].lane < at.lane {
				at.lane = cells[need].lane
			}
		}
		// A question to the client hangs beneath the review that asked it.
		if review := slices.IndexFunc(cells, func(o cell) bool { return steps[o.step.Name].Approval != "" }); steps[name].OnRequestInfo && review >= 0 {
			at.rank, at.asker = cells[review].rank, &cells[review]
		}
		for taken[[2]int{at.rank, at.lane}] {
			at.lane++
		}
		for _, need := range at.needs { // a long edge runs along the lane that it starts in
			for rank := cells[need].rank; rank < at.rank; rank++ {
				taken[[2]int{rank, cells[need].lane}] = true
			}
		}
		taken[[2]int{at.rank, at.lane}], placed[name] = true, []int{len(cells)}
		cells = append(cells, at)
		return placed[name]
	}
	for _, summary := range ordered {
		visit(summary.Name)
	}
	return cells
}

func draw(cells []cell, down bool) (d drawing) {
	const width, height, margin, maxLetters = 148, 52, 2, 15
	// along is the direction of the work, and aside that of the lanes.
	along, aside, gap, laneGap := width, height, 32, 16
	point := func(a, b int) (x, y int) { return a + margin, b + margin }
	if down {
		along, aside, gap, laneGap = height, width, 22, 12
		point = func(a, b int) (x, y int) { return b + margin, a + margin }
	}
	at := func(a, b int) string {
		x, y := point(a, b)
		return fmt.Sprintf("%d %d", x, y)
	}
	for _, c := range cells {
		start, side := c.rank*(along+gap), c.lane*(aside+laneGap)
		n := node{Width: width, Height: height, Name: stepName(c.step.Name), Status: c.step.Status, badge: stepBadge(c.step)}
		if n.Short = n.Name; len([]rune(n.Name)) > maxLetters {
			n.Short = string([]rune(n.Name)[:maxLetters-1]) + "…"
		}
		n.X, n.Y = point(start, side)
		d.Nodes, d.Width, d.Height = append(d.Nodes, n), max(d.Width, n.X+width+margin), max(d.Height, n.Y+height+margin)
		if c.asker != nil {
			d.Edges = append(d.Edges, edge{Path: "M" + at(start+along/2, c.asker.lane*(aside+laneGap)+aside) + "L" + at(start+along/2, side), Passed: true})
		}
		for _, i := range c.needs {
			from, to := cells[i].lane*(aside+laneGap)+aside/2, side+aside/2
			d.Edges = append(d.Edges, edge{
				Path:   "M" + at(cells[i].rank*(along+gap)+along, from) + "L" + at(start-gap, from) + "C" + at(start-gap/3, from) + " " + at(start-2*gap/3, to) + " " + at(start, to),
				Passed: cells[i].step.Status == domain.StepIsCompleted || cells[i].step.Status == domain.StepIsSkipped,
			})
		}
	}
	return d
}

func stepBadge(s domain.StepSummary) badge {
	switch {
	case s.Status == domain.StepIsCompleted && s.Result != nil && s.Result.Decision == domain.Reject:
		return badge{"Rejected", bad}
	case s.Status == domain.StepIsCompleted && s.Result != nil && s.Result.Decision == domain.Approve:
		return badge{"Approved", good}
	case s.Status == domain.StepIsCompleted && s.Result != nil && s.Result.By != "":
		return badge{"Done by hand", good}
	case s.Status == domain.StepIsCompleted:
		return badge{"Done", good}
	case s.Status == domain.StepIsWaiting && s.Error != "":
		return badge{"Retrying", warn}
	}
	return badgeFor(string(s.Status))
}
