package rulebook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/yamlfile"
)

var usualReasons = []string{
	onboarding.ReasonSanctionsHit, domain.ReasonPaymentData, onboarding.ReasonPossibleDuplicate, domain.ReasonLowConfidence, domain.ReasonContradicted,
	domain.ReasonCompletedByHand, domain.ReasonApprovalRequired, domain.ReasonManualVerification, onboarding.ReasonUntrustedSource,
}

// checkSecondApprover catches a slip that would leave the rule guarding nothing. A reason that is like none of these
// passes, since a team's own agent may raise any.
func checkSecondApprover(p domain.Policy) (faults domain.Faults) {
	for _, reason := range p.SecondApprover {
		for _, usual := range usualReasons {
			hint := fmt.Sprintf("did you mean %q?", usual)
			like := strings.HasPrefix(usual, strings.TrimSuffix(reason, "s")) || yamlfile.Suggest(reason, []string{usual}) == hint
			if like && !slices.Contains(usualReasons, reason) {
				faults = append(faults, domain.Fault{Place: []string{"second_approver"}, Message: fmt.Sprintf("no review has the reason %q: %s", reason, hint)})
			}
		}
	}
	return faults
}
