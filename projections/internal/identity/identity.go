// Package identity tells whether two applications may come from one company, and gives the keys by which an index
// finds such pairs. It takes applications as people type them.
package identity

import (
	"slices"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// Why two applications may come from one company, strongest first.
const (
	SameNumber  = "same_registration_number"
	SameLEI     = "same_lei"
	SameVAT     = "same_vat_number"
	SameDomain  = "same_domain"
	SameName    = "same_name"
	SimilarName = "similar_name"
)

// Strength orders reasons: the lowest is the strongest.
func Strength(reason string) int {
	return slices.Index([]string{SameNumber, SameLEI, SameVAT, SameDomain, SameName, SimilarName}, reason)
}

// Identity is what an application says of its company, in a form that can be compared.
type Identity struct {
	place            jurisdiction
	number, vat, lei string
	domains          []string
	name             name
}

// Of reads an application.
func Of(a onboarding.Application) Identity {
	c := a.Company
	place := jurisdictionOf(c.Country, c.Region)
	return Identity{
		place: place, number: registrationNumber(c.RegistrationNumber), vat: vatNumber(c.VATNumber, place.country), lei: lei(c.LEI),
		domains: domainsOf(c.Website, a.Contact.Email), name: nameOf(c.Name),
	}
}

// Keys returns strings of which any two identities that match have one in common.
func (id Identity) Keys() (keys []string) {
	add := func(kind string, values ...string) {
		for _, value := range values {
			if value != "" && !slices.Contains(keys, kind+value) {
				keys = append(keys, kind+value)
			}
		}
	}
	add("number:", id.number)
	add("vat:", id.vat)
	add("lei:", id.lei)
	add("domain:", id.domains...)
	add("name:", id.name.whole)
	add("words:", id.name.keys()...)
	return keys
}

// Match returns the reasons to take two identities for one company, strongest first, or none.
func (id Identity) Match(other Identity) (reasons []string) {
	register := id.place.compare(other.place)
	if register == same && differ(id.number, other.number) {
		return nil
	}
	add := func(holds bool, reason string) {
		if holds {
			reasons = append(reasons, reason)
		}
	}
	add(equal(id.lei, other.lei), SameLEI)
	add(equal(id.vat, other.vat), SameVAT)
	if !differ(id.lei, other.lei) {
		add(slices.ContainsFunc(id.domains, func(d string) bool { return slices.Contains(other.domains, d) }), SameDomain)
		sameName := equal(id.name.whole, other.name.whole)
		add(sameName, SameName)
		add(!sameName && id.name.resembles(other.name), SimilarName)
	}
	// Registers count from one, so a number that may be from another register needs something more.
	if equal(id.number, other.number) && (register == same || register == unknown && (len(reasons) > 0 || len(id.number) >= rareNumber)) {
		reasons = slices.Insert(reasons, 0, SameNumber)
	}
	return reasons
}

func equal(a, b string) bool  { return a != "" && a == b }
func differ(a, b string) bool { return a != "" && b != "" && a != b }
