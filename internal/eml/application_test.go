package eml

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestApplications(t *testing.T) {
	const (
		ada   = `"contact": {"name": "Ada Okafor", "email": "ada@sample.example"}`
		staff = "From: Sales <sales@vendor.example>\nSubject: Fwd: Hello\n"
		plain = `{"company": {"name": "Sample Ltd"}, ` + ada + `}`
	)
	for name, c := range map[string][2]string{
		"labelled lines": {
			head + "\nHi,\n\n- *Company name:* Sample Ltd\n2) Country = UK\nCompany No. : 90000001\nVAT: n/a\nPhone: +44 20 7946 0000 (office)\nWebsite: sample.example <https://sample.example/>\n" +
				"Address:\n1 High St\nLondon\nOwners: Ada Okafor (1980-04-02); Bo Li\nUsers: Bo Li <bo@sample.example>, cy@sample.example",
			`{"company": {"name": "Sample Ltd", "country": "UK", "registration_number": "90000001", "website": "sample.example", "address": "1 High St, London"},
			"contact": {"name": "Ada Okafor", "email": "ada@sample.example", "phone": "+44 20 7946 0000"},
			"owners": [{"name": "Ada Okafor", "birth_date": "1980-04-02"}, {"name": "Bo Li"}],
			"users": [{"name": "Ada Okafor", "email": "ada@sample.example", "role": "admin"}, {"name": "Bo Li", "email": "bo@sample.example"}, {"email": "cy@sample.example"}]}`,
		},
		"French, with a surname": {
			head + "\nSOCIETE\u00a0: Exemple SARL\nPrénom : Zoé\nNom : Roux\nN° de TVA : FR00123456789",
			`{"company": {"name": "Exemple SARL", "vat_number": "FR00123456789"}, "contact": {"name": "Zoé Roux", "email": "ada@sample.example"}}`,
		},
		"another contact": {
			head + "\nHello,\n\nCompany: Sample Ltd\nContact: Bo Li\nEmail: bo@sample.example\n\nRegards\nAda",
			`{"company": {"name": "Sample Ltd"}, "contact": {"name": "Bo Li", "email": "bo@sample.example"}}`,
		},
		"a form's table": {
			"From: Website <no-reply@vendor.example>\nReply-To: ada@sample.example\nContent-Type: text/html\n\n<table><tr><th>Your name<td>Ada Okafor<tr><th>Company<td><p>Sample Ltd</table>", plain,
		},
		"a signature": {
			"From: ada@sample.example\nSubject: x\n\nWe now use Other Ltd.\n\nKind regards,\n\nAda Okafor\nHead of Finance, Sample & Sons Ltd\nT: 020 7946 0000 | www.sample.example\n" +
				"Email: info@sample.example\n\nRegistered in England and Wales No. 90000001. VAT registration number GB 123 4567 89",
			`{"company": {"name": "Sample & Sons Ltd", "country": "GB", "registration_number": "90000001", "vat_number": "GB 123 4567 89", "website": "www.sample.example"},
			"contact": {"name": "Ada Okafor", "email": "ada@sample.example", "phone": "020 7946 0000"}}`,
		},
		"a German signature": {
			"From: \"Okafor, Ada\" <ada@sample.example>\nSubject: x\n\nHallo\n\nMit freundlichen Grüßen\nAda\n-- \nMuster GmbH & Co. KG\nAmtsgericht Köln, HRA 12345\nUSt-IdNr.: DE123456789",
			`{"company": {"name": "Muster GmbH & Co. KG", "registration_number": "HRA 12345", "vat_number": "DE123456789"}, ` + ada + `}`,
		},
		"words that end like a legal form": {head + "\nHello\n\nThanks\nOur time is limited", `{"company": {"name": ""}, ` + ada + `}`},
		"what a reply quotes": {
			head + "Subject: Re: x\n\nYes.\n\nOn 5 Jan 2026, Vendor <a@vendor.example> wrote:\n> Company: Vendor Ltd", `{"company": {"name": ""}, ` + ada + `}`,
		},
		"forwarded in the text": {
			staff + "\nFYI\n\nRegards\nSam\nVendor Ltd\n\n---------- Forwarded message ---------\nFrom: Ada Okafor <ada@sample.example>\nDate: today\nSubject: Hello\n\nCompany: Sample Ltd", plain,
		},
		"forwarded by Outlook": {staff + "\nVon: Ada Okafor [mailto:ada@sample.example]\nGesendet: heute\nAn: Sales\n\nFirma: Sample Ltd", plain},
		"forwarded as a quote": {staff + "\nBegin forwarded message:\n\n> From: Ada Okafor <ada@sample.example>\n> Date: today\n>\n> Company: Sample Ltd", plain},
		"forwarded as a file":  {staff + multipart("mixed", "\nFYI", encoded("Content-Type: application/octet-stream; name=a.eml", head+"\nCompany: Sample Ltd")), plain},
		"pasted in":            {"From: sales@vendor.example\nSubject: Lead\n\nFrom: Ada Okafor <ada@sample.example>\nDate: today\nCompany: Sample Ltd", plain},
		"forwarding evidence": {
			head + "Subject: Fwd: Done\n\nCompany: Sample Ltd\n\n----- Forwarded message -----\nFrom: Registry <desk@registry.example>\nDate: today\n\nIt is registered.", plain,
		},
	} {
		a := parse(t, c[0]).Application()
		a.Notes = ""
		got, err := json.Marshal(a)
		require.NoError(t, err)
		assert.JSONEq(t, c[1], string(got), name)
	}
}

func TestWordsLeaveOutWhatIsQuoted(t *testing.T) {
	for body, want := range map[string]string{
		"Yes.\n\nOn Mon, 5 Jan 2026 at 12:00, Vendor\n<a@vendor.example> wrote:\n> SSO?\n\nAnd more.": "Yes.\n\nAnd more.",
		"Ja.\n\nAm 05.01.2026 um 12:00 schrieb Vendor:\n> SSO?":                                       "Ja.",
		"Yes.\n\n-----Original Message-----\nSSO?":                                                    "Yes.",
		"Yes.\nFrom: Vendor\nSent: Monday\n\nSSO?":                                                    "Yes.",
		"My lawyer wrote:\nsign it\nFrom: next week":                                                  "My lawyer wrote:\nsign it\nFrom: next week",
	} {
		assert.Equal(t, want, parse(t, head+"Subject: Re: x\n\n"+body).Words())
	}
}
