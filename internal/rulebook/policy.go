package rulebook

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/yamlfile"
)

// checkDocumentRules finds the values with which a rule would never apply, or could never be met.
func checkDocumentRules(p domain.Policy) (faults domain.Faults) {
	require := func(ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, domain.Fault{Place: []string{"required_documents"}, Message: fmt.Sprintf(format, args...)})
		}
	}
	sources := []onboarding.Source{onboarding.ContractSigned, onboarding.TrialConversion, onboarding.InboundEnquiry}
	types := []document.Type{
		document.IdentityDocument, document.IncorporationCertificate, document.BankStatement, document.Contract, document.Invoice,
		document.Receipt, document.Letter,
	}
	for _, rule := range p.RequiredDocuments {
		for _, country := range rule.Countries {
			region, err := language.ParseRegion(country)
			require(err == nil && region.IsCountry() && region.Canonicalize().String() == country, "%q is not a country's code in capitals, such as GB", country)
		}
		for _, source := range rule.Sources {
			require(slices.Contains(sources, onboarding.Source(source)), "%q is not a source: there are %v", source, sources)
		}
		for _, kind := range rule.Types {
			require(slices.Contains(types, document.Type(kind)), "%q is not a type of document: there are %v", kind, types)
		}
	}
	return faults
}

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
