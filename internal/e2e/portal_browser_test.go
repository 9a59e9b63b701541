package e2e

import (
	"context"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/testservice"
)

// phone is a browser with the narrowest screen in common use.
type phone struct {
	t   *testing.T
	ctx context.Context
	axe string
}

func newPhone(t *testing.T) phone {
	browser := testservice.Find(t, "chromium", "install Debian's chromium")
	axe := testservice.Axe(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser), chromedp.NoSandbox,
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(320, 640)))
	return phone{t, ctx, axe}
}

func evaluate[T any](p phone, script string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	require.NoError(p.t, err)
	return value
}

// reaches takes steps that end on a new page, and checks that page in light and dark.
func (p phone) reaches(text string, steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	_, err := chromedp.RunResponse(p.ctx, steps...)
	require.NoError(p.t, err)
	require.Contains(p.t, evaluate[string](p, "document.body.innerText"), text)
	assert.True(p.t, evaluate[bool](p, "document.styleSheets.length == 1 && document.documentElement.scrollWidth <= 320"), "%s: it is styled, and fits", text)
	evaluate[bool](p, p.axe+";true")
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		require.NoError(p.t, err)
		assert.Empty(p.t, evaluate[[]string](p, `axe.run().then(r => r.violations.map(v => v.id + ": " + v.nodes[0].html))`), "%s, %s", text, scheme)
	}
}

func TestAClientAppliesAndAnswersOnAPhone(t *testing.T) {
	t.Parallel()
	p := newPhone(t)
	s := serve(t, set("USHER_PORTAL_FORM=true"))
	types := func(name, text string) chromedp.Action[chromedp.Void] {
		return chromedp.SendKeys(chromedp.CSS(`[name="`+name+`"]`), text)
	}
	send := chromedp.Click(chromedp.CSS("button"))
	p.reaches("Apply for an account", chromedp.Navigate(s.url+"/apply"))
	p.reaches("Company name is required", types("company.name", " "), types("contact.email", contactOf(active)), send)
	p.reaches("We have your application", types("company.name", "<script>document.title='ran'</script> Sample Ltd"), send)

	id := list[onboarding](s.client, "/v1/onboardings")[0].ID
	s.decide(s.awaitReview(id, "untrusted_source"), "request_info").want(200)
	link := s.url + portalLink.FindString(s.awaitMails(1)[0].Text)
	p.reaches("<script>document.title='ran'</script>", chromedp.Navigate(link))
	p.reaches("This has not been sent", send)
	file := write(t, s.dir, "Rechnung für Zoë.html", invoicePage("120.00", ""))
	p.reaches("Rechnung für Zoë.html", types("answer", "Here it is."), chromedp.SetUploadFiles(chromedp.CSS("#documents"), []string{file}), send)
	s.awaitReview(id, "client_answered")
	p.reaches("no longer active", chromedp.Navigate(link+"x"))
	p.reaches("signs you in as admin", chromedp.Navigate(s.loginLink()))
	entered, err := chromedp.RunResponse(p.ctx, send)
	require.NoError(t, err)
	assert.Equal(t, s.url+"/console", entered.URL, "the browser has kept the cookie")
}
