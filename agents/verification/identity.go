package verification

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/agents/internal/mrz"
	"github.com/usher-onboarding/usher/agents/verification/internal/match"
	"github.com/usher-onboarding/usher/agents/verification/internal/registry"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// paper is what an identity document says.
type paper struct {
	file   onboarding.Document
	holder person
	expiry string
	digits check
}

func identityPapers(files []onboarding.Document, today time.Time) (papers []paper) {
	for _, file := range files {
		if file.Type == document.IdentityDocument {
			papers = append(papers, readPaper(file, today))
		}
	}
	return papers
}

// readPaper trusts the machine-readable zone over any field that was made from it.
func readPaper(file onboarding.Document, today time.Time) paper {
	lines := file.Fields[document.FieldMRZ].List
	zone, err := mrz.Parse(lines)
	if err != nil {
		text := func(name document.FieldName) string { return file.Fields[name].Text }
		return paper{
			file: file, expiry: text(document.FieldExpiryDate),
			holder: person{match.Person{Family: text(document.FieldSurname), Given: text(document.FieldGivenNames)}, text(document.FieldBirthDate)},
			digits: check{message.NotCovered, scoreUnknown, "", "No machine-readable zone could be read from this document. Look at it, or ask for a better picture."},
		}
	}
	nameLine := lines[0]
	if zone.Layout == mrz.TD1 {
		nameLine = lines[2]
	}
	p := paper{file: file, digits: check{message.Confirmed, scoreConfirmed, "", "The check digits agree."}}
	p.holder.name = match.Person{Family: zone.Surname, Given: zone.GivenNames, Cut: !strings.HasSuffix(nameLine, "<")}
	p.holder.born, p.expiry = zone.Dates(today)
	if len(zone.Failed) > 0 {
		p.digits = check{message.Contradicted, scoreMismatch, strings.Join(zone.Failed, ", "), "Some check digits disagree: the document was misread or altered."}
	}
	return p
}

// identity returns nil when there is nothing to assess.
func identity(papers []paper, record onboarding.Record, a *answers, today time.Time) *onboarding.Assessment {
	if len(papers) == 0 {
		return nil
	}
	contact := person{name: match.Written(record.Contact.Name)}
	g := ground{scoreIndirect, "The identity documents are consistent and in date, but none is the contact's."}
	var findings []onboarding.Finding
	for _, p := range papers {
		if p.holder.namedLike(contact) {
			g = ground{scoreConfirmed, "The identity documents are consistent and in date, and one has the contact's name."}
		}
		findings = append(findings, onFile(p.file,
			p.digits.finding("identity_check_digits", ""), p.checkExpiry(today).finding("identity_expiry", ""),
			p.nameFinding(record), p.birthFinding(record.Owners), p.officerFinding(a))...)
	}
	return assess(g, findings)
}

func (p paper) checkExpiry(today time.Time) check {
	if _, err := time.Parse(time.DateOnly, p.expiry); err != nil {
		return check{message.NotRun, scoreUnknown, "", "No date of expiry could be read."}
	}
	if p.expiry < today.Format(time.DateOnly) {
		return check{message.Contradicted, scoreMismatch, p.expiry, "The document has expired."}
	}
	return check{message.Confirmed, scoreConfirmed, p.expiry, "The document is in date."}
}

func (p paper) nameFinding(record onboarding.Record) onboarding.Finding {
	const name = "identity_name"
	holder, named := p.holder.name.String(), []string{record.Contact.Name}
	for _, owner := range record.Owners {
		named = append(named, owner.Name)
	}
	i := slices.IndexFunc(named, func(n string) bool { return p.holder.namedLike(person{name: match.Written(n)}) })
	if i >= 0 {
		whose := []string{"the contact's", "an owner's"}[min(i, 1)]
		return check{message.Confirmed, scoreConfirmed, holder, "The document has " + whose + " name."}.finding(name, named[i])
	}
	named = slices.DeleteFunc(named, func(n string) bool { return !match.Written(n).Full() })
	c := check{message.Contradicted, scoreMismatch, holder, "The document has neither the contact's name nor an owner's."}
	switch {
	case holder == "":
		c = check{message.NotRun, scoreUnknown, "", "No name could be read from the document."}
	case len(named) == 0:
		c = check{message.NotRun, scoreUnknown, holder, "The application gives nobody's full name to compare with."}
	case slices.ContainsFunc(named, func(n string) bool { return match.Alike(p.holder.name, match.Written(n)) }):
		c = check{message.NotFound, scoreUnknown, holder, "The document's name is close to one in the application, but may be another person's. Compare them."}
	}
	return c.finding(name, listOf(named))
}

func (p paper) birthFinding(owners []onboarding.Owner) onboarding.Finding {
	const name = "identity_birth_date"
	f := check{message.NotRun, noBearing, p.holder.born, "There are not two dates of birth to compare."}.finding(name, "")
	for _, o := range owners {
		switch owner := (person{match.Written(o.Name), o.BirthDate}); {
		case owner.born == "" || p.holder.born == "" || !p.holder.namedLike(owner):
		case p.holder.bornLike(owner):
			return check{message.Confirmed, scoreConfirmed, p.holder.born, "The date of birth is the owner's."}.finding(name, owner.born)
		default:
			f = check{message.Contradicted, scoreMismatch, p.holder.born, "The owner with this name has another date of birth."}.finding(name, owner.born)
		}
	}
	return f
}

func (p paper) officerFinding(a *answers) onboarding.Finding {
	best, from, entry := absent, a.officers.testimony, ""
	for _, list := range []answer[registry.People]{a.officers, a.controllers} {
		if s, e := lookUp(p.holder, list.value.All); s > best {
			best, from, entry = s, list.testimony, e
		}
	}
	c, silent := a.officers.silence()
	switch {
	case best == current:
		c = check{message.Confirmed, scoreConfirmed, entry, "The holder has the name of a current officer or person with significant control."}
	case best == namesake:
		c = check{message.Contradicted, scoreTroubled, entry, "The register has another month of birth for the person with this name."}
	case silent:
		c.allows, from = cmp.Or(c.allows, scoreIndirect), a.officers.testimony
	case best == former:
		c = check{message.NotFound, scoreIndirect, entry, "The person with this name has resigned, or has ceased to have control."}
	default:
		c = check{message.NotFound, scoreIndirect, "", "The holder was not found among the officers or the people with significant control."}
	}
	return from.finding("identity_officer", p.holder.name.String(), c)
}
