package oauth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func endpoint(t *testing.T, cfg Config, handle http.HandlerFunc) *Source {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	cfg.TokenURL, cfg.ClientID = server.URL, "id"
	return New(cfg)
}

func token(t *testing.T, s *Source) string {
	t.Helper()
	got, err := s.Token(t.Context())
	assert.NoError(t, err)
	return got
}

func TestATokenIsSharedUntilItIsNearlyOverOrTurnedDown(t *testing.T) {
	var calls atomic.Int32
	s := endpoint(t, Config{ClientSecret: "s&t", Scopes: []string{"a", "b"}}, func(w http.ResponseWriter, r *http.Request) {
		id, secret, _ := r.BasicAuth()
		assert.Equal(t, []string{"id", "s%26t", "client_credentials", "a b"}, []string{id, secret, r.FormValue("grant_type"), r.FormValue("scope")})
		fmt.Fprintf(w, `{"access_token": "t%d", "expires_in": "3600"}`, calls.Add(1))
	})
	now := time.Now()
	s.now = func() time.Time { return now }
	var wg sync.WaitGroup
	for range 10 {
		wg.Go(func() { assert.Equal(t, "t1", token(t, s)) })
	}
	wg.Wait()
	now = now.Add(58 * time.Minute)
	assert.Equal(t, "t1", token(t, s))
	now = now.Add(time.Minute)
	assert.Equal(t, "t2", token(t, s))
	s.Forget("t1")
	assert.Equal(t, "t2", token(t, s))
	s.Forget("t2")
	assert.Equal(t, "t3", token(t, s))
}

func TestTheSecretMovesToTheBodyAndARefreshTokenRotates(t *testing.T) {
	var seen []string
	s := endpoint(t, Config{ClientSecret: "secret", RefreshToken: "r"}, func(w http.ResponseWriter, r *http.Request) {
		if seen = append(seen, r.FormValue("refresh_token")); r.FormValue("client_secret") != "secret" {
			http.Error(w, `{"error": "invalid_client"}`, http.StatusUnauthorized)
			return
		}
		fmt.Fprintf(w, `{"access_token": "t", "refresh_token": "%s+"}`, r.FormValue("refresh_token"))
	})
	s.Forget(token(t, s))
	token(t, s)
	assert.Equal(t, []string{"r", "r", "r+"}, seen)
}

func TestErrorsRepeatNothingThatWasSent(t *testing.T) {
	for _, c := range []struct {
		status  int
		body    string
		refused bool
	}{
		{400, `{"error": "invalid_grant", "error_description": "hunter2"}`, true}, {401, `{"error": "hunter2"}`, true}, {302, "hunter2", true},
		{503, "hunter2", false}, {200, "hunter2", false}, {200, `{"access_token": "hunter2\r\nX: y"}`, false},
	} {
		_, err := endpoint(t, Config{ClientSecret: "hunter2"}, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, c.body, c.status) }).Token(t.Context())
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "hunter2")
		if c.refused {
			assert.ErrorIs(t, err, ErrRefused)
		} else {
			assert.NotErrorIs(t, err, ErrRefused)
		}
	}
}
