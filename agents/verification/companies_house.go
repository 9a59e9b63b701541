package verification

import (
	"github.com/usher-onboarding/usher/agents/verification/internal/registry"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// The checks that a re-check looks for. The names of all checks are stored in the clear.
const (
	checkExists = "company_exists"
	checkName   = "company_name"
)

func companiesHouseEntry(record onboarding.Record, a *answers) (e entry) {
	exists, silent := a.profile.silence()
	status, name := exists, exists
	switch p := a.profile.value; {
	case silent:
	case p == nil:
		exists, status, name = check{message.NotFound, scoreVoid, "", "Companies House has no company with this number."}, nothingToCompare, nothingToCompare
	default:
		e.names = []string{p.Name}
		for _, previous := range p.PreviousNames {
			e.names = append(e.names, previous.Name)
		}
		exists = check{message.Confirmed, scoreConfirmed, p.Number, "Companies House has a company with this number."}
		status, name = checkCompanyStatus(p), checkCompanyName(record.Company.Name, e.names[:1], e.names[1:])
		e.ground = ground{scoreConfirmed, "The company is on the register, is active, and has this name."}
	}
	e.findings = []onboarding.Finding{
		a.profile.finding(checkExists, record.Company.RegistrationNumber, exists),
		a.profile.finding("company_status", "", status),
		a.profile.finding(checkName, record.Company.Name, name),
	}
	if a.profile.value != nil {
		e.findings = append(e.findings, contactFinding(record.Contact, a.officers), ownersFinding(record.Owners, a.controllers))
	}
	return e
}

func checkCompanyStatus(p *registry.Profile) check {
	found := p.Status
	if p.StatusDetail != "" {
		found += " (" + p.StatusDetail + ")"
	}
	switch p.Status {
	case "dissolved", "converted-closed", "closed", "removed":
		return check{message.Contradicted, scoreVoid, found, "The company has been dissolved or closed."}
	case "liquidation", "receivership", "administration", "voluntary-arrangement", "insolvency-proceedings":
		return check{message.Contradicted, scoreTroubled, found, "The company is being wound up or is in insolvency proceedings."}
	case "active", "open", "registered":
		switch p.StatusDetail {
		case "", "active":
			return check{message.Confirmed, scoreConfirmed, found, "The company is active."}
		case "active-proposal-to-strike-off":
			return check{message.Contradicted, scoreTroubled, found, "There is a proposal to strike the company off the register."}
		}
	}
	return check{message.NotCovered, scoreUnknown, found, "Companies House gives no status that Usher can judge. Read the company's entry."}
}
