package console_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/testservice"
)

var screenshots = flag.String("screenshots", "", "a folder for a picture of every page, in every look")

// tab is a headless Chromium with one page open. Any error that the page logs, such as a breach of its content
// security policy, fails the test.
type tab struct {
	*site
	ctx context.Context
	axe string
}

func findChromium(t *testing.T) (program, axe string) {
	return testservice.Find(t, "chromium", "install Debian's chromium"), testservice.Axe(t)
}

func (s *site) browse(program, axe string) *tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.StartTimeout(patience),
		chromedp.Flag("no-sandbox", os.Getuid() == 0), chromedp.Flag("hide-scrollbars", true), chromedp.DisableGPU,
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true), chromedp.Flag("disable-quic", true), chromedp.NoFirstRun,
		// No name resolves, so the browser can reach nothing but the test's own server.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...) //nolint:usetesting // it is closed in order
	ctx, stop := chromedp.NewContext(allocator)
	require.NoError(s, chromedp.Do(ctx))
	messages, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for m, err := range messages {
			// A page that reports a refusal has its status, which the browser logs.
			if err == nil && m.Type != "warning" && m.Type != "debug" && !strings.Contains(m.Text, "responded with a status of 4") {
				s.Errorf("the browser logged %s: %s", m.Type, m.Text)
			}
		}
	}()
	s.Cleanup(func() {
		_ = chromedp.Cancel(ctx) // it is killed next
		stop()
		stopAllocator()
		<-heard
	})
	b := &tab{site: s, ctx: ctx, axe: axe}
	b.wear(looks[0])
	return b
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	return must(chromedp.Run(ctx, action))(b)
}

func (b *tab) visit(path string) {
	b.Helper()
	run(b, chromedp.Navigate(b.url+path))
}

func (b *tab) signIn(name string) {
	b.Helper()
	run(b, chromedp.Navigate(must(b.stores.LoginLink(b.Context(), b.url, name))(b)))
	b.press("main button")
}

func (b *tab) click(selector string) {
	b.Helper()
	run(b, chromedp.Click(chromedp.CSS(selector)))
}

// press clicks something that leads to another page.
func (b *tab) press(selector string) {
	b.Helper()
	b.leave(chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) leave(by chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	must(chromedp.RunResponse(ctx, by))(b)
}

func (b *tab) fill(selector, text string) {
	b.Helper()
	run(b, chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (b *tab) keys(keys string) {
	b.Helper()
	run(b, chromedp.KeyEvent(keys))
}

func (b *tab) choose(selector, name, content string) {
	b.Helper()
	path := filepath.Join(b.TempDir(), name)
	require.NoError(b, os.WriteFile(path, []byte(content), 0o600))
	run(b, chromedp.SetUploadFiles(chromedp.CSS(selector), []string{path}))
}

func (b *tab) eval(expression string) string {
	b.Helper()
	return run(b, chromedp.Evaluate[string]("Promise.resolve("+expression+").then(String)", chromedp.EvalAwaitPromise))
}

func (b *tab) says() string { return b.eval(`document.querySelector("main").innerText`) }

// awaitText waits for words to appear on the page as it is, with no reload.
func (b *tab) awaitText(words string) {
	b.Helper()
	b.await(fmt.Sprintf("the page to say %q", words), func() bool { return strings.Contains(b.says(), words) })
}

type look struct {
	name, scheme  string
	width, height int64
}

// Axe checks the first two, which between them have both layouts and both sets of colours.
var looks = []look{{"light", "light", 1360, 860}, {"phone-dark", "dark", 375, 760}, {"dark", "dark", 1360, 860}}

func (b *tab) wear(l look) {
	run(b, chromedp.EmulateViewport(l.width, l.height))
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: l.scheme}}
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}))(b)
}

const violations = `axe.run({exclude: "iframe"}, {resultTypes: ["violations"], iframes: false, preload: false, rules: {"target-size": {enabled: true}}}).then((r) =>
	r.violations.map((v) => v.id + ": " + v.nodes.slice(0, 3).map((n) => n.html.slice(0, 120) + " " + n.failureSummary).join("\n")).join("\n"))`

func (b *tab) addAxe() { run(b, chromedp.Evaluate[bool](b.axe+";true")) }

func (b *tab) picture(name string) {
	if *screenshots != "" {
		require.NoError(b, os.WriteFile(filepath.Join(*screenshots, name+".png"), run(b, chromedp.CaptureScreenshot()), 0o600))
	}
}

// inspect checks the page as it stands: axe finds nothing, and nothing sticks out sideways.
func (b *tab) inspect(name string) {
	b.Helper()
	b.addAxe()
	for i, l := range looks {
		if i < 2 || *screenshots != "" {
			b.wear(l)
		}
		if i < 2 {
			assert.Empty(b, b.eval(violations), "%s, %s", name, l.name)
			assert.Equal(b, "0", b.eval(`document.documentElement.scrollWidth - innerWidth`), "%s, %s, is wider than the window", name, l.name)
		}
		if *screenshots != "" {
			run(b, chromedp.EmulateViewport(l.width, max(l.height, min(3000, run(b, chromedp.Evaluate[int64](`document.documentElement.scrollHeight`))))))
			b.picture(name + "-" + l.name)
		}
	}
	b.wear(looks[0])
}
