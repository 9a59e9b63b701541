package e2e

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// signedInAs reports whether the console greets the visitor by a name.
func (v visitor) signedInAs(s *server, name string) bool {
	v.t.Helper()
	r := v.send("GET", s.url+"/console/onboardings", "")
	return r.status == 200 && strings.Contains(r.body, name)
}

func TestSigningInByLinkAndByToken(t *testing.T) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		s := serve(t)
		signInAndOut(t, s, s)

		admin := newVisitor(t)
		admin.submit(s.loginLink(), "")
		s.crash()
		assert.True(t, admin.signedInAs(s, "admin"))
		assert.Empty(t, holding(t, s.dir, admin.cookies["usher_session"].Value))
		s.crash(set("USHER_ADMIN_TOKEN=another-admin-token", "USHER_CONSOLE_SESSION_LIFE=1s"))
		assert.False(t, admin.signedInAs(s, "admin"), "the token behind it has changed")
		assert.Equal(t, "/console", admin.submit(s.url+"/auth/token", "token=another-admin-token"))
		await(t, "the session to expire", func() bool { return !admin.signedInAs(s, "admin") })
	})
	t.Run("replicas", func(t *testing.T) {
		t.Parallel()
		_, database := onPostgres(t)
		one, other := replicas(t, database)
		signInAndOut(t, one, other)
	})
}

func signInAndOut(t *testing.T, s, other *server) {
	const name, signIn = "Ada Sample", "/console/sign-in"
	token := s.newToken(name, "--role", "reviewer")
	ada, link := newVisitor(t), s.loginLink(name)
	for range 2 {
		assert.Contains(t, ada.send("GET", link, "").want(200).body, name)
	}
	assert.Empty(t, ada.cookies, "looking at a link signs nobody in")
	ada.send("POST", link, "", "Sec-Fetch-Site", "cross-site").want(403)
	assert.Equal(t, "/console", ada.submit(strings.Replace(link, s.url, other.url, 1), ""))
	cookie := ada.cookies["usher_session"]
	assert.True(t, cookie.HttpOnly && cookie.Secure && cookie.SameSite == http.SameSiteLaxMode, cookie)
	assert.True(t, ada.signedInAs(s, name) && ada.signedInAs(other, name))
	assert.Equal(t, signIn+"?error=bad_link", newVisitor(t).submit(link, ""))
	assert.Equal(t, signIn+"?error=bad_link", newVisitor(t).submit(s.url+"/auth/link/"+cookie.Value, ""))
	ada.send("GET", s.url+"/v1/reviews", "").problem(401)
	s.as(cookie.Value).send("GET", "/v1/reviews", "").problem(401)

	for _, path := range []string{"/auth/sign-out", "/console/reviews"} {
		for _, evidence := range [][]string{nil, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://127.0.0.1:1"}, {"Origin", "null"}, {"Authorization", "Bearer " + token}} {
			assert.Contains(t, ada.send("POST", s.url+path, "", evidence...).want(403).body, "came from elsewhere")
		}
	}
	kept := visitor{t, maps.Clone(ada.cookies)}
	ada.send("POST", s.url+"/auth/sign-out", "", "Origin", s.url).want(303)
	assert.Empty(t, ada.cookies)
	assert.False(t, kept.signedInAs(other, name))

	assert.Equal(t, signIn+"?error=bad_token&next=%2Fconsole%2Freviews", ada.submit(s.url+"/auth/token", "token=wrong&next=/console/reviews"))
	assert.Equal(t, signIn+"?error=no_role", ada.submit(s.url+"/auth/token", "token="+s.agentToken("billing")))
	assert.Equal(t, 1, s.run("login", "billing").code)
	assert.Contains(t, s.run("login", "nobody").stderr, "usher token create")
	for next, want := range map[string]string{
		"/console/reviews?show=mine": "/console/reviews?show=mine", "//elsewhere.example/console": "/console", "https://elsewhere.example/console": "/console",
		"/console/../v1/events": "/console", `/console/..\..\/elsewhere.example`: "/console", "/consoles": "/console",
	} {
		assert.Equal(t, want, ada.submit(s.url+"/auth/token", url.Values{"token": {" " + token + "\n"}, "next": {next}}.Encode()))
	}
	safari := newVisitor(t)
	safari.send("POST", s.url+"/auth/token", "token="+token, "Origin", s.url, "User-Agent", "AppleWebKit/605.1.15 Safari/605.1.15").want(303)
	assert.False(t, safari.cookies["usher_session"].Secure, "it would drop a Secure cookie from loopback")

	require.True(t, ada.signedInAs(other, name))
	link = s.loginLink(name)
	s.mustRun("token", "revoke", name)
	s.newToken(name, "--role", "admin")
	assert.False(t, ada.signedInAs(other, name))
	assert.Equal(t, signIn+"?error=bad_link", ada.submit(link, ""))
}

// identityProvider gives an ID token for each code that a test has laid down.
type identityProvider struct {
	*httptest.Server
	key    *rsa.PrivateKey
	grants sync.Map
}

type identityGrant struct {
	challenge string
	claims    map[string]any
	key       *rsa.PrivateKey
}

var base64URL = base64.RawURLEncoding.EncodeToString

func newIdentityProvider(t *testing.T) *identityProvider {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	p := &identityProvider{key: key}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/.well-known/openid-configuration":
			fmt.Fprintf(w, `{"issuer": %q, "authorization_endpoint": "%[1]s/ask", "token_endpoint": "%[1]s/token", "jwks_uri": "%[1]s/keys", "userinfo_endpoint": "%[1]s/person"}`, p.URL)
		case "/keys":
			fmt.Fprintf(w, `{"keys": [{"kty": "RSA", "alg": "RS256", "e": "AQAB", "n": %q}]}`, base64URL(key.N.Bytes()))
		case "/person":
			fmt.Fprint(w, `{"sub": "thin", "email": "thin@staff.example", "email_verified": "true", "realm": {"roles": "compliance"}}`)
		case "/token":
			p.redeem(t, w, r)
		}
	}))
	t.Cleanup(p.Close)
	return p
}

func (p *identityProvider) redeem(t *testing.T, w http.ResponseWriter, r *http.Request) {
	stored, _ := p.grants.LoadAndDelete(r.FormValue("code"))
	grant, _ := stored.(identityGrant)
	proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	if _, secret, _ := r.BasicAuth(); secret != "client-secret" || base64URL(proof[:]) != grant.challenge {
		http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
		return
	}
	claims, _ := json.Marshal(grant.claims)
	signed := base64URL([]byte(`{"alg":"RS256"}`)) + "." + base64URL(claims)
	sum := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, grant.key, crypto.SHA256, sum[:])
	assert.NoError(t, err)
	fmt.Fprintf(w, `{"access_token": "a", "token_type": "Bearer", "id_token": "%s.%s"}`, signed, base64URL(signature))
}

// ask begins a sign-in, and returns the address to which the provider would send the visitor back.
func (p *identityProvider) ask(v visitor, s *server, claims string, edits ...func(*identityGrant)) string {
	asked, err := url.Parse(v.send("GET", s.url+"/auth/oidc?next=/console/reviews", "").want(303).header.Get("Location"))
	require.NoError(v.t, err)
	q, code := asked.Query(), rand.Text()
	require.Equal(v.t, "code S256 https://usher.example/auth/oidc/callback", q.Get("response_type")+" "+q.Get("code_challenge_method")+" "+q.Get("redirect_uri"))
	grant := identityGrant{q.Get("code_challenge"), map[string]any{
		"iss": p.URL, "aud": "usher", "sub": "someone", "exp": time.Now().Add(time.Hour).Unix(), "nonce": q.Get("nonce"), "email_verified": true,
	}, p.key}
	maps.Copy(grant.claims, parse[map[string]any](v.t, claims))
	for _, edit := range edits {
		edit(&grant)
	}
	p.grants.Store(code, grant)
	return s.url + "/auth/oidc/callback?" + url.Values{"code": {code}, "state": {q.Get("state")}}.Encode()
}

func TestSigningInAtAnIdentityProvider(t *testing.T) {
	t.Parallel()
	p := newIdentityProvider(t)
	s := serve(t, set("USHER_PUBLIC_URL=https://Usher.example/", "USHER_CONSOLE_OIDC_ISSUER="+p.URL, "USHER_CONSOLE_OIDC_CLIENT_ID=usher",
		"USHER_CONSOLE_OIDC_CLIENT_SECRET=client-secret", "USHER_CONSOLE_OIDC_ROLES_CLAIM=realm.roles", "USHER_CONSOLE_OIDC_GROUPS_REVIEWER=compliance",
		"USHER_CONSOLE_OIDC_PEOPLE_AUDITOR=Audra@staff.example", "USHER_CONSOLE_OIDC_PEOPLE_ADMIN=boss@staff.example"))
	const ada = `{"email": "Ada@staff.example", "realm": {"roles": ["staff", "compliance"]}`
	outcome := func(v visitor, callback string) string {
		to, err := url.Parse(v.send("GET", callback, "").want(303).header.Get("Location"))
		require.NoError(t, err)
		return to.Path + " " + to.Query().Get("error")
	}
	const in, failed, noRole = "/console/reviews ", "/console/sign-in oidc_failed", "/console/sign-in no_role"
	for claims, want := range map[string]string{
		ada + `}`: in, `{"email": "audra@staff.example"}`: in, `{"sub": "thin"}`: in,
		`{"email": "guest@staff.example", "realm": {"roles": ["staff"]}}`: noRole, ada + `, "email": "Admin"}`: noRole,
		`{"email": "boss@staff.example", "email_verified": false}`: failed, `{}`: failed,
		ada + `, "nonce": "another"}`: failed, ada + `, "aud": "another"}`: failed, ada + `, "iss": "http://127.0.0.1:1"}`: failed, ada + `, "exp": 1}`: failed,
	} {
		v := newVisitor(t)
		assert.Equal(t, want, outcome(v, p.ask(v, s, claims)), claims)
		assert.Equal(t, want == in, v.signedInAs(s, "@staff.example"), claims)
	}
	forger, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	v := newVisitor(t)
	assert.Equal(t, failed, outcome(v, p.ask(v, s, ada+"}", func(g *identityGrant) { g.key = forger })))
	assert.Equal(t, failed, outcome(v, p.ask(v, s, ada+"}", func(g *identityGrant) { g.challenge = "another" })))
	assert.Equal(t, failed, outcome(v, strings.Replace(p.ask(v, s, ada+"}"), "state=", "state=x", 1)))
	assert.Equal(t, failed, outcome(newVisitor(t), p.ask(v, s, ada+"}")), "another browser began it")

	assert.Equal(t, in, outcome(v, p.ask(v, s, ada+"}")))
	require.Len(t, v.cookies, 1)
	assert.True(t, v.cookies["__Host-usher_session"].Secure)
	assert.Equal(t, []string{"ada@staff.example", "admin", "boss@staff.example", "thin@staff.example"}, s.reviewers())
	require.True(t, v.signedInAs(s, "ada@staff.example"))
	s.mustRun("login", "--sign-out", "Ada@staff.example")
	assert.False(t, v.signedInAs(s, "ada@staff.example"))
	assert.NotContains(t, s.reviewers(), "ada@staff.example")
	assert.NotContains(t, s.process.stderr.String(), "staff.example")
}
