package intake

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

const sample = `{"source":"contract_signed","sla_tier":"standard",
	"company":{"name":"Sample 90000001 Ltd","country":"GB","registration_number":"90000001"},
	"contact":{"name":"Ada Okafor","email":"ada@sample-90000001.example","time_zone":"Europe/London"},
	"owners":[{"name":"Ada Okafor","birth_date":"1980-04-02"}],
	"users":[{"name":"Ada Okafor","email":"ada@sample-90000001.example","role":"admin"}],
	"notes":"Can our staff sign in through Okta?","custom":{"crm_id":"4711"}}`

func runWith(t *testing.T, application string, recall agents.Memory) (agents.Result, error) {
	return New().Skills[onboarding.CanIntake](t.Context(), agents.Task{Snapshot: []byte(`{"application":` + application + `}`), Memory: recall})
}

func run(t *testing.T, application string) agents.Result {
	t.Helper()
	result, err := runWith(t, application, func(context.Context, memory.Question) (memory.Answer, error) { return memory.Answer{}, nil })
	require.NoError(t, err)
	return result
}

func TestALikelyDuplicateIsCitedAndFlagged(t *testing.T) {
	const typed = `{"company":{"name":"Sample Ltd","country":"UK","registration_number":"1234","lei":"x"},"contact":{"email":"a@b.example"}}`
	result, err := runWith(t, typed, func(_ context.Context, q memory.Question) (memory.Answer, error) {
		assert.Equal(t, "00001234", q.Duplicates.Company.RegistrationNumber)
		return memory.Answer{Duplicates: []onboarding.Duplicate{{Client: "c1", Reasons: []string{"same_registration_number"}}}}, nil
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"incomplete_record", "possible_duplicate"}, result.Flags)
	assert.Contains(t, string(result.Delta), `"duplicates":[{"client_id":"c1","reasons":["same_registration_number"]}]`)

	_, err = runWith(t, typed, func(context.Context, memory.Question) (memory.Answer, error) { return memory.Answer{}, assert.AnError })
	assert.ErrorIs(t, err, assert.AnError, "nobody is taken to be new without a look")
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

	record := Normalise(onboarding.Application{Users: []onboarding.User{{Email: "c@b.example"}}})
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
			"Frankreich": "FR", "Oesterreich": "AT", "GROSSBRITANNIEN": "GB", "Pays-Bas": "NL", "Polska": "PL", "Suomi": "FI", "日本": "JP",
			"Германия": "DE", "EE. UU.": "US", "Germany (DE)": "DE", "DE - Deutschland": "DE", "Schweiz / Suisse": "CH", "Korea, South": "KR",
			"Korea (the Republic of)": "KR", "Netherlands (the)": "NL", "Virgin Islands, British": "VG", "NA": "NA", "Germany / France": refused,
		}},
		"GB number": {companyNumberIn("GB"), map[string]string{
			"445790": "00445790", "sc 1234": "SC001234", "NI-012345": "NI012345", "IP12345R": "IP12345R", "９０００００01": "90000001",
			"123456789": refused, "pending": refused, "../1?": refused,
		}},
		"other number": {companyNumberIn("DE"), map[string]string{"HRB 1234": "HRB 1234"}},
		"VAT": {vatNumberIn(""), map[string]string{
			"gb 123 4567 82": "GB123456782", "VAT no. DE 123.456.788": "DE123456788", "BE (0)123.456.749": "BE0123456749",
			"CHE-123.456.789 MWST": "CHE123456789MWST", "GB123456789": refused, "123456782": refused, "QQ123456": refused, "n/a": refused,
		}},
		"VAT at home": {vatNumberIn("GB"), map[string]string{"123456782": "GB123456782", "DE123456788": "DE123456788", "1.23457E+8": refused}},
		"other VAT":   {vatNumberIn("AU"), map[string]string{"12 345 678 901": "12345678901", "DE123456789": refused}},
		"LEI":         {lei, map[string]string{"0000 00sa mple 0000 0070": "000000SAMPLE00000070", "000000SAMPLE00000170": refused}},
		"website": {website, map[string]string{
			"WWW.Sample.example/": "https://www.sample.example", "HTTP://bücher.example:8080/A?b": "http://xn--bcher-kva.example:8080/A?b",
			"javascript:alert(1)": refused, "ftp://sample.example": refused, "ada@sample.example": refused, "none": refused,
		}},
		"GB phone": {phoneIn("GB"), map[string]string{
			"020 7946 0958": "+442079460958", "+44 (0)20 7946-0958": "+442079460958", "07700 900123": "+447700900123",
			"001 415 555 0100": "+14155550100", "020 7946 0958 ext. 12": "+442079460958;ext=12", "12345": refused, "020 7946 ask": refused,
		}},
		"phone, no country": {phoneIn(""), map[string]string{"0044 20 7946 0958": "+442079460958", "442079460958": "+442079460958", "020 7946 0958": refused, "2025550150": refused}},
		"time zone": {timeZone, map[string]string{
			"america/new york": "America/New_York", "America/Port-au-Prince": "America/Port-au-Prince", "utc": "UTC",
			"GMT Standard Time": "Europe/London", "(GMT-05:00) Eastern Time (US & Canada)": "America/New_York", "Berlin": "Europe/Berlin",
			"(GMT+01:00) Central European Time (Europe/Paris)": "Europe/Paris", "europe_slash_isle_of_man": "Europe/Isle_of_Man", "gmt": "GMT",
			"us/pacific": "US/Pacific", "UTC+1": refused, "Local": refused, "EST": refused, "../UTC": refused, "Europe": refused,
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

func FuzzNormalise(f *testing.F) {
	for _, seed := range []string{"GB123456782", "Österreich", "+44 20 7946 0958", "(GMT) London", "A <a@b.example>", "2 April 1980"} {
		f.Add(seed, "GB")
	}
	f.Fuzz(func(t *testing.T, text, home string) {
		record := Normalise(onboarding.Application{
			Company: onboarding.Company{Name: text, Country: home, RegistrationNumber: text, VATNumber: text, LEI: text, Website: text},
			Contact: onboarding.Contact{Email: text, Phone: text, TimeZone: text},
		})
		again := Normalise(record.Application)
		assert.Equal(t, record.Company.Country, again.Company.Country)
		assert.Equal(t, record.Company.VATNumber, again.Company.VATNumber)
		assert.Equal(t, record.Contact.TimeZone, again.Contact.TimeZone)
	})
}
