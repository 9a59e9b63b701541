// Package verification is the agent that checks a company against its registry, and re-checks the input of a
// step that keeps failing. It reports findings and a confidence; what follows from them is the policy's affair.
package verification

import (
	"context"
	"errors"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/guard"
)

// Config holds the registries that Verification may ask. With none, it reports its checks as not run.
type Config struct {
	CompaniesHouse CompaniesHouse `yaml:"companies_house"`
}

// New returns the Verification role.
func New(config Config) (agents.Role, error) {
	registry, err := newCompaniesHouse(config.CompaniesHouse)
	if err != nil {
		return agents.Role{}, err
	}
	role := agents.Role{Name: onboarding.RoleVerification, Skills: map[string]agents.Skill{
		onboarding.CanVerify:        verifyWith(registry, registry.examine),
		onboarding.CanVerifyOffline: verifyWith(registry, unreachable),
		onboarding.CanRecheck:       recheck,
	}}
	if registry != nil {
		role.Breakers = func() []message.Breaker { return []message.Breaker{registry.guard.State()} }
		role.Probes = []agents.Probe{{Name: "Companies House", Run: func(ctx context.Context) error {
			_, _, err := registry.fetch(ctx, "00000000") // that there is no such company is an answer too
			return guard.Advise(err, settingPrefix+"url")
		}}}
	}
	return role, nil
}

// verifyWith returns the skill that calls ask for any company that the registry could know. A nil registry is
// one that is not configured.
func verifyWith(registry *companiesHouse, ask func(context.Context, onboarding.Company) (business, error)) agents.Skill {
	return func(ctx context.Context, task agents.Task) (agents.Result, error) {
		state, err := agents.Read[onboarding.State](task)
		if err != nil {
			return agents.Result{}, err
		}
		if state.Intake == nil {
			return agents.Result{}, agents.Permanent("bad_snapshot", errors.New("the step's input has no intake record"))
		}
		var found business
		switch company := state.Intake.Company; {
		case company.Country == "":
			found = unchecked(message.NotRun, "The application names no country, so no registry was asked.")
		case company.Country != "GB":
			found = unchecked(message.NotCovered, "Usher has no registry for this country. Check the company by hand.")
		case registry == nil:
			found = unchecked(message.NotRun, "Companies House is not configured. Check the company by hand, or set "+settingPrefix+"api_key.")
		case company.RegistrationNumber == "":
			found = unchecked(message.NotRun, "The application gives no registration number to look up.")
		default:
			if found, err = ask(ctx, company); err != nil {
				return agents.Result{}, err
			}
			found.source, found.sandbox = companiesHouseName, registry.sandbox
		}
		return found.result(state.Intake.Company)
	}
}

// unreachable is the fallback after repeated failures. An outage neither approves nor rejects.
func unreachable(context.Context, onboarding.Company) (business, error) {
	return unchecked(message.Unavailable, "Companies House could not be reached after repeated attempts. Check the company by hand."), nil
}

// clearChecks keeps the part of each finding that holds no client's text.
func clearChecks(findings []onboarding.Finding) []message.Check {
	checks := make([]message.Check, len(findings))
	for i, f := range findings {
		checks[i] = message.Check{Name: f.Name, Outcome: f.Outcome}
	}
	return checks
}
