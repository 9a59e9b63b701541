package domain

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain/mask"
)

// The parts of the state that people write.
const (
	pathDecisions = "decisions"
	pathQuestion  = "question"
	pathLink      = "client_link"
	pathAnswers   = "client_answers"
)

var errNobody = errors.New("a decision must name its person")

// DecideTask is a person's answer to a task in the manager's queue.
type DecideTask struct {
	Decision Decision
	By       string
	// Reason is for staff and auditors.
	Reason string
	// Question is what RequestInfo sends to the client, and ClientLink where they can answer.
	Question   string
	ClientLink *ClientLink
	// Corrections is a delta that takes effect with an approval.
	Corrections State
	// LinkTo is the earlier client whom the person takes this one for.
	LinkTo ClientID
	At     time.Time
}

// ClientLink names the sealed file that holds the path of the client's page. The path itself stays out of the state,
// since whoever has it can answer as the client.
type ClientLink struct {
	File  string    `json:"file"`
	Until time.Time `json:"until"`
}

func (c DecideTask) decide(t Task, x terms) ([]Event, error) {
	switch err := t.openTo(c.By); {
	case err != nil:
		return nil, err
	case !slices.Contains(t.Referral.Decisions, c.Decision):
		return nil, &Refusal{Code: "wrong_decision", Field: "decision", Message: fmt.Sprintf("this review takes one of %v", t.Referral.Decisions)}
	case strings.TrimSpace(c.Reason) == "":
		return nil, &Refusal{Code: "no_reason", Field: "reason", Message: "every decision needs a reason"}
	case len(c.Corrections) > 0 && c.Decision != Approve:
		return nil, &Refusal{Code: "wrong_decision", Field: "fields", Message: "corrections go with the decision approve"}
	case c.By == "":
		return nil, errNobody
	}
	c.Reason, _ = mask.Text(c.Reason)
	decided := TaskDecided{Decision: c.Decision, By: c.By}
	if (c.Decision == Approve || c.Decision == Complete) && x.rules.Policy.NeedsTwo(t.Referral.Reasons) {
		if first, err := c.endorse(t.FirstApproval); first != nil || err != nil {
			return first, err
		}
		decided.FirstBy, c.Corrections = t.FirstApproval.By, State(t.FirstApproval.Sealed.Delta)
	}
	delta, err := c.delta(x.request)
	if err != nil {
		return nil, err
	}
	if c.Decision == Complete {
		delta = mergePatches(State(t.Referral.Sealed.Delta), delta)
	}
	decided.Sealed = sealDelta(mergePatches(c.Corrections, delta))
	decided.Sealed.Text = c.Reason
	return []Event{decided}, nil
}

// delta records the decision in the state, where later steps and people can read it.
func (c DecideTask) delta(req StepRequested) (State, error) {
	type note struct {
		Decision Decision  `json:"decision"`
		By       string    `json:"by"`
		Reason   string    `json:"reason"`
		At       time.Time `json:"at"`
	}
	key := req.Step
	if req.Purpose == PurposeOverdue {
		key += ":overdue"
	} else if req.Undo {
		key += ":undo"
	}
	delta := struct {
		Decisions map[string]note `json:"decisions"`
		Question  *string         `json:"question,omitzero"`
		Link      *ClientLink     `json:"client_link,omitzero"`
	}{Decisions: map[string]note{key: {c.Decision, c.By, c.Reason, c.At}}}
	if c.Decision == RequestInfo {
		question, _ := mask.Text(strings.TrimSpace(c.Question))
		delta.Question, delta.Link = &question, c.ClientLink // an empty question replaces an earlier one
	}
	return jsonv2.Marshal(delta)
}
