package console_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/internal/apiclient"
	"github.com/usher-onboarding/usher/internal/tokens"
	"github.com/usher-onboarding/usher/projections"
)

const leads = "Company,Email,Country,Field 4\nSample 90000301 Ltd,a@sample-90000301.example,GB,90000301\nNo Address Ltd,,GB,\n"

func TestEveryPageInChromium(t *testing.T) {
	t.Parallel()
	program, axe := findChromium(t)
	s := serve(t, quickPolicy)
	b := s.browse(program, axe)
	inspect := func(pairs ...string) {
		for i := 0; i < len(pairs); i += 2 {
			b.visit("/console" + strings.TrimPrefix(pairs[i+1], "/console"))
			b.inspect(pairs[i])
		}
	}
	inspect("sign-in", "/sign-in?error=bad_link")
	b.eval(`document.querySelector("label").remove()`)
	require.Contains(t, b.eval(violations), "label", "axe misses a planted fault")
	b.signIn("admin")
	inspect("empty-overview", "", "empty-desk", "/reviews", "empty-onboardings", "/onboardings", "empty-clients", "/clients",
		"empty-documents", "/documents", "empty-kpis", "/kpis", "empty-dead-letters", "/dead-letters", "empty-audit", "/audit?decision=REJECT",
		"not-found", "/nowhere", "new", "/new", "upload", "/upload", "empty-import", "/import")

	rushed := sampleApplication(99000001)
	rushed.SLATier = "rushed"
	late := s.apply(rushed)
	c := s.stage()
	failing, deadLetter := s.failing()
	s.await("a missed deadline", func() bool { return s.onboarding(late).SLA.Stages[1].Breached })
	s.hire("Sample Reviewer", access.Reviewer).post(s.reviewPage(c.Payment)+"/assign", fields("do", "claim"))
	invoice, done, client := s.reviewPage(c.Invoice), "/onboardings/"+string(c.Completed), string(s.onboarding(c.Completed).ClientID)
	inspect("overview", "", "kpis", "/kpis", "agents", "/agents", "audit", "/audit", "onboardings", "/onboardings", "clients", "/clients", "documents", "/documents",
		"case-sanctions", s.reviewPage(c.Sanctions), "case-duplicate", s.reviewPage(c.Duplicate), "case-mismatch", s.reviewPage(c.Mismatch),
		"case-failure", s.reviewPage(failing), "case-document", invoice, "inbox", "/inbox/"+string(c.Inbox), "document", "/documents/"+string(c.Invoice),
		"onboarding-done", done, "onboarding-waiting", "/onboardings/"+string(c.Asked), "timeline", done+"/timeline", "state", done+"/state?at=6",
		"correct", done+"/correct", "link", "/onboardings/"+string(c.Asked)+"/link", "client", "/clients/"+client, "erasure", "/erasure/"+client,
		"dead-letters", "/dead-letters", "dead-letter", "/dead-letters/"+string(deadLetter), "desk", "/reviews")
	b.keys("jx")
	b.inspect("desk-ticked")
	b.visit("/console/import")
	b.choose("#import-files", "leads.csv", leads)
	b.click("[value=check]")
	b.awaitText("1 application ready")
	b.inspect("import")
	b.visit("/console/new")
	b.fill("#new-company-name", "Sample Ltd")
	b.fill("#new-contact-email", "no address")
	b.press("main button.primary")
	b.inspect("new-refused")
	b.visit(s.reviewPage(c.Sanctions))
	b.picture("readme")
	b.addAxe()
	b.keys("?")
	b.picture("shortcuts")
	assert.Empty(t, b.eval(violations))
	b.keys("?")
	b.wear(looks[1])
	b.click(".menu-button")
	b.picture("menu")
	assert.Empty(t, b.eval(violations))
}

func TestJourneysInChromium(t *testing.T) {
	t.Parallel()
	program, axe := findChromium(t)
	s := serve(t, quickPolicy, withoutPDFs)
	c, other := s.stage(), s.hire("Other Reviewer", access.Reviewer)
	s.hire("Sample Reviewer", access.Reviewer)
	b := s.browse(program, axe)
	b.visit("/")
	require.Equal(t, "/console/sign-in", b.eval("location.pathname"))
	b.signIn("Sample Reviewer")
	send := chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl))

	// A case is found, opened and approved by keyboard alone.
	b.visit("/console/reviews")
	b.keys("/90000021")
	b.leave(chromedp.KeyEvent(kb.Enter))
	b.keys("j")
	b.leave(chromedp.KeyEvent(kb.Enter))
	assert.Contains(t, b.says(), "Listed Examplepersen resembles Listed Exampleperson")
	b.keys("d \tAnother person")
	b.leave(send)
	assert.Contains(t, b.says(), "Approved 1 case.")
	s.awaitStatus(c.Sanctions, domain.Completed)
	approval := s.audited("decision=APPROVE")[0]
	assert.Equal(t, "Sample Reviewer: Another person", approval.Actor+": "+approval.Reason)

	// The desk takes in a new case above the ticked one, and keeps the tick, the focus and the typed reason.
	b.click("[value='" + string(s.reviewOf(c.Unverified).ID) + "']")
	b.fill(".bulk [name=reason]", "No such comp")
	urgent := sampleApplication(99000002)
	urgent.Source = "contract_signed"
	s.apply(urgent)
	b.awaitText("Sample 99000002 Ltd")
	b.keys("any")
	assert.Equal(t, "reason: No such company", b.eval(`document.activeElement.name + ": " + document.activeElement.value`))
	b.fill(".bulk [name=decision]", "Reject")
	b.press(".bulk [value=decide]")
	assert.Contains(t, b.says(), "Rejected 1 case.")
	s.awaitStatus(c.Unverified, domain.Rejected)

	// Someone else decides while a reason is being typed.
	page := s.reviewPage(c.Payment)
	b.visit(page)
	b.click("[value=reject]")
	b.fill("#decide-reason", "Too risky")
	other.post(page+"/decide", fields("decision", "approve", "reason", "It is masked"))
	b.awaitText("Other Reviewer approved")
	b.leave(send)
	assert.Contains(t, b.says(), "Other Reviewer got there first, and approved. Your decision was not recorded.")
	assert.Equal(t, "complaint: Too risky", b.eval(`document.activeElement.id + ": " + document.querySelector("#decide-reason").value`))

	// The slider goes back to the first event and on again, and stays in the hand.
	b.visit("/console/onboardings/" + string(c.Completed) + "/state")
	assert.Contains(t, b.says(), "Provisioning")
	b.fill("#at", kb.Home)
	b.awaitText("Event 1 of")
	assert.NotContains(t, b.says(), "Provisioning")
	b.keys(kb.ArrowRight)
	b.awaitText("Event 2 of")

	// An application and its web page hold scripts, of which none runs.
	const script = `<img src=x onerror="top.ran=1"><script>top.ran=1</script>`
	b.visit("/console/new")
	b.fill("#new-company-name", script)
	b.fill("#new-contact-email", "a@script.example")
	b.click("fieldset:has([name^=owners]) [data-add]")
	b.keys("Second Row")
	b.choose("#new-files", "page.html", "<!doctype html><title>Page</title><p>Some words that are long enough to be read as a page.</p>"+script)
	b.press("main button.primary")
	b.awaitText("Review needs a person")
	assert.Contains(t, b.says(), script)
	assert.Contains(t, b.says(), "Second Row")
	for _, link := range []string{".banner .button", ".original a[href$=view]"} {
		assert.Equal(t, "undefined", b.eval("window.ran"))
		b.press(link)
	}
	assert.Equal(t, "text/plain undefined", b.eval(`{then: (done) => done(document.contentType + " " + window.ran)}`))

	// A spreadsheet is checked, a column is named, and it is imported, with the file chosen once.
	b.visit("/console/import")
	b.choose("#import-files", "leads.csv", leads)
	b.click("[value=check]")
	b.awaitText("1 cannot be imported")
	b.fill("#import-column3", "Company registration")
	b.click("#result [value=import]")
	b.awaitText("1 application imported")
	s.await("the imported onboarding", func() bool {
		completed := must(apiclient.Get[projections.Page[projections.OnboardingSummary]](t.Context(), s.api, "/v1/onboardings?status=completed"))(t).Items
		return completed[len(completed)-1].Company == "Sample 90000301 Ltd"
	})

	// A decision that is sent after the session has ended says so, and signing in leads back to its case.
	page = s.reviewPage(c.Mismatch)
	b.visit(page)
	b.click("[value=reject]")
	b.fill("#decide-reason", "Too late")
	must(tokens.New(s.stores.Operations).SignOut(t.Context(), "Sample Reviewer"))(t)
	b.leave(send)
	assert.Contains(t, b.says(), "what you sent was not recorded")
	b.fill("#token", other.token)
	b.press("main button")
	assert.Equal(t, page, b.eval("location.pathname"))

	// On a phone, the menu opens and signs out.
	b.wear(looks[1])
	b.click(".menu-button")
	b.press("[action='/auth/sign-out'] button")
	b.visit("/console/clients")
	assert.Contains(t, b.says(), "Sign in")
}

func TestAwkwardNamesInChromium(t *testing.T) {
	t.Parallel()
	program, axe := findChromium(t)
	s := serve(t, quickPolicy, withoutPDFs)
	var ids []domain.WorkflowID
	for i, name := range []string{"شركة النور (2020) ذ.م.م.", "Sample \u202edtL rehtO", strings.Repeat("W", 300)} {
		a := sampleApplication(90000900 + i)
		a.Company.Name, a.Notes = name, "هل يمكن استخدام Okta؟"
		a.Owners = []onboarding.Owner{{Name: "Listed Exampleperson"}, {Name: name, BirthDate: "1970-01-01"}}
		ids = append(ids, s.apply(a))
		s.reviewOf(ids[i])
	}
	b := s.browse(program, axe)
	b.signIn("admin")
	// The full stop that ends an Arabic name stands at its left.
	endsAtLeft := func(selector string) string {
		return b.eval(`(() => {
			const text = document.createTreeWalker(document.querySelector("` + selector + `"), NodeFilter.SHOW_TEXT).nextNode(), range = new Range();
			const left = (i) => (range.setStart(text, i), range.setEnd(text, i + 1), range.getBoundingClientRect().left);
			return left(text.length - 1) < left(text.length - 2);
		})()`)
	}
	b.visit("/console/reviews")
	assert.Equal(t, "true", endsAtLeft(".row-link"))
	assert.Contains(t, b.says(), "Sample dtL rehtO")
	assert.Equal(t, "true", b.eval(`document.querySelector(".queue tbody th").offsetWidth < document.querySelector(".queue").offsetWidth * 0.4`), "one long name squeezes the other columns")
	b.keys("jx")
	b.inspect("awkward-desk")
	b.visit(s.reviewPage(ids[0]))
	assert.Equal(t, []string{"true", "true"}, []string{endsAtLeft("h1"), endsAtLeft("#record dd")})
	b.picture("awkward-case")

	// What the page left out of a name is no correction of it.
	b.visit(pageOf(ids[1]) + "/correct")
	b.fill("#correct-reason", "Nothing")
	b.press("main button.primary")
	assert.Contains(t, b.says(), "Nothing was changed.")

	// The question to the client is joined to its review, and shrinks no phone's graph.
	page := s.reviewPage(ids[2])
	s.admin.post(page+"/decide", fields("decision", "request_info", "reason", "Unclear", "question", "Who owns it?"))
	s.awaitStatus(ids[2], domain.WaitingForClient)
	b.visit(pageOf(ids[2]))
	b.awaitText("Client question")
	assert.Equal(t, "8", b.eval(`document.querySelectorAll(".across .edge").length`))
	b.inspect("awkward-onboarding")
	b.wear(looks[1])
	assert.Equal(t, "148", b.eval(`Math.round(document.querySelector(".down .node rect").getBoundingClientRect().width / 4) * 4`))
}
