package verification

import (
	"fmt"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// The checks of a business. Their names are stored in the clear.
const (
	checkExists = "company_exists"
	checkStatus = "company_status"
	checkName   = "company_name"
)

// The most confidence that each result of a check allows. These are ranks set around the default threshold of
// 0.8, not measured probabilities. None is 1, since a registry only repeats what was filed with it.
const (
	scoreConfirmed  = 0.95
	scoreFormerName = 0.85
	scoreUnknown    = 0.5
	scoreTroubled   = 0.4
	scoreOtherName  = 0.3
	scoreNoCompany  = 0.1
)

type check struct {
	outcome       message.Verdict
	score         float64
	found, detail string
}

// business is what one registry says of one company.
type business struct {
	exists, status, name check
	source               string
	sandbox              bool
}

func unchecked(outcome message.Verdict, why string) business {
	c := check{outcome: outcome, score: scoreUnknown, detail: why}
	return business{exists: c, status: c, name: c}
}

// result takes the weakest check's score, so that a good check never makes up for a bad one.
func (b business) result(claimed onboarding.Company) (agents.Result, error) {
	weakest := b.exists
	for _, c := range []check{b.status, b.name} {
		if c.score < weakest.score {
			weakest = c
		}
	}
	why := weakest.detail
	if weakest.score == scoreConfirmed {
		why = "The company is on the register, is active, and has this name."
	}
	findings := []onboarding.Finding{
		b.finding(checkExists, claimed.RegistrationNumber, b.exists),
		b.finding(checkStatus, "", b.status),
		b.finding(checkName, claimed.Name, b.name),
	}
	result, err := agents.Done(onboarding.State{Verification: &onboarding.Findings{Business: &onboarding.Assessment{
		Confidence:  weakest.score,
		Explanation: fmt.Sprintf("%s The confidence is that of the weakest check, %.2f.", why, weakest.score),
		Checks:      findings,
	}}})
	result.Confidence, result.Scores = weakest.score, map[string]float64{"business": weakest.score}
	result.Checks = clearChecks(findings)
	return result, err
}

func (b business) finding(name, claimed string, c check) onboarding.Finding {
	return onboarding.Finding{
		Name: name, Outcome: c.outcome, Source: b.source, Sandbox: b.sandbox, Claimed: claimed, Found: c.found, Detail: c.detail,
	}
}
