package console_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/internal/apiclient"
	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/demo"
	"github.com/usher-onboarding/usher/internal/tokens"
	"github.com/usher-onboarding/usher/projections"
)

// patience bounds every wait, and only a failing test uses it up.
const patience = 2 * time.Minute

// quickPolicy retries at once, and has a tier whose first deadline is soon missed.
const quickPolicy = "retry_delays: [1ms, 1ms, 1ms]\nsla_tiers: {standard: {grant_access: 4h, end: 24h}, rushed: {grant_access: 1s, end: 24h}}\n"

// site is a whole sandbox server, in this process.
type site struct {
	testing.TB
	url    string
	api    *apiclient.Client
	stores *app.Stores
	admin  person
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

func serve(t testing.TB, policy string, changes ...func(*config.Config)) *site {
	cfg := config.Default()
	cfg.Sandbox, cfg.Listen, cfg.Data, cfg.AdminToken = true, "127.0.0.1:0", t.TempDir(), "admin-token-for-tests"
	cfg.Policy = filepath.Join(t.TempDir(), "policy.yaml")
	cfg.Provisioning.Workspace.Limits.BreakerFailures = 1000 // so that a step can fail all the way to a person
	require.NoError(t, os.WriteFile(cfg.Policy, []byte(policy), 0o600))
	for _, change := range changes {
		change(&cfg)
	}
	ctx, stop := context.WithCancel(context.Background()) //nolint:usetesting // the server must outlive the test's own clean-ups
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	server := must(app.NewServer(ctx, cfg, log))(t)
	ended := make(chan error)
	go func() { ended <- server.Run(ctx) }()
	s := &site{TB: t, url: server.URL, api: apiclient.New(server.URL, cfg.AdminToken), stores: must(app.OpenStores(ctx, cfg, app.Change))(t)}
	s.admin = person{s, cfg.AdminToken}
	t.Cleanup(func() {
		s.api.Close()
		noRedirects.CloseIdleConnections()
		stop()
		assert.NoError(t, <-ended)
		assert.NoError(t, s.stores.Close())
		assert.NoError(t, server.Close())
	})
	s.await("the server", func() bool { return s.admin.get("/ready").status == http.StatusOK })
	return s
}

// withoutPDFs spares a test the start of the PDF reader.
func withoutPDFs(cfg *config.Config) {
	cfg.Agents.Roles = strings.Fields("intake verification provisioning communications extractor-html classifier-type classifier-language summarizer quality-check")
}

func (s *site) await(what string, reached func() bool) {
	s.Helper()
	for began := time.Now(); !reached(); time.Sleep(20 * time.Millisecond) {
		require.Less(s, time.Since(began), patience, "waiting for %s", what)
	}
}

func (s *site) stage() demo.Cases { return must(demo.Stage(s.Context(), s.api))(s) }

func (s *site) onboarding(id domain.WorkflowID) projections.Onboarding {
	return must(apiclient.Get[projections.Onboarding](s.Context(), s.api, "/v1/onboardings/"+string(id)))(s)
}

func (s *site) awaitStatus(id domain.WorkflowID, status domain.Status) {
	s.Helper()
	s.await(string(id)+" to be "+string(status), func() bool { return s.onboarding(id).Status == status })
}

// reviewOf waits for a workflow to have an open review.
func (s *site) reviewOf(id domain.WorkflowID) (review projections.Review) {
	s.Helper()
	s.await("a review of "+string(id), func() bool {
		for _, review = range must(apiclient.Get[projections.Page[projections.Review]](s.Context(), s.api, "/v1/reviews?onboarding="+string(id)))(s).Items {
			return true
		}
		return false
	})
	return review
}

func (s *site) reviewPage(id domain.WorkflowID) string {
	s.Helper()
	return "/console/reviews/" + string(s.reviewOf(id).ID)
}

func (s *site) audited(query string) []projections.AuditEntry {
	return must(apiclient.Get[projections.Page[projections.AuditEntry]](s.Context(), s.api, "/v1/audit?"+query))(s).Items
}

func sampleApplication(number int) onboarding.Application {
	return onboarding.Application{
		Company: onboarding.Company{Name: fmt.Sprintf("Sample %d Ltd", number), Country: "GB", RegistrationNumber: fmt.Sprint(number)},
		Contact: onboarding.Contact{Email: fmt.Sprintf("contact@sample-%d.example", number)},
	}
}

func (s *site) apply(a onboarding.Application) domain.WorkflowID {
	return must(apiclient.Post[projections.OnboardingSummary](s.Context(), s.api, "/v1/onboardings", a))(s).ID
}

func (s *site) upload(name, content string) domain.WorkflowID {
	return must(apiclient.Decode[projections.Document](s.api.Do(s.Context(), http.MethodPost, "/v1/documents?name="+url.QueryEscape(name), []byte(content))))(s).ID
}

// failing returns an onboarding whose workspace could not be made, and its last dead letter.
func (s *site) failing() (domain.WorkflowID, domain.TaskID) {
	must(s.api.Do(s.Context(), http.MethodPut, "/sandbox/faults/workspace", []byte(`{"status": 500}`)))(s)
	id := s.apply(sampleApplication(90000500))
	s.reviewOf(id)
	must(s.api.Do(s.Context(), http.MethodDelete, "/sandbox/faults/workspace", nil))(s)
	open := must(apiclient.Get[projections.Page[projections.DeadLetter]](s.Context(), s.api, "/v1/dead-letters?status=open"))(s).Items
	require.NotEmpty(s, open)
	return id, open[0].ID
}

// person uses the console as a browser without scripts would.
type person struct {
	*site
	token string
}

func (s *site) hire(name string, role access.Role) person {
	token := tokens.Token{Name: name, Role: role}
	if role == access.Agent {
		token.AgentRole = "intake"
	}
	return person{s, must(tokens.New(s.stores.Operations).Create(s.Context(), token))(s)}
}

var noRedirects = &http.Client{Transport: &http.Transport{}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

type answer struct {
	status int
	header http.Header
	body   string
}

func (p person) send(method, path, contentType string, body io.Reader) answer {
	p.Helper()
	req := must(http.NewRequestWithContext(p.Context(), method, p.url+path, body))(p)
	req.Header = http.Header{"Content-Type": {contentType}, "Sec-Fetch-Site": {"same-origin"}, "Authorization": {"Bearer " + p.token}}
	res, err := noRedirects.Do(req)
	require.NoError(p, err)
	defer res.Body.Close()
	return answer{res.StatusCode, res.Header, string(must(io.ReadAll(res.Body))(p))}
}

func (p person) get(path string) answer { return p.send(http.MethodGet, path, "", nil) }

// open returns a page, behind any redirect.
func (p person) open(path string) answer {
	p.Helper()
	return p.follow(p.get(path))
}

func (p person) follow(a answer) answer {
	if a.status == http.StatusSeeOther {
		return p.open(a.header.Get("Location"))
	}
	return a
}

// fields takes each name and then its value.
func fields(pairs ...string) url.Values {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Add(pairs[i], pairs[i+1])
	}
	return values
}

func (p person) post(path string, values url.Values) answer {
	p.Helper()
	return p.send(http.MethodPost, path, "application/x-www-form-urlencoded", strings.NewReader(values.Encode()))
}

func (p person) postFile(path string, values url.Values, name, content string) answer {
	p.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name, list := range values {
		for _, value := range list {
			require.NoError(p, form.WriteField(name, value))
		}
	}
	must(io.WriteString(must(form.CreateFormFile("files", name))(p), content))(p)
	require.NoError(p, form.Close())
	return p.send(http.MethodPost, path, form.FormDataContentType(), &body)
}

// submit sends the page's form that has the action, with its fields as they stand but for the changes.
func (p person) submit(page answer, action string, changes ...string) answer {
	p.Helper()
	values, found := url.Values{}, false
	for _, form := range page.elements("form") {
		if attribute(form, "action") != action {
			continue
		}
		found = true
		for n := range form.Descendants() {
			kind := attribute(n, "type")
			if n.Data == "textarea" {
				values.Add(attribute(n, "name"), strings.ReplaceAll(textOf(n), "\n", "\r\n"))
			} else if n.Data == "input" && kind != "radio" && kind != "checkbox" && kind != "file" {
				values.Add(attribute(n, "name"), attribute(n, "value"))
			}
		}
	}
	require.True(p, found, "the page has no form for %s: %s", action, page.text())
	for name, list := range fields(changes...) {
		values[name] = list
	}
	return p.follow(p.post(action, values))
}

func (a answer) elements(name string) (found []*html.Node) {
	page, _ := html.Parse(strings.NewReader(a.body)) // any text parses
	for n := range page.Descendants() {
		if n.Type == html.ElementNode && (n.Data == name || name == "*") {
			found = append(found, n)
		}
	}
	return found
}

// text returns what the page says, on one line.
func (a answer) text() (text string) {
	for _, main := range a.elements("main") {
		text = strings.Join(strings.Fields(textOf(main)), " ")
	}
	return text
}

// rows returns the name of each row of the page's lists.
func (a answer) rows() (names []string) {
	for _, link := range a.elements("a") {
		if attribute(link, "class") == "row-link" {
			names = append(names, textOf(link))
		}
	}
	return names
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for each := range n.Descendants() {
		if each.Type == html.TextNode {
			text.WriteString(each.Data)
		}
	}
	return text.String()
}

var (
	// leftover finds what is meant for a program's author: a route, a reason code, or a template's mark of a fault.
	leftover = regexp.MustCompile(`/v1/|\b[a-z]+_[a-z_]+\b|ZgotmplZ|<no value>|%!`)
	// technical pages show the state and the events as they are stored.
	technical = regexp.MustCompile(`/(timeline|state)|/dead-letters/`)
	unvisited = regexp.MustCompile(`[?&](at|agent|id|format)=|/(evidence|view|file|draft)\b|/replies/|/assets/`)
)

// crawl follows every link to a page, and returns how many there were.
func (p person) crawl() int {
	p.Helper()
	queue := []string{"/console"}
	for i := 0; i < len(queue); i++ {
		page := p.open(queue[i])
		assert.Contains(p, []int{http.StatusOK, http.StatusGone}, page.status, queue[i])
		if !technical.MatchString(queue[i]) {
			assert.Empty(p, leftover.FindAllString(page.text(), -1), queue[i])
		}
		for _, a := range page.elements("a") {
			if href := attribute(a, "href"); strings.HasPrefix(href, "/console") && !unvisited.MatchString(href) && !slices.Contains(queue, href) {
				queue = append(queue, href)
			}
		}
	}
	return len(queue)
}
