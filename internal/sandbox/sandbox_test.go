package sandbox_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/smtp"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/sandbox"
)

type box struct {
	*sandbox.Sandbox
	t testing.TB
}

type answer struct {
	status int
	header http.Header
	body   string
}

func start(t testing.TB, dir string) box {
	s, err := sandbox.Start(dir)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return box{s, t}
}

func send(ctx context.Context, auth, method, target, body string) (answer, error) {
	req, err := http.NewRequestWithContext(ctx, method, target, strings.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	req.Header.Set("Authorization", auth)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return answer{}, err
	}
	defer func() { _ = res.Body.Close() }()
	raw, err := io.ReadAll(res.Body)
	return answer{res.StatusCode, res.Header, string(raw)}, err
}

func (b box) call(auth, method, target, body string) answer {
	a, err := send(b.t.Context(), auth, method, target, body)
	require.NoError(b.t, err)
	return a
}

func (b box) company(number string) answer {
	auth := "Basic " + base64.StdEncoding.EncodeToString([]byte(b.Endpoints().RegistryKey+":"))
	return b.call(auth, "GET", b.Endpoints().RegistryURL+"/company/"+number, "")
}

func (b box) scim(method, path, body string) answer {
	return b.call("Bearer "+b.Endpoints().SCIMToken, method, b.Endpoints().SCIMURL+path, body)
}

func (b box) addUser(name, externalID string) answer {
	return b.scim("POST", "/Users", fmt.Sprintf(
		`{"schemas":["urn:ietf:params:scim:schemas:core:2.0:User"],"userName":%q,"externalId":%q,"active":true}`, name, externalID))
}

func (b box) findUsers(filter string) answer {
	return b.scim("GET", "/Users?filter="+url.QueryEscape(filter), "")
}

func (b box) workspace(method, path, body string) answer {
	return b.call("Bearer "+b.Endpoints().WorkspaceToken, method, b.Endpoints().WorkspaceURL+path, body)
}

func (b box) addWorkspace(key string) answer {
	return b.workspace("POST", "/workspaces", fmt.Sprintf(`{"key":%q,"name":"Sample Ltd","status":"suspended"}`, key))
}

func (b box) sendMail() error {
	return smtp.SendMail(net.JoinHostPort(b.Endpoints().SMTPHost, strconv.Itoa(b.Endpoints().SMTPPort)), nil,
		"team@vendor.example", []string{"ada@sample.example"}, []byte("Message-ID: <1@vendor.example>\r\n"+
			"Subject: =?utf-8?q?Gr=C3=BC=C3=9Fe?=\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\nZo=C3=AB\r\n"))
}

func (b box) admin(method, path, body string) answer {
	w := httptest.NewRecorder()
	b.Handler().ServeHTTP(w, httptest.NewRequest(method, path, strings.NewReader(body)))
	return answer{w.Code, w.Header(), w.Body.String()}
}

func TestRegistryKnowsTheSampleNumbers(t *testing.T) {
	b := start(t, t.TempDir())
	for number, status := range map[string]string{"90000000": "active", "98999999": "active", "99000000": "dissolved", "99999999": "dissolved"} {
		assert.Contains(t, b.company(number).body,
			fmt.Sprintf(`"company_name":"Sample %s Ltd","company_number":%q,"company_status":%q`, number, number, status))
	}
	assert.Contains(t, b.company("90000000/officers").body, `"name":"OKAFOR, Ada"`)
	assert.JSONEq(t, `{"items":[],"start_index":0,"total_results":0}`, b.company("90000000/persons-with-significant-control").body)
	for _, number := range []string{"89999999", "900000000", "090000000", "SC900000", "+9000000"} {
		assert.Equal(t, 404, b.company(number).status, number)
	}
}

func TestServersNeedTheirCredentials(t *testing.T) {
	b := start(t, t.TempDir())
	e := b.Endpoints()
	for _, target := range []string{e.RegistryURL + "/company/90000001", e.SCIMURL + "/Users", e.WorkspaceURL + "/workspaces"} {
		assert.Equal(t, 401, b.call("Bearer wrong", "GET", target, "").status, target)
	}
}

func TestSCIMUsers(t *testing.T) {
	b := start(t, t.TempDir())
	require.Equal(t, 201, b.addUser(`Zoë"\@sample.example`, "key-1").status)
	require.Equal(t, 201, b.addUser("bo@sample.example", "key-2").status)
	assert.Equal(t, 409, b.addUser("BO@sample.example", "key-3").status)

	assert.Contains(t, b.findUsers(`userName eq "zoë\"\\@sample.example"`).body, `"externalId":"key-1"`)
	assert.Contains(t, b.findUsers(`externalId eq "key-2"`).body, `"userName":"bo@sample.example"`)
	assert.Contains(t, b.findUsers(`externalId eq "KEY-2"`).body, `"totalResults":0`)
	assert.Equal(t, 400, b.findUsers(`userName co "bo"`).status)
	assert.NotContains(t, b.scim("GET", "/Users?startIndex=2", "").body, "key-1")

	const patch = `{"schemas":["urn:ietf:params:scim:api:messages:2.0:PatchOp"],"Operations":[%s]}`
	b.scim("PATCH", "/Users/2", fmt.Sprintf(patch, `{"op":"replace","path":"active","value":false}`))
	assert.Contains(t, b.scim("GET", "/Users/2", "").body, `"active":false`)
	b.scim("PATCH", "/Users/2", fmt.Sprintf(patch, `{"op":"replace","value":{"active":true,"userName":"cy@sample.example"}}`))
	assert.Contains(t, b.findUsers(`userName eq "bo@sample.example"`).body, `"totalResults":0`)

	assert.Equal(t, 204, b.scim("DELETE", "/Users/1", "").status)
	assert.Equal(t, 404, b.scim("GET", "/Users/1", "").status)
	assert.Contains(t, b.findUsers(`externalId eq "key-1"`).body, `"totalResults":0`)
	assert.JSONEq(t, `{"items":[{"id":"2","user_name":"cy@sample.example","external_id":"key-2","display_name":"","active":true}],"next":""}`,
		b.admin("GET", "/sandbox/users", "").body)
}

func TestWorkspaces(t *testing.T) {
	b := start(t, t.TempDir())
	require.Equal(t, 201, b.addWorkspace("k").status)
	assert.Equal(t, 409, b.addWorkspace("k").status)
	assert.Equal(t, 422, b.addWorkspace("").status)
	assert.Equal(t, 422, b.workspace("PATCH", "/workspaces/1", `{"status":"asleep"}`).status)
	assert.Contains(t, b.workspace("GET", "/workspaces?key=k", "").body, `"status":"suspended"`)
	assert.Equal(t, 200, b.workspace("PATCH", "/workspaces/1", `{"status":"active"}`).status)
	assert.Contains(t, b.admin("GET", "/sandbox/workspaces", "").body, `"key":"k","name":"Sample Ltd","status":"active"`)
	assert.Equal(t, 204, b.workspace("DELETE", "/workspaces/1", "").status)
	assert.Equal(t, 404, b.workspace("DELETE", "/workspaces/1", "").status)
	assert.JSONEq(t, `{"items":[],"next":""}`, b.admin("GET", "/sandbox/workspaces", "").body)
}

func TestMailReceivedTwiceIsListedTwice(t *testing.T) {
	b := start(t, t.TempDir())
	require.NoError(t, b.sendMail())
	require.NoError(t, b.sendMail())
	assert.Equal(t, 2, strings.Count(b.admin("GET", "/sandbox/mail", "").body,
		`"to":"ada@sample.example","message_id":"<1@vendor.example>","subject":"Grüße","text":"Zoë\n"`))
}

func TestListsPage(t *testing.T) {
	b := start(t, t.TempDir())
	for _, key := range []string{"a", "b", "c", "d", "e", "f"} {
		b.addWorkspace(key)
	}
	b.workspace("DELETE", "/workspaces/3", "")
	b.workspace("DELETE", "/workspaces/6", "")
	var page struct {
		Items []sandbox.Workspace
		Next  string
	}
	for _, want := range []string{"ab", "de"} {
		require.NoError(t, json.Unmarshal([]byte(b.admin("GET", "/sandbox/workspaces?limit=2&after="+page.Next, "").body), &page))
		require.Len(t, page.Items, 2)
		assert.Equal(t, want, page.Items[0].Key+page.Items[1].Key)
	}
	assert.Empty(t, page.Next)
}

func TestWhatWasAcknowledgedSurvivesAKill(t *testing.T) {
	dir := t.TempDir()
	first := start(t, dir)
	first.addWorkspace("gone")
	first.addWorkspace("kept")
	first.workspace("DELETE", "/workspaces/1", "")
	first.addUser("ada@sample.example", "key")
	require.NoError(t, first.sendMail())

	// The first sandbox is left open, so it flushes nothing, and its last write is torn.
	path := filepath.Join(dir, "workspaces.jsonl")
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, append(whole, `{"id":3,"row":{"name":"`+strings.Repeat("x", 500)...), 0o600))

	second := start(t, dir)
	assert.Equal(t, first.Mail(), second.Mail())
	assert.Equal(t, 409, second.addUser("ada@sample.example", "key").status)
	assert.Equal(t, 409, second.addWorkspace("kept").status)
	assert.Equal(t, 201, second.addWorkspace("new").status)
	require.Len(t, second.Workspaces(), 2)
	assert.Equal(t, second.Workspaces(), start(t, dir).Workspaces())
}

func TestDamageIsNamed(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "users.jsonl"), []byte("{\n"), 0o600))
	_, err := sandbox.Start(dir)
	assert.ErrorContains(t, err, "users.jsonl: line 1 is damaged")
}

func TestFaultCatchesWhatItNames(t *testing.T) {
	b := start(t, t.TempDir())
	require.Equal(t, 204, b.admin("PUT", "/sandbox/faults/workspace", `{"status":429,"count":2,"skip":1,"retry_after":7,"method":"post"}`).status)
	assert.Equal(t, 201, b.addWorkspace("a").status)
	assert.Equal(t, 200, b.workspace("GET", "/workspaces?key=a", "").status)
	assert.Equal(t, "7", b.addWorkspace("b").header.Get("Retry-After"))
	assert.Equal(t, 429, b.addWorkspace("b").status)
	assert.Equal(t, 201, b.addWorkspace("b").status)
	assert.JSONEq(t, `{"items":[{"service":"workspace","status":429,"count":2,"skip":1,"retry_after":7,"method":"POST","caught":2}],"next":""}`,
		b.admin("GET", "/sandbox/faults", "").body)

	b.admin("PUT", "/sandbox/faults/registry", `{"status":502}`)
	assert.Equal(t, 502, b.company("90000001").status)
	assert.Equal(t, 502, b.company("90000001").status)
	assert.Equal(t, 204, b.admin("DELETE", "/sandbox/faults/registry", "").status)
	assert.Equal(t, 200, b.company("90000001").status)
}

func TestFaultBeforeAndAfterActing(t *testing.T) {
	b := start(t, t.TempDir())
	for kept, afterActing := range []bool{false, true} {
		require.NoError(t, b.SetFault(sandbox.ServiceSCIM, sandbox.Fault{Status: 500, AfterActing: afterActing}))
		require.NoError(t, b.SetFault(sandbox.ServiceSMTP, sandbox.Fault{Status: 451, AfterActing: afterActing}))
		assert.Equal(t, 500, b.addUser("ada@sample.example", "key").status)
		var refusal *textproto.Error
		require.ErrorAs(t, b.sendMail(), &refusal)
		assert.Equal(t, 451, refusal.Code)
		assert.Len(t, b.Users(), kept)
		assert.Len(t, b.Mail(), kept)
	}
}

// inFlight starts a creation that a delay holds, and returns once the fault has caught it.
func (b box) inFlight(ctx context.Context, delayMS int) <-chan error {
	require.NoError(b.t, b.SetFault(sandbox.ServiceWorkspace, sandbox.Fault{DelayMS: delayMS}))
	done := make(chan error, 1)
	go func() {
		_, err := send(ctx, "Bearer "+b.Endpoints().WorkspaceToken, "POST", b.Endpoints().WorkspaceURL+"/workspaces",
			`{"key":"k","name":"Sample Ltd","status":"suspended"}`)
		done <- err
	}()
	require.Eventually(b.t, func() bool { return b.Faults()[0].Caught == 1 }, time.Minute, time.Millisecond)
	return done
}

func TestDelayedRequestIsActedOnAfterItsClientHasGone(t *testing.T) {
	b := start(t, t.TempDir())
	ctx, leave := context.WithCancel(t.Context())
	done := b.inFlight(ctx, 200)
	leave()
	<-done
	assert.Eventually(t, func() bool { return len(b.Workspaces()) == 1 }, time.Minute, time.Millisecond)
}

func TestCloseDropsADelayedRequest(t *testing.T) {
	b := start(t, t.TempDir())
	done := b.inFlight(t.Context(), 600_000)
	require.NoError(t, b.Close())
	require.Error(t, <-done)
	assert.Empty(t, b.Workspaces())
}

func TestBadRequestsGetAProblemThatNamesTheField(t *testing.T) {
	b := start(t, t.TempDir())
	for _, c := range []struct {
		method, path, body string
		status             int
		names              string
	}{
		{"GET", "mail?limit=1001", "", 422, "limit"},
		{"GET", "mail?after=-1", "", 422, "after"},
		{"GET", "nothing", "", 404, "/sandbox/mail"},
		{"PUT", "faults/ftp", `{"status":500}`, 404, "service"},
		{"DELETE", "faults/ftp", "", 404, "service"},
		{"PUT", "faults/scim", `{}`, 422, "status"},
		{"PUT", "faults/scim", `{"status":200}`, 422, "status"},
		{"PUT", "faults/scim", `{"status":"500"}`, 422, "status"},
		{"PUT", "faults/scim", `{"delay":5}`, 422, "delay"},
		{"PUT", "faults/scim", `{"status":500,"count":-1}`, 422, "count"},
		{"PUT", "faults/smtp", `{"status":451,"method":"POST"}`, 422, "method"},
		{"PUT", "faults/scim", `{`, 400, "JSON"},
		{"PUT", "faults/scim", `{"method":"` + strings.Repeat("x", 1<<20), 413, "larger"},
	} {
		a := b.admin(c.method, "/sandbox/"+c.path, c.body)
		assert.Equal(t, c.status, a.status, a.body)
		assert.Equal(t, "application/problem+json", a.header.Get("Content-Type"))
		assert.Contains(t, a.body, c.names)
	}
	assert.Empty(t, b.Faults())
}

func BenchmarkUserLookUp(b *testing.B) {
	for _, users := range []int{10, 10_000} {
		b.Run(strconv.Itoa(users), func(b *testing.B) {
			s := start(b, b.TempDir())
			for i := range users {
				s.addUser(fmt.Sprintf("user-%d@sample.example", i), "")
			}
			for b.Loop() {
				s.findUsers(`userName eq "user-9@sample.example"`)
			}
		})
	}
}
