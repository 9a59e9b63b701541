package communications

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

func TestOnlyPassingFailuresTripTheBreaker(t *testing.T) {
	r := newRig(t)
	r.config.SMTP.Limits.BreakerFailures = 1
	for code, want := range map[int]string{550: "closed", 451: "open"} {
		r.fault(sandbox.Fault{Status: code})
		role := r.role()
		_, err := role.Skills[onboarding.CanWelcome](t.Context(), r.task())
		var failure *agents.Error
		require.ErrorAs(t, err, &failure)
		assert.Equal(t, code == 550, failure.Permanent)
		assert.Equal(t, want, role.Breakers()[0].State)
	}
	assert.Empty(t, r.box.Mail())
}

func TestASilentServerDoesNotHoldTheAttempt(t *testing.T) {
	r := newRig(t)
	r.fault(sandbox.Fault{DelayMS: 600_000})
	r.config.SMTP.Limits.Timeout = time.Hour
	ctx, cancel := context.WithCancel(t.Context())
	skill, task, done := r.role().Skills[onboarding.CanWelcome], r.task(), make(chan error, 1)
	go func() {
		_, err := skill(ctx, task)
		done <- err
	}()
	require.Eventually(t, func() bool { return r.box.Faults()[0].Caught == 1 }, time.Minute, time.Millisecond)
	cancel()
	require.ErrorIs(t, <-done, context.Canceled)

	r.config.SMTP.Limits.Timeout = 20 * time.Millisecond
	assert.False(t, r.fail(onboarding.CanWelcome).Permanent)
}

func TestSTARTTLSIsNeverSkipped(t *testing.T) {
	r := newRig(t)
	r.config.SMTP.TLS = ""
	assert.ErrorContains(t, r.fail(onboarding.CanWelcome), "STARTTLS")
	assert.Empty(t, r.box.Mail())
}

// strictSession wants a password, echoes a wrong one, and hangs up as soon as it has accepted a mail.
type strictSession struct {
	conn             *smtp.Conn
	signedIn, served bool
	received         *atomic.Int32
}

func (s *strictSession) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *strictSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.signedIn = user == "team" && password == "right-secret"; !s.signedIn {
			return &smtp.SMTPError{Code: 535, Message: "not " + password}
		}
		return nil
	}), nil
}

func (s *strictSession) Mail(string, *smtp.MailOptions) error {
	if !s.signedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *strictSession) Rcpt(string, *smtp.RcptOptions) error { return nil }
func (s *strictSession) Logout() error                        { return nil }

func (s *strictSession) Data(r io.Reader) error {
	_, err := io.Copy(io.Discard, r)
	s.received.Add(1)
	s.served = true
	return err
}

func (s *strictSession) Reset() {
	if s.served {
		_ = s.conn.Conn().Close()
	}
}

func loopbackCertificate() (tls.Certificate, *x509.CertPool) {
	issuer := httptest.NewTLSServer(http.NotFoundHandler())
	issuer.Close()
	roots := x509.NewCertPool()
	roots.AddCert(issuer.Certificate())
	return issuer.TLS.Certificates[0], roots
}

func TestTLSAndPassword(t *testing.T) {
	certificate, roots := loopbackCertificate()

	for _, mode := range []string{"starttls", "tls"} {
		t.Run(mode, func(t *testing.T) {
			var received atomic.Int32
			srv := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) {
				return &strictSession{conn: c, received: &received}, nil
			}))
			srv.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}}
			l, err := net.Listen("tcp", "127.0.0.1:0")
			require.NoError(t, err)
			if mode == "tls" {
				l = tls.NewListener(l, srv.TLSConfig)
			}
			go func() { _ = srv.Serve(l) }()
			t.Cleanup(func() { _ = srv.Close() })

			r := newRig(t)
			r.config.SMTP = SMTP{Host: "127.0.0.1", Port: l.Addr().(*net.TCPAddr).Port, TLS: mode, Username: "team", Password: "right-secret"}
			assert.ErrorContains(t, r.fail(onboarding.CanWelcome), "certificate")

			sendTrusting := func() error {
				a, err := newAgent(r.config)
				require.NoError(t, err)
				a.server.tls.RootCAs = roots
				_, err = a.role().Skills[onboarding.CanWelcome](t.Context(), r.task())
				return err
			}
			require.NoError(t, sendTrusting())

			r.config.SMTP.Password = "wrong-secret"
			var failure *agents.Error
			require.ErrorAs(t, sendTrusting(), &failure)
			assert.True(t, failure.Permanent)
			assert.Contains(t, failure.Error(), "535")
			assert.NotContains(t, failure.Error(), "secret")
			assert.EqualValues(t, 1, received.Load())
		})
	}
}

// tokenSession takes one token, and answers any other as Gmail does: with a challenge, and then a refusal.
type tokenSession struct {
	strictSession
	valid *atomic.Value
	given string
}

func (s *tokenSession) AuthMechanisms() []string         { return []string{"XOAUTH2"} }
func (s *tokenSession) Auth(string) (sasl.Server, error) { return s, nil }

func (s *tokenSession) Next(response []byte) ([]byte, bool, error) {
	if s.given != "" {
		return nil, true, &smtp.SMTPError{Code: 535, Message: "not " + base64.StdEncoding.EncodeToString([]byte(s.given))}
	}
	s.given = string(response)
	if s.signedIn = s.given == fmt.Sprintf("user=team@vendor.example\x01auth=Bearer %s\x01\x01", s.valid.Load()); s.signedIn {
		return nil, true, nil
	}
	return []byte(`{"status":"400"}`), false, nil
}

func TestOAuth2(t *testing.T) {
	var issued, received atomic.Int32
	var valid atomic.Value
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.FormValue("refresh_token") != "refresh" {
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `{"access_token": "token-%d", "expires_in": 3600}`, issued.Add(1))
	}))
	defer tokens.Close()
	srv := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) {
		return &tokenSession{strictSession: strictSession{conn: c, received: &received}, valid: &valid}, nil
	}))
	srv.AllowInsecureAuth = true
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = srv.Serve(l) }()
	defer srv.Close()

	r := newRig(t)
	r.config.SMTP = SMTP{
		Host: "127.0.0.1", Port: l.Addr().(*net.TCPAddr).Port, TLS: "none", Username: "team@vendor.example",
		OAuth: OAuth{TokenURL: tokens.URL, ClientID: "usher", RefreshToken: "refresh"},
	}
	welcome := r.role().Skills[onboarding.CanWelcome]
	for _, token := range []string{"token-1", "token-1", "token-2"} { // the last after the first is revoked
		valid.Store(token)
		_, err = welcome(t.Context(), r.task())
		require.NoError(t, err)
	}
	assert.EqualValues(t, 2, issued.Load())
	assert.EqualValues(t, 3, received.Load())

	valid.Store("none")
	failure := r.fail(onboarding.CanWelcome)
	assert.True(t, failure.Permanent)
	assert.ErrorContains(t, failure, "not [hidden]")
	r.config.SMTP.OAuth.RefreshToken = "expired"
	failure = r.fail(onboarding.CanWelcome)
	assert.True(t, failure.Permanent)
	assert.ErrorContains(t, failure, "invalid_grant")
}

func TestBadSettingsAreNamed(t *testing.T) {
	const from, host = "team@vendor.example", "mail.vendor.example"
	for _, c := range []struct {
		key    string
		config Config
	}{
		{"from", Config{SMTP: SMTP{Host: host}}},
		{"from", Config{From: "team"}},
		{"smtp.host", Config{From: from, SMTP: SMTP{Host: host + ":587"}}},
		{"smtp.port", Config{From: from, SMTP: SMTP{Host: host, Port: 70000}}},
		{"smtp.tls", Config{From: from, SMTP: SMTP{Host: host, TLS: "ssl"}}},
		{"smtp.tls", Config{From: from, SMTP: SMTP{Host: host, TLS: "none", Username: "team", Password: "secret"}}},
		{"smtp.username", Config{From: from, SMTP: SMTP{Host: host, Password: "secret"}}},
		{"smtp.username", Config{From: from, SMTP: SMTP{Host: host, OAuth: OAuth{TokenURL: "https://id.example", ClientID: "c", RefreshToken: "r"}}}},
		{"smtp.oauth.token_url", Config{From: from, SMTP: SMTP{Host: host, Username: from, OAuth: OAuth{ClientID: "c"}}}},
		{"templates", Config{Templates: "no-such-folder"}},
		{"languages", Config{Languages: map[string]string{"DE": "German"}}},
		{"topics", Config{Topics: []Topic{{Section: Section{Title: "SSO"}}}}},
		{"topics", Config{Topics: []Topic{{Section: Section{"SSO", "Yes.", "javascript:go()"}}}}},
		{"from", Config{Kickoff: Kickoff{Hosts: []Host{london}}}},
		{"kickoff.duration", Config{Kickoff: Kickoff{Duration: 30}}},
		{"kickoff.notice", Config{Kickoff: Kickoff{Notice: -time.Hour}}},
		{"kickoff.client_hours", Config{Kickoff: Kickoff{ClientHours: "9-5"}}},
		{"kickoff.client_days", Config{Kickoff: Kickoff{ClientDays: []string{"mon-fri"}}}},
		{"kickoff.hosts[1].email", Config{From: from, Kickoff: Kickoff{Hosts: []Host{london, london}}}},
		{"kickoff.hosts[0].time_zone", Config{From: from, Kickoff: Kickoff{Hosts: []Host{{Email: from, TimeZone: "EST"}}}}},
		{"kickoff.hosts[0].calendar_url", Config{From: from, Kickoff: Kickoff{Hosts: []Host{{Email: from, TimeZone: "UTC", MeetingURL: "https://meet.example", CalendarURL: "basic.ics"}}}}},
		{"kickoff.hosts[0].meeting_url", Config{From: from, Kickoff: Kickoff{Hosts: []Host{{Email: from, TimeZone: "UTC"}}}}},
	} {
		_, err := New(c.config)
		assert.ErrorContains(t, err, "communications."+c.key)
	}
}
