package intake

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

const sample = `{"source":"contract_signed","sla_tier":"standard",
	"company":{"name":"Sample 90000001 Ltd","country":"GB","registration_number":"90000001"},
	"contact":{"name":"Ada Okafor","email":"ada@sample-90000001.example","time_zone":"Europe/London"},
	"owners":[{"name":"Ada Okafor","birth_date":"1980-04-02"}],
	"users":[{"name":"Ada Okafor","email":"ada@sample-90000001.example","role":"admin"}],
	"notes":"Can our staff sign in through Okta?","custom":{"crm_id":"4711"}}`

func run(t *testing.T, application string) agents.Result {
	t.Helper()
	result, err := New().Skills[onboarding.CanIntake](t.Context(), agents.Task{Snapshot: []byte(`{"application":` + application + `}`)})
	require.NoError(t, err)
	return result
}

func TestACleanApplicationIsUnchanged(t *testing.T) {
	result := run(t, sample)
	assert.JSONEq(t, `{"intake":`+sample+`}`, string(result.Delta))
	assert.Empty(t, result.Flags)
	assert.InDelta(t, 1, result.Confidence, 0)
}

func TestAnUntidyApplicationGivesTheSameRecord(t *testing.T) {
	assert.Equal(t, run(t, sample), run(t, `{"source":"contract_signed","sla_tier":" standard",
		"company":{"name":"\ufeff Sample\u00a0 90000001\tLtd\n","country":"u.k.","registration_number":"9000 0001","lei":" ","address":"\r\n"},
		"contact":{"email":" Ada Okafor <ADA@Sample-90000001.example>","time_zone":"europe/london","phone":""},
		"owners":[{},{"name":"Ada  Okafor","birth_date":"2nd April, 1980"}],
		"users":[{"email":"Ada@sample-90000001.example"},{"name":"Ada Okafor","email":"ada@sample-90000001.example ","role":"Admin"}],
		"notes":"Can our staff sign in through Okta?\r\n","custom":{"crm_id":"4711"}}`))
}

func TestDefaults(t *testing.T) {
	result := run(t, `{"company":{"name":"Cafe\u0301","address":" 1  Road \r\n\r\nTown"},"contact":{"email":"a@b.example"}}`)
	assert.JSONEq(t, `{"intake":{"source":"inbound_enquiry","company":{"name":"Caf\u00e9","address":"1 Road\nTown"},
		"contact":{"email":"a@b.example"},"users":[{"email":"a@b.example","role":"admin"}]}}`, string(result.Delta))
	assert.Empty(t, result.Flags)

	record := normalise(onboarding.Application{Users: []onboarding.User{{Email: "c@b.example"}}})
	assert.Equal(t, []onboarding.User{{Email: "c@b.example", Role: "member"}}, record.Users)
}

func TestWhatCannotBeReadIsKeptAndFlagged(t *testing.T) {
	const typed = `{"source":"fair",
		"company":{"name":"","country":"Atlantis","registration_number":"[card ****1111]","vat_number":"none","lei":"12","website":"no site"},
		"contact":{"email":"a@b","phone":"[card ****1111] +44 20 7946 0958","time_zone":"Mars/Base"},
		"owners":[{"birth_date":"02/04/1980"}],
		"users":[{"email":"a b@c.example","role":"member"}`
	result := run(t, typed+`,{"email":"a b@c.example","role":"admin"}]}`)
	assert.Equal(t, []string{"incomplete_record"}, result.Flags)

	var state onboarding.State
	require.NoError(t, json.Unmarshal(result.Delta, &state))
	kept, err := json.Marshal(state.Intake.Application)
	require.NoError(t, err)
	assert.JSONEq(t, typed+`]}`, string(kept))
	var fields []string
	for _, p := range state.Intake.Problems {
		fields = append(fields, p.Field)
	}
	assert.Equal(t, []string{
		"source", "company.name", "company.country", "company.registration_number", "company.vat_number", "company.lei",
		"company.website", "contact.email", "contact.phone", "contact.time_zone", "owners[0].birth_date", "owners[0].name",
		"users[0].email", "users[1].email", "users[1].role",
	}, fields)
}

func TestNoApplicationIsPermanent(t *testing.T) {
	_, err := intake(t.Context(), agents.Task{Snapshot: []byte(`{}`)})
	var failure *agents.Error
	require.ErrorAs(t, err, &failure)
	assert.True(t, failure.Permanent)
}

func TestRules(t *testing.T) {
	const refused = ""
	for name, c := range map[string]struct {
		apply rule
		cases map[string]string
	}{
		"country": {country, map[string]string{
			"gb": "GB", "UK": "GB", "Scotland": "GB", "U.S.A.": "US", "DEU": "DE", "germany": "DE", "The Netherlands": "NL",
			"Cote d'Ivoire": "CI", "Saint Kitts and Nevis": "KN", "St Lucia": "LC", "ST": "ST", "AND": "AD", "Viet Nam": "VN",
			"Kosovo": "XK", "Myanmar": "MM", "Serbia": "RS", "N/A": refused, "EU": refused, "ZZ": refused, "-": refused, "Korea": refused,
		}},
		"GB number": {companyNumberIn("GB"), map[string]string{
			"445790": "00445790", "sc 1234": "SC001234", "NI-012345": "NI012345", "IP12345R": "IP12345R", "９０００００01": "90000001",
			"123456789": refused, "pending": refused, "../1?": refused,
		}},
		"other number": {companyNumberIn("DE"), map[string]string{"HRB 1234": "HRB 1234"}},
		"VAT":          {vatNumber, map[string]string{"gb 123 4567 89": "GB123456789", "CHE-123.456.789 MWST": "CHE123456789MWST", "n/a": refused}},
		"LEI":          {lei, map[string]string{"0000 00sa mple 0000 0070": "000000SAMPLE00000070", "000000SAMPLE00000170": refused}},
		"website": {website, map[string]string{
			"WWW.Sample.example/": "https://www.sample.example", "HTTP://bücher.example:8080/A?b": "http://xn--bcher-kva.example:8080/A?b",
			"javascript:alert(1)": refused, "ftp://sample.example": refused, "ada@sample.example": refused, "none": refused,
		}},
		"GB phone": {phoneIn("GB"), map[string]string{
			"020 7946 0958": "+442079460958", "+44 (0)20 7946-0958": "+442079460958", "07700 900123": "+447700900123",
			"001 415 555 0100": "+14155550100", "020 7946 0958 ext. 12": "+442079460958;ext=12", "12345": refused, "020 7946 ask": refused,
		}},
		"phone, no country": {phoneIn(""), map[string]string{"0044 20 7946 0958": "+442079460958", "020 7946 0958": refused}},
		"time zone": {timeZone, map[string]string{
			"america/new york": "America/New_York", "America/Port-au-Prince": "America/Port-au-Prince", "utc": "UTC",
			"Local": refused, "EST": refused, "../UTC": refused, "Europe": refused,
		}},
		"birth date": {birthDate, map[string]string{
			"1980/4/2": "1980-04-02", "02.04.1980": "1980-04-02", "APRIL 2, 1980": "1980-04-02", "25/04/1980": "1980-04-25",
			"04/25/1980": "1980-04-25", "4/4/1980": "1980-04-04", "1980-04-02T00:00:00+10:00": "1980-04-02",
			"02/04/1980": refused, "1981-02-29": refused, "2/4/80": refused, "2980-04-02": refused, "1880-04-02": refused,
		}},
	} {
		for typed, want := range c.cases {
			got, err := c.apply(typed)
			assert.Equal(t, want, got, "%s: %s", name, typed)
			assert.Equal(t, want == refused, err != nil, "%s: %s", name, typed)
			if err == nil {
				again, _ := c.apply(got)
				assert.Equal(t, got, again, "%s changes a second time", name)
			}
		}
	}
}

func TestEveryCountryIsKnownAndNoOther(t *testing.T) {
	codes := map[string]bool{}
	for _, code := range countries() {
		codes[code] = true
	}
	assert.Len(t, codes, 250, "the 249 of ISO 3166-1, and Kosovo")
}
