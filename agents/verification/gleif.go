package verification

import (
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents/verification/internal/registry"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

func gleifEntry(company onboarding.Company, a answer[*registry.Record]) (e entry) {
	if company.LEI == "" {
		return e
	}
	exists, silent := a.silence()
	r := a.value
	if r == nil {
		if !silent {
			exists = check{message.NotFound, scoreVoid, "", "GLEIF has no record of this LEI."}
		}
		return entry{findings: []onboarding.Finding{a.finding("lei_exists", company.LEI, exists)}}
	}
	legal, other := []string{r.Entity.LegalName.Name}, []string(nil)
	for _, name := range slices.Concat(r.Entity.OtherNames, r.Entity.Transliterated) {
		if name.Type == "PREVIOUS_LEGAL_NAME" || !strings.HasSuffix(name.Type, "LEGAL_NAME") {
			other = append(other, name.Name)
		} else {
			legal = append(legal, name.Name)
		}
	}
	status := checkLEIStatus(r)
	if status.allows == scoreConfirmed {
		e.ground = ground{scoreConfirmed, "GLEIF has a current record of an active entity with this LEI and this name."}
	}
	e.names, e.findings = slices.Concat(legal, other), []onboarding.Finding{
		a.finding("lei_exists", company.LEI, check{message.Confirmed, scoreConfirmed, r.LEI, "GLEIF has a record of this LEI."}),
		a.finding("lei_status", "", status),
		a.finding("lei_name", company.Name, checkCompanyName(company.Name, legal, other)),
		a.finding("lei_jurisdiction", strings.TrimSpace(company.Country+" "+company.Region), checkJurisdiction(company, r.Entity.Jurisdiction)),
		a.finding("lei_number", company.RegistrationNumber, checkNumber(company, r.Entity.RegisteredAs)),
	}
	return e
}

// checkLEIStatus reads two things: whether the entity lives, and whether its record is kept up.
func checkLEIStatus(r *registry.Record) check {
	found := r.Entity.Status + " (" + r.Registration.Status + ")"
	switch registration := r.Registration.Status; {
	case r.Entity.Status == "INACTIVE", registration == "RETIRED", registration == "MERGED":
		return check{message.Contradicted, scoreVoid, found, "The entity with this LEI has been dissolved or merged."}
	case registration == "DUPLICATE", registration == "ANNULLED":
		return check{message.Contradicted, scoreTroubled, found, "This LEI was issued in error, and may not be used."}
	case r.Entity.Status != "ACTIVE":
	case registration == "ISSUED", registration == "PENDING_TRANSFER", registration == "PENDING_ARCHIVAL":
		return check{message.Confirmed, scoreConfirmed, found, "The entity is active, and its LEI is current."}
	case registration == "LAPSED":
		return check{message.Confirmed, noBearing, found,
			"The entity was active when the LEI was last renewed. It has lapsed since, so it speaks neither for the company nor against it."}
	}
	return check{message.NotCovered, scoreUnknown, found, "GLEIF gives no status that Usher can judge. Read the record."}
}

func checkJurisdiction(company onboarding.Company, jurisdiction string) check {
	country, state, _ := strings.Cut(jurisdiction, "-")
	region := strings.TrimPrefix(strings.ToUpper(company.Region), company.Country+"-")
	switch {
	case company.Country == "" || country == "":
		return check{message.NotRun, noBearing, jurisdiction, "There are not two countries to compare."}
	case company.Country != country:
		return check{message.Contradicted, scoreMismatch, jurisdiction, "The entity with this LEI is registered in another country."}
	case len(state) == 2 && len(region) == 2 && region != state: // a region's full name is not compared
		return check{message.Contradicted, scoreMismatch, jurisdiction, "The entity with this LEI is registered in another state."}
	}
	return check{message.Confirmed, scoreConfirmed, jurisdiction, "The entity is registered in the application's country."}
}
