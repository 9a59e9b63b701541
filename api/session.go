package api

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/api/internal/pages"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
)

const sessionCookie = "usher_session"

func (c SignIn) origins() *http.CrossOriginProtection {
	origins := http.NewCrossOriginProtection()
	if c.PublicURL != "" {
		_ = origins.AddTrustedOrigin(c.PublicURL) // for a proxy that rewrites Host; an address that is no origin trusts nothing
	}
	return origins
}

// browse admits a request to the console or to sign-in. The caller in its context is zero unless it has a session, or
// else a bearer token.
func (s *server) browse(w http.ResponseWriter, r *http.Request, next http.Handler) {
	session, shown := s.SignIn.cookie(r, sessionCookie), s.bearer(r)
	if session != "" {
		shown = func(ctx context.Context) (Caller, error) { return s.SignIn.Sessions.Find(ctx, session) }
	}
	caller, err := shown(r.Context())
	// Another site cannot have a browser send a token that it does not know.
	byToken := err == nil && session == "" && pages.InConsole(r.URL.Path)
	switch {
	case !byToken && !s.sameOrigin(r):
		pages.Notice{Title: "This request came from elsewhere", Text: "Nothing was changed. Open the console, and try again from there.", Link: pages.Console, LinkText: "Open the console"}.Write(w, http.StatusForbidden)
	case errors.Is(err, domain.ErrNotFound), caller.Role == access.Agent:
		next.ServeHTTP(w, r)
	case err != nil:
		s.unavailablePage(w, r, err)
	default:
		next.ServeHTTP(w, admitted(r, caller, shown))
	}
}

// sameOrigin is stricter than the standard check, which passes a request that says nothing of its origin.
func (s *server) sameOrigin(r *http.Request) bool {
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return true
	}
	return (r.Header.Get("Sec-Fetch-Site") != "" || r.Header.Get("Origin") != "") && s.origins.Check(r) == nil
}

func (s *server) unavailablePage(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() == nil {
		s.Log.Error("a page failed", "error", err)
	}
	pages.Notice{Title: "This is not available just now", Text: "Please try again in a few minutes."}.Write(w, http.StatusServiceUnavailable)
}

func (c SignIn) overTLS(r *http.Request) bool {
	return r.TLS != nil || strings.HasPrefix(c.PublicURL, "https://") || r.Header.Get("X-Forwarded-Proto") == "https"
}

// cookieName adds the prefix with which a browser keeps a neighbouring host from setting the cookie.
func (c SignIn) cookieName(r *http.Request, name string) string {
	if c.overTLS(r) {
		return "__Host-" + name
	}
	return name
}

func (c SignIn) cookie(r *http.Request, name string) string {
	cookie, err := r.Cookie(c.cookieName(r, name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie removes the cookie if the value is empty. It is Lax, so that a link in a mail or a chat finds its reader signed in.
func (c SignIn) setCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	cookie := &http.Cookie{
		Name: c.cookieName(r, name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: c.overTLS(r) || trustsLoopback(r),
	}
	if value == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(w, cookie)
}

// trustsLoopback reports whether the browser takes a Secure cookie from this host without TLS. All do on loopback but Safari.
func trustsLoopback(r *http.Request) bool {
	host, agent := (&url.URL{Host: r.Host}).Hostname(), r.UserAgent()
	ip, _ := netip.ParseAddr(host)
	safari := strings.Contains(agent, "AppleWebKit/") && !strings.Contains(agent, "Chrome/")
	return (host == "localhost" || ip.IsLoopback()) && !safari
}
