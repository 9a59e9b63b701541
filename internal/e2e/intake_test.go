package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type inboxItem struct {
	Problem, From       string
	Reasons, Candidates []string
	Application         struct{ Notes string }
}

// mailWithFile has a web page attached, under a wrong type.
func mailWithFile(from, headers string) string {
	page := "<html><body><p>Dear Sir or Madam,</p><p>This letter confirms that the company is trading from its registered office.</p></body></html>"
	return rawMail(from, headers+"Content-Type: multipart/mixed; boundary=b\n", "--b\n\nHere it is.\n--b\nContent-Type: application/octet-stream; name=letter.dat\n"+
		"Content-Transfer-Encoding: base64\n\n"+base64.StdEncoding.EncodeToString([]byte(page))+"\n--b--\n")
}

// onboard returns a new onboarding once it has completed, and the Message-ID of its welcome.
func (c client) onboard(body string) (id, welcome string) {
	c.t.Helper()
	id = c.apply(body)
	state := parse[struct {
		Communications struct {
			Welcome struct {
				ID string `json:"message_id"`
			}
		}
	}](c.t, string(c.awaitStatus(id, "completed").State))
	return id, state.Communications.Welcome.ID
}

func (c client) latestOf(id string) string {
	return get[struct {
		ID string `json:"latest_id"`
	}](c, "/v1/onboardings/"+id).ID
}

func TestMailFindsItsOnboardingOrAPerson(t *testing.T) {
	t.Parallel()
	s := serve(t)

	t.Run("an application, and its passport later", func(t *testing.T) {
		c := s.in(t)
		first := rawMail("Ada <"+contactOf(active)+">", "Message-ID: <1@sample.example>\n", "Company: Sample 90000001 Ltd\nCountry: GB\nCompany number: 90000001")
		outcomes := make([]string, 4)
		var wg sync.WaitGroup
		for i := range outcomes {
			wg.Go(func() {
				r, _ := c.try("POST", "/v1/mail", first)
				outcomes[i] = parse[receipt](t, r.body).Outcome
			})
		}
		wg.Wait()
		assert.ElementsMatch(t, []string{"started", "repeat", "repeat", "repeat"}, outcomes)
		id := c.postMail("Received: by relay\r\n"+strings.ReplaceAll(first, "\n", "\r\n"), "repeat").Onboarding
		asked := c.awaitReview(id, "untrusted_source")
		assert.Equal(t, []string{"untrusted_source"}, asked.Reasons)
		c.decide(asked, "request_info").want(200)
		c.awaitStatus(id, "waiting_for_client")

		late := mailWithFile(strings.ToUpper(contactOf(active)), "")
		assert.Equal(t, id, c.postMail(late, "joined").Onboarding)
		c.awaitReview(id, "client_answered")
		assert.Contains(t, string(c.onboarding(id).State), "letter.dat")
		c.postMail(late, "repeat")
		assert.Len(t, c.events(id, "workflow.amended"), 1)

		assert.Equal(t, id, c.postMail(rawMail("colleague@other.example", "In-Reply-To: <1@sample.example>\n", "Card 4111 1111 1111 1111"), "joined").Onboarding)
		assert.Contains(t, c.awaitReview(id, "unknown_sender").Reasons, "payment_data")
		assert.NotContains(t, c.send("GET", "/v1/events?limit=1000", "").body, "4111 1111")
		assert.NotEqual(t, id, c.postMail(rawMail(contactOf(active), "", "Company: Another Ltd"), "started").Onboarding)
	})

	t.Run("threads, and who may use them", func(t *testing.T) {
		c := s.in(t)
		one, welcome := c.onboard(application(active + 10))
		two, _ := c.onboard(application(active+11, fmt.Sprintf(`"users": [{"email": %q}]`, contactOf(active+10))))
		thread := "References: <other@x.example> " + welcome + "\n"
		assert.Equal(t, one, c.postMail(rawMail(contactOf(active+10), thread, "Thanks"), "joined").Onboarding)
		assert.Empty(t, c.latestOf(one), "words from the contact need no review")
		c.postMail(rawMail("eve@other.example", "In-Reply-To: <"+one+".welcome.0@usher.invalid>\n", "A guess"), "held")
		c.postMail(rawMail(contactOf(active+11), thread, "Another's thread"), "held")
		c.postMail(rawMail(contactOf(active+11), "Authentication-Results: mx.example; dmarc=fail\n", "Forged"), "held")
		c.postMail(rawMail("vendor@vendor.example", "Message-ID: "+welcome+"\n", "Company: Vendor Ltd"), "ignored")
		assert.Equal(t, one, c.postMail(rawMail("eve@other.example", thread, "Seen"), "joined").Onboarding)
		c.awaitReview(c.latestOf(one), "unknown_sender")

		raw := mailWithFile(contactOf(active+10), "")
		held := c.postMail(raw, "held").Item
		assert.Equal(t, held, c.postMail(raw, "repeat").Item)
		item := get[inboxItem](c, "/v1/inbox/"+held)
		assert.Equal(t, []string{"ambiguous_mail"}, item.Reasons)
		assert.Equal(t, []string{one, two}, item.Candidates)
		await(t, "its review", func() bool {
			return slices.ContainsFunc(list[review](c, "/v1/reviews"), func(r review) bool { return strings.HasPrefix(r.ID, held) })
		})
		assert.Equal(t, raw, c.send("GET", "/v1/inbox/"+held+"/file", "").want(200).body)
		place := func(id string) reply {
			return c.send("POST", "/v1/inbox/"+held+"/place", fmt.Sprintf(`{"onboarding_id": %q, "reason": "asked her"}`, id))
		}
		assert.Equal(t, "onboarding_id", place(held).problem(422).field())
		place(two).want(202)
		place(one).want(409)
		assert.Contains(t, string(c.onboarding(c.latestOf(two)).State), "letter.dat")
		assert.Empty(t, list[review](c, "/v1/reviews?onboarding="+held))
	})

	t.Run("too little to apply", func(t *testing.T) {
		c := s.in(t)
		held := c.postMail(rawMail("bo@vague.example", "Message-ID: <2@vague.example>\n", "Sign us up. Card 4111 1111 1111 1111"), "held").Item
		item := get[inboxItem](c, "/v1/inbox/"+held)
		assert.Contains(t, item.Problem, "company.name")
		assert.Contains(t, item.Application.Notes, "[card ****1111]")
		assert.Equal(t, "application.company.name", c.send("POST", "/v1/inbox/"+held+"/place", `{"reason": "called"}`).problem(422).field())
		id := parse[receipt](t, c.send("POST", "/v1/inbox/"+held+"/place", `{"reason": "called", "application": {"company": {"name": "Vague Ltd"}}}`).want(202).body).Onboarding
		assert.Contains(t, c.awaitReview(id, "untrusted_source").Reasons, "payment_data")
		assert.Equal(t, id, c.postMail(rawMail("cy@vague.example", "In-Reply-To: <2@vague.example>\n", "Me too"), "joined").Onboarding)
		assert.Contains(t, c.send("POST", "/v1/mail", "name,email").problem(422).Detail, "not a mail")
	})

	t.Run("what machines send", func(t *testing.T) {
		c := s.in(t)
		id, welcome := c.onboard(application(active + 20))
		contact := contactOf(active + 20)
		bounce := func(action, returned string) string {
			return rawMail("MAILER-DAEMON@mx.example", "Content-Type: multipart/report; boundary=b\n", "--b\nContent-Type: message/delivery-status\n\n"+
				"Final-Recipient: rfc822; "+contact+"\nAction: "+action+"\n--b\nContent-Type: text/rfc822-headers\n\nMessage-ID: "+returned+"\n--b--")
		}
		answer := func(from string) string {
			return rawMail(from, "Content-Type: text/calendar\n", "BEGIN:VCALENDAR\nMETHOD:REPLY\nUID:"+id+".kickoff@usher.invalid\nSEQUENCE:9\nATTENDEE;PARTSTAT=DECLINED:mailto:"+from)
		}
		c.postMail(rawMail(contact, "Auto-Submitted: auto-replied\nIn-Reply-To: "+welcome+"\n", "Company: Away Ltd"), "ignored")
		c.postMail(bounce("delayed", welcome), "ignored")
		c.postMail(bounce("failed", "<not-ours@other.example>"), "ignored")
		c.postMail(answer("eve@other.example"), "ignored")
		c.postMail(answer(contact), "noted")
		assert.Empty(t, c.latestOf(id))
		await(t, "the answer in the history", func() bool {
			history := c.send("GET", "/v1/clients/"+c.onboarding(id).ClientID+"/interactions?kind=calendar_answer", "").body
			return strings.Contains(history, `declined`)
		})
		c.postMail(bounce("failed", welcome), "noted")
		c.awaitReview(c.latestOf(id), "mail_bounced")
		c.postMail(bounce("failed", welcome), "repeat")
	})

	s.mustRun("replay", "--all")
}

const hookSecret = "a-secret-of-some-length"

func TestFormsAndWebhooksBecomeApplications(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	const fields = `fields: {source: contract_signed, company.name: "{name}", company.country: GB, company.registration_number: "{number}", contact.email: "{email}"}`
	s.start(set("USHER_INTAKE_WEBHOOKS_CRM_SECRET="+hookSecret, "USHER_CONFIG="+write(t, s.dir, "settings.yaml", fmt.Sprintf(
		"intake:\n  webhooks:\n    crm: {trusted: true, auth: hmac, header: Signature, id: '{id}', %s}\n    site: {secret: %s, %[1]s}", fields, hookSecret))))

	s.awaitStatus(s.apply("company.name=Sample+90000001+Ltd&company[country]=GB&company.registration_number=90000001&contact.email=a%40sample-90000001.example"), "completed")
	assert.Equal(t, "company.nmae", s.send("POST", "/v1/onboardings", "company.nmae=A").problem(422).field())
	id := s.sendForm("/v1/onboardings?untrusted=true", "company.name", "Form Ltd", "contact.email", "a@form.example", "users[0].email", "b@form.example", "documents", "<p>A</p>").accepted()
	assert.Regexp(t, `"attachments":\{"`, string(s.onboarding(id).State))
	assert.Contains(t, string(s.onboarding(id).State), "b@form.example")
	s.awaitReview(id, "untrusted_source")

	outside := s.as("")
	taken := func(r reply) receipt { return parse[page[receipt]](t, r.want(202).body).Items[0] }
	signed := func(body, signedBody string) reply {
		mac := hmac.New(sha256.New, []byte(hookSecret))
		mac.Write([]byte(signedBody))
		return outside.send("POST", "/v1/hooks/crm", body, "Signature", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	}
	const deal, edited = `{"id": 1, "name": "Sample 90000002 Ltd", "number": 90000002, "email": "a@sample-90000002.example"}`, `{"id": 1, "name": "Edited"}`
	signed(deal, edited).problem(401)
	outside.send("POST", "/v1/hooks/crm?token="+hookSecret, deal).problem(401)
	outside.send("POST", "/v1/hooks/none?token="+hookSecret, deal).problem(401)
	s.send("POST", "/v1/hooks/site", deal).problem(401)
	s.as(hookSecret).send("GET", "/v1/onboardings", "").problem(401)
	id = taken(signed(deal, deal)).Onboarding
	s.awaitStatus(id, "completed")
	assert.Equal(t, receipt{Outcome: "repeat", Onboarding: id}, taken(signed(edited, edited)))

	site := "/v1/hooks/site?token=" + hookSecret
	id = taken(outside.sendForm(site, "name", "Sample 90000003 Ltd", "number", "90000003", "email", "a@sample-90000003.example")).Onboarding
	s.awaitReview(id, "untrusted_source")
	assert.Contains(t, string(s.onboarding(id).State), "inbound_enquiry")
	assert.Contains(t, get[inboxItem](s.client, "/v1/inbox/"+taken(outside.send("POST", site, "name=No+Address+Ltd")).Item).Problem, "contact.email")
}

func TestTheMailboxIsReadOnceThroughACrashAndARenumbering(t *testing.T) {
	t.Parallel()
	user, memory := imapmemserver.NewUser("usher", "password"), imapmemserver.New()
	memory.AddUser(user)
	mailServer := imapserver.New(&imapserver.Options{
		NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			return memory.NewSession(), nil, nil
		},
		InsecureAuth: true, Logger: log.New(io.Discard, "", 0),
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = mailServer.Serve(listener) }()
	t.Cleanup(func() { _ = mailServer.Close() })
	fill := func(companies int) {
		require.NoError(t, user.Create("INBOX", nil))
		mails := []string{"\x00\x01 this is no mail"}
		for n := range companies {
			mails = append(mails, rawMail(contactOf(active+n), "", fmt.Sprintf("Company: Sample %d Ltd", active+n)))
		}
		for _, raw := range mails {
			_, err := user.Append("INBOX", strings.NewReader(raw), &imap.AppendOptions{})
			require.NoError(t, err)
		}
	}
	fill(8)
	s := serve(t, set("USHER_INTAKE_MAILBOX_HOST=127.0.0.1", fmt.Sprint("USHER_INTAKE_MAILBOX_PORT=", listener.Addr().(*net.TCPAddr).Port), "USHER_INTAKE_MAILBOX_TLS=none",
		"USHER_INTAKE_MAILBOX_USERNAME=usher", "USHER_INTAKE_MAILBOX_PASSWORD=password", "USHER_INTAKE_MAILBOX_INTERVAL=200ms"))
	s.process.logged(`uid=(3) outcome=started`)
	s.crash()
	assert.Contains(t, s.mustRun("doctor"), "mailbox")
	require.NoError(t, user.Delete("INBOX"))
	fill(10)
	s.process.logged(`uid=(11) outcome=started`)
	var reviews []review
	await(t, "a review for each mail", func() bool { reviews = list[review](s.client, "/v1/reviews"); return len(reviews) >= 11 })
	assert.Len(t, reviews, 11)
	assert.Len(t, list[onboarding](s.client, "/v1/onboardings"), 10)
	assert.Len(t, where(reviews, func(r review) bool { return slices.Contains(r.Reasons, "unreadable_mail") }), 1)
}
