package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/usher-onboarding/usher/internal/testservice"
)

func onPostgres(t *testing.T) (*testservice.Postgres, option) {
	t.Helper()
	postgres := testservice.StartPostgres(t)
	return postgres, set("USHER_DATABASE="+postgres.NewDatabase(t), "USHER_FILES="+t.TempDir())
}

var bothDatabases = map[string]func(*testing.T) option{
	"SQLite":     func(*testing.T) option { return set() },
	"PostgreSQL": func(t *testing.T) option { _, database := onPostgres(t); return database },
}

// outsideWorld starts a sandbox that no kill touches, and returns the settings of a live server that uses it.
func outsideWorld(t *testing.T) (*server, option) {
	t.Helper()
	outside := serve(t, roles("[]"))
	e := get[struct {
		RegistryURL    string `json:"registry_url"`
		RegistryKey    string `json:"registry_key"`
		SCIMURL        string `json:"scim_url"`
		SCIMToken      string `json:"scim_token"`
		WorkspaceURL   string `json:"workspace_url"`
		WorkspaceToken string `json:"workspace_token"`
		SMTPPort       int    `json:"smtp_port"`
	}](outside.client, "/sandbox/endpoints")
	return outside, set("USHER_SANDBOX=false",
		"USHER_VERIFICATION_COMPANIES_HOUSE_URL="+e.RegistryURL, "USHER_VERIFICATION_COMPANIES_HOUSE_API_KEY="+e.RegistryKey,
		"USHER_VERIFICATION_COMPANIES_HOUSE_LIMITS_RATE_PER_SECOND=1000",
		"USHER_PROVISIONING_SCIM_URL="+e.SCIMURL, "USHER_PROVISIONING_SCIM_TOKEN="+e.SCIMToken,
		"USHER_PROVISIONING_WORKSPACE_URL="+e.WorkspaceURL, "USHER_PROVISIONING_WORKSPACE_TOKEN="+e.WorkspaceToken,
		"USHER_COMMUNICATIONS_SMTP_HOST=127.0.0.1", fmt.Sprint("USHER_COMMUNICATIONS_SMTP_PORT=", e.SMTPPort),
		"USHER_COMMUNICATIONS_SMTP_TLS=none", "USHER_COMMUNICATIONS_FROM=team@usher.example")
}

func (c client) fault(service, fault string) {
	c.t.Helper()
	c.send("PUT", "/sandbox/faults/"+service, fault).want(204)
}

func (c client) mend(service string) {
	c.t.Helper()
	c.send("DELETE", "/sandbox/faults/"+service, "").want(204)
}

// caught counts the requests that a service's fault has caught.
func (c client) caught(service string) int {
	c.t.Helper()
	for _, f := range list[fault](c, "/sandbox/faults") {
		if f.Service == service {
			return f.Caught
		}
	}
	return 0
}

func (c client) workspaces() []workspace { return list[workspace](c, "/sandbox/workspaces") }

func (c client) users() []user { return list[user](c, "/sandbox/users") }

// mail returns what clients have been sent.
func (c client) mail() []mail {
	return where(list[mail](c, "/sandbox/mail"), func(m mail) bool { return m.To != "host@sandbox.example" })
}

// provisionedOnce requires one workspace, account and welcome for each of the first n sample companies, and no others.
func (s *server) provisionedOnce(n int) {
	s.t.Helper()
	var (
		workspaces []workspace
		users      []user
	)
	for number := active; number < active+n; number++ {
		workspaces = append(workspaces, workspace{fmt.Sprintf("Sample %d Ltd", number), "active"})
		users = append(users, user{contactOf(number), true})
	}
	assert.ElementsMatch(s.t, workspaces, s.workspaces())
	assert.ElementsMatch(s.t, users, s.users())
	welcomed := map[string]string{} // a mail may repeat, under the same Message-ID
	for _, m := range s.mail() {
		welcomed[m.MessageID] = m.To
	}
	assert.ElementsMatch(s.t, each(users, func(u user) string { return u.Name }), slices.Collect(maps.Values(welcomed)))
}

// outlet is the other end of a webhook for alerts, pages or notices. It keeps each body that it takes, on a line.
type outlet struct {
	t       *testing.T
	url     string
	bodies  output
	down    atomic.Bool
	refused atomic.Int32
}

func newOutlet(t *testing.T) *outlet {
	o := &outlet{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if o.down.Load() {
			o.refused.Add(1)
			w.WriteHeader(http.StatusNotFound)
			return
		}
		if body, err := io.ReadAll(r.Body); err == nil && r.Method == http.MethodPost {
			_, _ = o.bodies.Write(append(body, '\n'))
		}
		w.WriteHeader(http.StatusAccepted)
	}))
	t.Cleanup(server.Close)
	o.url = server.URL
	return o
}

// getsAlerts is an option.
func (o *outlet) getsAlerts(s *server) { set("USHER_ALERTS_WEBHOOK_URL=" + o.url)(s) }

// alert is one of Usher's, or an event for PagerDuty.
type alert struct {
	ID, Kind, Status, Role, Text string
	OnboardingID                 string `json:"onboarding_id"`
	Action                       string `json:"event_action"`
	DedupKey                     string `json:"dedup_key"`
}

// await returns the alerts of one kind, once there are n. PagerDuty's have no kind.
func (o *outlet) await(kind string, n int) (found []alert) {
	o.t.Helper()
	await(o.t, strconv.Itoa(n)+" alerts "+kind, func() bool {
		found = where(parseLines[alert](o.t, o.bodies.String()), func(a alert) bool { return a.Kind == kind })
		return len(found) >= n
	})
	return found
}
