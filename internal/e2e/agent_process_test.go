package e2e

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// relay is an address that outlives the process behind it, so that no test calls a port that has been given up.
type relay struct {
	url    string
	target atomic.Pointer[url.URL]

	mu sync.Mutex
	// misses holds the time of each request that has failed since the last that got through.
	misses []time.Time
}

// newRelay returns a relay that answers 200 by itself until it is pointed elsewhere.
func newRelay(t *testing.T) *relay {
	r := &relay{}
	front := httptest.NewServer(r)
	t.Cleanup(front.Close)
	r.url = front.URL
	r.point(answerOK(t))
	return r
}

func (r *relay) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	through := false
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.misses = append(r.misses, time.Now()); through {
			r.misses = nil
		}
	}()
	target := r.target.Load()
	if target == nil {
		panic(http.ErrAbortHandler)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, proxy.ErrorLog = web.Transport, log.New(io.Discard, "", 0)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	proxy.ServeHTTP(w, req)
	through = true
}

func (r *relay) missesBefore(moment time.Time) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(where(r.misses, moment.After))
}

func (r *relay) point(address string) {
	r.target.Store(&url.URL{Scheme: "http", Host: strings.TrimPrefix(address, "http://")})
}

func (r *relay) cut() { r.target.Store(nil) }

// agentProcess is `usher agent`, with the relay through which the server checks its health.
type agentProcess struct {
	*process
	health *relay
}

func (s *server) startAgent(serverURL, role, id string) agentProcess {
	s.t.Helper()
	a, token := agentProcess{health: newRelay(s.t)}, s.newToken(id, "--agent-role", role)
	a.process = spawn(s.t, s.t.TempDir(), []string{"USHER_TOKEN=" + token}, program,
		"agent", "--role", role, "--id", id, "--server", serverURL, "--health-url", a.health.url+"/health")
	a.health.point(a.logged(`listen=(\S+) `))
	return a
}

func (c client) awaitAgent(id, status string) {
	c.t.Helper()
	await(c.t, id+" to be "+status, func() bool {
		return len(where(list[agent](c, "/v1/agents"), func(a agent) bool { return a.ID == id && a.Status == status })) > 0
	})
}

// life returns the stages that the audit log holds for an agent.
func (c client) life(id string) (stages []string) {
	for _, e := range list[entry](c, "/v1/audit") {
		if stage, ok := strings.CutPrefix(e.Decision, "AGENT_"); ok && e.Agent == id {
			stages = append(stages, stage)
		}
	}
	return stages
}

func TestEveryRoleRunsAsItsOwnProcess(t *testing.T) {
	t.Parallel()
	s := serve(t, roles("[]"))
	id := s.apply(application(active))
	for _, role := range []string{"intake", "verification", "provisioning", "communications"} {
		p := spawn(t, t.TempDir(), []string{"USHER_TOKEN=" + s.agentToken(role), "USHER_SERVER=" + s.url}, program, "agent", "--role", role)
		health := client{t: t, url: p.logged(`health_url=(\S+)/health`)}
		assert.Contains(t, health.send("GET", "/health", "").want(200).body, `"executing"`)
	}
	s.awaitStatus(id, "completed")
	s.provisionedOnce(1)
	assert.Len(t, list[agent](s.client, "/v1/agents"), 4)
	s.mustRun("replay", id)
}

func TestKilledAgentFailsThreeChecksAndItsTaskCostsNoAttempt(t *testing.T) {
	t.Parallel()
	alerts, alerted := webhook(t)
	// With no retries, one attempt spent would be a dead letter.
	s := serve(t, alerts, noProvisioning, policy("retry_delays: []"), set("USHER_AGENTS_HEALTH_INTERVAL=500ms"))
	first := s.startAgent(s.url, "provisioning", "first")
	s.fault("workspace", `{"delay_ms": 600000, "count": 1}`)
	id := s.apply(application(active))
	s.awaitAgent("first", "EXECUTING")
	await(t, "the call to be under way", func() bool { return s.caught("workspace") == 1 })

	first.health.cut()
	first.kill()
	s.startAgent(s.url, "provisioning", "second")
	s.awaitStatus(id, "completed")

	assert.Equal(t, 3, first.health.missesBefore(s.audit("", "AGENT_FAILED")[0].Time))
	assert.Equal(t, []string{"PROVISIONING", "REGISTERING", "IDLE", "FAILED", "DRAINING", "TERMINATED"}, s.life("first"))
	assert.Equal(t, []string{"agent_lost"}, each(s.audit(id, "EXPIRE"), reasonOf))
	assert.Equal(t, []string{"first", "second"}, each(s.dispatches(id, "create_workspace"), func(e entry) string { return e.Agent }))
	assert.Empty(t, s.rungs(id))
	assert.Contains(t, alerted("agent_failed").Text, "first")
	s.provisionedOnce(1)
}

func TestAgentFinishesItsTaskOnSIGTERM(t *testing.T) {
	t.Parallel()
	s := serve(t, noProvisioning)
	a := s.startAgent(s.url, "provisioning", "leaver")
	s.fault("workspace", `{"method": "POST", "delay_ms": 2000}`)
	id := s.apply(application(dissolved))
	await(t, "the creation to be under way", func() bool { return s.caught("workspace") == 1 })
	a.terminate()

	assert.Zero(t, a.wait())
	assert.NotRegexp(t, "level=(WARN|ERROR)", a.stderr.String())
	assert.Equal(t, []string{"PROVISIONING", "REGISTERING", "IDLE", "DRAINING", "TERMINATED"}, s.life("leaver"))
	created := s.onboarding(id).step("create_workspace")
	assert.Equal(t, "completed", created.Status)
	assert.Equal(t, 1, created.Attempts)
}

func TestAgentOutlastsTheServerAndStopsWithItsToken(t *testing.T) {
	t.Parallel()
	s := serve(t, roles("verification,provisioning,communications"))
	front := newRelay(t)
	front.point(s.url)
	a := s.startAgent(front.url, "intake", "stayer")
	s.awaitStatus(s.apply(application(active)), "completed")

	front.cut()
	s.crash()
	a.logged("the server cannot be reached")
	id := s.apply(application(active + 1))
	front.point(s.url)
	s.awaitStatus(id, "completed")
	assert.Equal(t, []string{"PROVISIONING", "REGISTERING", "IDLE"}, s.life("stayer"))

	s.mustRun("token", "revoke", "stayer")
	assert.Equal(t, 1, a.wait())
	assert.Contains(t, a.stderr.String(), "token")
}

func TestAgentThatWasGivenUpRegistersAgain(t *testing.T) {
	t.Parallel()
	s := serve(t, roles("verification,provisioning,communications"), set("USHER_AGENTS_HEALTH_INTERVAL=300ms"))
	a := s.startAgent(s.url, "intake", "unreachable")
	s.awaitAgent("unreachable", "IDLE")
	address := a.health.target.Swap(nil)
	s.awaitAudit("", "AGENT_FAILED")
	a.health.target.Store(address)

	id := s.apply(application(active))
	s.awaitStatus(id, "completed")
	require.Greater(t, len(s.life("unreachable")), 6)
}
