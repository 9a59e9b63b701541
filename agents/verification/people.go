package verification

import (
	"fmt"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents/verification/internal/match"
	"github.com/usher-onboarding/usher/agents/verification/internal/registry"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// maxListed bounds the names in one finding. The evidence has them all.
const maxListed = 10

// person is someone to look for. born is as much of an ISO date as is known.
type person struct {
	name match.Person
	born string
}

func registered(p registry.Person) person {
	who := person{name: match.Written(p.Name)}
	if p.Born.Year > 0 && p.Born.Month > 0 {
		who.born = fmt.Sprintf("%04d-%02d", p.Born.Year, p.Born.Month)
	}
	return who
}

func (p person) namedLike(other person) bool { return match.People(p.name, other.name) }

func (p person) bornLike(other person) bool {
	return strings.HasPrefix(p.born, other.born) || strings.HasPrefix(other.born, p.born)
}

// standing is how someone appears in a register's list, from worst to best.
type standing int

const (
	absent standing = iota
	former
	namesake
	current
)

// lookUp returns the entry that fits someone best.
func lookUp(who person, list []registry.Person) (best standing, entry string) {
	for _, p := range list {
		listed, s := registered(p), current
		switch {
		case !who.namedLike(listed):
			continue
		case !p.Current():
			s = former
		case !who.bornLike(listed):
			s = namesake
		}
		if s > best {
			best, entry = s, p.Name
			if p.Role != "" {
				entry += " (" + p.Role + ")"
			}
		}
	}
	return best, entry
}

func listOf(names []string) string {
	if len(names) > maxListed {
		return fmt.Sprintf("%s; and %d more", strings.Join(names[:maxListed], "; "), len(names)-maxListed)
	}
	return strings.Join(names, "; ")
}

// contactFinding is for the reviewer's information: most contacts are staff, not officers.
func contactFinding(contact onboarding.Contact, officers answer[registry.People]) onboarding.Finding {
	c, silent := officers.silence()
	switch s, entry := lookUp(person{name: match.Written(contact.Name)}, officers.value.All); {
	case silent:
	case s == current:
		c = check{message.Confirmed, noBearing, entry, "A current officer has the contact's name."}
	case officers.value.Partial:
		c = check{message.NotCovered, noBearing, "", "The company has more officers than Usher reads, and the contact is not among the first."}
	case s == former:
		c = check{message.NotFound, noBearing, entry, "An officer with the contact's name has resigned."}
	default:
		c = check{message.NotFound, noBearing, "", "No current officer has the contact's name."}
	}
	return officers.finding("contact_officer", contact.Name, c)
}

func ownersFinding(owners []onboarding.Owner, controllers answer[registry.People]) onboarding.Finding {
	var claimed []string
	for _, owner := range owners {
		claimed = append(claimed, owner.Name)
	}
	c, silent := controllers.silence()
	if !silent {
		c = checkOwners(owners, controllers.value)
	}
	return controllers.finding("company_owners", listOf(claimed), c)
}

// checkOwners compares both ways. The register leaves out small holdings, so an owner who is not on it is no
// contradiction. Someone on it whom the application leaves out is one, since nobody has screened them.
func checkOwners(owners []onboarding.Owner, register registry.People) check {
	var names, undeclared []string
	var individuals []registry.Person
	for _, p := range register.All {
		if !p.Current() || p.Name == "" {
			continue
		}
		if names = append(names, p.Name); !strings.HasPrefix(p.Kind, "individual") {
			continue
		}
		individuals = append(individuals, p)
		if !slices.ContainsFunc(owners, func(o onboarding.Owner) bool { return registered(p).namedLike(person{name: match.Written(o.Name)}) }) {
			undeclared = append(undeclared, p.Name)
		}
	}
	found, worst := listOf(names), current
	for _, owner := range owners {
		s, entry := lookUp(person{match.Written(owner.Name), owner.BirthDate}, individuals)
		if s == namesake {
			return check{message.Contradicted, scoreTroubled, found, "The register has another month of birth for " + entry + "."}
		}
		if !among(owner.Name, names) {
			worst = min(worst, s)
		}
	}
	switch {
	case len(owners) == 0:
		return check{message.NotRun, noBearing, found, "The application names no owners."}
	case len(undeclared) > 0:
		return check{message.Contradicted, scoreTroubled, found, "The application leaves out people with significant control: " + listOf(undeclared) + "."}
	case register.Partial:
		return check{message.NotCovered, scoreUnknown, found, "The list of people with significant control could not be read to its end."}
	case worst == current:
		return check{message.Confirmed, scoreConfirmed, found, "The owners are the people with significant control."}
	case len(individuals) == 0:
		return check{message.NotCovered, noBearing, found, "The register names no individual with significant control, so it cannot confirm the owners."}
	}
	return check{message.NotFound, scoreIndirect, found, "Not every owner is on the register, which leaves out holdings of 25% or less."}
}
