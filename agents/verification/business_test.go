package verification_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

func TestCompaniesHouse(t *testing.T) {
	const name = "SAMPLE 90000001 LIMITED"
	for _, c := range []struct {
		claimed    string
		status     int
		body, want string
		confidence float64
		why        string
	}{
		{sample.Name, 200, profile(name, "active", ""), "confirmed confirmed confirmed", 0.95, "is active"},
		{"First Sample Ltd", 200, profile(name, "active", ""), "confirmed confirmed confirmed", 0.85, "former name"},
		{"Sample 90000002 Ltd", 200, profile(name, "active", ""), "confirmed confirmed contradicted", 0.3, "different name"},
		{sample.Name, 200, profile(name, "dissolved", ""), "confirmed contradicted confirmed", 0.1, "dissolved"},
		{sample.Name, 200, profile(name, "administration", ""), "confirmed contradicted confirmed", 0.4, "insolvency"},
		{sample.Name, 200, profile(name, "active", "active-proposal-to-strike-off"), "confirmed contradicted confirmed", 0.4, "strike"},
		{sample.Name, 200, profile(name, "active", "transferred-from-uk"), "confirmed not_covered confirmed", 0.5, "no status"},
		{sample.Name, 200, profile(name, "", ""), "confirmed not_covered confirmed", 0.5, "no status"},
		{sample.Name, 404, ``, "not_found not_run not_run", 0.1, "no company"},
	} {
		w, company := newWorld(t).reply(profilePath, canned{c.status, c.body}), sample
		company.Name = c.claimed
		v := verify(t, w.role(t), onboarding.Application{Company: company})
		assert.Equal(t, c.want, strings.Join(strings.Fields(outcomes(v.Result, "company_"))[:3], " "), c.why)
		assert.Equal(t, c.confidence, v.Confidence, c.why)
		assert.Contains(t, v.Business.Explanation, c.why)
		assert.Equal(t, c.status, v.byName["company_exists"].Evidence[0].Status)
		assert.Len(t, w.called(""), 1, "with nobody to look for, no list is read")
	}
}

func TestOwnersAgainstTheRegister(t *testing.T) {
	ada, ben := controller("Ms Ada Ngozi Okafor", ""), controller("Mr Ben Sample", "")
	const holding = `{"name":"Sample Holdings Limited","kind":"corporate-entity-person-with-significant-control"}`
	for _, c := range []struct {
		owners     []onboarding.Owner
		register   canned
		want       string
		confidence float64
	}{
		{[]onboarding.Owner{{Name: "Ada Okafor", BirthDate: "1980-04-02"}}, people(0, 2, ada, controller("Mr Ben Sample", "2020-01-01")), "confirmed", 0.95},
		{[]onboarding.Owner{{Name: "Sample Holdings Ltd"}}, people(0, 1, holding), "confirmed", 0.95},
		{[]onboarding.Owner{{Name: "Ada Okafor"}}, people(0, 2, ada, ben), "contradicted", 0.4},
		{[]onboarding.Owner{{Name: "Ada Okafor", BirthDate: "1980-05-02"}}, people(0, 1, ada), "contradicted", 0.4},
		{[]onboarding.Owner{{Name: "Ada Okafor"}, {Name: "Ben Sample"}}, people(0, 1, ada), "not_found", 0.85},
		{[]onboarding.Owner{{Name: "Ada Okafor"}}, people(0, 1, holding), "not_covered", 0.95},
		{[]onboarding.Owner{{Name: "Ada Okafor"}}, canned{404, ""}, "not_covered", 0.95},
		{[]onboarding.Owner{{Name: "Ada Okafor"}}, people(0, 7), "not_covered", 0.5},
	} {
		v := verify(t, newWorld(t).reply(controllers, c.register).role(t), onboarding.Application{Company: sample, Owners: c.owners})
		assert.Equal(t, c.want, outcomes(v.Result, "company_owners"), c)
		assert.Equal(t, c.confidence, v.Confidence, c)
	}
}

func TestOfficersAreReadPageByPage(t *testing.T) {
	others := slices.Repeat([]string{`{"name":"SAMPLE, Ben"}`}, 35)
	for _, c := range []struct {
		total, pages int
		last, want   string
	}{
		{71, 3, `{"name":"OKAFOR, Ada"}`, "confirmed"},
		{71, 3, `{"name":"OKAFOR, Ada","resigned_on":"2020-01-01"}`, "not_found"},
		{3501, 20, `{"name":"OKAFOR, Ada"}`, "not_covered"},
	} {
		w := newWorld(t).reply(fmt.Sprintf("%s@%d", officers, c.total-1), people(c.total-1, c.total, c.last))
		for start := 0; start < c.total-1; start += len(others) {
			w.reply(fmt.Sprintf("%s@%d", officers, start), people(start, c.total, others...))
		}
		v := verify(t, w.role(t), onboarding.Application{Company: sample, Contact: onboarding.Contact{Name: "Ada Okafor"}})
		assert.Equal(t, c.want, outcomes(v.Result, "contact_officer"))
		assert.Len(t, v.byName["contact_officer"].Evidence, c.pages)
		assert.Equal(t, 0.95, v.Confidence)
	}
}

func TestGLEIF(t *testing.T) {
	for _, c := range []struct {
		// from and to change the record.
		from, to, want string
		confidence     float64
	}{
		{"", "", "confirmed confirmed confirmed confirmed confirmed", 0.95},
		{"ISSUED", "LAPSED", "confirmed confirmed confirmed confirmed confirmed", 0.5},
		{"ISSUED", "RETIRED", "confirmed contradicted confirmed confirmed confirmed", 0.1},
		{"ISSUED", "DUPLICATE", "confirmed contradicted confirmed confirmed confirmed", 0.4},
		{"ACTIVE", "INACTIVE", "confirmed contradicted confirmed confirmed confirmed", 0.1},
		{"ACTIVE", "NULL", "confirmed not_covered confirmed confirmed confirmed", 0.5},
		{"SAMPLE 9", "OTHER 9", "confirmed confirmed contradicted confirmed confirmed", 0.3},
		{"US-DE", "US-NY", "confirmed confirmed confirmed contradicted confirmed", 0.3},
		{"US-DE", "CA", "confirmed confirmed confirmed contradicted confirmed", 0.3},
		{`"90000001"`, `"90000002"`, "confirmed confirmed confirmed confirmed contradicted", 0.3},
		{`"90000001"`, `null`, "confirmed confirmed confirmed confirmed not_run", 0.95},
		{sampleLEI, "SAMPLE00000090000002", "not_found", 0.1},
	} {
		record := strings.Replace(strings.Replace(leiRecord(sampleLEI, "ISSUED"), "GB", "US-DE", 1), c.from, c.to, 1)
		w, company := newWorld(t).reply(leiPath, canned{200, `{"data":[` + record + `]}`}), sample
		company.Country, company.Region, company.LEI = "US", "DE", sampleLEI
		v := verify(t, w.role(t), onboarding.Application{Company: company})
		assert.Equal(t, c.want, outcomes(v.Result, "lei_"), c.to)
		assert.Equal(t, c.confidence, v.Confidence, c.to)
	}
	lapsed := newWorld(t).reply(leiPath, canned{200, `{"data":[` + leiRecord(sampleLEI, "LAPSED") + `]}`})
	assert.Equal(t, 0.95, verify(t, lapsed.role(t), everything(90000001)).Confidence, "a lapsed LEI does not count against a company")
}

func TestVIES(t *testing.T) {
	for _, c := range []struct {
		country, number, rest, want string
		confidence                  float64
	}{
		{"GR", "EL123456789", `"valid":true,"name":"SA EXEMPLE"`, "confirmed confirmed", 0.85},
		{"GR", "123456789", `"valid":true,"name":"OTHER SA||EXEMPLE"`, "confirmed confirmed", 0.85},
		{"US", "EL123456789", `"valid":true,"name":"SA EXEMPLE"`, "confirmed confirmed", 0.5},
		{"GR", "GR123456789", `"valid":true,"name":"---"`, "confirmed not_covered", 0.5},
		{"GR", "EL123456789", `"valid":true,"name":"OTHER SA"`, "confirmed contradicted", 0.3},
		{"GR", "EL123456789", `"valid":false,"name":""`, "not_found", 0.4},
		{"GR", "EL123456789", `"errorWrappers":[{"error":"INVALID_INPUT"}]`, "not_found", 0.4},
	} {
		w := newWorld(t).reply(vatPath, canned{200, `{"countryCode":"EL","vatNumber":"123456789",` + c.rest + `}`})
		w.config.VIES.RequesterVATNumber = "BE 0123.456.789"
		v := verify(t, w.role(t), onboarding.Application{Company: onboarding.Company{Name: "Exemple S.A.", Country: c.country, VATNumber: c.number}})
		assert.Equal(t, c.want, outcomes(v.Result, "vat_"), c)
		assert.Equal(t, c.confidence, v.Confidence, c)
		assert.Equal(t, []string{`POST /check-vat-number {"countryCode":"EL","vatNumber":"123456789","requesterMemberStateCode":"BE","requesterNumber":"0123456789"}`}, w.called(""))
	}
}

func TestCertificates(t *testing.T) {
	role := newWorld(t).role(t)
	for _, c := range []struct {
		country, name, number, want string
		confidence                  float64
	}{
		{"GB", "SAMPLE 90000001 LIMITED", "90000001", "confirmed confirmed", 0.95},
		{"GB", "First Sample Limited", "", "confirmed not_run", 0.95},
		{"GB", "Other Limited", "90000001", "contradicted confirmed", 0.3},
		{"GB", sample.Name, "9000001", "confirmed contradicted", 0.3},
		{"GB", "", "", "not_run not_run", 0.5},
		{"US", sample.Name, "90000001", "confirmed confirmed", 0.5},
	} {
		company := sample
		company.Country = c.country
		v := verify(t, role, onboarding.Application{Company: company}, onboarding.Document{Type: document.Invoice}, onboarding.Document{
			ID: "file-1", Type: document.IncorporationCertificate,
			Fields: map[document.FieldName]document.Value{document.FieldCompanyName: {Text: c.name}, document.FieldRegistrationNumber: {Text: c.number}},
		})
		assert.Equal(t, c.want, outcomes(v.Result, "certificate_"), c)
		assert.Equal(t, c.confidence, v.Confidence, c)
		assert.Equal(t, "file-1", v.byName["certificate_name"].Document)
	}
}
