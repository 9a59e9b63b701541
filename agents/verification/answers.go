package verification

import (
	"context"
	"errors"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/verification/internal/registry"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/guard"
)

// answer is what came of one question to a registry.
type answer[T any] struct {
	value T
	testimony
}

// testimony says where an answer came from, or why there is none.
type testimony struct {
	source  string
	sandbox bool
	replies []registry.Reply
	// evidence names the replies, once they are stored.
	evidence []onboarding.Evidence
	err      error
	// unasked is the outcome of every check that needed a question that was not put.
	unasked check
}

func unasked[T any](outcome message.Verdict, why string) answer[T] {
	return answer[T]{testimony: testimony{unasked: check{outcome: outcome, detail: why}}}
}

func answered[T any](source string, value T, err error, replies ...registry.Reply) answer[T] {
	if err != nil {
		replies = nil
	}
	return answer[T]{value, testimony{source: source, replies: replies, err: err}}
}

// silence returns the outcome of the checks that needed the answer, if there is none.
func (t testimony) silence() (c check, silent bool) {
	if t.err != nil {
		return check{message.Unavailable, scoreUnknown, "", "The registry gave no answer, which says nothing about the client. Check this by hand: " + t.err.Error() + "."}, true
	}
	return t.unasked, t.unasked.outcome != ""
}

func (t testimony) finding(name, claimed string, c check) onboarding.Finding {
	f := c.finding(name, claimed)
	f.Source, f.Sandbox, f.Evidence = t.source, t.sandbox, t.evidence
	return f
}

// answers is all that the registries say of one company.
type answers struct {
	profile               answer[*registry.Profile]
	officers, controllers answer[registry.People]
	lei                   answer[*registry.Record]
	vat                   answer[registry.Trader]
}

func (a *answers) all() []*testimony {
	return []*testimony{&a.profile.testimony, &a.officers.testimony, &a.controllers.testimony, &a.lei.testimony, &a.vat.testimony}
}

// obstacle returns the error that ends this attempt, if any. A registry whose error does not is reported as unavailable.
func (a *answers) obstacle(lastResort bool) error {
	var wait *guard.Deferral
	var failure error
	for _, t := range a.all() {
		deferral, deferred := errors.AsType[*guard.Deferral](t.err)
		coded, _ := errors.AsType[*agents.Error](t.err)
		switch {
		case t.err == nil:
		case deferred && deferral.Code == guard.RateLimited, deferred && !lastResort && t.source == registry.NameCompaniesHouse:
			// A deferral pauses every verification, so the open breaker of a registry that few of them need causes none.
			if wait == nil || deferral.Until.After(wait.Until) {
				wait = deferral
			}
		case deferred, lastResort, coded != nil && coded.Permanent && t.source != registry.NameCompaniesHouse:
			// No further attempt would get an answer, so this one goes on without.

		case failure == nil:
			failure = t.err
		}
	}
	if wait != nil {
		return wait
	}
	return failure
}

// keep stores the replies as evidence.
func (a *answers) keep(ctx context.Context, files agents.Files) error {
	for _, t := range a.all() {
		for _, reply := range t.replies {
			evidence := onboarding.Evidence{Request: reply.Request, Status: reply.Status, FetchedAt: reply.FetchedAt}
			if len(reply.Body) > 0 {
				var err error
				if evidence.File, err = files.Put(ctx, reply.Body); err != nil {
					return agents.Fail("evidence_not_stored", err)
				}
			}
			t.evidence = append(t.evidence, evidence)
		}
	}
	return nil
}
