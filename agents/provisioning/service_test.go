package provisioning_test

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents/provisioning"
	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

// answering is a quirk that gives one answer to the requests whose method and URI begin with prefix.
func answering(prefix string, status int, body string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, req *http.Request) bool {
		if !strings.HasPrefix(req.Method+" "+req.RequestURI, prefix) {
			return false
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
		return true
	}
}

// once lets a quirk see only the first request.
func once(quirk func(http.ResponseWriter, *http.Request) bool) func(http.ResponseWriter, *http.Request) bool {
	var spent atomic.Bool
	return func(w http.ResponseWriter, req *http.Request) bool { return !spent.Swap(true) && quirk(w, req) }
}

func TestRefusalsAreSorted(t *testing.T) {
	r := newRig(t)
	for status, want := range map[int]struct {
		code      string
		permanent bool
	}{
		400: {"refused", true}, 401: {"unauthorized", true}, 403: {"unauthorized", true}, 404: {"bad_url", true},
		422: {"refused", true}, 408: {"unavailable", false}, 409: {"busy", false}, 502: {"unavailable", false},
	} {
		for service, step := range map[string]string{sandbox.ServiceWorkspace: create, sandbox.ServiceSCIM: grant} {
			r.fault(service, sandbox.Fault{Status: status, Method: "POST"})
			failure := r.fail(step)
			assert.Equal(t, service+"_"+want.code, failure.Code)
			assert.Equal(t, want.permanent, failure.Permanent, status)
		}
	}
}

func TestRateLimitsAndOpenBreakersDefer(t *testing.T) {
	r := newRig(t)
	r.fault(sandbox.ServiceSCIM, sandbox.Fault{Status: 429, RetryAfter: 60})
	var deferral *guard.Deferral
	require.ErrorAs(t, r.fail(grant), &deferral)
	assert.Equal(t, guard.RateLimited, deferral.Code)

	r.config.Workspace.Limits.BreakerFailures = 1
	r.fault(sandbox.ServiceWorkspace, sandbox.Fault{Status: 500})
	role := r.role()
	_, err := role.Skills[create](t.Context(), r.task())
	require.ErrorContains(t, err, "500")
	_, err = role.Skills[create](t.Context(), r.task())
	require.ErrorAs(t, err, &deferral)
	assert.Equal(t, guard.BreakerOpen, deferral.Code)
	assert.Equal(t, "scim closed", role.Breakers()[0].Service+" "+role.Breakers()[0].State)
	assert.Equal(t, "workspace open", role.Breakers()[1].Service+" "+role.Breakers()[1].State)
}

func TestTimeOutSpendsTheAttempt(t *testing.T) {
	r := newRig(t)
	r.config.Workspace.Limits.Timeout = 20 * time.Millisecond
	r.fault(sandbox.ServiceWorkspace, sandbox.Fault{DelayMS: 600_000})
	assert.False(t, r.fail(create).Permanent)
}

func TestConflictAfterAnEmptyLookUpAdoptsOurOwn(t *testing.T) {
	r := newRig(t)
	r.run(create, grant)
	r.state.Provisioning = nil
	r.quirk(&r.config.Workspace.URL, once(answering("GET", 200, `{"items":[]}`)))
	r.quirk(&r.config.SCIM.URL, once(answering("GET", 200, `{"totalResults":0}`)))
	r.run(create, grant)
	assert.Equal(t, heldAfter[grant], r.held())
	assert.False(t, r.accounts()[0].Existing)
}

func TestChangesThatAServiceIgnoresAreNotReported(t *testing.T) {
	r := newRig(t)
	r.run(create, grant)
	r.quirk(&r.config.SCIM.URL, answering("PATCH", 204, ""))
	assert.Equal(t, "scim_not_applied", r.fail(revoke).Code)
	r.quirk(&r.config.Workspace.URL, answering("DELETE", 204, ""))
	assert.Equal(t, "workspace_not_applied", r.fail(remove).Code)

	r = newRig(t)
	r.run(create)
	r.quirk(&r.config.Workspace.URL, answering("PATCH", 200, `{"id":"1","key":"usher-wf-1","status":"suspended"}`))
	assert.Equal(t, "workspace_not_applied", r.fail(grant).Code)
}

func TestSCIMDialects(t *testing.T) {
	r := newRig(t)
	r.quirk(&r.config.SCIM.URL, answering("GET /Users?filter=userName", 404, ""))
	r.run(create, grant)
	r.quirk(&r.config.SCIM.URL, answering("GET /Users/1", 200, `{"id":"1","userName":"ada","active":"False"}`))
	r.run(revoke)
	assert.Equal(t, []string{"Sample Ltd suspended", ada + " on", bo + " off"}, r.held(), `"False" needs no change`)

	r = newRig(t)
	r.quirk(&r.config.SCIM.URL, answering("GET /Users?filter=externalId", 400, ""))
	assert.JSONEq(t, `{}`, string(r.accept(revoke).Delta))
}

func TestAServiceThatIgnoresTheQueryGivesAwayNothing(t *testing.T) {
	r := newRig(t)
	r.run(create, grant)
	other := r.another("wf-2")
	other.quirk(&other.config.Workspace.URL, answering("GET", 200, `{"items":[{"id":"1","key":"usher-wf-1","status":"active"}]}`))
	other.quirk(&other.config.SCIM.URL, answering("GET", 200, `{"totalResults":1,"Resources":[{"id":"1","userName":"cy","active":true}]}`))
	other.run(revoke, remove)
	assert.Equal(t, heldAfter[grant], r.held())
}

func TestAWrongURLIsNotAFinishedUndo(t *testing.T) {
	r := newRig(t)
	r.run(create, grant)
	r.config.SCIM.URL += "/wrong"
	assert.Equal(t, "scim_bad_url", r.fail(revoke).Code)
	r.config.Workspace.URL += "wrong"
	assert.Equal(t, "workspace_bad_url", r.fail(remove).Code)
	for _, body := range []string{"<html>Sign in</html>", "{}"} {
		r.quirk(&r.config.Workspace.URL, answering("GET", 200, body))
		assert.Equal(t, "workspace_bad_reply", r.fail(remove).Code)
	}
}

func TestSecretsStayOutOfErrors(t *testing.T) {
	r := newRig(t)
	r.config.SCIM.Token = "top/secret\n"
	r.quirk(&r.config.SCIM.URL, answering("GET", 401, `bad token top/secret, top\/secret or top%2Fsecret`))
	failure := r.fail(grant)
	assert.ErrorContains(t, failure, "provisioning.scim.token")
	assert.NotContains(t, failure.Error(), "secret")

	for _, address := range []string{"https://secret@id.example", "https://id.example?key=secret", "secret.example", "ftp://secret.example", "http://secret:x"} {
		_, err := provisioning.New(provisioning.Config{SCIM: provisioning.System{URL: address}})
		require.ErrorContains(t, err, "provisioning.scim.url")
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestSnapshotWithoutIntakeIsPermanent(t *testing.T) {
	r := newRig(t)
	r.state.Intake = nil
	assert.True(t, r.fail(create).Permanent)
}
