package console_test

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/internal/apiclient"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/testservice"
	"github.com/usher-onboarding/usher/projections"
)

// These tests use no script, as a browser with scripts turned off would.

const wrongInvoice = "<!doctype html><title>Invoice</title><h1>Invoice</h1><p>Sample Supplies Ltd</p><p>Invoice number: INV-7</p><p>Invoice date: 2 March 2026</p>" +
	"<table><tr><td>Subtotal<td>GBP 1,000.00<tr><td>VAT 20%<td>GBP 200.00<tr><td>Total due<td>GBP 1,260.00</table>"

func pageOf(id domain.WorkflowID) string { return "/console/onboardings/" + string(id) }

func (s *site) state(id domain.WorkflowID) (state onboarding.State) {
	require.NoError(s, json.Unmarshal(s.onboarding(id).State, &state))
	return state
}

func TestADayAtTheDesk(t *testing.T) {
	t.Parallel()
	s := serve(t, quickPolicy+"second_approver: [sanctions_hit]\n", withoutPDFs)
	c, ada, ben := s.stage(), s.hire("Sample Ada", access.Reviewer), s.hire("Sample Ben", access.Reviewer)
	decide := func(p person, id domain.WorkflowID, changes ...string) answer {
		page := s.reviewPage(id)
		return p.submit(p.open(page), page+"/decide", changes...)
	}

	// The queue runs by priority and deadline, with the one that waits for its client last.
	queue := ada.open("/console/reviews").rows()
	assert.Equal(t, []string{"Sample 90000021 Ltd", "Sample 90000023 Ltd", "Specimen Widgets Ltd", "Sample 90000010 Ltd", "Example Bakery"}, queue[:5])
	assert.Equal(t, "Placeholder Studio", queue[len(queue)-1])
	assert.Equal(t, []string{"Specimen Widgets Ltd"}, ada.open("/console/reviews?q=widget").rows())
	assert.Equal(t, []string{"Sample 90000023 Ltd"}, ada.open("/console/reviews?reason=payment_data").rows())
	assert.Regexp(t, `Review 6 `, ada.open("/console").text())
	assert.Len(t, ada.open("/console/onboardings?stage=review").rows(), 6)
	assert.Equal(t, []string{"Example Bakery"}, ada.open("/console/onboardings?stage=review&q=bakery").rows())

	// A claim keeps others out, in bulk too, where the rest is done all the same.
	payment, unverified := string(s.reviewOf(c.Payment).ID), string(s.reviewOf(c.Unverified).ID)
	assert.Contains(t, ada.follow(ada.post("/console/reviews", fields("id", payment, "do", "assign", "to", "Sample Ben"))).text(), "Assigned 1 case.")
	assert.Equal(t, []string{"Sample 90000023 Ltd"}, ben.open("/console/reviews?show=mine").rows())
	assert.Contains(t, ada.post("/console/reviews", fields("id", payment, "do", "assign", "to", "Nobody")).text(), "Choose someone")
	assert.Contains(t, ada.post("/console/reviews", fields("id", unverified, "decision", "approve", "reason", " ")).text(), "Give a reason")
	assert.Contains(t, ada.post("/console/reviews", fields("id", unverified, "decision", "approve", "reason", strings.Repeat("é", 4001))).text(), "Keep the reason to")
	partly := ada.post("/console/reviews", fields("id", payment, "id", unverified, "decision", "approve", "reason", "Known to us"))
	assert.Regexp(t, `Done for 1 of 2.*Sample 90000023 Ltd: Sample Ben has claimed`, partly.text())
	s.awaitStatus(c.Unverified, domain.Completed)
	assert.Contains(t, ben.follow(ben.post("/console/reviews", fields("id", payment, "decision", "cancel", "reason", "Withdrawn"))).text(), "Cancelled 1 case.")
	s.awaitStatus(c.Payment, domain.Cancelled)
	assert.Contains(t, ada.open("/console/reviews/"+payment).text(), "closed with no decision")

	// A sanctions match takes two people.
	assert.Contains(t, decide(ada, c.Sanctions, "decision", "approve", "reason", "Not him").text(), "A second person must approve too")
	assert.Contains(t, decide(ada, c.Sanctions, "decision", "approve", "reason", "Again").text(), "the second must come from someone else")
	assert.Contains(t, ben.open(s.reviewPage(c.Sanctions)).text(), "Sample Ada has approved")
	assert.Contains(t, decide(ben, c.Sanctions, "decision", "approve", "reason", "Agreed").text(), "Approved 1 case.")
	s.awaitStatus(c.Sanctions, domain.Completed)

	// Of two who decide at once, one is told who was first.
	page, earlier := s.reviewPage(c.Duplicate), s.onboarding(c.Completed).ClientID
	assert.Contains(t, ada.open(page).text(), "Same registration number")
	var (
		wg      sync.WaitGroup
		answers [2]answer
	)
	for i, p := range []person{ada, ben} {
		wg.Go(func() {
			answers[i] = p.post(page+"/decide", fields("decision", "reject", "reason", "The same company", "link_to", string(earlier)))
		})
	}
	wg.Wait()
	assert.ElementsMatch(t, []int{http.StatusSeeOther, http.StatusConflict}, []int{answers[0].status, answers[1].status})
	assert.Regexp(t, `Sample (Ada|Ben) got there first, and rejected`, answers[0].text()+answers[1].text())
	assert.Contains(t, ada.open("/console/clients/"+string(earlier)).text(), "The same client as")

	// A question needs its own words, and the client's link leads to them.
	assert.Contains(t, ada.open(s.reviewPage(c.Mismatch)).text(), "The company with this number has a different name.")
	assert.Contains(t, decide(ada, c.Mismatch, "decision", "request_info", "reason", "Internal doubt").text(), "Write the question")
	decide(ada, c.Mismatch, "decision", "request_info", "reason", "Internal doubt", "question", "Which name is right?")
	s.awaitStatus(c.Mismatch, domain.WaitingForClient)
	link := attribute(ada.open(pageOf(c.Mismatch) + "/link").elements("input")[1], "value")
	assert.Contains(t, person{s, ""}.get(strings.TrimPrefix(link, s.url)).text(), "Which name is right?")

	// Two corrections from forms that were open at once both stand, and each shows as a diff.
	correct := pageOf(c.Mismatch) + "/correct"
	adas, bens := ada.open(correct), ben.open(correct)
	assert.Contains(t, ada.submit(adas, correct, "reason", "Nothing").text(), "Nothing was changed.")
	refused := ada.submit(adas, correct, "users[0].name", "No Address", "reason", "Typed with care")
	assert.Contains(t, refused.text(), "User's email is required.")
	assert.Contains(t, refused.body, "Typed with care")
	ben.submit(bens, correct, "contact.phone", "+44 20 7946 0000", "company.address", "", "reason", "From the call")
	ada.submit(adas, correct, "company.name", "Sample 90000022 Ltd", "reason", "The registered name")
	applied := s.state(c.Mismatch).Application
	assert.Equal(t, []string{"Sample 90000022 Ltd", "+44 20 7946 0000", ""}, []string{applied.Company.Name, applied.Contact.Phone, applied.Company.Address})
	assert.Regexp(t, `The registered name.*application.company.name ?was Specimen Widgets Ltd ?now Sample 90000022 Ltd`, ada.open(pageOf(c.Mismatch)+"/timeline").text())
	assert.NotContains(t, ada.open(pageOf(c.Mismatch)+"/state?at=1").text(), "7946")
	assert.Contains(t, ada.open(pageOf(c.Mismatch)+"/state?at=9999").text(), "7946")

	// A document's field is corrected with its approval.
	invoice := s.upload("invoice.html", wrongInvoice)
	assert.Contains(t, decide(ada, invoice, "decision", "approve", "reason", "Misprint", "fields.total", "1,200").text(), "Total must be a plain number")
	decide(ada, invoice, "decision", "approve", "reason", "Misprint", "fields.total", "1200,00", "fields.invoice_number", "INV-7")
	assert.Equal(t, "contents_viewed", s.audited("decision=READ_FILE&person=Sample+Ada&onboarding=" + string(invoice))[0].Reason)
	s.await("the corrected total", func() bool {
		d := must(apiclient.Get[projections.Document](t.Context(), s.api, "/v1/documents/"+string(invoice)))(t)
		return d.Fields["total"].Number == "1200.00" && d.Evidence["invoice_number"].Origin != "reviewer"
	})

	// A dead letter is sent again.
	failing, deadLetter := s.failing()
	assert.Contains(t, ada.open(s.reviewPage(failing)).text(), "The last error: Workspace answered 500")
	assert.Empty(t, ada.open("/console/dead-letters?q=bakery").rows())
	assert.NotEmpty(t, ada.open("/console/dead-letters?q=90000500").rows())
	page = "/console/dead-letters/" + string(deadLetter)
	ada.submit(ada.open(page), page+"/retry", "reason", "It is back")
	s.awaitStatus(failing, domain.Completed)

	// The inbox's mail joins an onboarding that a search has found, and another starts one.
	page = "/console/inbox/" + string(c.Inbox)
	assert.NotContains(t, ada.open(s.reviewPage(c.Inbox)).text(), "/v1/")
	placed := ada.submit(ada.open(page+"?q=placeholder"), page+"/join?q=placeholder", "onboarding_id", string(c.Asked), "reason", "They rang")
	assert.Contains(t, placed.text(), "now part of this onboarding")
	assert.Contains(t, ada.open("/console/clients/"+string(s.onboarding(c.Asked).ClientID)+"?q=colleagues").text(), "two more of my colleagues")
	mail := func(id string) string {
		text := "Authentication-Results: mx.usher.example; dmarc=fail header.from=new.example\r\nFrom: a@new.example\r\nSubject: Hello " + id + "\r\nMessage-ID: <" + id + "@new.example>\r\n\r\nHello\r\n"
		held := must(apiclient.Decode[map[string]domain.WorkflowID](s.api.Do(t.Context(), http.MethodPost, "/v1/mail", []byte(text))))(t)["inbox_id"]
		s.reviewOf(held)
		return "/console/inbox/" + string(held)
	}
	page = mail("1")
	assert.Contains(t, ada.submit(ada.open(page), page+"/start", "company.name", "From The Inbox Ltd", "reason", "Genuine").text(), "From The Inbox Ltd")
	spam := mail("2")
	assert.Contains(t, ada.submit(ada.open(spam), spam+"/close", "decision", "reject", "reason", "Spam").text(), "The item is closed.")
	assert.Contains(t, ada.open(spam).text(), "Sample Ada rejected")

	// Open onboardings are cancelled from their list.
	ada.post("/console/onboardings", fields("id", string(c.Asked), "reason", "No answer"))
	s.awaitStatus(c.Asked, domain.Cancelled)

	// A missed deadline gets more time.
	rushed := sampleApplication(99000001)
	rushed.SLATier = "rushed"
	late := s.apply(rushed)
	s.await("the notice", func() bool { return len(ada.open("/console/reviews?reason=sla_breached").rows()) > 0 })
	page = "/console/reviews/" + attribute(ada.open("/console/reviews?reason=sla_breached").elements("tr")[1], "id")[len("q-"):]
	assert.Contains(t, page, late)
	assert.Contains(t, ada.submit(ada.open(page), page+"/decide", "decision", "retry", "reason", "Agreed").text(), "Sent 1 case")

	// With a late file, a record, a failed document, and an erased one too, every page opens and speaks plainly.
	assert.Contains(t, ada.follow(ada.postFile(pageOf(c.Completed)+"/documents", nil, "notes.txt", "no document")).text(), "Added 1 file.")
	ada.postFile("/console/import", fields("do", "import", "record_only", "1"), "leads.csv", leads)
	s.upload("empty.pdf", "")
	for _, id := range []string{string(invoice), path.Base(spam)} {
		assert.Contains(t, s.admin.follow(s.admin.post("/console/erasure/"+id+"/erase", fields("reason", "Asked", "confirm", "erase"))).text(), "The erasure is recorded.")
	}
	assert.Greater(t, s.admin.crawl(), 100)
}

func TestAClientFromApplicationToErasure(t *testing.T) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) { clientFromApplicationToErasure(t, serve(t, quickPolicy, withoutPDFs)) })
	t.Run("PostgreSQLStandby", func(t *testing.T) {
		database, files := testservice.StartPostgres(t).NewDatabase(t), t.TempDir()
		shared := func(cfg *config.Config) { cfg.Database, cfg.Files = database, files }
		serve(t, quickPolicy, withoutPDFs, shared)
		standby := serve(t, quickPolicy, withoutPDFs, shared)
		clientFromApplicationToErasure(t, standby)
		standby.reviewOf(standby.apply(sampleApplication(99000001)))
		standby.await("the standby's pipeline", func() bool { return strings.Contains(standby.admin.open("/console").text(), "Review 1 ") })
		assert.Len(t, standby.admin.open("/console/reviews?q=99000001").rows(), 1)
	})
}

func clientFromApplicationToErasure(t *testing.T, s *site) {
	a, blank := s.admin, s.admin.open("/console/new")
	typed := []string{
		"company.name", "Sample 90000700 Ltd", "company.country", "GB", "company.registration_number", "90000700",
		"contact.email", "zoe@sample-90000700.example", "contact.time_zone", "Europe/Berlin",
	}
	for range 2 {
		assert.Contains(t, a.submit(blank, "/console/new", typed...).text(), "The application is accepted.")
	}
	started := s.audited("decision=START")
	require.Len(t, started, 1, "a form that is sent twice starts one onboarding")
	id := started[0].OnboardingID
	s.awaitStatus(id, domain.Completed)
	client := "/console/clients/" + string(s.onboarding(id).ClientID)

	// The kickoff call moves to a time in the client's zone.
	assert.Contains(t, a.submit(a.open(pageOf(id)), pageOf(id)+"/kickoff", "change", "at", "at", "2020-01-01T10:00", "zone", "UTC", "reason", "x").text(), "in the future")
	wanted := s.state(id).Communications.Kickoff.Start.AddDate(0, 0, 7).In(must(time.LoadLocation("Europe/Berlin"))(t))
	a.submit(a.open(pageOf(id)), pageOf(id)+"/kickoff", "change", "at", "at", wanted.Format("2006-01-02T15:04"), "zone", "Europe/Berlin", "reason", "They asked")
	s.awaitStatus(id+"--f1", domain.Completed)
	assert.True(t, wanted.Equal(s.state(id+"--f1").Communications.Kickoff.Start))
	assert.Contains(t, a.open(pageOf(id)).text(), "changed since it ended")

	// An original is shown by what its bytes are, whatever its name says, and each showing is audited.
	for _, file := range []struct{ name, content, shownAs string }{
		{"picture.png", "<!doctype html><script>alert(1)</script><p>Words</p>", "text/plain; charset=utf-8"},
		{"page.html", "\x89PNG\r\n\x1a\n<script>", "image/png"},
		{"page.html", "%PDF-1.4\n<script>", "application/pdf"},
		{"drawing.png", `<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>`, "application/octet-stream"},
		{"scan.png", "II*\x00 a TIFF", "application/octet-stream"},
	} {
		document := a.postFile("/console/upload", nil, file.name, file.content).header.Get("Location")
		require.Equal(t, http.StatusOK, a.get(document).status)
		document, _, _ = strings.Cut(document, "?")
		shown := a.get(document + "/view")
		assert.Equal(t, []string{file.shownAs, "nosniff", file.content}, []string{shown.header.Get("Content-Type"), shown.header.Get("X-Content-Type-Options"), shown.body})
		assert.Equal(t, file.shownAs != "application/pdf", strings.Contains(shown.header.Get("Content-Security-Policy"), "sandbox"))
		readings := s.audited("decision=READ_FILE&person=admin&onboarding=" + path.Base(document))
		require.Len(t, readings, 2)
		assert.Equal(t, "original_downloaded", readings[1].Reason)
	}
	assert.Equal(t, []string{"page.html", "page.html"}, a.open("/console/documents?q=PAGE").rows())

	evidence := a.get(pageOf(id) + "/evidence").body
	assert.NotEmpty(t, must(zip.NewReader(strings.NewReader(evidence), int64(len(evidence))))(t).File)
	assert.Contains(t, a.open("/console/audit?decision=EXPORT_EVIDENCE").text(), "Sample 90000700 Ltd")
	assert.Equal(t, 2, strings.Count(a.get("/console/audit/export?decision=EXPORT_EVIDENCE&format=csv").body, "\n"))

	assert.Contains(t, a.submit(a.open(client), client+"/notes", "text", "Zoë pays by card 4111 1111 1111 1111, monthly").text(), "payment data masked")
	assert.Contains(t, a.open(client+"?q=monthly").text(), "Zoë pays by card")
	assert.NotContains(t, a.open(client).body, "4111 1111 1111 1111")
	assert.Equal(t, []string{"Sample 90000700 Ltd"}, a.open("/console/clients?q=ZOE@sample-90000700.example").rows())

	// A legal hold blocks the erasure, after which every page still opens and none has the client's text.
	erasure := strings.Replace(client, "clients", "erasure", 1)
	unheld := a.open(erasure)
	a.submit(unheld, erasure+"/hold", "reason", "A dispute")
	assert.Contains(t, a.submit(unheld, erasure+"/erase", "reason", "Asked", "confirm", "erase").text(), "must be released first")
	a.submit(a.open(erasure), erasure+"/release", "reason", "Settled")
	assert.Contains(t, a.submit(unheld, erasure+"/erase", "reason", "Asked", "confirm", "yes").text(), "Type the word erase")
	a.submit(unheld, erasure+"/erase", "reason", "Asked", "confirm", "Erase")
	s.await("the receipt", func() bool { return strings.Contains(a.open(erasure).text(), "Receipt") })
	for _, path := range []string{client, erasure, pageOf(id), pageOf(id) + "/timeline?all=1", pageOf(id+"--f1") + "/state", "/console/onboardings", "/console/clients", "/console/audit"} {
		page := a.open(path)
		assert.Equal(t, http.StatusOK, page.status, path)
		assert.NotRegexp(t, `Sample 9|sample-9|Zoë|They asked`, page.text(), path)
	}
	assert.Empty(t, a.open("/console/onboardings?q=90000700").rows())
	a.crawl()
}

func TestTheSecondApproverSeesTheFieldsThatWillBeRecorded(t *testing.T) {
	t.Parallel()
	s := serve(t, quickPolicy+"second_approver: [payment_data]\n", withoutPDFs)
	ada, ben := s.hire("Sample Ada", access.Reviewer), s.hire("Sample Ben", access.Reviewer)
	invoice := s.upload("invoice.html", wrongInvoice+"<p>Paid by card 4111 1111 1111 1111</p>")
	page := s.reviewPage(invoice)
	// The fields stand outside their form, where submit does not find them.
	approve := func(p person, shown answer, changes ...string) string {
		values := fields("decision", "approve", "reason", "Checked")
		for _, input := range shown.elements("input") {
			if attribute(input, "form") == "decision" {
				values.Set(attribute(input, "name"), attribute(input, "value"))
			}
		}
		maps.Copy(values, fields(changes...))
		return p.follow(p.post(page+"/decide", values)).text()
	}
	early := ben.open(page)
	assert.Contains(t, approve(ada, ada.open(page), "fields.total", "1200.00"), "A second person must approve")
	assert.Contains(t, approve(ada, ada.open(page), "fields.invoice_number", ""), "A second person must approve")
	assert.Contains(t, approve(ada, ada.open(page)), "the second must come from someone else")
	assert.Contains(t, approve(ben, early), "The first approver chose", "it would record values that he was not shown")
	shown := ben.open(page)
	assert.Contains(t, shown.text(), "Invoice number is removed. Total to “1200.00”.")
	assert.Contains(t, shown.body, `value="1200.00"`)
	assert.Contains(t, approve(ben, shown), "Approved 1 case.")
	s.await("the corrections", func() bool {
		d := must(apiclient.Get[projections.Document](t.Context(), s.api, "/v1/documents/"+string(invoice)))(t)
		return d.Fields["total"].Number == "1200.00" && d.Fields["invoice_number"].IsZero()
	})
}

func TestManualStepHasItsDraft(t *testing.T) {
	t.Parallel()
	s := serve(t, quickPolicy, withoutPDFs, func(cfg *config.Config) { cfg.Sandbox = false })
	id, drafts := s.apply(sampleApplication(90000800)), 0
	s.await("the end", func() bool {
		for _, review := range must(apiclient.Get[projections.Page[projections.Review]](t.Context(), s.api, "/v1/reviews"))(t).Items {
			path := "/console/reviews/" + string(review.ID)
			page := s.admin.open(path)
			assert.NotRegexp(t, `/v1/|communications\.|manual_step`, page.text())
			if review.Draft != "" {
				drafts++
				assert.Contains(t, page.body, path+"/draft")
				assert.Contains(t, s.admin.get(path+"/draft").body, "contact@sample-90000800.example")
			}
			s.admin.submit(page, path+"/decide", "decision", string(review.Decisions[0]), "reason", "Done by hand")
		}
		return s.onboarding(id).Status == domain.Completed
	})
	assert.Positive(t, drafts)
	assert.Len(t, s.audited("decision=READ_FILE&person=admin"), drafts)

	assert.Contains(t, s.admin.open(pageOf(id)).body, "Done by hand")
}

func TestImportAndPaging(t *testing.T) {
	t.Parallel()
	s := serve(t, quickPolicy, withoutPDFs)
	clerk, file := s.hire("Sample Clerk", access.Submitter), "Firma;E-Mail;Field 3\r\nNo Address;;\r\n"
	for n := range 55 {
		file += fmt.Sprintf("M\xfcller %02d GmbH;info@muller-%d.example;DE\r\n", n, n) // as Excel saves it on Windows
	}
	send := func(content string, pairs ...string) string {
		return clerk.postFile("/console/import", fields(append(pairs, "record_only", "1")...), "kunden.csv", content).text()
	}
	assert.Regexp(t, `55 applications ready.*1 cannot be imported.*No Address.*Contact email is required.*Müller 00 GmbH`, send(file, "do", "check"))
	assert.Empty(t, s.admin.open("/console/clients").rows())
	mapped := []string{"do", "import", "checked", "kunden.csv", "header", "Firma", "header", "E-Mail", "header", "Field 3", "column2", "company.country"}
	for range 2 {
		assert.Contains(t, send(file, mapped...), "55 applications imported")
	}
	first := s.admin.open("/console/clients?q=gmbh+MULLER")
	assert.Contains(t, first.text(), "GmbH DE")
	next := attribute(first.elements("a")[len(first.elements("a"))-1], "href")
	assert.Equal(t, []int{50, 5}, []int{len(first.rows()), len(s.admin.open(next).rows())})

	for content, cause := range map[string]string{"": "The file is empty.", "%PDF-1.4": "The file is a PDF", "a,b\n1,2\n": "No header names a company"} {
		refusal := send(content, "do", "import")
		assert.Contains(t, refusal, cause)
		assert.NotContains(t, refusal, "--")
	}
	assert.Equal(t, http.StatusRequestEntityTooLarge, s.admin.post("/console/reviews", fields("reason", strings.Repeat("x", 1<<20))).status)
	for _, path := range []string{"/onboardings?after=%00&q=%25_%00&status=x", "/reviews?after=x", "/audit?from=never", "/clients/%00", "/onboardings/x/state?at=-1", "/assets/..%2Frender.go", "/kpis?window=1"} {
		assert.Less(t, s.admin.get("/console"+path).status, http.StatusInternalServerError, path)
	}
}

func TestEveryPageOfADocumentsHistoryIsAnAuditedReading(t *testing.T) {
	t.Parallel()
	s := serve(t, quickPolicy, withoutPDFs)
	invoice := s.upload("invoice.html", wrongInvoice)
	s.reviewOf(invoice)
	first := must(apiclient.Get[projections.Page[projections.Event]](t.Context(), s.api, "/v1/documents/"+string(invoice)+"/events?limit=1"))(t)
	for name, address := range map[string]string{
		"first": "/v1/onboardings/" + string(invoice) + "/events", "later": "/v1/documents/" + string(invoice) + "/events?after=" + first.Next,
	} {
		require.Equal(t, http.StatusOK, s.hire(name, access.Auditor).get(address).status)
		assert.Len(t, s.audited("decision=READ_FILE&person="+name), 1, name)
	}
}
