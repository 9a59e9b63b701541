package domain

import (
	"slices"
	"time"

	"github.com/usher-onboarding/usher/domain/message"
)

// Policy says when a person decides, how failures are retried and how long things may take.
type Policy struct {
	// MinConfidence is the confidence below which a person decides.
	MinConfidence float64 `json:"min_confidence" yaml:"min_confidence"`
	// Thresholds raise that bar for single named scores, such as "business".
	Thresholds map[string]float64 `json:"thresholds,omitempty" yaml:"thresholds"`
	// RetryDelays has one wait for each retry. The last retry runs on a standby instance.
	RetryDelays []Duration `json:"retry_delays" yaml:"retry_delays"`
	// Tiers holds the service levels that an application can name.
	Tiers map[string]Tier `json:"sla_tiers,omitempty" yaml:"sla_tiers"`
	// AtRisk is the share of a stage's time after which its workflow moves to the front.
	AtRisk float64 `json:"sla_at_risk" yaml:"sla_at_risk"`
	// WaitForClient is how long a request for information stops the clock.
	WaitForClient Duration `json:"wait_for_client" yaml:"wait_for_client"`
	// RemindClientAfter holds the times, from that request, at which a client who has not answered is reminded.
	RemindClientAfter []Duration `json:"remind_client_after,omitempty" yaml:"remind_client_after"`
	// SecondApprover holds the reasons for a review that it takes two people to accept.
	SecondApprover []string `json:"second_approver,omitempty" yaml:"second_approver"`
	// Verification is "manual" to send every workflow to a person at its first approval.
	Verification string `json:"verification,omitempty" yaml:"verification"`
	// RequiredDocuments says which files must be attached. A missing one opens a review.
	RequiredDocuments []DocumentRule `json:"required_documents,omitempty" yaml:"required_documents"`
	// Advisory keeps people out of a workflow whose results another one weighs.
	Advisory bool `json:"advisory,omitzero" yaml:"-"`
}

const manualVerification = "manual"

// DocumentRule requires a document of each of its types. An empty list of countries or sources stands for all.
type DocumentRule struct {
	Countries []string `json:"countries,omitempty" yaml:"countries"`
	Sources   []string `json:"sources,omitempty" yaml:"sources"`
	Types     []string `json:"types" yaml:"types"`
}

// Tier gives, for each stage, the time from the workflow's start to the stage's end. A stage is a step's name, or
// StageEnd.
type Tier map[string]Duration

// StageEnd is the stage that lasts until the workflow ends.
const StageEnd = "end"

// concerns returns the reasons for which a person must look at a result.
func (p Policy) concerns(f Facts) []string {
	if f.Decision != "" || p.Advisory {
		return nil
	}
	reasons := slices.Clone(f.Flags)
	low := f.Confidence < p.MinConfidence
	for name, score := range f.Scores {
		low = low || score < max(p.MinConfidence, p.Thresholds[name])
	}
	if low {
		reasons = append(reasons, ReasonLowConfidence)
	}
	if slices.ContainsFunc(f.Checks, func(c message.Check) bool { return c.Outcome == message.Contradicted }) {
		reasons = append(reasons, ReasonContradicted)
	}
	return reasons
}

// retry returns what follows the given number of failed attempts.
func (p Policy) retry(failures int, at time.Time) Retry {
	if failures > len(p.RetryDelays) {
		return Retry{}
	}
	return Retry{At: at.Add(time.Duration(p.RetryDelays[failures-1])), Standby: failures == len(p.RetryDelays)}
}
