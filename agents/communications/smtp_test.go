package communications

import (
	"context"
	"crypto/tls"
	"crypto/x509"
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
		require.NoError(t, r.box.SetFault(sandbox.ServiceSMTP, sandbox.Fault{Status: code}))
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
	require.NoError(t, r.box.SetFault(sandbox.ServiceSMTP, sandbox.Fault{DelayMS: 600_000}))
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

func TestTLSAndPassword(t *testing.T) {
	issuer := httptest.NewTLSServer(http.NotFoundHandler()) // only for its certificate
	issuer.Close()
	roots := x509.NewCertPool()
	roots.AddCert(issuer.Certificate())

	for _, mode := range []string{"starttls", "tls"} {
		t.Run(mode, func(t *testing.T) {
			var received atomic.Int32
			srv := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) {
				return &strictSession{conn: c, received: &received}, nil
			}))
			srv.TLSConfig = &tls.Config{Certificates: issuer.TLS.Certificates}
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
	} {
		_, err := New(c.config)
		assert.ErrorContains(t, err, "communications."+c.key)
	}
}
