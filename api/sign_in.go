package api

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/usher-onboarding/usher/api/internal/pages"
	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
)

// SignIn is how people get into the console.
type SignIn struct {
	Sessions Sessions
	// SessionLife is how long the browser keeps its cookie.
	SessionLife time.Duration
	// OIDC is nil unless there is an identity provider, which needs PublicURL.
	OIDC IdentityProvider
	// PublicURL is the origin at which browsers reach the service, if it is known.
	PublicURL string
	// Reviewers returns the names of the people to whom a review can be assigned.
	Reviewers func(context.Context) ([]string, error)
}

// Sessions keeps console sessions. What is unknown, used, expired, revoked or not allowed gives domain.ErrNotFound.
type Sessions interface {
	Find(ctx context.Context, session string) (Caller, error)
	// Peek returns whom a one-time link would sign in, and leaves it unused.
	Peek(ctx context.Context, link string) (Caller, error)
	OpenByLink(ctx context.Context, link string) (session string, err error)
	OpenByToken(ctx context.Context, caller Caller, token string) (session string, err error)
	OpenByProvider(ctx context.Context, caller Caller) (session string, err error)
	End(ctx context.Context, session string) error
}

// IdentityProvider is an OpenID Connect provider.
type IdentityProvider interface {
	Begin(ctx context.Context, callback, state, nonce, verifier string) (address string, err error)
	Finish(ctx context.Context, callback, code, nonce, verifier string) (Caller, error)
}

const (
	authPath     = "/auth/"
	callbackPath = authPath + "oidc/callback"
	signInPage   = pages.Console + "/sign-in"
	// attemptCookie ties the provider's answer to the browser that asked, on whichever replica it arrives.
	attemptCookie = "usher_sign_in"
	attemptLife   = 10 * time.Minute
	maxSignInForm = 8 << 10
)

// Why a sign-in failed, as the sign-in page is told.
const (
	failedToken       = "bad_token"
	failedLink        = "bad_link"
	failedProvider    = "oidc_failed"
	failedRole        = "no_role"
	failedUnavailable = "unavailable"
)

// SignInLink returns the address of a one-time link.
func SignInLink(base, secret string) string { return base + authPath + "link/" + secret }

func (s *server) signInRoutes() {
	s.router.Get(authPath+"link/{secret}", s.offerLink)
	s.router.Post(authPath+"link/{secret}", s.useLink)
	s.router.Post(authPath+"token", s.signInByToken)
	s.router.Post(authPath+"sign-out", s.signOut)
	if s.SignIn.OIDC != nil {
		s.router.Get(authPath+"oidc", s.beginOIDC)
		s.router.Get(callbackPath, s.finishOIDC)
	}
}

// offerLink changes nothing, since mail scanners and chat previews fetch a link before its reader does.
func (s *server) offerLink(w http.ResponseWriter, r *http.Request) {
	caller, err := s.SignIn.Sessions.Peek(r.Context(), chi.URLParam(r, "secret"))
	if err != nil {
		s.enter(w, r, "", err, failedLink, "")
		return
	}
	pages.SignIn{Name: caller.Name, Role: string(caller.Role)}.Write(w)
}

func (s *server) useLink(w http.ResponseWriter, r *http.Request) {
	session, err := s.SignIn.Sessions.OpenByLink(r.Context(), chi.URLParam(r, "secret"))
	s.enter(w, r, session, err, failedLink, r.URL.Query().Get("next"))
}

func (s *server) signInByToken(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(request.BodyTimeout))
	r.Body = http.MaxBytesReader(w, r.Body, maxSignInForm)
	token, session := strings.TrimSpace(r.PostFormValue("token")), ""
	caller, err := s.Tokens.Authenticate(r.Context(), token)
	if caller.Role == access.Agent {
		refuseSignIn(w, r, failedRole, r.FormValue("next"))
		return
	}
	if err == nil {
		session, err = s.SignIn.Sessions.OpenByToken(r.Context(), caller, token)
	}
	s.enter(w, r, session, err, failedToken, r.FormValue("next"))
}

// attempt is the secret of one sign-in at the provider. Its state, nonce and verifier are hashes of it.
type attempt string

func (a attempt) derive(purpose string) string {
	sum := sha256.Sum256([]byte(purpose + "\x00" + string(a)))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

func (s *server) beginOIDC(w http.ResponseWriter, r *http.Request) {
	a, next := attempt(rand.Text()), pages.ConsolePage(r.URL.Query().Get("next"))
	address, err := s.SignIn.OIDC.Begin(r.Context(), s.SignIn.PublicURL+callbackPath, a.derive("state"), a.derive("nonce"), a.derive("verifier"))
	if err != nil {
		s.Log.Error("the identity provider cannot be used", "error", err)
		refuseSignIn(w, r, failedProvider, next)
		return
	}
	s.SignIn.setCookie(w, r, attemptCookie, string(a)+"."+url.QueryEscape(next), attemptLife)
	http.Redirect(w, r, address, http.StatusSeeOther)
}

func (s *server) finishOIDC(w http.ResponseWriter, r *http.Request) {
	secret, escaped, _ := strings.Cut(s.SignIn.cookie(r, attemptCookie), ".")
	a, query := attempt(secret), r.URL.Query()
	next, _ := url.QueryUnescape(escaped)
	s.SignIn.setCookie(w, r, attemptCookie, "", 0)
	if a == "" || subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(a.derive("state"))) != 1 || query.Get("code") == "" {
		refuseSignIn(w, r, failedProvider, next)
		return
	}
	caller, err := s.SignIn.OIDC.Finish(r.Context(), s.SignIn.PublicURL+callbackPath, query.Get("code"), a.derive("nonce"), a.derive("verifier"))
	if err != nil {
		s.Log.Warn("a sign-in at the identity provider failed", "error", err)
		refuseSignIn(w, r, failedProvider, next)
		return
	}
	session, err := s.SignIn.Sessions.OpenByProvider(r.Context(), caller)
	s.enter(w, r, session, err, failedRole, next)
}

// enter gives the browser its new session in place of any old one, or sends it back with why there is none.
func (s *server) enter(w http.ResponseWriter, r *http.Request, session string, err error, ifRefused, next string) {
	if err == nil {
		err = s.endSession(r)
	}
	switch {
	case errors.Is(err, domain.ErrNotFound):
		refuseSignIn(w, r, ifRefused, next)
	case err != nil:
		s.Log.Error("a sign-in failed", "error", err)
		refuseSignIn(w, r, failedUnavailable, next)
	default:
		s.SignIn.setCookie(w, r, sessionCookie, session, s.SignIn.SessionLife)
		http.Redirect(w, r, pages.ConsolePage(next), http.StatusSeeOther)
	}
}

func refuseSignIn(w http.ResponseWriter, r *http.Request, code, next string) {
	query := url.Values{"error": {code}}
	if next = pages.ConsolePage(next); next != pages.Console {
		query.Set("next", next)
	}
	http.Redirect(w, r, signInPage+"?"+query.Encode(), http.StatusSeeOther)
}

func (s *server) endSession(r *http.Request) error {
	if session := s.SignIn.cookie(r, sessionCookie); session != "" {
		return s.SignIn.Sessions.End(r.Context(), session)
	}
	return nil
}

func (s *server) signOut(w http.ResponseWriter, r *http.Request) {
	if err := s.endSession(r); err != nil {
		s.unavailablePage(w, r, err)
		return
	}
	s.SignIn.setCookie(w, r, sessionCookie, "", 0)
	http.Redirect(w, r, signInPage, http.StatusSeeOther)
}
