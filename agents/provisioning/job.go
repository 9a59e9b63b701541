package provisioning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/contain"
	"github.com/usher-onboarding/usher/agents/internal/snapshot"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/guard"
)

// job is one attempt: what it knows, and what it has to report.
type job struct {
	// key is the workspace's key, and begins each account's and group's.
	key     string
	intake  onboarding.Application
	systems []*system
	// corrections counts the corrections so far, and formers are the addresses that they took out.
	corrections int
	formers     []former
	// recorded is what earlier steps reported. An attempt that never reported may have done more.
	recorded onboarding.Provisioning

	mu sync.Mutex
	// done holds the outcome in each system that is finished.
	done map[string]outcome
}

// outcome is all that a system holds for the onboarding.
type outcome struct {
	workspace *onboarding.Workspace
	accounts  []onboarding.Account
	groups    []onboarding.Group
	values    map[string]string
	// byHand holds what a person must do before the rest is true.
	byHand []instruction
}

// work is a job's work in one system. Its outcome starts as the state records it, and is replaced, never changed in place.
type work struct {
	*job
	system *system
	outcome
}

func newJob(task agents.Task, configured []*system) (*job, error) {
	state, err := snapshot.AfterIntake(task)
	if err != nil {
		return nil, err
	}
	j := &job{key: "usher-" + task.WorkflowID, intake: state.Intake.Application, corrections: len(state.Corrections), formers: formersOf(state.Corrections)}
	if state.Provisioning != nil {
		j.recorded = *state.Provisioning
	}
	j.systems = withManual(configured, j.recorded)
	return j, nil
}

// recordedIn returns what the state has for a system.
func (j *job) recordedIn(name string) outcome {
	o := outcome{accounts: j.recorded.Accounts[name], groups: j.recorded.Groups[name], values: j.recorded.Values[name]}
	if w, ok := j.recorded.Workspaces[name]; ok {
		o.workspace = &w
	} else if name == mainWorkspace {
		o.workspace = j.recorded.Workspace
	}
	return o
}

// known returns the outcome in a system if it is finished, and otherwise its record.
func (j *job) known(name string) (o outcome, finished bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if o, finished = j.done[name]; !finished {
		o = j.recordedIn(name)
	}
	return o, finished
}

// run works in all the systems side by side. Each waits only for those that it comes after, or in an undo for those
// that come after it, and is left alone if one of them fails.
func (j *job) run(ctx context.Context, p plan, systems []*system) error {
	ended := map[string]chan struct{}{}
	for _, s := range systems {
		ended[s.name] = make(chan struct{})
	}
	errs := make([]error, len(systems))
	var all sync.WaitGroup
	for i, s := range systems {
		all.Go(func() {
			defer close(ended[s.name])
			for _, other := range systems {
				if p.undo && slices.Contains(other.after, s.name) || !p.undo && slices.Contains(s.after, other.name) {
					<-ended[other.name]
					if _, finished := j.known(other.name); !finished {
						return
					}
				}
			}
			errs[i] = contain.Panic(func() error { return j.runIn(ctx, p, s) })
		})
	}
	all.Wait()
	return j.failure(systems, slices.DeleteFunc(errs, func(err error) bool { return err == nil }))
}

func (j *job) runIn(ctx context.Context, p plan, s *system) error {
	o, finished := j.known(s.name)
	if finished {
		return nil
	}
	w, do := &work{job: j, system: s, outcome: o}, p.workspace
	if s.perUser {
		do = p.accounts
	}
	if err := do(w, ctx); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.done[s.name] = w.outcome
	return nil
}

// failure joins the systems' errors under the gravest one's code. The task is deferred only if all of them ask for that.
func (j *job) failure(systems []*system, errs []error) error {
	if len(errs) == 0 {
		return nil
	}
	gravest := slices.MaxFunc(errs, func(a, b error) int { return cmp.Compare(gravityOf(a), gravityOf(b)) })
	var more, finished []string
	for _, err := range errs {
		if err.Error() != gravest.Error() {
			more = append(more, "\n"+err.Error()) // as text, so that a deferral among them does not decide
		}
	}
	for _, s := range systems {
		if o, ok := j.done[s.name]; ok && len(o.byHand) == 0 {
			finished = append(finished, s.name)
		}
	}
	if len(finished) > 0 {
		more = append(more, "\nNothing is left to do in: "+strings.Join(finished, ", "))
	}
	return fmt.Errorf("%w%s", gravest, strings.Join(more, ""))
}

// gravity ranks errors by what they cost the task: no attempt, one, or all.
type gravity int

const (
	deferred gravity = iota
	passing
	permanent
)

func gravityOf(err error) gravity {
	if _, ok := errors.AsType[*guard.Deferral](err); ok {
		return deferred
	}
	if coded, ok := errors.AsType[*agents.Error](err); ok && coded.Permanent {
		return permanent
	}
	return passing
}
