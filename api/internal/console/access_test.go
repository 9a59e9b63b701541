package console_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/api/internal/console"
	"github.com/usher-onboarding/usher/internal/access"
)

const (
	anyone   = "none agent submitter auditor reviewer admin"
	staff    = "submitter auditor reviewer admin"
	senders  = "submitter reviewer admin"
	readers  = "auditor reviewer admin"
	deciders = "reviewer admin"
	admins   = "admin"
)

// allowed says who gets through each route. It is written out, so that a change of a permission shows here.
var allowed = map[string]string{
	"GET /sign-in": anyone, "GET /assets/{name}": anyone,
	"GET ": staff, "GET /kpis": staff, "GET /agents": staff,
	"GET /new": senders, "POST /new": senders, "GET /import": senders, "POST /import": senders, "GET /upload": senders, "POST /upload": senders,

	"GET /reviews": readers, "GET /reviews/{id}": readers, "GET /inbox/{id}": readers, "GET /inbox/{id}/file": readers,
	"GET /onboardings": readers, "GET /onboardings/{id}": readers, "GET /onboardings/{id}/timeline": readers, "GET /onboardings/{id}/state": readers,
	"GET /onboardings/{id}/replies/{file}": readers, "GET /onboardings/{id}/evidence": readers, "GET /clients": readers, "GET /clients/{id}": readers,
	"GET /documents": readers, "GET /documents/{id}": readers, "GET /documents/{id}/view": readers, "GET /documents/{id}/file": readers,
	"GET /dead-letters": readers, "GET /dead-letters/{id}": readers, "GET /audit": readers, "GET /audit/export": readers,

	"POST /reviews": deciders, "POST /reviews/{id}/decide": deciders, "POST /reviews/{id}/assign": deciders, "GET /reviews/{id}/draft": deciders,
	"POST /inbox/{id}/join": deciders, "POST /inbox/{id}/start": deciders, "POST /inbox/{id}/close": deciders,
	"POST /onboardings": deciders, "POST /onboardings/{id}/cancel": deciders, "POST /onboardings/{id}/kickoff": deciders,
	"POST /onboardings/{id}/documents": deciders, "GET /onboardings/{id}/correct": deciders, "POST /onboardings/{id}/correct": deciders,
	"GET /onboardings/{id}/link": deciders, "POST /clients/{id}/notes": deciders, "POST /dead-letters/{id}/retry": deciders,

	"GET /erasure/{id}": admins, "POST /erasure/{id}/hold": admins, "POST /erasure/{id}/release": admins, "POST /erasure/{id}/erase": admins,
}

func TestEveryRouteWithEveryRole(t *testing.T) {
	t.Parallel()
	s := serve(t, quickPolicy, withoutPDFs)
	c := s.stage()
	_, deadLetter := s.failing()
	client := string(s.onboarding(c.Sanctions).ClientID)
	ids := map[string]string{
		"reviews": string(s.reviewOf(c.Sanctions).ID), "onboardings": string(c.Sanctions), "inbox": string(c.Inbox), "documents": string(c.Invoice),
		"clients": client, "erasure": client, "dead-letters": string(deadLetter),
	}
	people := map[string]person{"none": {s, ""}}
	for _, role := range []access.Role{access.Agent, access.Submitter, access.Auditor, access.Reviewer, access.Admin} {
		people[string(role)] = s.hire("Sample "+string(role), role)
	}
	routes, patterns := console.Routes(), http.NewServeMux()
	require.Len(t, routes, len(allowed))
	for _, route := range routes {
		patterns.Handle(route.Method+" "+route.Path, http.NotFoundHandler())
	}
	may := func(role, method, address string) bool {
		_, pattern := patterns.Handler(&http.Request{Method: strings.ToUpper(method), URL: must(url.Parse(address))(t)})
		return slices.Contains(strings.Fields(allowed[strings.Replace(pattern, console.Root, "", 1)]), role)
	}
	for _, route := range routes {
		section := strings.Split(route.Path+"/", "/")[2]
		path := strings.NewReplacer("{id}", ids[section], "{name}", "console.css", "{file}", "none").Replace(route.Path)
		for role, p := range people {
			// An empty form is refused after the check of its sender, and so changes nothing.
			got, about := p.send(route.Method, path, "application/x-www-form-urlencoded", nil), fmt.Sprintf("%s %s as %s", route.Method, route.Path, role)
			toSignIn := strings.HasPrefix(got.header.Get("Location"), "/console/sign-in")
			switch {
			case may(role, route.Method, path) && route.Method == http.MethodPost:
				assert.Contains(t, []int{http.StatusUnprocessableEntity, http.StatusBadRequest}, got.status, about)
			case may(role, route.Method, path):
				absent := strings.HasSuffix(path, "/draft") || strings.HasSuffix(path, "/none")
				assert.True(t, got.status == http.StatusOK || got.status == http.StatusSeeOther && section == "sign-in" || got.status == http.StatusNotFound && absent, "%s: %d", about, got.status)
			case role == "none" || role == "agent":
				assert.True(t, toSignIn, about)
			default:
				assert.Equal(t, http.StatusForbidden, got.status, about)
			}
			assert.Contains(t, got.header.Get("Content-Security-Policy"), "default-src 'none'", about)
			assert.NotContains(t, got.header.Get("Content-Security-Policy"), "unsafe", about)
			if !strings.Contains(readers, role) {
				assert.NotContains(t, got.body, "Sample 900", about)
			}
			if !strings.HasPrefix(got.header.Get("Content-Type"), "text/html") {
				continue
			}
			for _, n := range got.elements("*") {
				for _, a := range n.Attr {
					assert.False(t, a.Key == "style" || strings.HasPrefix(a.Key, "on"), "%s has the attribute %s", about, a.Key)
					if (a.Key == "href" || a.Key == "action") && strings.HasPrefix(a.Val, console.Root) && role != "none" && role != "agent" {
						method := cmp.Or(attribute(n, "method"), "get")
						assert.True(t, may(role, method, a.Val), "%s offers %s %s", about, method, a.Val)
					}
				}
				assert.False(t, n.Data == "style" || n.Data == "script" && n.FirstChild != nil, "%s has an inline %s", about, n.Data)
			}
		}
	}
	assert.Equal(t, "/console/sign-in?next="+url.QueryEscape("/console/reviews/x?file=y"), people["none"].get("/console/reviews/x?file=y").header.Get("Location"))
	assert.Equal(t, "/console/kpis", s.admin.get("/console/sign-in?next=/console/kpis").header.Get("Location"))
	assert.Equal(t, "/console", s.admin.get("/console/sign-in?next=//elsewhere.example").header.Get("Location"))
	assert.Equal(t, "/console/reviews/x", s.admin.get("/console/reviews/x/decide").header.Get("Location"))
	assert.Equal(t, "/console", people["none"].get("/").header.Get("Location"))
}
