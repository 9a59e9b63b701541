package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const card = "4111111111111111"

func TestCardNumberInAnyFieldIsMaskedAndOpensAReview(t *testing.T) {
	t.Parallel()
	s := serve(t)
	// A number in a field's place is a slot, which one application in turn fills with the card.
	const form = `{
		"company": {"name": "Sample 90000001 Ltd<0>", "country": "GB<1>", "region": "<2>", "registration_number": "90000001<3>",
			"vat_number": "<4>", "lei": "<5>", "website": "<6>", "address": "<7>"},
		"contact": {"name": "<8>", "email": "pat<9>@sample.example", "phone": "<10>", "time_zone": "<11>"},
		"owners": [{"name": "Pat<12>", "birth_date": "<13>"}],
		"users": [{"name": "<14>", "email": "sam<15>@sample.example", "role": "<16>"}],
		"notes": "<17>", "custom": {"key<18>": ["<19>"]}}`
	var bodies []string
	for slot := range strings.Count(form, "<") {
		typed := ", " + card
		if strings.Contains(form, fmt.Sprintf("<%d>@", slot)) {
			typed = card
		}
		body := strings.Replace(form, fmt.Sprintf("<%d>", slot), typed, 1)
		for other := range strings.Count(form, "<") {
			body = strings.Replace(body, fmt.Sprintf("<%d>", other), "", 1)
		}
		bodies = append(bodies, body)
	}
	bodies = append(bodies, application(active, `"custom": {"number": `+card+`}`), application(active, `"notes": "4111 1111 1111 1111"`))

	var shown []string
	ids := each(bodies, s.apply)
	for _, id := range ids {
		s.awaitReview(id, "payment_data")
		assert.Contains(t, string(s.onboarding(id).State), "[card ****1111]")
	}
	last := ids[len(ids)-1]
	s.send("POST", "/v1/reviews/"+last+".review/decision", `{"decision": "request_info", "reason": "`+card+`", "question": "Is `+card+` yours?"}`).want(200)
	s.awaitStep(last, "request_info", "completed")
	s.send("POST", "/v1/onboardings/"+last+"/cancel", `{"reason": "`+card+`"}`).want(202)
	for _, id := range ids {
		shown = append(shown, s.send("GET", "/v1/onboardings/"+id+"/events", "").want(200).body)
	}
	for _, path := range []string{"/v1/onboardings", "/v1/reviews", "/v1/clients", "/v1/audit", "/sandbox/mail", "/sandbox/workspaces"} {
		shown = append(shown, s.send("GET", path+"?limit=1000", "").want(200).body)
	}
	for _, refused := range []string{`"source": "` + card + `"`, `"sla_tier": "` + card + `"`, `"` + card + `": 1`} {
		shown = append(shown, s.send("POST", "/v1/onboardings", application(active, refused)).want(422).body)
	}
	shown = append(shown, s.send("GET", "/v1/onboardings?status="+card, "").want(422).body)
	s.process.kill()
	for _, text := range append(shown, s.process.stderr.String(), s.stored("*")) {
		assert.False(t, strings.Contains(strings.ReplaceAll(text, " ", ""), card), "the number shows in %.300q", text)
	}
}

func TestImportedPaymentDataIsMaskedEverywhereAndReferencesAreNot(t *testing.T) {
	t.Parallel()
	s := serve(t)
	const (
		iban = "GB82 WEST 1234 5698 7654 32"
		head = "From: Ada <ada@mailed.example>\r\nTo: us@us.example\r\nSubject: Sign-up\r\nMessage-ID: <1@mailed.example>\r\n\r\n"
	)
	ids := []string{
		s.importText("Company,Email,Notes\nSample Row Ltd,a@row.example," + iban + "\n")[0].ID,
		s.importText(head + "Company: Sample Mailed Ltd\r\n\r\nPlease charge 4111 1111\r\n1111 1111.\r\n")[0].ID,
		s.sendForm("/v1/onboardings", "application", application(90000004), "bill.html", invoicePage("120.00", "Pay to "+iban+", or by 4111 1111 1l11 1111.")).accepted(),
	}
	var shown []string
	for _, id := range ids {
		s.awaitReview(id, "payment_data")
		shown = append(shown, s.send("GET", "/v1/onboardings/"+id, "").want(200).body, s.send("GET", "/v1/onboardings/"+id+"/events", "").want(200).body)
	}
	for _, d := range list[document](s.client, "/v1/documents") {
		shown = append(shown, s.send("GET", "/v1/documents/"+d.ID, "").want(200).body, s.send("GET", "/v1/documents/"+d.ID+"/events", "").want(200).body)
	}
	for _, path := range []string{"/v1/onboardings", "/v1/reviews", "/v1/clients", "/v1/audit", "/v1/events"} {
		shown = append(shown, s.send("GET", path+"?limit=1000", "").want(200).body)
	}
	assert.Contains(t, strings.Join(shown, ""), "Pay to [iban ****5432], or by [card ****1111].")

	bill := strings.Replace(invoicePage("120.00", "Order 5555555555554444, tel. +44 20 7946 0958"), "INV-2041", "4012888888881881", 1)
	s.awaitStatus(s.sendForm("/v1/onboardings", "application", application(90000005), "bill.html", bill).accepted(), "completed")

	s.process.kill()
	for _, text := range append(shown, s.process.stderr.String(), s.stored("*")) {
		assert.False(t, strings.Contains(text, "4111 1111") || strings.Contains(text, "1234 5698"), "a number shows in %.300q", text)
	}
}

func TestNoContactIsReadableInTheLog(t *testing.T) {
	t.Parallel()
	s := serve(t, policy("retry_delays: [10ms]"))
	s.fault("smtp", `{"status": 451, "count": 1}`) // an error's text can quote the address
	id := s.send("POST", "/v1/onboardings", `{"company": {"name": "Sample Quillon Ltd"},
		"contact": {"name": "Zenobia Sampleworth", "email": "zenobia@quillon.example"}}`, "Idempotency-Key", "zenobia@quillon.example").accepted()
	s.send("POST", "/v1/reviews/"+s.awaitReview(id, "low_confidence").ID+"/decision", `{"decision": "approve", "reason": "I rang Zenobia"}`).want(200)
	require.Contains(t, string(s.awaitStatus(id, "completed").State), "Zenobia Sampleworth")
	feed := s.send("GET", "/v1/events?limit=1000", "").want(200).body
	s.process.kill()

	log := s.stored("log.db*")
	require.True(t, strings.Contains(log, "workflow.ended"), "what is clear can be found")
	for name, text := range map[string]string{"log": log, "keys": s.stored("keys.db*"), "feed": feed, "server's output": s.process.stderr.String()} {
		for _, word := range []string{"zenobia", "sampleworth", "quillon"} {
			assert.False(t, strings.Contains(strings.ToLower(text), word), "the %s shows %s", name, word)
		}
	}
}

// echoingServices starts a web server and a mail server that refuse everything, and quote it as they do.
func echoingServices(t *testing.T, heard *output) option {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		quoted := fmt.Sprint(r.URL.Path, r.URL.Query(), string(body))
		_, _ = heard.Write([]byte(quoted))
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"detail": %q, "error": {"message": %[1]q}}`, quoted)
	}))
	t.Cleanup(web.Close)
	mail, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = mail.Close() })
	go func() {
		for conn, err := mail.Accept(); err == nil; conn, err = mail.Accept() {
			text := textproto.NewConn(conn)
			_ = text.PrintfLine("220 sample")
			for line, err := text.ReadLine(); err == nil; line, err = text.ReadLine() {
				if strings.HasPrefix(line, "RCPT") {
					_, _ = heard.Write([]byte(line))
					_ = text.PrintfLine("451 %s is away", line)
				} else {
					_ = text.PrintfLine("250 ok")
				}
			}
			_ = text.Close()
		}
	}()
	return set("USHER_SANDBOX=false",
		"USHER_VERIFICATION_COMPANIES_HOUSE_URL="+web.URL, "USHER_VERIFICATION_COMPANIES_HOUSE_API_KEY=key",
		"USHER_PROVISIONING_SCIM_URL="+web.URL, "USHER_PROVISIONING_SCIM_TOKEN=token",
		"USHER_PROVISIONING_WORKSPACE_URL="+web.URL, "USHER_PROVISIONING_WORKSPACE_TOKEN=token",
		"USHER_MEMORY_EMBEDDINGS_URL="+web.URL, "USHER_MEMORY_EMBEDDINGS_MODEL=sample",
		"USHER_COMMUNICATIONS_SMTP_HOST=127.0.0.1", fmt.Sprint("USHER_COMMUNICATIONS_SMTP_PORT=", mail.Addr().(*net.TCPAddr).Port),
		"USHER_COMMUNICATIONS_SMTP_TLS=none", "USHER_COMMUNICATIONS_FROM=team@usher.example")
}

func TestFailingConnectorsPutNoClientsTextInLogsSpansMetricsOrAlerts(t *testing.T) {
	t.Parallel()
	const word, number = "quokka", "90471163"
	var heard output
	s, collector, hook := newServer(t), newTraceCollector(t), newOutlet(t)
	s.launch(echoingServices(t, &heard), quickRetries, noBreakers, hook.getsAlerts,

		set("USHER_LOG_FORMAT=json", "USHER_LOG_LEVEL=debug", "USHER_TRACING_ENDPOINT="+collector.url))
	s.url = s.process.logged(`"msg":"listening","url":"([^"]+)"`)
	await(t, "the server to be ready", func() bool { return s.send("GET", "/ready", "").status == 200 })

	s.send("POST", "/v1/onboardings", `{"company": {"name": quokka`).want(422)
	id := s.sendForm("/v1/onboardings", "application", `{"company": {"name": "Sample Quokka Ltd", "country": "GB", "registration_number": "`+number+`"},
		"contact": {"name": "Sam Quokka", "email": "quokka@sample-quokka.example"}, "notes": "We keep a quokka."}`,
		"quokka.html", invoicePage("120.00", "For the quokka."), "quokka.pdf", "%PDF-1.4 quokka").accepted()
	await(t, "a person to do what the connectors cannot", func() bool {
		for _, r := range list[review](s.client, "/v1/reviews") {
			decision := "approve"
			if slices.Contains(r.Decisions, "complete") {
				decision = "complete"
			}
			s.send("POST", "/v1/reviews/"+r.ID+"/decision", `{"decision": "`+decision+`", "reason": "I rang Sam Quokka."}`).want(200)
		}
		return s.onboarding(id).Status == "completed"
	})
	collector.await("onboarding")
	hook.await("dead_letter", 2)
	s.process.logged("vectors cannot be made")
	s.process.logged(`\.welcome","attempt":4,"outcome":"failed"`)
	assert.Contains(t, heard.String(), number)
	assert.Contains(t, heard.String(), "RCPT TO:<quokka@")
	assert.Contains(t, s.send("GET", "/v1/onboardings/"+id+"/events?limit=1000", "").body, "is away", "the sealed history has the replies")

	shown := s.send("GET", "/metrics", "").body + s.send("GET", "/v1/kpis", "").body
	s.process.stop()
	log := s.process.stderr.String()
	for _, entry := range parseLines[struct{ Time, Level, Msg string }](t, log) {

		assert.NotContains(t, []string{entry.Time, entry.Level, entry.Msg}, "")
	}
	for name, text := range map[string]string{"log": log + s.process.stdout.String(), "spans": collector.raw.String(), "alerts": hook.bodies.String(), "figures": shown} {
		assert.NotContains(t, strings.ToLower(text), word, name)
		assert.NotRegexp(t, `[^0-9a-f.]`+number, text, name)
	}
}
