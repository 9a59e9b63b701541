package communications

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"net"
	"net/textproto"
	"slices"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/internal/guard"
)

// The values of SMTP.TLS.
const (
	startTLS    = "starttls"
	implicitTLS = "tls"
	noTLS       = "none"
)

var defaultPorts = map[string]int{startTLS: 587, implicitTLS: 465, noTLS: 25}

// server is a mail server behind a guard.
type server struct {
	SMTP
	tls   *tls.Config
	guard *guard.Guard
}

// newServer returns nil when no mail server is configured.
func newServer(c SMTP) (*server, error) {
	c.Host, c.TLS = strings.TrimSpace(c.Host), cmp.Or(strings.ToLower(c.TLS), startTLS)
	c.Port = cmp.Or(c.Port, defaultPorts[c.TLS])
	switch {
	case c.Host == "":
		return nil, nil
	case strings.ContainsAny(c.Host, ":/@ ") && net.ParseIP(c.Host) == nil:
		return nil, errors.New("communications.smtp.host: give the host alone, and its port as communications.smtp.port")
	case defaultPorts[c.TLS] == 0:
		return nil, errors.New("communications.smtp.tls: give starttls, tls or none")
	case c.Port < 1 || c.Port > math.MaxUint16:
		return nil, errors.New("communications.smtp.port: give a number from 1 to 65535")
	case (c.Username == "") != (c.Password == ""):
		return nil, errors.New("communications.smtp.username and communications.smtp.password: give both or neither")
	case c.Password != "" && c.TLS == noTLS && !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, c.Host):
		return nil, errors.New("communications.smtp.tls: a password goes to another machine only over starttls or tls")
	}
	return &server{
		SMTP:  c,
		tls:   &tls.Config{ServerName: c.Host, MinVersion: tls.VersionTLS12},
		guard: guard.New("smtp", guard.Limits(c.Limits)),
	}, nil
}

func (s *server) send(ctx context.Context, msg *gomail.Msg) error {
	return s.guard.Do(ctx, func(ctx context.Context) error {
		client, err := s.client(ctx)
		if err == nil {
			err = client.DialAndSendWithContext(ctx, msg)
		}
		switch {
		case msg.IsDelivered():
			return nil // the server has the mail, so a failed goodbye must not send it again
		case replyCode(err) >= 500:
			return guard.Refused(agents.Permanent("smtp_refused", fmt.Errorf(
				"the mail server refused: %s; check the contact's address and communications.smtp, then retry", s.redact(err))))
		case ctx.Err() != nil:
			return agents.Fail("smtp_unavailable", fmt.Errorf("smtp: %w", ctx.Err()))
		}
		return agents.Fail("smtp_unavailable", errors.New("smtp: "+s.redact(err)))
	})
}

// check signs in, and sends nothing.
func (s *server) check(ctx context.Context) error {
	return s.guard.Do(ctx, func(ctx context.Context) error {
		client, err := s.client(ctx)
		if err == nil {
			err = client.DialWithContext(ctx)
		}
		if err != nil {
			return fmt.Errorf("check the host, port, tls, username and password in communications.smtp (%s)", s.redact(err))
		}
		return client.Close()
	})
}

// client returns a client for one mail. The library heeds a context only while it dials, and leaves the
// connection open after some errors, so the end of the guard's context closes it.
func (s *server) client(ctx context.Context) (*gomail.Client, error) {
	dial := new(net.Dialer).DialContext
	policy := gomail.NoTLS
	switch s.TLS {
	case startTLS:
		policy = gomail.TLSMandatory
	case implicitTLS:
		dial = (&tls.Dialer{Config: s.tls}).DialContext
	}
	deadline, _ := ctx.Deadline()
	options := []gomail.Option{
		gomail.WithTLSPolicy(policy), gomail.WithTLSConfig(s.tls), gomail.WithTimeout(time.Until(deadline)),
		gomail.WithoutNoop(), gomail.WithoutRset(),
		gomail.WithDialContextFunc(func(_ context.Context, network, _ string) (net.Conn, error) {
			conn, err := dial(ctx, network, net.JoinHostPort(s.Host, fmt.Sprint(s.Port)))
			if err == nil {
				context.AfterFunc(ctx, func() { _ = conn.Close() })
			}
			return conn, err
		}),
	}
	if s.Username != "" {
		options = append(options, gomail.WithUsername(s.Username), gomail.WithPassword(s.Password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin))
	}
	return gomail.NewClient(s.Host, options...)
}

// replyCode returns the SMTP code behind an error, or 0.
func replyCode(err error) int {
	if sending, ok := errors.AsType[*gomail.SendError](err); ok {
		return sending.ErrorCode()
	}
	if greeting, ok := errors.AsType[*textproto.Error](err); ok {
		return greeting.Code
	}
	return 0
}

// redact returns an error's text without the password, in any form that a server could echo.
func (s *server) redact(err error) string {
	text := fmt.Sprint(err)
	if s.Password == "" {
		return text
	}
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	for _, form := range []string{encode("\x00" + s.Username + "\x00" + s.Password), encode(s.Password), s.Password} {
		text = strings.ReplaceAll(text, form, "[password]")
	}
	return text
}
