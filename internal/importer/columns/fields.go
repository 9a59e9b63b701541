package columns

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Field is what a column holds, under the name that a mapping uses.
type Field string

// The fields. Besides these, "custom.NAME" puts a column into an application's custom data.
const (
	CompanyName  Field = "company.name"
	Country      Field = "company.country"
	Region       Field = "company.region"
	Registration Field = "company.registration_number"
	VAT          Field = "company.vat_number"
	LEI          Field = "company.lei"
	Website      Field = "company.website"
	Address      Field = "company.address"
	Postcode     Field = "company.postcode"
	City         Field = "company.city"
	State        Field = "company.state"
	ContactName  Field = "contact.name"
	FirstName    Field = "contact.first_name"
	Infix        Field = "contact.infix"
	LastName     Field = "contact.last_name"
	Email        Field = "contact.email"
	Phone        Field = "contact.phone"
	TimeZone     Field = "contact.time_zone"
	Role         Field = "contact.role"
	OwnerName    Field = "owner.name"
	OwnerBirth   Field = "owner.birth_date"
	Notes        Field = "notes"
	Source       Field = "source"
	Tier         Field = "sla_tier"
	Ignored      Field = "ignore"

	customPrefix       = "custom."
	crmID        Field = customPrefix + "crm_id"
	// bareName is a name that does not say whose it is.
	bareName Field = "name"
)

var fields = []Field{
	CompanyName, Country, Region, Registration, VAT, LEI, Website, Address, Postcode, City, State, ContactName, FirstName, Infix,
	LastName, Email, Phone, TimeZone, Role, OwnerName, OwnerBirth, Notes, Source, Tier, Ignored,
}

// Fields lists those that a column can hold, apart from custom ones.
func Fields() []Field { return slices.Clone(fields) }

// Mapping says what one column holds, whatever its header suggests.
type Mapping struct {
	Header string
	Field  Field
}

// ParseMapping reads "HEADER=FIELD".
func ParseMapping(text string) (Mapping, error) {
	i := strings.LastIndexByte(text, '=')
	m := Mapping{strings.TrimSpace(text[:max(i, 0)]), Field(strings.TrimSpace(text[i+1:]))}
	if m.Header == "" || !m.Field.known() {
		return m, fmt.Errorf("write HEADER=FIELD, where FIELD is custom.NAME or one of %v", fields)
	}
	return m, nil
}

func (f Field) known() bool {
	name, custom := strings.CutPrefix(string(f), customPrefix)
	return custom && name != "" || slices.Contains(fields, f)
}

func (m Mapping) names(header string) bool {
	return strings.EqualFold(strings.Join(strings.Fields(m.Header), " "), strings.Join(strings.Fields(header), " "))
}

// isAccountNumber sets a CRM's own "Account Number" and "Business Number" apart from "Company Number".
var isAccountNumber = regexp.MustCompile(`(?i)account|compte|cuenta|business|contact`)

// guess returns the field that a header stands for, or "". Of several columns for one field, the lowest rank comes first.
func guess(header string) (f Field, rank int) {
	if own := Field(strings.ToLower(header)); strings.Contains(header, ".") && own.known() {
		if strings.HasPrefix(header, customPrefix) {
			return Field(header), 0
		}
		return own, 0
	}
	m := understand(header)
	whose := owners{company: m.has("company"), person: m.has("person") || m.has("user"), party: m.has("party")}
	whose.companyItself = m.heads("company", "person") && !m.has("user")
	if m.has("address") && m["company"] == m["address"]+1 { // "Billing Address Company"
		m.take("address")
	}
	if whose != (owners{}) {
		m.take("deal") // a deal's own name is no client's
	}
	for i, kind := range []string{"main", "billing", "user", "spare"} {
		if m.take(kind) {
			rank = []int{1, 2, 3, spareRank}[i]
		}
	}
	m.take("filler", "of", "company", "person", "party")
	if f = guessName(m, whose); f != "" {
		if len(m) == 0 || whose.company && whose.person { // "Account" may hold an id, where "Account Name" cannot
			rank++
		}
		return f, rank
	}
	if m.take("aside"); m.are("number") && isAccountNumber.MatchString(header) {
		return "", 0
	}
	const lesser = 4
	switch f = guessDetail(m, whose.company, whose.person || whose.party); f {
	case Email, Phone:
		if m.has("mobile") || whose.company && !whose.person {
			rank += lesser
		}
	case Country, Website, Address, Postcode, City, State:
		if m.has("incorporation") || m.has("registration") {
			rank = 0
		} else if rank++; !whose.company {
			rank += lesser
		}
	}
	return f, rank
}

// spareRank puts a home or shipping column after all others.
const spareRank = 20

// owners says whom a header speaks of. A party, such as a customer, may be a company or a person.
type owners struct {
	company, person, party bool
	// companyItself is set for "Contact's company", and not for "Company contact".
	companyItself bool
}

func guessName(m meanings, whose owners) Field {
	switch {
	case m.are("owner", "name", "full"):
		return OwnerName
	case m.are("first", "name"):
		return FirstName
	case m.are("last", "name"):
		return LastName
	case m.are("infix"):
		return Infix
	case len(m) > 0 && !m.are("name", "registration") && !m.are("full"):
		return ""
	case whose.companyItself, m.has("registration"):
		return CompanyName
	case whose.person, m.has("full"):
		return ContactName
	case whose.party, len(m) > 0:
		return bareName
	}
	return ""
}

func guessDetail(m meanings, company, person bool) Field {
	switch {
	case m.are("email", "address"):
		return Email
	case m.are("phone", "number", "mobile"), m.are("mobile", "number"):
		return Phone
	case m.are("country", "state", "address", "email", "code", "name", "incorporation", "registration"):
		return Country
	case m.has("state") && (m.are("incorporation", "state") || m.are("registration", "state")):
		return Region
	case m.are("website", "name", "address"):
		return Website
	case m.are("vat", "number", "registration", "id", "code"):
		return VAT
	case m.are("lei", "number", "code", "id"):
		return LEI
	case m.are("registration", "number", "id", "code"), company && m.are("number"):
		return Registration
	case m.are("zone"):
		return TimeZone
	case m.are("address", "street", "registration"), m.are("street"):
		return Address
	case m.are("postcode", "address"), m.are("code", "postcode"):
		return Postcode
	case m.are("city", "address"):
		return City
	case m.are("state", "address"):
		return State
	case m.has("owner") && m.are("birth", "owner"):
		return OwnerBirth
	case m.are("notes"):
		return Notes
	case m.are("source"):
		return Source
	case m.are("tier"):
		return Tier
	case m.are("role"):
		return Role
	case m.are("id") && !company && !person:
		return crmID
	}
	return ""
}
