package provisioning_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/provisioning"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

const (
	create = onboarding.CanCreateWorkspace
	remove = onboarding.CanRemoveWorkspace
	grant  = onboarding.CanGrantAccess
	revoke = onboarding.CanRevokeAccess

	ada = "ada@sample.example"
	bo  = "bo@sample.example"
)

// rig is one onboarding against a sandbox. A test may change its configuration between steps.
type rig struct {
	t        *testing.T
	box      *sandbox.Sandbox
	config   provisioning.Config
	workflow string
	part     string
	state    onboarding.State
}

func newRig(t *testing.T) *rig {
	box, err := sandbox.Start(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, box.Close()) })
	return (&rig{t: t, box: box}).another("wf-1")
}

// another starts an onboarding of the same company, against the same sandbox.
func (r *rig) another(workflow string) *rig {
	next := newOnboarding(r.t, workflow)
	next.box = r.box
	next.connect()
	return next
}

// newOnboarding has no connectors.
func newOnboarding(t *testing.T, workflow string) *rig {
	next := &rig{t: t, workflow: workflow}
	next.state.Intake = &onboarding.Record{Application: onboarding.Application{
		Company: onboarding.Company{Name: "Sample Ltd"},
		Contact: onboarding.Contact{Name: "Ada Okafor", Email: ada},
		Users:   []onboarding.User{{Name: "Ada Okafor", Email: ada, Role: "admin"}, {Email: bo, Role: "member"}},
	}}
	return next
}

func (r *rig) connect() {
	e := r.box.Endpoints()
	r.config = provisioning.Config{
		SCIM:      provisioning.System{URL: e.SCIMURL, Token: e.SCIMToken, Sandbox: true},
		Workspace: provisioning.System{URL: e.WorkspaceURL + "/", Token: e.WorkspaceToken, Sandbox: true},
	}
}

func (r *rig) task() agents.Task {
	snapshot, err := jsonv2.Marshal(r.state, jsonv2.Deterministic(true))
	require.NoError(r.t, err)
	return agents.Task{WorkflowID: r.workflow, Part: r.part, Snapshot: snapshot}
}

func (r *rig) role() agents.Role {
	role, err := provisioning.New(r.config)
	require.NoError(r.t, err)
	return role
}

// try makes one attempt in a new agent, and loses its report.
func (r *rig) try(capability string) (agents.Result, error) {
	return r.role().Skills[capability](r.t.Context(), r.task())
}

// accept makes an attempt and merges its delta into the state.
func (r *rig) accept(capability string) agents.Result {
	r.t.Helper()
	result, err := r.try(capability)
	require.NoError(r.t, err)
	assert.InDelta(r.t, 1, result.Confidence, 0)
	r.merge(result)
	return result
}

func (r *rig) merge(result agents.Result) {
	delta, err := domain.NewState(result.Delta)
	require.NoError(r.t, err)
	merged := domain.State(r.task().Snapshot).Apply(delta)
	r.state = onboarding.State{}
	require.NoError(r.t, jsonv2.Unmarshal(merged, &r.state, jsonv2.RejectUnknownMembers(true)))
}

// correct changes the application as a correction and Intake would, given the addresses that it takes out.
func (r *rig) correct(change func(*onboarding.Application), formerEmails ...string) {
	change(&r.state.Intake.Application)
	if r.state.Corrections == nil {
		r.state.Corrections = map[string]onboarding.Correction{}
	}
	r.state.Corrections[strconv.Itoa(len(r.state.Corrections)+1)] = onboarding.Correction{FormerEmails: formerEmails}
}

// run takes steps that need no person.
func (r *rig) run(capabilities ...string) {
	r.t.Helper()
	for _, capability := range capabilities {
		require.Nil(r.t, r.accept(capability).Manual, capability)
	}
}

// attest takes a step that needs a person, and returns the instructions.
func (r *rig) attest(capability string) string {
	r.t.Helper()
	manual := r.accept(capability).Manual
	require.NotNil(r.t, manual, capability)
	return manual.Text
}

func (r *rig) fail(capability string) *agents.Error {
	r.t.Helper()
	_, err := r.try(capability)
	var failure *agents.Error
	require.ErrorAs(r.t, err, &failure)
	return failure
}

func (r *rig) fault(service string, fault sandbox.Fault) {
	require.NoError(r.t, r.box.SetFault(service, fault))
}

// held describes everything that the servers hold.
func (r *rig) held() (things []string) {
	for _, w := range r.box.Workspaces() {
		things = append(things, w.Name+" "+w.Status)
	}
	for _, u := range r.box.Users() {
		things = append(things, u.UserName+map[bool]string{true: " on", false: " off"}[u.Active])
	}
	return things
}

func (r *rig) accounts() []onboarding.Account { return r.state.Provisioning.Accounts["scim"] }

// administer changes a server behind the agent's back.
func (r *rig) administer(method, path, body string) {
	e := r.box.Endpoints()
	base, token := e.WorkspaceURL, e.WorkspaceToken
	if strings.HasPrefix(path, "/Users") {
		base, token = e.SCIMURL, e.SCIMToken
	}
	req, err := http.NewRequestWithContext(r.t.Context(), method, base+path, strings.NewReader(body))
	require.NoError(r.t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	res, err := http.DefaultClient.Do(req)
	require.NoError(r.t, err)
	require.NoError(r.t, res.Body.Close())
	require.Less(r.t, res.StatusCode, 300)
}

// quirk puts a proxy in front of the server at *base. Requests that the quirk does not answer pass through.
func (r *rig) quirk(base *string, answer func(http.ResponseWriter, *http.Request) bool) {
	target, err := url.Parse(*base)
	require.NoError(r.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if !answer(w, req) {
			proxy.ServeHTTP(w, req)
		}
	}))
	r.t.Cleanup(srv.Close)
	*base = srv.URL
}
