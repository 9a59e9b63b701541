package e2e

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"mime/multipart"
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

type intakeReceipt struct {
	Outcome    string
	Onboarding string `json:"onboarding_id"`
	Item       string `json:"inbox_id"`
}

type intakeItem struct {
	Problem, From       string
	Reasons, Candidates []string
	Application         struct{ Notes string }
}

func intakeContact(number int) string { return fmt.Sprintf("contact@sample-%d.example", number) }

func intakeMail(from, headers, text string) string {
	return "From: " + from + "\nSubject: Hello\n" + headers + "\n" + text
}

// intakeMailWithFile has a web page attached, under a wrong type.
func intakeMailWithFile(from, headers string) string {
	page := "<html><body><p>Dear Sir or Madam,</p><p>This letter confirms that the company is trading from its registered office.</p></body></html>"
	return intakeMail(from, headers+"Content-Type: multipart/mixed; boundary=b\n", "--b\n\nHere it is.\n--b\nContent-Type: application/octet-stream; name=letter.dat\n"+
		"Content-Transfer-Encoding: base64\n\n"+base64.StdEncoding.EncodeToString([]byte(page))+"\n--b--\n")
}

func (c client) intakePost(raw, outcome string) intakeReceipt {
	c.t.Helper()
	r := parse[intakeReceipt](c.t, c.send("POST", "/v1/mail", raw).want(202).body)
	require.Equal(c.t, outcome, r.Outcome)
	return r
}

// intakeCompleted returns a new onboarding once it has completed, and the Message-ID of its welcome.
func (c client) intakeCompleted(body string) (id, welcome string) {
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

func (c client) intakeLatest(id string) string {
	return get[struct {
		ID string `json:"latest_id"`
	}](c, "/v1/onboardings/"+id).ID
}

func TestMailFindsItsOnboardingOrAPerson(t *testing.T) {
	t.Parallel()
	s := serve(t)

	t.Run("an application, and its passport later", func(t *testing.T) {
		c := client{t, s.url, s.token}
		first := intakeMail("Ada <"+intakeContact(active)+">", "Message-ID: <1@sample.example>\n", "Company: Sample 90000001 Ltd\nCountry: GB\nCompany number: 90000001")
		outcomes := make([]string, 4)
		var wg sync.WaitGroup
		for i := range outcomes {
			wg.Go(func() {
				r, _ := c.try("POST", "/v1/mail", first)
				outcomes[i] = parse[intakeReceipt](t, r.body).Outcome
			})
		}
		wg.Wait()
		assert.ElementsMatch(t, []string{"started", "repeat", "repeat", "repeat"}, outcomes)
		id := c.intakePost("Received: by relay\r\n"+strings.ReplaceAll(first, "\n", "\r\n"), "repeat").Onboarding
		asked := c.awaitReview(id, "untrusted_source")
		assert.Equal(t, []string{"untrusted_source"}, asked.Reasons)
		c.decide(asked, "request_info").want(200)
		c.awaitStatus(id, "waiting_for_client")

		late := intakeMailWithFile(strings.ToUpper(intakeContact(active)), "")
		assert.Equal(t, id, c.intakePost(late, "joined").Onboarding)
		c.awaitReview(id, "client_answered")
		assert.Contains(t, string(c.onboarding(id).State), "letter.dat")
		c.intakePost(late, "repeat")
		assert.Len(t, c.events(id, "workflow.amended"), 1)

		assert.Equal(t, id, c.intakePost(intakeMail("colleague@other.example", "In-Reply-To: <1@sample.example>\n", "Card 4111 1111 1111 1111"), "joined").Onboarding)
		assert.Contains(t, c.awaitReview(id, "unknown_sender").Reasons, "payment_data")
		assert.NotContains(t, c.send("GET", "/v1/events?limit=1000", "").body, "4111 1111")
		assert.NotEqual(t, id, c.intakePost(intakeMail(intakeContact(active), "", "Company: Another Ltd"), "started").Onboarding)
	})

	t.Run("threads, and who may use them", func(t *testing.T) {
		c := client{t, s.url, s.token}
		one, welcome := c.intakeCompleted(application(active + 10))
		two, _ := c.intakeCompleted(application(active+11, fmt.Sprintf(`"users": [{"email": %q}]`, intakeContact(active+10))))
		thread := "References: <other@x.example> " + welcome + "\n"
		assert.Equal(t, one, c.intakePost(intakeMail(intakeContact(active+10), thread, "Thanks"), "joined").Onboarding)
		assert.Empty(t, c.intakeLatest(one), "words from the contact need no review")
		c.intakePost(intakeMail("eve@other.example", "In-Reply-To: <"+one+".welcome.0@usher.invalid>\n", "A guess"), "held")
		c.intakePost(intakeMail(intakeContact(active+11), thread, "Another's thread"), "held")
		c.intakePost(intakeMail(intakeContact(active+11), "Authentication-Results: mx.example; dmarc=fail\n", "Forged"), "held")
		c.intakePost(intakeMail("vendor@vendor.example", "Message-ID: "+welcome+"\n", "Company: Vendor Ltd"), "ignored")
		assert.Equal(t, one, c.intakePost(intakeMail("eve@other.example", thread, "Seen"), "joined").Onboarding)
		c.awaitReview(c.intakeLatest(one), "unknown_sender")

		raw := intakeMailWithFile(intakeContact(active+10), "")
		held := c.intakePost(raw, "held").Item
		assert.Equal(t, held, c.intakePost(raw, "repeat").Item)
		item := get[intakeItem](c, "/v1/inbox/"+held)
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
		assert.Contains(t, string(c.onboarding(c.intakeLatest(two)).State), "letter.dat")
		assert.Empty(t, list[review](c, "/v1/reviews?onboarding="+held))
	})

	t.Run("too little to apply", func(t *testing.T) {
		c := client{t, s.url, s.token}
		held := c.intakePost(intakeMail("bo@vague.example", "Message-ID: <2@vague.example>\n", "Sign us up. Card 4111 1111 1111 1111"), "held").Item
		item := get[intakeItem](c, "/v1/inbox/"+held)
		assert.Contains(t, item.Problem, "company.name")
		assert.Contains(t, item.Application.Notes, "[card ****1111]")
		assert.Equal(t, "application.company.name", c.send("POST", "/v1/inbox/"+held+"/place", `{"reason": "called"}`).problem(422).field())
		id := parse[intakeReceipt](t, c.send("POST", "/v1/inbox/"+held+"/place", `{"reason": "called", "application": {"company": {"name": "Vague Ltd"}}}`).want(202).body).Onboarding
		assert.Contains(t, c.awaitReview(id, "untrusted_source").Reasons, "payment_data")
		assert.Equal(t, id, c.intakePost(intakeMail("cy@vague.example", "In-Reply-To: <2@vague.example>\n", "Me too"), "joined").Onboarding)
		assert.Contains(t, c.send("POST", "/v1/mail", "name,email").problem(422).Detail, "not a mail")
	})

	t.Run("what machines send", func(t *testing.T) {
		c := client{t, s.url, s.token}
		id, welcome := c.intakeCompleted(application(active + 20))
		contact := intakeContact(active + 20)
		bounce := func(action, returned string) string {
			return intakeMail("MAILER-DAEMON@mx.example", "Content-Type: multipart/report; boundary=b\n", "--b\nContent-Type: message/delivery-status\n\n"+
				"Final-Recipient: rfc822; "+contact+"\nAction: "+action+"\n--b\nContent-Type: text/rfc822-headers\n\nMessage-ID: "+returned+"\n--b--")
		}
		answer := func(from string) string {
			return intakeMail(from, "Content-Type: text/calendar\n", "BEGIN:VCALENDAR\nMETHOD:REPLY\nUID:"+id+".kickoff@usher.invalid\nSEQUENCE:9\nATTENDEE;PARTSTAT=DECLINED:mailto:"+from)
		}
		c.intakePost(intakeMail(contact, "Auto-Submitted: auto-replied\nIn-Reply-To: "+welcome+"\n", "Company: Away Ltd"), "ignored")
		c.intakePost(bounce("delayed", welcome), "ignored")
		c.intakePost(bounce("failed", "<not-ours@other.example>"), "ignored")
		c.intakePost(answer("eve@other.example"), "ignored")
		c.intakePost(answer(contact), "noted")
		assert.Empty(t, c.intakeLatest(id))
		await(t, "the answer in the history", func() bool {
			history := c.send("GET", "/v1/clients/"+c.onboarding(id).ClientID+"/interactions?kind=calendar_answer", "").body
			return strings.Contains(history, `declined`)
		})
		c.intakePost(bounce("failed", welcome), "noted")
		c.awaitReview(c.intakeLatest(id), "mail_bounced")
		c.intakePost(bounce("failed", welcome), "repeat")
	})

	s.mustRun("replay", "--all")
}

const intakeSecret = "a-secret-of-some-length"

func intakeForm(t *testing.T, pairs ...string) (body, contentType string) {
	var out bytes.Buffer
	w := multipart.NewWriter(&out)
	for pair := range slices.Chunk(pairs, 2) {
		require.NoError(t, w.WriteField(pair[0], pair[1]))
	}
	require.NoError(t, w.Close())
	return out.String(), w.FormDataContentType()
}

func TestFormsAndWebhooksBecomeApplications(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	const fields = `fields: {source: contract_signed, company.name: "{name}", company.country: GB, company.registration_number: "{number}", contact.email: "{email}"}`
	s.start(set("USHER_INTAKE_WEBHOOKS_CRM_SECRET="+intakeSecret, "USHER_CONFIG="+write(t, s.dir, "settings.yaml", fmt.Sprintf(
		"intake:\n  webhooks:\n    crm: {trusted: true, auth: hmac, header: Signature, id: '{id}', %s}\n    site: {secret: %s, %[1]s}", fields, intakeSecret))))

	s.awaitStatus(s.apply("company.name=Sample+90000001+Ltd&company[country]=GB&company.registration_number=90000001&contact.email=a%40sample-90000001.example"), "completed")
	assert.Equal(t, "company.nmae", s.send("POST", "/v1/onboardings", "company.nmae=A").problem(422).field())
	body, contentType := intakeForm(t, "company.name", "Form Ltd", "contact.email", "a@form.example", "users[0].email", "b@form.example", "documents", "<p>A</p>")
	id := s.send("POST", "/v1/onboardings?untrusted=true", body, "Content-Type", contentType).accepted()
	assert.Regexp(t, `"attachments":\{"`, string(s.onboarding(id).State))
	assert.Contains(t, string(s.onboarding(id).State), "b@form.example")
	s.awaitReview(id, "untrusted_source")

	outside := s.as("")
	taken := func(r reply) intakeReceipt { return parse[page[intakeReceipt]](t, r.want(202).body).Items[0] }
	signed := func(body, signedBody string) reply {
		mac := hmac.New(sha256.New, []byte(intakeSecret))
		mac.Write([]byte(signedBody))
		return outside.send("POST", "/v1/hooks/crm", body, "Signature", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	}
	const deal, edited = `{"id": 1, "name": "Sample 90000002 Ltd", "number": 90000002, "email": "a@sample-90000002.example"}`, `{"id": 1, "name": "Edited"}`
	signed(deal, edited).problem(401)
	outside.send("POST", "/v1/hooks/crm?token="+intakeSecret, deal).problem(401)
	outside.send("POST", "/v1/hooks/none?token="+intakeSecret, deal).problem(401)
	s.send("POST", "/v1/hooks/site", deal).problem(401)
	s.as(intakeSecret).send("GET", "/v1/onboardings", "").problem(401)
	id = taken(signed(deal, deal)).Onboarding
	s.awaitStatus(id, "completed")
	assert.Equal(t, intakeReceipt{Outcome: "repeat", Onboarding: id}, taken(signed(edited, edited)))

	site := "/v1/hooks/site?token=" + intakeSecret
	body, contentType = intakeForm(t, "name", "Sample 90000003 Ltd", "number", "90000003", "email", "a@sample-90000003.example")
	id = taken(outside.send("POST", site, body, "Content-Type", contentType)).Onboarding
	s.awaitReview(id, "untrusted_source")
	assert.Contains(t, string(s.onboarding(id).State), "inbound_enquiry")
	assert.Contains(t, get[intakeItem](s.client, "/v1/inbox/"+taken(outside.send("POST", site, "name=No+Address+Ltd")).Item).Problem, "contact.email")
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
			mails = append(mails, intakeMail(intakeContact(active+n), "", fmt.Sprintf("Company: Sample %d Ltd", active+n)))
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
