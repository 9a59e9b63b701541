package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/projections"
)

// firstApproval is the notice of a decision that waits for a second person.
const firstApproval = "first_approval"

func (v *visit) decide() (err error) {
	cmd := commands.DecideReview{Review: domain.TaskID(v.id()), Decision: domain.Decision(v.typed("decision")), By: v.Caller.Name}
	if cmd.Decision == "" {
		return errNoDecision
	}
	if cmd.Reason, err = v.reason(); err != nil {
		return err
	}
	switch cmd.Decision {
	case domain.RequestInfo:
		if cmd.Question = v.typed("question"); cmd.Question == "" {
			return wrongField("question", "Write the question that the client is to get.")
		}
	case domain.Approve:
		if cmd.Fields, err = v.typedCorrections(cmd.Review); err != nil {
			return err
		}
		fallthrough
	case domain.Reject:
		cmd.LinkTo = domain.ClientID(v.typed("link_to"))
	}
	notice, err := v.decideReview(cmd)
	if err != nil {
		return err
	}
	return v.done(Root+"/reviews", notice)
}

func (v *visit) typedCorrections(id domain.TaskID) (fieldValues, error) {
	c, err := v.Commands.Case(v.ctx, id.Workflow())
	if err != nil {
		return nil, err
	}
	s, err := v.sheetOf(c)
	if errors.Is(err, domain.ErrNotFound) {
		return nil, nil // it is no document
	} else if err != nil {
		return nil, err
	}
	review, _ := projections.ReviewOf(c, id) // the decision says why one is not open
	return v.corrections(s, endorsedFields(review))
}

func (v *visit) assign() error {
	act, err := v.handOver()
	if err == nil && act == nil {
		err = errNoDecision
	} else if err == nil {
		err = act(domain.TaskID(v.id()))
	}
	if err != nil {
		return err
	}
	return v.done(pathOf("reviews", v.id()), v.typed("do"))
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
	if refusal, ok := errors.AsType[*domain.Refusal](err); ok && refusal.Code == domain.RefusedAlreadyDecided {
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
