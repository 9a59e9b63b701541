package config

import (
	"encoding/json"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/api/webhook"
)

func intakeExample(t *testing.T, file string, secrets ...string) Intake {
	t.Helper()
	variables := env{}
	for _, secret := range secrets {
		variables["USHER_INTAKE_"+secret] = "a-secret-from-the-environment"
	}
	cfg, err := Load(filepath.Join("..", "..", "examples", "intake", file), variables.get, nil)
	require.NoError(t, err)
	return cfg.Intake
}

func exampleSource(t *testing.T, file, name string) *webhook.Source {
	t.Helper()
	source, faults := webhook.New(intakeExample(t, file, "WEBHOOKS_"+strings.ToUpper(name)+"_SECRET").Webhooks[name])
	require.Empty(t, faults)
	return source
}

func assertMapped(t *testing.T, want string, record webhook.Record) {
	t.Helper()
	got, err := json.Marshal(record.Application)
	require.NoError(t, err)
	assert.JSONEq(t, want, string(got))
}

func TestTheTypeformExampleMapsAResponse(t *testing.T) {
	source := exampleSource(t, "typeform.yaml", "typeform")
	records, err := source.FromJSON([]byte(`{"event_type": "form_response", "form_response": {"token": "r1", "answers": [
		{"type": "text", "text": "Ada", "field": {"ref": "first_name"}}, {"type": "text", "text": "Sample Ltd", "field": {"ref": "company"}},
		{"type": "choice", "choice": {"label": "France"}, "field": {"ref": "country"}}, {"type": "email", "email": "ada@sample.example", "field": {"ref": "e"}}]}}`))
	require.NoError(t, err)
	assertMapped(t, `{"company": {"name": "Sample Ltd", "country": "France"}, "contact": {"name": "Ada", "email": "ada@sample.example"}}`, records[0])
	assert.Equal(t, "r1", records[0].ID)
	assert.True(t, source.Signed())
	assert.False(t, source.Trusted())
}

func TestTheCRMExampleMapsWonDeals(t *testing.T) {
	source := exampleSource(t, "crm.yaml", "crm")
	records, err := source.FromJSON([]byte(`[{"deal": {"id": 90071992547409931, "status": "won", "pipeline": "Sales"}, "organization": {"name": "Sample Ltd", "address": null},
		"people": [{"email": "bo@sample.example", "primary": false}, {"name": "Ada", "email": "ada@sample.example", "primary": true}]}, {"deal": {"status": "open"}}]`))
	require.NoError(t, err)
	assertMapped(t, `{"source": "contract_signed", "company": {"name": "Sample Ltd"}, "contact": {"name": "Ada", "email": "ada@sample.example"},
		"users": [{"email": "bo@sample.example", "role": "member"}, {"name": "Ada", "email": "ada@sample.example", "role": "admin"}],
		"custom": {"crm_id": "90071992547409931"}}`, records[0])
	assert.False(t, records[1].Wanted)
	assert.True(t, source.Trusted())
}

func TestTheWebsiteExampleMapsAForm(t *testing.T) {
	record := exampleSource(t, "website-form.yaml", "website").FromForm(url.Values{
		"Company name": {"Sample Ltd"}, "fields[email][value]": {"ada@sample.example"}, "products": {"Payroll", "Billing"},
	})
	assertMapped(t, `{"company": {"name": "Sample Ltd", "country": "GB"}, "contact": {"email": "ada@sample.example"}, "notes": "Interested in: Payroll, Billing"}`, record)
}

func TestTheMailboxExamplesLoad(t *testing.T) {
	gmail := intakeExample(t, "gmail.yaml", "MAILBOX_OAUTH_CLIENT_SECRET", "MAILBOX_OAUTH_REFRESH_TOKEN").Mailbox
	assert.Equal(t, "2026-01-01", gmail.Since)
	assert.NotEmpty(t, gmail.OAuth.RefreshToken)
	assert.Len(t, intakeExample(t, "microsoft-365.yaml", "MAILBOX_OAUTH_CLIENT_SECRET").Mailbox.OAuth.Scopes, 1)
}

func TestWrongIntakeSettingsAreNamed(t *testing.T) {
	const hook = "webhooks:\n    crm:\n      secret: 0123456789abcdef\n      fields:\n        company.name: '{a}'\n        contact.email: '{b}'\n"
	for text, want := range map[string]string{
		"mailbox: {host: imap.example.com, username: u}":                            "intake.mailbox.password is required",
		"mailbox: {host: 'imap.example.com:993', username: u, password: p}":         "intake.mailbox.host must be",
		"mailbox: {host: imap.example.com, username: u, password: p, tls: none}":    "intake.mailbox.tls may be none only",
		"mailbox: {host: imap.example.com, username: u, password: p, since: 1/2/3}": "intake.mailbox.since must be",
		"mailbox: {host: h, username: u, oauth: {token_url: 'http://id.example'}}":  "intake.mailbox.oauth.token_url must start with https://",
		strings.Replace(hook, "0123456789abcdef", "short", 1):                       ":4: intake.webhooks.crm.secret must have at least 16",
		strings.Replace(hook, "crm", "My CRM", 1):                                   "is part of an address",
		strings.Replace(hook, "{a}", "a", 1):                                        "fields.company.name is required, with a path in braces",
		hook + "        company.nmae: x":                                            "fields.company.nmae is not a field",
		hook + "        notes: '{a[}'":                                              "fields.notes has a path that cannot be read",
		hook + "      id: deal.id":                                                  "id would be the same for every record",
		hook + "      auth: hmac":                                                   "header must name",
	} {
		_, err := load(t, "intake:\n  "+text, nil)
		assert.ErrorContains(t, err, want)
	}
}
