// Package columns works out what each column of a CRM's export holds, and reads its rows as applications.
package columns

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// Column is one column of a sheet. Its field is Ignored if it is not read.
type Column struct {
	Header string
	Field  Field
	index  int
	rank   int
	mapped bool
}

// Layout is what a sheet's columns hold.
type Layout struct {
	// Columns is in the sheet's order, and ranked has the columns that are read, with the preferred ones first.
	Columns []Column
	ranked  []Column
}

func named(header []string, mappings []Mapping) []Column {
	columns := make([]Column, len(header))
	for i, text := range header {
		c := Column{Header: strings.TrimSpace(text), index: i}
		if at := slices.IndexFunc(mappings, func(m Mapping) bool { return m.names(text) }); at >= 0 {
			c.Field, c.rank, c.mapped = mappings[at].Field, -1, true
		} else if c.Header != "" {
			c.Field, c.rank = guess(c.Header)
		}
		columns[i] = c
	}
	return columns
}

// Score says how much a row looks like a header, and is 0 if it names neither a client nor an email address.
func Score(row []string, mappings []Mapping) int {
	const essential = 10
	seen := map[Field]bool{}
	for _, c := range named(row, mappings) {
		seen[c.Field] = true
	}
	delete(seen, "")
	score := 0
	if seen[CompanyName] || seen[bareName] || seen[ContactName] {
		score += essential
	}
	if seen[Email] {
		score += essential
	}
	if score == 0 {
		return 0
	}
	return score + len(seen)
}

// Read works out a layout from a header. The sample, some rows below it, settles what the header leaves open.
func Read(header []string, sample [][]string, mappings []Mapping) (Layout, error) {
	for _, m := range mappings {
		if !slices.ContainsFunc(header, m.names) {
			return Layout{}, fmt.Errorf("no column has the header %q", m.Header)
		}
	}
	d := draft{named(header, mappings), sample}
	d.checkValues()
	d.findEmail()
	d.settleNames()
	l := Layout{Columns: d.columns}
	for i := range l.Columns {
		c := &l.Columns[i]
		overruled := !c.mapped && slices.ContainsFunc(l.Columns, func(o Column) bool { return o.mapped && o.Field == c.Field })
		if c.Field == "" || overruled {
			c.Field = Ignored
		} else if c.Field != Ignored {
			l.ranked = append(l.ranked, *c)
		}
	}
	slices.SortStableFunc(l.ranked, func(a, b Column) int { return cmp.Compare(a.rank, b.rank) })
	return l, nil
}

// draft is a layout while its doubtful columns are settled.
type draft struct {
	columns []Column
	sample  [][]string
}

func (d draft) find(f Field) *Column {
	if i := slices.IndexFunc(d.columns, func(c Column) bool { return c.Field == f }); i >= 0 {
		return &d.columns[i]
	}
	return nil
}

// share returns the part of a column's sampled values that match, and -1 if it has none.
func (d draft) share(c *Column, pattern *regexp.Regexp) float64 {
	matched, all := 0.0, 0.0
	for _, row := range d.sample {
		if value := cell(row, c.index); value != "" {
			if all++; pattern.MatchString(value) {
				matched++
			}
		}
	}
	if all == 0 {
		return -1
	}
	return matched / all
}

var (
	emailValue  = regexp.MustCompile(`^[^@\s]+@[^@\s]+\.[^@\s]+$`)
	roleValue   = regexp.MustCompile(`(?i)^(admin|member|user|viewer|editor|guest)$`)
	sourceValue = regexp.MustCompile(`(?i)^(` + strings.NewReplacer("_", "[ _-]").Replace(
		string(onboarding.ContractSigned+"|"+onboarding.TrialConversion+"|"+onboarding.InboundEnquiry)) + `)$`)
	flagValue    = regexp.MustCompile(`(?i)^(true|false|yes|no|ja|nein|oui|non|[01yn])$`)
	figureValue  = regexp.MustCompile(`^[-+\d][-+\d .,:/TZ]*( [AP]M)?$`)
	profileValue = regexp.MustCompile(`(?i)\b(linkedin|facebook|xing|twitter)\.com/`)
	legalForm    = regexp.MustCompile(`(?i)[ ,](ltd|limited|llc|llp|plc|inc|corp|co|company|group|gmbh|ag|kg|ug|s\.?a|s\.?l|sas|sarl|s\.?r\.?l|` +
		`s\.?p\.?a|[bn]\.?v|ab|a/?s|aps|oyj?|lda|ltda|kft|s\.r\.o|z o\.o)\.?$|&|会社|公司`)
	// staff finds the headers of columns about the CRM's own users, and about mail that is not the contact's.
	staff = regexp.MustCompile(`(?i)owner|assign|creat|modif|updat|manager|sales|agent|assistant|\brep\b|\bby\b|\bcc\b|` +
		`besitzer|inhaber|zust.ndig|verantwort|propri[eé]t|respons|eigenaar`)
	companyTrait = regexp.MustCompile(`(?i)industry|employees|revenue|domain|branche|secteur`)
)

// checkValues drops the columns whose header has another meaning in this CRM: a lead's source, a job's role, a yes or no,
// a count of people, the date of the last contact, a dialling code or a page on a social network.
func (d draft) checkValues() {
	for i := range d.columns {
		switch c := &d.columns[i]; {
		case c.mapped:
		case c.Field == Source && d.share(c, sourceValue) <= 0, c.Field == Role && d.share(c, roleValue) < 0.5,
			c.Field != Country && c.Field != crmID && d.share(c, flagValue) == 1:
			c.Field = ""
		case slices.Contains([]Field{CompanyName, bareName, ContactName, FirstName, LastName, Country}, c.Field) && d.share(c, figureValue) == 1,
			c.Field == Website && d.share(c, profileValue) > 0.5:
			c.Field = ""
		case (c.Field == ContactName || c.Field == bareName || c.Field == Address) && d.share(c, emailValue) > 0.5:
			c.Field, c.rank = Email, c.rank+spareRank
		}
	}
}

// findEmail goes by values where no header is understood to mean an address.
func (d draft) findEmail() {
	for i := range d.columns {
		if c := &d.columns[i]; c.Field == "" && d.find(Email) == nil && !staff.MatchString(c.Header) && d.share(c, emailValue) > 0.5 {
			c.Field = Email
		}
	}
}

// settleNames decides whose name a bare "Name" is. Beside "Vorname" it is a surname, and beside "Apellidos" a given name.
func (d draft) settleNames() {
	for i := range d.columns {
		c := &d.columns[i]
		if c.Field != bareName {
			continue
		}
		first, last := d.find(FirstName), d.find(LastName)
		person := first != nil || last != nil || d.find(ContactName) != nil
		switch {
		case d.repeatsPerson(c):
			c.Field = ContactName
		case d.find(CompanyName) == nil && d.share(c, legalForm) > 0:
			c.Field = CompanyName
		case first != nil && last == nil:
			c.Field = LastName
		case first == nil && last != nil:
			c.Field = FirstName
		case d.find(CompanyName) != nil && (person || d.share(c, legalForm) > 0):
			c.Field = ""
		case d.find(CompanyName) != nil:
			c.Field = ContactName
		case person, d.find(Email) == nil, d.describesCompanies():
			c.Field = CompanyName
		default:
			c.Field = ContactName
		}
	}
	// Accounting programs call a company a contact, and name its person in two further columns.
	if c := d.find(ContactName); c != nil && !c.mapped && d.find(CompanyName) == nil && !d.repeatsPerson(c) &&
		(d.find(LastName) != nil || d.share(c, legalForm) > 0) {
		c.Field = CompanyName
	}
}

// repeatsPerson reports whether a column mostly holds the given name and surname that others hold apart.
func (d draft) repeatsPerson(c *Column) bool {
	votes := 0
	for _, row := range d.sample {
		if name := strings.ToLower(cell(row, c.index)); name != "" {
			for _, part := range []*Column{d.find(FirstName), d.find(LastName)} {
				if part == nil || cell(row, part.index) == "" {
					continue
				}
				if strings.Contains(name, strings.ToLower(cell(row, part.index))) && !legalForm.MatchString(name) {
					votes++
				} else {
					votes--
				}
			}
		}
	}
	return votes > 0
}

func (d draft) describesCompanies() bool {
	return slices.ContainsFunc(d.columns, func(c Column) bool {
		return slices.Contains([]Field{Registration, VAT, LEI, Website}, c.Field) || companyTrait.MatchString(c.Header)
	})
}
