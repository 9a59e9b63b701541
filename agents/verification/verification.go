// Package verification is the Verification agent. It checks a company against registries and its documents against
// the application, screens it against sanctions lists, and re-checks the input of steps that have failed. It
// reports findings, and leaves every decision to policy or to a person.
package verification

import (
	"context"
	"time"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/snapshot"
	"github.com/usher-onboarding/usher/agents/verification/sanctions"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

type verifier struct {
	registries registries
	screener   *sanctions.Screener
}

// New returns the Verification role.
func New(config Config) (agents.Role, error) {
	var v verifier
	var err error
	if v.registries, err = newRegistries(config); err != nil {
		return agents.Role{}, err
	}
	if v.screener, err = sanctions.New(config.Sanctions); err != nil {
		return agents.Role{}, err
	}
	return agents.Role{
		Name: onboarding.RoleVerification, Breakers: v.registries.breakerStates, Probes: append(v.registries.probes, v.screener.Probes()...),
		Skills: map[string]agents.Skill{
			onboarding.CanVerify:        func(ctx context.Context, task agents.Task) (agents.Result, error) { return v.verify(ctx, task, false) },
			onboarding.CanVerifyOffline: func(ctx context.Context, task agents.Task) (agents.Result, error) { return v.verify(ctx, task, true) },
			onboarding.CanScreen:        v.screen,
			onboarding.CanRecheck:       recheck,
		},
	}, nil
}

// verify fails when a registry does, so that it is tried again. As the last resort, it makes do with those that answer.
func (v *verifier) verify(ctx context.Context, task agents.Task, lastResort bool) (agents.Result, error) {
	state, err := snapshot.AfterIntake(task)
	if err != nil {
		return agents.Result{}, err
	}
	var files []onboarding.Document
	if state.Documents != nil {
		files = state.Documents.Files
	}
	record, today := *state.Intake, time.Now().UTC()
	papers := identityPapers(files, today)
	said, err := v.registries.ask(ctx, record, len(papers) > 0)
	if err != nil {
		return agents.Result{}, err
	}
	if err := said.obstacle(lastResort); err != nil {
		return agents.Result{}, err
	}
	screening, err := v.screening(ctx, task, record.Application)
	if err != nil {
		return agents.Result{}, err
	}
	if err := said.keep(ctx, task.Files); err != nil {
		return agents.Result{}, err
	}
	return report(onboarding.Findings{Business: business(record, files, said), Identity: identity(papers, record, said, today), Sanctions: &screening})
}

// report gives each assessment a score of its own, so that policy holds each to its threshold.
func report(f onboarding.Findings) (agents.Result, error) {
	result, err := agents.Done(onboarding.State{Verification: &f})
	result.Confidence, result.Scores = f.Business.Confidence, map[string]float64{"business": f.Business.Confidence}
	result.Checks = clearChecks(f.Business.Checks)
	if f.Identity == nil {
		result.Checks = append(result.Checks, message.Check{Name: "identity_document", Outcome: message.NotRun})
	} else {
		result.Confidence, result.Scores["identity"] = min(result.Confidence, f.Identity.Confidence), f.Identity.Confidence
		result.Checks = append(result.Checks, clearChecks(f.Identity.Checks)...)
	}
	result.Checks, result.Flags = append(result.Checks, f.Sanctions.Checks()...), f.Sanctions.Flags()
	return result, err
}
