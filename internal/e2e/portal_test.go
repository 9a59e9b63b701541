package e2e

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var portalLink = regexp.MustCompile(`/client/\S+`)

func (c client) portalLink(id string) string {
	return portalLink.FindString(get[struct{ URL string }](c, "/v1/onboardings/"+id+"/link").URL)
}

func (c client) awaitMails(n int) (sent []mail) {
	await(c.t, fmt.Sprint(n, " mails"), func() bool {
		sent = c.mail()
		return len(sent) >= n
	})
	return sent
}

func TestAClientAnswersOnTheirLink(t *testing.T) {
	t.Parallel()
	s := serve(t, policy("required_documents: [{types: [invoice]}]\nremind_client_after: [200ms, 1s]"))
	guest, rita := s.as(""), s.as(s.newToken("Rita Reviewer", "--role", "reviewer"))
	id := s.sendForm("/v1/onboardings", "application", applicationOf("Blocked Example Trading Ltd"), "staff-memo.html", "<html><body>A memo</body></html>").accepted()
	rita.send("POST", "/v1/reviews/"+s.awaitReview(id, "sanctions_hit").ID+"/decision",
		`{"decision": "request_info", "reason": "looks like a shell", "question": "Who <b>owns</b> it?"}`).want(200)
	// A reminder is left out while the mail before it is on its way, which on a slow machine can hold for both.
	await(t, "both reminders to fall due", func() bool { return len(s.events(id, "workflow.client_reminder_due")) == 2 })
	s.awaitStep(id, "request_info", "completed")
	sent := s.mail()
	require.Len(t, sent, 1+len(where(s.audit(id, "REQUEST"), func(e entry) bool { return e.Reason == "reminder_due" })))
	link, ids := portalLink.FindString(sent[0].Text), map[string]bool{}
	for i, m := range sent {
		assert.Contains(t, m.Text, s.url+link)
		assert.Contains(t, m.Text, "- An invoice")
		assert.Equal(t, i > 0, strings.Contains(m.Text, "We still need"))
		ids[m.MessageID] = true
	}
	assert.Len(t, ids, len(sent))

	shown := guest.send("GET", link, "").want(200)
	assert.Contains(t, shown.header.Get("Content-Security-Policy"), "default-src 'none'")
	assert.Contains(t, shown.body, "Who &lt;b&gt;owns&lt;/b&gt; it?")
	assert.Contains(t, shown.body, "An invoice")
	for _, internal := range []string{"shell", "sanction", "Rita", "confidence", "staff-memo"} {
		assert.NotContains(t, shown.body+sent[0].Text, internal)
	}
	secret := link[strings.LastIndex(link, ".")+1:]
	assert.Empty(t, where(holding(t, s.file(""), secret), func(path string) bool { return !strings.HasPrefix(path, s.file("sandbox")) }), "only the mail server has it")
	for _, path := range []string{"/v1/onboardings/" + id, "/v1/onboardings/" + id + "/events?limit=1000", "/v1/clients/" + s.onboarding(id).ClientID + "/interactions"} {
		assert.NotContains(t, s.send("GET", path, "").want(200).body, secret, path)
	}
	for _, ending := range []string{"/", ".", ")."} {
		assert.Contains(t, guest.send("GET", link+ending, "").want(200).body, "An invoice")
	}
	for _, path := range []string{link, "/health", "/ready"} {
		assert.Empty(t, guest.send("HEAD", path, "").want(200).body)
	}
	guest.send("HEAD", "/v1/onboardings", "").want(401)
	assert.Contains(t, s.send("GET", "/v1/onboardings/"+id+"/link", "", "X-Forwarded-Proto", "https").body, `"url":"https://`)
	parts := strings.Split(link, ".")
	for _, wrong := range []string{link[:len(link)-1], parts[0] + ".zzzzzzz." + parts[2], "/client/" + s.apply(application(dissolved)) + "." + parts[1] + "." + parts[2], "/client/x", "/client/", link + "/x"} {
		guest.send("GET", wrong, "").want(404)
		guest.sendForm(wrong, "answer", "Hello").want(404)
	}

	assert.Contains(t, guest.sendForm(link, "answer", " ").want(422).body, "Write an answer")
	assert.Contains(t, guest.sendForm(link, "answer", strings.Repeat("é", 4001)).want(422).body, "4000 characters")
	assert.Contains(t, guest.sendForm(link, "answer", "Kept", "empty.pdf", "").want(422).body, "is empty")
	tooLarge := guest.sendForm(link, "answer", "Kept <here>", "large.pdf", strings.Repeat("x", 26<<20)).want(422).body
	assert.Regexp(t, `(?s)Kept &lt;here&gt;.*larger than 25 MB`, tooLarge)
	assert.Equal(t, "waiting_for_client", s.onboarding(id).Status)

	for range 2 {
		r := guest.sendForm(link, "answer", "I own it.\r\nCard 4111 1111 1111 1111", "invoice.html", invoicePage("120.00", ""), "scan.pdf", "not a PDF")
		assert.Contains(t, r.want(200).body, "We have received")
	}
	back := s.awaitReview(id, "client_answered")
	assert.Contains(t, back.Reasons, "payment_data")
	assert.NotContains(t, back.Reasons, "document_missing")
	assert.Equal(t, []string{"client"}, each(s.audit(id, "AMEND"), actorOf))
	assert.Regexp(t, `I own it.\\nCard [^4]`, string(s.onboarding(id).State))
	assert.Len(t, where(s.search(s.onboarding(id).ClientID, "I own it"), func(i interaction) bool { return strings.Contains(i.Text, "I own it") }), 1)
	after := guest.send("GET", link, "").want(200).body
	assert.Regexp(t, `(?s)We are looking at.*invoice.html</bdi></li>.*scan.pdf.*could not read`, after)
	assert.NotContains(t, after, "owns")

	// Another address gets another link, and a request with no question sends neither the reason nor the old question.
	s.send("POST", "/v1/onboardings/"+id+"/corrections", `{"reason": "a typo", "contact": {"email": "right@blocked.example"}}`).want(202)
	guest.send("GET", link, "").want(404)
	s.awaitStep(id, "review", "needs_review")
	s.decide(s.awaitReview(id, "sanctions_hit"), "request_info").want(200)
	again := s.awaitMails(len(sent) + 1)[len(sent)]
	link = portalLink.FindString(again.Text)
	assert.Equal(t, "right@blocked.example", again.To)
	assert.NotRegexp(t, `checked by hand|<b>|&lt;b`, again.Text+guest.send("GET", link, "").want(200).body)

	s.send("POST", "/v1/onboardings/"+id+"/cancel", "").want(202)
	gone := guest.send("GET", link, "").want(404).body
	assert.Equal(t, guest.send("GET", "/client/x", "").body, gone)
	guest.sendForm(link, "answer", "Too late").want(404)
	s.send("GET", "/v1/onboardings/"+id+"/link", "").problem(409)
	path := "/v1/clients/" + s.awaitStatus(id, "cancelled").ClientID
	s.mustRun("replay", id)
	s.send("POST", path+"/erase", `{"reason": "asked"}`)
	s.awaitErased(path)
	assert.Equal(t, gone, guest.send("GET", link, "").want(404).body)
}

func TestAClientsLinkExpires(t *testing.T) {
	t.Parallel()
	s := serve(t, policy("wait_for_client: 2s"))
	id := s.apply(application(dissolved))
	s.awaitReview(id, "low_confidence")
	var link string
	await(t, "a link that works", func() bool {
		link = s.portalLink(id)
		return s.as("").send("GET", link, "").status == 200
	})
	await(t, "it to expire", func() bool { return s.as("").send("GET", link, "").status == 404 })
	assert.Equal(t, "needs_review", s.onboarding(id).Status)
	s.as("").send("GET", "/apply", "").problem(401)
}

func TestThePublicForm(t *testing.T) {
	t.Parallel()
	s := serve(t, set("USHER_PORTAL_FORM=true", "USHER_PORTAL_PER_ADDRESS=2", "USHER_PORTAL_TOTAL=4", "USHER_PORTAL_TRUSTED_PROXIES=127.0.0.1"))
	v := newVisitor(t)
	shownCopy := regexp.MustCompile(`name="copy" value="(\w+)"`).FindStringSubmatch(v.send("GET", s.url+"/apply", "").want(200).body)[1]
	send := func(n int, from string, changes ...string) reply {
		form := url.Values{
			"copy": {shownCopy}, "company.name": {fmt.Sprintf("Sample %d Ltd ", active+n)}, "company.country": {"United Kingdom"}, "company.registration_number": {fmt.Sprint(active + n)},
			"contact.email": {contactOf(active + n)}, "owners": {"Zoë Sample\r\n\r\nSam Sample"}, "source": {"contract_signed"}, "users[0].email": {"extra@sample.example"},
		}
		for i := 0; i < len(changes); i += 2 {
			form.Set(changes[i], changes[i+1])
		}
		return v.send("POST", s.url+"/apply", form.Encode(), "X-Forwarded-For", from)
	}
	assert.Equal(t, "/apply", v.send("GET", s.url+"/apply/", "").want(303).header.Get("Location"))
	refused := send(0, "192.0.2.1", "contact.email", `"><script>`, "company.name", " ", "notes", "</textarea>kept").want(422).body
	assert.Regexp(t, `(?s)id="company.name-about">.{0,80}Company name is required.*id="contact.email-about"><p class="error">Work email must be`, refused)
	assert.Contains(t, refused, `aria-invalid="true" value="&#34;&gt;&lt;script&gt;"`)
	assert.Contains(t, refused, "&lt;/textarea&gt;kept")
	send(0, "192.0.2.1", "notes", strings.Repeat("x", 600<<10)).want(400)

	send(0, "192.0.2.1").want(303)
	send(0, "192.0.2.1").want(303)
	send(1, "192.0.2.1").want(303)
	limited := send(2, "198.51.100.7, 192.0.2.1").want(429)
	assert.NotEmpty(t, limited.header.Get("Retry-After"))
	assert.Contains(t, limited.body, contactOf(active+2))
	send(1, "192.0.2.1").want(303)
	send(2, "192.0.2.2").want(303)
	send(3, "192.0.2.3").want(303)
	send(4, "192.0.2.4").want(429)

	all := list[onboarding](s.client, "/v1/onboardings")
	require.Len(t, all, 4)
	assert.Equal(t, []string{"untrusted_source"}, s.awaitReview(all[0].ID, "untrusted_source").Reasons)
	state := string(s.onboarding(all[0].ID).State)
	assert.Contains(t, state, `"owners":[{"name":"Zoë Sample"},{"name":"Sam Sample"}]`)
	assert.NotRegexp(t, "contract_signed|extra@", state)
}
