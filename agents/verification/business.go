package verification

import (
	"slices"

	"github.com/usher-onboarding/usher/agents/verification/internal/match"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// entry is what one registry's answer comes to.
type entry struct {
	findings []onboarding.Finding
	// ground is set if the registry vouches that the company exists and is trading, under a name that it can give.
	ground ground
	// names are those that the registry has for the company, past and present.
	names []string
}

// business starts from the best that any registry vouches for. Documents and people can only lower it.
func business(record onboarding.Record, files []onboarding.Document, a *answers) *onboarding.Assessment {
	best := ground{scoreUnknown, "No registry has confirmed this company. Check it by hand, against its documents."}
	var findings []onboarding.Finding
	var known []string
	for _, e := range []entry{companiesHouseEntry(record, a), gleifEntry(record.Company, a.lei), viesEntry(record.Company, a.vat)} {
		if findings, known = append(findings, e.findings...), append(known, e.names...); e.ground.confidence > best.confidence {
			best = e.ground
		}
	}
	for _, file := range files {
		if file.Type == document.IncorporationCertificate {
			findings = append(findings, certificate(file, record.Company, known)...)
		}
	}
	return assess(best, findings)
}

// checkCompanyName compares a name with a registry's. The first of current is the registered name.
func checkCompanyName(claimed string, current, former []string) check {
	switch {
	case among(claimed, current):
		return check{message.Confirmed, scoreConfirmed, current[0], "The name matches the registered name."}
	case among(claimed, former):
		return check{message.Confirmed, scoreIndirect, current[0], "The name is a former name or a trading name of this company."}
	}
	return check{message.Contradicted, scoreMismatch, current[0], "The company with this number has a different name."}
}

func among(name string, names []string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return match.Company(name, other) })
}

func checkNumber(claimed onboarding.Company, found string) check {
	switch {
	case claimed.RegistrationNumber == "" || found == "":
		return check{message.NotRun, noBearing, found, "There are not two registration numbers to compare."}
	case match.Number(claimed.RegistrationNumber, found, claimed.Country):
		return check{message.Confirmed, scoreConfirmed, found, "The registration number is the application's."}
	}
	return check{message.Contradicted, scoreMismatch, found, "The registration number is not the application's."}
}

// certificate compares a certificate of incorporation with the application. It keeps the name that the company was
// formed with, so any name that a registry knows will do.
func certificate(file onboarding.Document, company onboarding.Company, known []string) []onboarding.Finding {
	found := file.Fields[document.FieldCompanyName].Text
	name := check{message.Contradicted, scoreMismatch, found, "The certificate is that of a company with another name."}
	switch {
	case found == "":
		name = check{message.NotRun, scoreUnknown, "", "No company name could be read from the certificate."}
	case match.Company(found, company.Name):
		name = check{message.Confirmed, scoreConfirmed, found, "The certificate has the application's company name."}
	case among(found, known):
		name = check{message.Confirmed, scoreConfirmed, found, "The certificate has another name that the registry has for this company."}
	}
	return onFile(file, name.finding("certificate_name", company.Name),
		checkNumber(company, file.Fields[document.FieldRegistrationNumber].Text).finding("certificate_number", company.RegistrationNumber))
}

// onFile says of findings which file they are about.
func onFile(file onboarding.Document, findings ...onboarding.Finding) []onboarding.Finding {
	for i := range findings {
		findings[i].Document = string(file.ID)
	}
	return findings
}
