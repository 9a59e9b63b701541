package bench

import (
	"context"
	"errors"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/bench/loop"
)

// record is what every step takes and returns: about 500 bytes of JSON.
type record struct {
	ID    string   `json:"id"`
	Done  []string `json:"done"`
	Notes string   `json:"notes"`
}

// state holds the input, and each step's record under the step's name.
type state map[string]record

const (
	input    = "input"
	lastStep = "welcome"
	tier     = "standard"
)

var steps = []domain.Step{
	{Name: "intake"},
	{Name: "verify", Needs: []string{"intake"}},
	{Name: "create_workspace", Needs: []string{"intake"}},
	{Name: "grant_access", Needs: []string{"verify", "create_workspace"}},
	{Name: lastStep, Needs: []string{"grant_access"}},
}

func stepNames() (names []string) {
	for _, step := range steps {
		names = append(names, step.Name)
	}
	return names
}

func inputsOf(step domain.Step) []string {
	if len(step.Needs) == 0 {
		return []string{input}
	}
	return step.Needs
}

func roleOf(i int) string { return "bench-" + string(rune('a'+i)) }

func rules() (*domain.Rules, error) {
	playbook := domain.Playbook{Name: "bench", Roles: map[string]domain.Role{}}
	for i, step := range steps {
		step.Role, step.Capability = roleOf(i), step.Name
		playbook.Roles[step.Role] = domain.Role{Capabilities: []string{step.Name}, Reads: inputsOf(step), Writes: domain.Paths{step.Name}}
		playbook.Steps = append(playbook.Steps, step)
	}
	day := domain.Duration(24 * time.Hour)
	return domain.NewRules(playbook, domain.Policy{
		MinConfidence: 0.8, AtRisk: 0.75, WaitForClient: day, Tiers: map[string]domain.Tier{tier: {domain.StageEnd: day}},
	})
}

// roles returns a role for each step. Its work is to pass the record on with its own name added.
func roles() (roles []agents.Role) {
	for i, step := range steps {
		skill := func(_ context.Context, task agents.Task) (agents.Result, error) {
			snapshot, err := agents.Read[state](task)
			if err != nil {
				return agents.Result{}, err
			}
			var out record
			for _, name := range inputsOf(step) {
				in := snapshot[name]
				in.Done = slices.DeleteFunc(in.Done, func(done string) bool { return slices.Contains(out.Done, done) })
				out = record{ID: in.ID, Notes: in.Notes, Done: append(out.Done, in.Done...)}
			}
			out.Done = append(out.Done, step.Name)
			return agents.Done(state{step.Name: out})
		}
		roles = append(roles, agents.Role{Name: roleOf(i), Skills: map[string]agents.Skill{step.Name: skill}})
	}
	return roles
}

// results reads each workflow's result from the log, as a subscriber would.
type results struct {
	journal *eventstore.Journal
	loop.Meeting[domain.WorkflowID, record]
}

func (r *results) follow(ctx context.Context, after eventstore.Position) error {
	last := map[domain.WorkflowID]record{}
	err := r.journal.Follow(ctx, after, func(records []eventstore.Record) error {
		for i := range records {
			stored := &records[i]
			_, id := stored.Stream.Split()
			switch {
			case stored.Type == (domain.WorkflowEnded{}).EventType():
				r.Give(stored.Workflow, last[stored.Workflow])
				delete(last, stored.Workflow)
			case stored.Type == (domain.TaskCompleted{}).EventType() && domain.TaskID(id).Step() == lastStep:
				completed, err := r.journal.Decode(ctx, stored)
				if err != nil {
					return err
				}
				var delta state
				if err := jsonv2.Unmarshal(eventstore.SealedPart(completed.Event).Delta, &delta); err != nil {
					return err
				}
				last[stored.Workflow] = delta[lastStep]
			}
		}
		return nil
	})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
