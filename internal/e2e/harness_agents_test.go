package e2e

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var onboardingRoles = []string{"intake", "verification", "provisioning", "communications"}

func roleToken(role string) string { return "token-of-the-role-" + role }

// roleTokens gives the server a token for each role, as a deployment's secrets do.
var roleTokens = set(each(onboardingRoles, func(role string) string {
	return "USHER_AGENTS_TOKENS_" + strings.ToUpper(role) + "=" + roleToken(role)
})...)

// worker starts an agent with the server's settings, less its databases, its files and its tokens.
func (s *server) worker(role string, args ...string) *process {
	s.t.Helper()
	env := slices.DeleteFunc(slices.Clone(s.env), func(variable string) bool {
		return slices.ContainsFunc([]string{"DATA", "EVENTSTORE", "FILES", "ADMIN", "AGENTS_TOKENS"}, func(name string) bool {
			return strings.HasPrefix(variable, "USHER_"+name)
		})
	})
	return spawn(s.t, s.dir, append(env, "USHER_TOKEN="+roleToken(role), "USHER_SERVER="+s.url), program, append([]string{"agent", "--role", role}, args...)...)
}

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

// answerOK returns the address of a server that answers 200 to everything.
func answerOK(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	return server.URL
}
