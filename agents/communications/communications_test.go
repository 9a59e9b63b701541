package communications

import (
	"encoding/json"
	"maps"
	"mime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

func TestWelcomeSaysWhatWasProvisioned(t *testing.T) {
	r := newRig(t)
	r.config.SMTP.Sandbox = true
	r.state.Provisioning = &onboarding.Provisioning{
		Workspace: &onboarding.Workspace{Status: onboarding.Active, URL: "https://vendor.example/w/1"},
		Accounts: map[string][]onboarding.Account{
			"chat": {{UserName: ada, Status: onboarding.Active}},
			"scim": {
				{UserName: ada, Status: onboarding.Active},
				{UserName: "bo@sample.example", Status: onboarding.Active, Existing: true},
				{UserName: "off@sample.example", Status: onboarding.Suspended},
			},
		},
		Values: map[string]map[string]string{"crm": {"sign_in_url": "https://vendor.example/in?a=1&b=2", "tenant": "internal-17", "login": "javascript:go()"}},
	}
	got := r.sent(onboarding.CanWelcome)
	assert.Equal(t, `Hello Ada Okafor,

Welcome to Vendor. We are glad to have Sample Ltd with us.

Your workspace is ready: https://vendor.example/w/1

Sign in: https://vendor.example/in?a=1&b=2

These people have an account:

- ada@sample.example
- bo@sample.example (the one they had already)

If you have a question, reply to this mail.

Kind regards,
The Vendor team

This mail went to Usher's sandbox, and to no real mailbox.
`, got.Text)
	assert.Equal(t, "team@vendor.example", got.From)
	assert.Equal(t, "Welcome to Vendor, Sample Ltd", got.Subject)
	assert.Contains(t, got.HTML, `<a href="https://vendor.example/in?a=1&amp;b=2">`)
	assert.Empty(t, got.Calendar, "with no host there is no call")
	assert.Equal(t, &onboarding.Communications{
		Welcome: &onboarding.Mail{To: ada, Subject: got.Subject, MessageID: got.MessageID, Text: got.Text, Sandbox: true},
		Kickoff: &onboarding.Kickoff{Status: onboarding.KickoffUnscheduled},
	}, r.state.Communications)
}

func TestWelcomeClaimsNothingElse(t *testing.T) {
	r := newRig(t)
	for _, p := range []*onboarding.Provisioning{nil, {Workspace: &onboarding.Workspace{Status: onboarding.Suspended}}} {
		r.state.Provisioning, r.state.Communications = p, nil
		assert.NotRegexp(t, "workspace|account|sandbox", r.sent(onboarding.CanWelcome).Text)
	}
}

func TestARepeatedWelcomeKeepsItsMessageID(t *testing.T) {
	r := newRig(t)
	r.fault(sandbox.Fault{Status: 451, Count: 1, AfterActing: true})
	assert.False(t, r.fail(onboarding.CanWelcome).Permanent)
	id := r.sent(onboarding.CanWelcome).MessageID
	assert.Regexp(t, `^<wf-1\.welcome\.[a-z2-7]{12}@vendor\.example>$`, id)
	assert.Equal(t, id, r.box.Mail()[0].MessageID)
	r.workflow, r.state.Communications = "wf-2", nil
	assert.NotEqual(t, id, r.sent(onboarding.CanWelcome).MessageID)
}

func TestEachRequestHasItsOwnMessageID(t *testing.T) {
	r := newRig(t)
	assert.Equal(t, "nothing_to_send", r.fail(onboarding.CanRequestInfo).Code)

	noon := time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	r.state.Question = "Who owns the company?\n\nAnd since when?"
	r.state.Decisions = map[string]onboarding.Decision{"review": {Decision: "request_info", At: noon}}
	first := r.sent(onboarding.CanRequestInfo)
	assert.Contains(t, first.Text, r.state.Question)
	assert.Equal(t, &onboarding.Communications{InfoRequest: &onboarding.Mail{To: ada, Subject: first.Subject, MessageID: first.MessageID, Text: first.Text}},
		r.state.Communications)

	r.state.Decisions["ask"] = onboarding.Decision{Decision: "retry", At: noon.Add(time.Hour)}
	r.state.Decisions["intake"] = onboarding.Decision{Decision: "request_info", At: noon.Add(-time.Hour)}
	assert.Equal(t, first.MessageID, r.sent(onboarding.CanRequestInfo).MessageID)

	r.state.Decisions["intake"] = onboarding.Decision{Decision: "request_info", At: noon.Add(time.Microsecond)}
	second := r.sent(onboarding.CanRequestInfo)
	assert.NotEqual(t, first.MessageID, second.MessageID)
	r.state.Question = "Where is it registered?"
	assert.NotEqual(t, second.MessageID, r.sent(onboarding.CanRequestInfo).MessageID)
}

func TestWithNoServerAPersonGetsADraft(t *testing.T) {
	r := newRig(t)
	connected := r.config
	r.config = Config{}
	assert.Empty(t, r.role().Breakers())
	result := r.accept(onboarding.CanWelcome)
	header, draft := readDraft(t, result)
	assert.Contains(t, result.Manual.Text, `Send the welcome to "ada@sample.example", the contact at "Sample Ltd"`)
	assert.Equal(t, "welcome.eml message/rfc822", result.Manual.Draft.Name+" "+result.Manual.Draft.MediaType)
	assert.Equal(t, "1", header.Get("X-Unsent"))
	assert.NotContains(t, header, "From")
	assert.Equal(t, `"Ada Okafor" <ada@sample.example>`, header.Get("To"))
	assert.Contains(t, draft.Text, "Welcome. We are glad")
	assert.Equal(t, &onboarding.Mail{To: ada, Subject: "Welcome, Sample Ltd", MessageID: header.Get("Message-ID"), Text: r.state.Communications.Welcome.Text, ByHand: true},
		r.state.Communications.Welcome)

	r.state.Question = "Who owns the company?"
	_, draft = readDraft(t, r.accept(onboarding.CanRequestInfo))
	assert.Contains(t, draft.Text, r.state.Question)
	assert.True(t, r.state.Communications.InfoRequest.ByHand)
	r.config = connected
	r.sent(onboarding.CanRequestInfo)
	assert.False(t, r.state.Communications.InfoRequest.ByHand)
}

func TestClientTextAddsNoHeaderOrRecipient(t *testing.T) {
	for name, want := range map[string]string{
		"Zoë Müller-Łukasz 株式会社":              "Zoë Müller-Łukasz 株式会社",
		"A\r\nBcc: x@other.example\r\n\r\nHi": "A Bcc: x@other.example Hi",
		"A\u2028B\u0085C\x00D\n.\n":           "A B C D .",
		`A" <x@other.example>, "B`:            `A" <x@other.example>, "B`,
		`É" <x@other.example>, "B`:            `É" <x@other.example>, "B`,
		`É\`:                                  "É",
		"=?utf-8?q?=0ABcc:_x@other.example?=": "= ?utf-8?q?=0ABcc:_x@other.example?=",
		strings.Repeat("x", 5000):             strings.Repeat("x", 100),
		strings.Repeat("語", 5000):             strings.Repeat("語", 100),
	} {
		r := newRig(t)
		r.state.Intake.Company.Name, r.state.Intake.Contact.Name = name, name
		got := r.sent(onboarding.CanWelcome)
		assert.Equal(t, ada, got.To)
		assert.Contains(t, got.Subject, want)
		assert.Contains(t, got.Text, "Kind regards")

		r.config, r.state.Communications = Config{}, nil
		header, _ := readDraft(t, r.accept(onboarding.CanWelcome))
		assert.ElementsMatch(t, []string{"Date", "Mime-Version", "Message-Id", "Subject", "To", "X-Unsent", "Content-Type"},
			slices.Collect(maps.Keys(header)))
		to, err := header.AddressList("To")
		require.NoError(t, err)
		require.Len(t, to, 1)
		assert.Equal(t, ada, to[0].Address)
		assert.Contains(t, to[0].Name, want)
		subject, err := new(mime.WordDecoder).DecodeHeader(header.Get("Subject"))
		require.NoError(t, err)
		assert.Equal(t, r.state.Communications.Welcome.Subject, subject)
	}
}

func TestTheRecipientIsOneAddress(t *testing.T) {
	r := newRig(t)
	for _, email := range []string{"", ada + ", x@other.example", ada + ">, <x@other.example", ada + "\r\nRCPT TO:<x@other.example>"} {
		r.state.Intake.Contact.Email = email
		failure := r.fail(onboarding.CanWelcome)
		assert.Equal(t, "bad_recipient", failure.Code)
		assert.True(t, failure.Permanent)
	}
	for _, email := range []string{"o'neil+tag@sample.example", "zoë@例え.example"} {
		r.state.Intake.Contact.Email = email
		assert.Equal(t, email, r.sent(onboarding.CanWelcome).To)
	}
}

func TestClientTextAddsNoMarkupOrCalendarLine(t *testing.T) {
	r := newRig(t).withHosts(london)
	const hostile = "<b>x</b> https://other.example\" ;\r\nATTENDEE:mailto:x@other.example"
	r.state.Intake.Company.Name, r.state.Intake.Contact.Name, r.state.Question = hostile, hostile, "# "+hostile+"\n\n- one"
	mails := append(r.run(), r.sent(onboarding.CanRequestInfo))
	require.Len(t, mails, 3)
	for _, m := range mails {
		assert.Contains(t, m.HTML, "&lt;b&gt;x")
		assert.NotRegexp(t, `<b>|href="https://other`, m.HTML)
	}
	assert.NotRegexp(t, `<h3>|<li>`, mails[2].HTML)
	assert.Contains(t, mails[2].Text, "# <b>")
	assert.Equal(t, []string{"mailto:" + ada, "mailto:" + london.Email}, values(mails[0], "ATTENDEE"))
}

func TestTheLanguageComesFromTheApplicationThenTheCountry(t *testing.T) {
	for _, c := range []struct{ stated, country, greeting string }{
		{`"de_CH"`, "GB", "Guten Tag"}, {``, "AT", "Guten Tag"}, {`"en"`, "AT", "Hello"}, {`17`, "AT", "Guten Tag"}, {`"../de"`, "GB", "Hello"},
	} {
		r := newRig(t)
		r.config.Templates, r.config.Languages = exampleTemplates, map[string]string{"at": "de"}
		if r.state.Intake.Company.Country = c.country; c.stated != "" {
			r.state.Intake.Custom = map[string]json.RawMessage{"language": []byte(c.stated)}
		}
		got := r.sent(onboarding.CanWelcome)
		assert.Contains(t, got.Text, c.greeting, c)
		assert.Contains(t, got.HTML, c.greeting, c)
		assert.Equal(t, []string{"getting-started.txt"}, got.Attachments)
	}
}

func TestTopicsThatTheClientRaisedAreAnsweredAndCited(t *testing.T) {
	r := newRig(t).withHosts(london)
	r.config.Topics = []Topic{
		{Name: "sso", Search: "single sign-on", Section: Section{"SSO", "It works.", "https://help.example/sso"}, Translations: map[string]Section{"DE": {Text: "Es geht."}}},
		{Section: Section{"Billing", "Monthly.", "https://help.example/billing"}},
		{Section: Section{Title: "Export", Text: "As CSV."}},
	}
	r.state.Intake.Custom = map[string]json.RawMessage{"language": []byte(`"de-AT"`)}
	r.history = map[string][]memory.Interaction{
		"single sign-on": {{ID: "e1", Kind: memory.ApplicationNotes}, {ID: "e2", Kind: memory.MailOut}, {ID: "e3", Kind: memory.MailIn}},
		"Billing":        {{ID: "e2", Kind: memory.MailOut}, {ID: "e4", Kind: memory.DocumentSummary}},
	}
	mails := r.run()
	assert.Contains(t, mails[0].Text, "SSO\n\nEs geht.\nhttps://help.example/sso\n")
	for _, m := range mails {
		assert.Contains(t, values(m, "DESCRIPTION")[0], `- SSO: https://help.example/sso\n`)
		assert.NotRegexp(t, "Billing|Export", m.Text+m.Calendar)
	}
	cited := []onboarding.RaisedTopic{{Name: "sso", Interactions: []string{"e1", "e3"}}}
	assert.Equal(t, cited, r.state.Communications.Welcome.Topics)
	assert.Equal(t, cited, r.call().Topics)

	r.history = nil // any search now fails the test
	assert.Empty(t, r.run())
}
