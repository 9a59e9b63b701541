package verification

import (
	"github.com/usher-onboarding/usher/agents/verification/internal/registry"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

func viesEntry(company onboarding.Company, a answer[registry.Trader]) (e entry) {
	if company.VATNumber == "" {
		return e
	}
	valid, silent := a.silence()
	if !a.value.Valid {
		if !silent {
			valid = check{message.NotFound, scoreTroubled, "", "VIES does not know this VAT number. It is wrong, has ended, or is not registered for trade within the EU."}
		}
		return entry{findings: []onboarding.Finding{a.finding("vat_valid", company.VATNumber, valid)}}
	}
	valid = check{message.Confirmed, scoreConfirmed, "", "The VAT number is valid."}
	if a.value.Consultation != "" {
		valid.found = "consultation " + a.value.Consultation
	}
	name := check{message.NotCovered, noBearing, "", "This state does not say whose number it is."}
	if e.names = a.value.Names; len(e.names) > 0 {
		name = checkCompanyName(company.Name, e.names[:1], e.names[1:])
		// A company can register for VAT abroad, which shows nothing of its standing at home.
		if vat, _ := registry.ParseVAT(company.VATNumber, company.Country); vat.Country() == company.Country {
			e.ground = ground{scoreIndirect, "The company has a valid VAT number under this name. No register of companies has confirmed it."}
		}
	}
	e.findings = []onboarding.Finding{a.finding("vat_valid", company.VATNumber, valid), a.finding("vat_name", company.Name, name)}
	return e
}
