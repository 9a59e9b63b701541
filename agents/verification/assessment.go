package verification

import (
	"fmt"
	"slices"

	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// The most confidence that each result of a check allows. These are ranks set around the default threshold of
// 0.8, not measured probabilities. None is 1, since a registry only repeats what was filed with it, and a document
// may be forged.
const (
	noBearing      = 0
	scoreConfirmed = 0.95
	scoreIndirect  = 0.85
	scoreUnknown   = 0.5
	scoreTroubled  = 0.4
	scoreMismatch  = 0.3
	scoreVoid      = 0.1
)

// check is the result of one comparison.
type check struct {
	outcome       message.Verdict
	allows        float64
	found, detail string
}

var nothingToCompare = check{message.NotRun, noBearing, "", "There is no entry to compare with."}

func (c check) finding(name, claimed string) onboarding.Finding {
	return onboarding.Finding{Name: name, Outcome: c.outcome, Claimed: claimed, Found: c.found, Detail: c.detail, Allows: c.allows}
}

// ground is the confidence that an assessment starts from, and why.
type ground struct {
	confidence float64
	why        string
}

// assess lets the weakest check decide, so that a good one never makes up for a bad one.
func assess(g ground, findings []onboarding.Finding) *onboarding.Assessment {
	a := &onboarding.Assessment{Confidence: g.confidence, Explanation: fmt.Sprintf("%s The confidence is %.2f.", g.why, g.confidence), Checks: findings}
	for _, f := range findings {
		if f.Allows != noBearing && f.Allows < a.Confidence {
			a.Confidence = f.Allows
			a.Explanation = fmt.Sprintf("%s The confidence is that of the weakest check, %s: %.2f.", f.Detail, f.Name, f.Allows)
		}
	}
	return a
}

// clearChecks keeps the part of each finding that holds no client's text, and says each thing once.
func clearChecks(findings []onboarding.Finding) (checks []message.Check) {
	for _, f := range findings {
		if c := (message.Check{Name: f.Name, Outcome: f.Outcome}); !slices.Contains(checks, c) {
			checks = append(checks, c)
		}
	}
	return checks
}
