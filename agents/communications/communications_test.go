package communications

import (
	"bytes"
	"io"
	"maps"
	"mime"
	"mime/quotedprintable"
	"net/mail"
	"slices"
	"strings"
	"testing"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

const ada = "ada@sample.example"

// rig is one onboarding against a sandbox.
type rig struct {
	t        *testing.T
	box      *sandbox.Sandbox
	config   Config
	workflow string
	state    onboarding.State
}

func newRig(t *testing.T) *rig {
	box, err := sandbox.Start(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, box.Close()) })
	r := &rig{t: t, box: box, workflow: "wf-1", config: Config{
		SMTP: SMTP{Host: box.Endpoints().SMTPHost, Port: box.Endpoints().SMTPPort, TLS: "none"},
		From: "Vendor <team@vendor.example>", Product: "Vendor",
	}}
	r.state.Intake = &onboarding.Record{Application: onboarding.Application{
		Company: onboarding.Company{Name: "Sample Ltd"},
		Contact: onboarding.Contact{Name: "Ada Okafor", Email: ada},
		Users:   []onboarding.User{{Email: ada}, {Email: "unprovisioned@sample.example"}},
	}}
	return r
}

func (r *rig) task() agents.Task {
	snapshot, err := jsonv2.Marshal(r.state)
	require.NoError(r.t, err)
	return agents.Task{WorkflowID: r.workflow, Snapshot: snapshot}
}

func (r *rig) role() agents.Role {
	role, err := New(r.config)
	require.NoError(r.t, err)
	return role
}

// accept makes an attempt in a new agent, and merges its delta into the state.
func (r *rig) accept(capability string) agents.Result {
	r.t.Helper()
	result, err := r.role().Skills[capability](r.t.Context(), r.task())
	require.NoError(r.t, err)
	assert.InDelta(r.t, 1, result.Confidence, 0)
	require.NoError(r.t, jsonv2.Unmarshal(result.Delta, &r.state, jsonv2.RejectUnknownMembers(true)))
	return result
}

// sent returns the mail that an attempt sends.
func (r *rig) sent(capability string) sandbox.Mail {
	r.t.Helper()
	before := len(r.box.Mail())
	require.Nil(r.t, r.accept(capability).Manual)
	require.Len(r.t, r.box.Mail(), before+1)
	return r.box.Mail()[before]
}

func (r *rig) fail(capability string) *agents.Error {
	r.t.Helper()
	_, err := r.role().Skills[capability](r.t.Context(), r.task())
	var failure *agents.Error
	require.ErrorAs(r.t, err, &failure)
	return failure
}

func readDraft(t *testing.T, result agents.Result) (mail.Header, string) {
	require.NotNil(t, result.Manual)
	msg, err := mail.ReadMessage(bytes.NewReader(result.Manual.Draft.Content))
	require.NoError(t, err)
	body, err := io.ReadAll(quotedprintable.NewReader(msg.Body))
	require.NoError(t, err)
	return msg.Header, string(body)
}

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
	}
	got := r.sent(onboarding.CanWelcome)
	assert.Equal(t, `Hello Ada Okafor,

Welcome to Vendor. We are glad to have Sample Ltd with us.

Your workspace is ready: https://vendor.example/w/1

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
	assert.Equal(t, &onboarding.Communications{Welcome: &onboarding.Mail{To: ada, Subject: got.Subject, MessageID: got.MessageID, Sandbox: true}},
		r.state.Communications)
}

func TestWelcomeClaimsNothingElse(t *testing.T) {
	r := newRig(t)
	for _, p := range []*onboarding.Provisioning{nil, {Workspace: &onboarding.Workspace{Status: onboarding.Suspended}}} {
		r.state.Provisioning = p
		assert.NotRegexp(t, "workspace|account|sandbox", r.sent(onboarding.CanWelcome).Text)
	}
}

func TestARepeatedWelcomeKeepsItsMessageID(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.box.SetFault(sandbox.ServiceSMTP, sandbox.Fault{Status: 451, Count: 1, AfterActing: true}))
	assert.False(t, r.fail(onboarding.CanWelcome).Permanent)
	id := r.sent(onboarding.CanWelcome).MessageID
	assert.Regexp(t, `^<wf-1\.welcome\.[0-9a-f]{12}@vendor\.example>$`, id)
	assert.Equal(t, id, r.box.Mail()[0].MessageID)
	r.workflow = "wf-2"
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
	assert.Equal(t, &onboarding.Communications{InfoRequest: &onboarding.Mail{To: ada, Subject: first.Subject, MessageID: first.MessageID}},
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
	header, body := readDraft(t, result)
	assert.Contains(t, result.Manual.Text, `Send the welcome to "ada@sample.example", the contact at "Sample Ltd"`)
	assert.Equal(t, "welcome.eml message/rfc822", result.Manual.Draft.Name+" "+result.Manual.Draft.MediaType)
	assert.Equal(t, "1", header.Get("X-Unsent"))
	assert.NotContains(t, header, "From")
	assert.Equal(t, `"Ada Okafor" <ada@sample.example>`, header.Get("To"))
	assert.Contains(t, body, "Welcome. We are glad")
	assert.Equal(t, &onboarding.Mail{To: ada, Subject: "Welcome, Sample Ltd", MessageID: header.Get("Message-ID"), ByHand: true},
		r.state.Communications.Welcome)

	r.state.Question = "Who owns the company?"
	_, body = readDraft(t, r.accept(onboarding.CanRequestInfo))
	assert.Contains(t, body, r.state.Question)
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

		r.config = Config{}
		header, _ := readDraft(t, r.accept(onboarding.CanWelcome))
		assert.ElementsMatch(t, []string{"Date", "Mime-Version", "Message-Id", "Subject", "To", "X-Unsent", "Content-Type", "Content-Transfer-Encoding"},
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
