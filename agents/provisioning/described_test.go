package provisioning_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/provisioning"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/guard"
)

func TestTheInHouseExample(t *testing.T) {
	v := newVendor(t)
	r := v.onboard()
	for _, probe := range r.role().Probes {
		require.NoError(t, probe.Run(t.Context()), probe.Name)
	}
	r.run(create)
	assert.Equal(t, []string{"POST /product/tenants"}, writes(v.seen("")), "nothing else is made before approval")
	assert.Equal(t, "https://app.vendor.example/1", r.state.Provisioning.Workspace.URL)

	r.run(grant)
	p := r.state.Provisioning
	assert.Equal(t, map[string]map[string]string{
		"workspace": {"tenant_id": "1"}, "members": {"sign_in_link": "https://app.vendor.example/" + p.Accounts["members"][0].ID},
	}, p.Values)
	assert.Equal(t, onboarding.Active, p.Workspaces["billing"].Status)

	v.seen("")
	r.run(revoke)
	assert.Equal(t, []string{
		"PATCH /people/members/" + p.Accounts["members"][1].ID, "PATCH /people/members/" + p.Accounts["members"][0].ID, "PATCH /product/tenants/1",
	}, writes(v.seen("")))
	assert.Empty(t, r.state.Provisioning.Values["members"])
	r.run(remove)
	assert.Equal(t, onboarding.Removed, r.state.Provisioning.Workspace.Status)
	assert.Equal(t, onboarding.Removed, r.state.Provisioning.Workspaces["billing"].Status)
}

func TestASystemThatIsDownNeitherHoldsUpNorRepeatsTheOthers(t *testing.T) {
	v := newVendor(t)
	r := v.onboard()
	r.run(create)
	v.set(func(w http.ResponseWriter, req *http.Request) bool {
		if !strings.HasPrefix(req.URL.Path, "/billing") {
			return false
		}
		// It hangs until the others have done their work.
		assert.Eventually(t, func() bool { return len(v.held()) == 3 }, time.Minute, time.Millisecond)
		w.WriteHeader(http.StatusBadGateway)
		return true
	})
	skill := r.role().Skills[grant]
	_, err := skill(t.Context(), r.task())
	require.ErrorContains(t, err, "billing answered 502")
	require.ErrorContains(t, err, "Nothing is left to do in: members, workspace")

	v.seen("")
	_, err = r.try(grant)
	require.Error(t, err)
	assert.Empty(t, writes(v.seen("")), "another process only looks")

	v.set(nil)
	var results []agents.Result
	for _, r.part = range []string{"members", onboarding.PartWorkspace} {
		result, err := skill(t.Context(), r.task())
		require.NoError(t, err)
		results = append(results, result)
	}
	assert.Equal(t, []string{"GET /billing/customers", "POST /billing/customers", "GET /billing/customers"}, v.seen(""))
	r.merge(results[0])
	r.merge(results[1])
	assert.Len(t, r.state.Provisioning.Accounts["members"], 2)
	assert.Equal(t, onboarding.Active, r.state.Provisioning.Workspace.Status)
}

func TestOnlyDeferralsDefer(t *testing.T) {
	v := newVendor(t)
	r := v.onboard()
	r.run(create)
	for status, deferred := range map[int]bool{429: true, 500: false, 400: false} {
		v.set(func(w http.ResponseWriter, req *http.Request) bool {
			return answering("GET /billing", 429, "")(w, req) || answering("GET /people", status, "")(w, req)
		})
		_, err := r.try(grant)
		if deferral := new(guard.Deferral); deferred {
			assert.ErrorAs(t, err, &deferral)
		} else {
			assert.NotErrorAs(t, err, &deferral)
			assert.Equal(t, status == 400, r.fail(grant).Permanent)
		}
	}
}

func TestARevokedAccessTokenIsReplaced(t *testing.T) {
	v := newVendor(t)
	r := v.onboard()
	role := r.role()
	require.NoError(t, role.Probes[2].Run(t.Context()))
	v.change(func() { v.tokens++ })
	_, err := role.Skills[create](t.Context(), r.task())
	require.NoError(t, err)
	assert.Len(t, v.seen("/oauth"), 2)

	t.Setenv("PRODUCT_CLIENT_SECRET", "wrong")
	assert.Equal(t, "workspace_unauthorized", r.fail(create).Code)
}

func TestEchoedCredentialsReachNoErrorOrRecord(t *testing.T) {
	const echo = `client-secret/1 client-secret%2F1 people\"key&1 people\"key\u00261 people%22key%261 billing-token-1 access-token-0`
	v := newVendor(t)
	r := v.onboard()
	r.run(create)
	for api, secret := range map[string]string{"product": "client-secret|access-token", "people": `people\S*key`, "billing": "billing-token"} {
		v.set(answering("GET /"+api, 403, echo))
		_, err := r.try(grant)
		require.ErrorContains(t, err, "[hidden]")
		assert.NotRegexp(t, secret, err.Error())
	}
	v.set(nil)
	v.change(func() { v.rows[1].Links["home"] = "https://app.vendor.example/?t=access-token-0" })
	failure := r.fail(grant)
	assert.Equal(t, "workspace_bad_value", failure.Code)
	assert.NotContains(t, failure.Error(), "access-token")
}

func TestJobs(t *testing.T) {
	v := newVendor(t)
	accepted := func(location, body string) func(http.ResponseWriter, *http.Request) bool {
		return func(w http.ResponseWriter, req *http.Request) bool {
			w.Header().Set("Location", location)
			return answering("POST /product", 202, body)(w, req) || answering("GET /product/jobs/a%2Fb", 200, `{"outcome":"failed","why":"no room"}`)(w, req)
		}
	}
	short := []string{"timeout: 40s", "timeout: 20ms"}

	v.set(accepted(v.url+"/billing/jobs/1", ""))
	assert.Equal(t, "workspace_bad_url", v.onboard().fail(create).Code)
	assert.Empty(t, v.seen("/billing"), "credentials go nowhere but beneath the system's URL")

	v.set(accepted("", `{"job": {"id": "a/b"}}`))
	failure := v.onboard("poll: {", `poll: {path: "/jobs/{{reply.job.id}}", `).fail(create)
	assert.True(t, failure.Permanent)
	assert.ErrorContains(t, failure, "no room")

	v.set(accepted("jobs/9", ""))
	failure = v.onboard(short...).fail(create)
	assert.Equal(t, &agents.Error{Code: "workspace_not_shown", Permanent: true, Err: failure.Err}, failure, "another attempt could make another")

	v.set(answering("GET /product/jobs", 200, `{"outcome":"running"}`))
	assert.Equal(t, "workspace_pending", v.onboard(short...).fail(create).Code)
	v.onboard().run(create)
	assert.Equal(t, []string{"tenants Sample Ltd locked"}, v.held())

	v.reset()
	v.set(nil)
	v.seen("")
	v.onboard("status: outcome, done: [succeeded], failed: [failed], ", "").run(create)
	assert.Empty(t, v.seen("/jobs"), "with no job described, the look-up is repeated")
}

func TestDescribedCallsKeepClientTextAsText(t *testing.T) {
	const text = "Müller \"&\" \\ Söhne\",\"state\":\"live {{key}} ${BILLING_TOKEN}"
	const email = `o'neil+a&tenant=2#"/\@sample.example`
	v := newVendor(t)
	r := v.onboard()
	r.state.Intake.Company.Name, r.state.Intake.Users = text, []onboarding.User{{Name: text, Email: email, Role: "superuser"}}
	r.run(create)
	assert.Equal(t, []string{"tenants " + text + " locked"}, v.held())
	r.run(grant)
	assert.Contains(t, v.held(), "members "+text+" "+email+" MEMBER live")
	assert.Empty(t, r.state.Provisioning.Values["members"], "the contact gets nobody else's link")

	v.reset()
	r = v.onboard(`, "*": MEMBER`, "")
	r.run(create)
	assert.Equal(t, "members_unknown_role", r.fail(grant).Code)
}

func TestDescribedAccountsFromBeforeOrRenamed(t *testing.T) {
	v := newVendor(t)
	r := v.onboard()
	r.run(create)
	v.change(func() { v.rows[99] = &row{ID: 99, kind: "members", Tenant: 1, Email: ada, State: "live"} })
	r.run(grant)
	assert.True(t, r.state.Provisioning.Accounts["members"][0].Existing)
	v.change(func() { v.member(bo).Email = "renamed" })
	r.run(revoke, remove)
	assert.Equal(t, []string{"members " + ada + " live", "members " + bo + " renamed MEMBER locked"}, v.held())
}

func TestAValueThatNoReplyGaveGoesToAPerson(t *testing.T) {
	v := newVendor(t)
	r := v.onboard("sign_in_link: links.home", "sign_in_link: links.once")
	r.run(create)
	assert.Regexp(t, `(?s)^In members: .*- sign_in_link$`, r.attest(grant))
	r.run(grant)
}

func TestAFaultyDescriptionNamesItsKey(t *testing.T) {
	v := newVendor(t)
	for _, c := range [][3]string{
		{"${BILLING_TOKEN}", "${USHER_TEST_UNSET}", "billing.token: needs ${USHER_TEST_UNSET}, which is empty"},
		{"/run/secrets/people_api_key", "no-such-file", "members.headers.X-Api-Key: names a file that cannot be read"},
		{"type: users", "type: people", "members.type: give"},
		{"client_id: usher", "", "workspace.oauth.client_id"},
		{"    billing:", "    Billing API:", "cannot name a system"},
		{"{{contact.email}}", "{{contact.mail}}", "billing.calls.create.body: uses {{contact.mail}}"},
		{"{{contact.email}}", "{{user.email}}", "a workspace has no user"},
		{`'{"state": "locked"}'`, `'{state: locked}'`, "calls.suspend.body: is not valid JSON"},
		{"POST /customers", "/customers", "billing.calls.create.request: give a method"},
		{"POST /customers", "POST /customers/{{id}}", "not known until"},
		{`{"ref": "{{key}}", "name"`, `{"name"`, "workspace.calls.create: its path or body"},
		{"fields: {key: ref, name: name}", "", "billing.fields.key"},
		{`remove: {request: "DELETE /customers/{{id}}"}`, "", "an undo needs suspend or remove"},
		{`read: {request: "GET /members/{{id}}"}`, "", "members.calls.read"},
		{`roles: {admin: OWNER, "*": MEMBER}`, "", "members.roles"},
		{"{tenant_id: id}", "{tenant: id}", `no system "workspace" has "tenant_id"`},
		{"type: workspace", "type: workspace\n      after: [billing]", "cannot come after"},
		{"type: users", "type: users\n      after: [members]", "in a circle"},
		{"provisioning:", "provisioning:\n  workspace: {url: https://api.sample.example}", "keep one"},
	} {
		_, err := provisioning.New(v.onboard(c[0], c[1]).config)
		assert.ErrorContains(t, err, c[2])
	}
}
