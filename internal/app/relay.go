package app

import (
	"context"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/api"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/sleep"
)

const (
	relayedHeader = "Usher-Relayed"
	// leaderWait outlasts a takeover.
	leaderWait = 10 * time.Second
	leaderPoll = 50 * time.Millisecond
)

// relayTransport uses no proxy, since replicas reach each other directly.
var relayTransport = &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute}

// needsLeader tells the requests whose answers are in the leading replica's memory: the sandbox, what its agents
// say of themselves, and their queues unless those are in SQS.
func needsLeader(cfg config.Config, r *http.Request) (needed, lesserAnswer bool) {
	switch path := r.URL.Path; {
	case (path == "/v1/agents" || path == "/console/agents") && r.Method == http.MethodGet:
		return true, true
	case strings.HasPrefix(path, "/v1/agents/") && strings.HasSuffix(path, "/next"):
		return cfg.Messages == config.InProcess, false
	default:
		return cfg.Sandbox && strings.HasPrefix(path, "/sandbox/"), false
	}
}

// relay passes those requests to the leader, so that a client may send any request to any replica.
func (e *Engine) relay(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		needed, lesserAnswer := needsLeader(e.cfg, r)
		if !needed {
			next.ServeHTTP(w, r)
			return
		}
		without := func(w http.ResponseWriter, _ *http.Request, _ error) {
			if lesserAnswer {
				next.ServeHTTP(w, r)
			} else {
				api.Unavailable(w, "the replica that dispatches cannot be reached just now: send the same request again")
			}
		}
		address, mine, found := e.awaitLeader(r.Context(), leaderWait)
		target, err := url.Parse(address)
		if !found || !mine && (err != nil || r.Header.Get(relayedHeader) != "") {
			without(w, r, err)
			return
		}
		ctx, release := e.whileLeader(r.Context(), address, mine)
		defer release()
		if mine {
			next.ServeHTTP(w, r.WithContext(ctx))
			return
		}
		(&httputil.ReverseProxy{Transport: relayTransport, ErrorHandler: without, Rewrite: func(p *httputil.ProxyRequest) {
			p.SetURL(target)
			p.Out.Header.Set("X-Forwarded-Proto", p.In.Header.Get("X-Forwarded-Proto")) // the session cookie's name depends on it
			p.Out.Header.Set(relayedHeader, "1")
		}}).ServeHTTP(w, r.WithContext(ctx))
	})
}

// awaitLeader waits until another replica leads, or this one does and has its agents.
func (e *Engine) awaitLeader(ctx context.Context, patience time.Duration) (address string, mine, found bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for ok := true; ok; ok = sleep.For(ctx, leaderPoll) {
		address, mine = e.election.Leader()
		// A lease under this replica's own address is that of the process before this one.
		if mine && e.staffed.Load() || !mine && address != "" && address != e.cfg.Advertise {
			return address, mine, true
		}
	}
	return "", false, false
}

// whileLeader returns a context that ends when the leader changes, so that no request waits on one that is paused.
func (e *Engine) whileLeader(ctx context.Context, address string, mine bool) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer cancel()
		for sleep.For(ctx, 5*leaderPoll) {
			if now, nowMine := e.election.Leader(); now != address || nowMine != mine {
				return
			}
		}
	}()
	return ctx, func() {
		cancel()
		<-done
	}
}
