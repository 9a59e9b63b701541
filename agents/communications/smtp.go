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
	"github.com/usher-onboarding/usher/internal/oauth"
)

// The values of SMTP.TLS.
const (
	startTLS    = "starttls"
	implicitTLS = "tls"
	noTLS       = "none"
)

const (
	smtpRefused = "smtp_refused"
	// badCredentials is the SMTP code for a wrong password or token.
	badCredentials = 535
)

var defaultPorts = map[string]int{startTLS: 587, implicitTLS: 465, noTLS: 25}

// localHosts are the only ones to which the library sends a password without TLS.
var localHosts = []string{"localhost", "127.0.0.1", "::1"}

// server is a mail server behind a guard.
type server struct {
	SMTP
	tls   *tls.Config
	guard *guard.Guard
	// tokens is nil without OAuth2.
	tokens *oauth.Source
}

// newServer returns nil when no mail server is configured.
func newServer(c SMTP) (*server, error) {
	c.Host, c.TLS = strings.TrimSpace(c.Host), cmp.Or(strings.ToLower(c.TLS), startTLS)
	c.Port = cmp.Or(c.Port, defaultPorts[c.TLS])
	auth := oauth.Config(c.OAuth)
	switch authErr := auth.Check(); {
	case c.Host == "":
		return nil, nil
	case strings.ContainsAny(c.Host, ":/@ ") && net.ParseIP(c.Host) == nil:
		return nil, errors.New("communications.smtp.host: give the host alone, and its port as communications.smtp.port")
	case defaultPorts[c.TLS] == 0:
		return nil, errors.New("communications.smtp.tls: give starttls, tls or none")
	case c.Port < 1 || c.Port > math.MaxUint16:
		return nil, errors.New("communications.smtp.port: give a number from 1 to 65535")
	case authErr != nil:
		return nil, fmt.Errorf("communications.smtp.oauth.%w", authErr)
	case auth.IsSet() && (c.Username == "" || c.Password != ""):
		return nil, errors.New("communications.smtp.username: with oauth, give the mailbox's address here, and no password")
	case !auth.IsSet() && (c.Username == "") != (c.Password == ""):
		return nil, errors.New("communications.smtp.username and communications.smtp.password: give both or neither")
	case c.Username != "" && c.TLS == noTLS && !slices.Contains(localHosts, c.Host):
		return nil, errors.New("communications.smtp.tls: a password or token goes to another machine only over starttls or tls")
	}
	s := &server{SMTP: c, tls: &tls.Config{ServerName: c.Host, MinVersion: tls.VersionTLS12}, guard: guard.New("smtp", guard.Limits(c.Limits))}
	if auth.IsSet() {
		s.tokens = oauth.New(auth)
	}
	return s, nil
}

// send must be called within the guard.
func (s *server) send(ctx context.Context, msg *gomail.Msg) error {
	code, err := s.session(ctx, func(client *gomail.Client) error { return client.DialAndSendWithContext(ctx, msg) })
	switch {
	case msg.IsDelivered():
		return nil // the server has the mail, so a failed goodbye must not send it again
	case errors.Is(err, oauth.ErrRefused):
		return guard.Refused(agents.Permanent(smtpRefused, fmt.Errorf("communications.smtp.oauth: %w", err)))
	case code >= 500:
		return guard.Refused(agents.Permanent(smtpRefused, fmt.Errorf(
			"the mail server refused: %w; check the address and communications.smtp, then retry", err)))
	case ctx.Err() != nil:
		err = ctx.Err()
	}
	return agents.Fail("smtp_unavailable", fmt.Errorf("smtp: %w", err))
}

// check signs in, and sends nothing.
func (s *server) check(ctx context.Context) error {
	return s.guard.Do(ctx, func(ctx context.Context) error {
		_, err := s.session(ctx, func(client *gomail.Client) error {
			if err := client.DialWithContext(ctx); err != nil {
				return err
			}
			return client.Close()
		})
		if err != nil {
			return fmt.Errorf("check the host, port, tls, username, and password or oauth in communications.smtp (%w)", err)
		}
		return nil
	})
}

// session uses a client, once more with a new token if the server turns one down. It returns the SMTP code of a
// failure, and an error that holds no secret.
func (s *server) session(ctx context.Context, use func(*gomail.Client) error) (code int, err error) {
	for renewed := false; ; renewed = true {
		secret := s.Password
		if s.tokens != nil {
			if secret, err = s.tokens.Token(ctx); err != nil {
				return 0, err
			}
		}
		client, err := s.client(ctx, secret)
		if err == nil {
			err = use(client)
		}
		if err == nil {
			return 0, nil
		}
		if code = replyCode(err); code != badCredentials || s.tokens == nil || renewed {
			return code, errors.New(s.redact(err.Error(), secret))
		}
		s.tokens.Forget(secret)
	}
}

// client returns a client for one mail. The library heeds a context only while it dials, and leaves the
// connection open after some errors, so the end of the guard's context closes it.
func (s *server) client(ctx context.Context, secret string) (*gomail.Client, error) {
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
		mechanism := gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin)
		if s.tokens != nil {
			mechanism = gomail.WithSMTPAuth(gomail.SMTPAuthXOAUTH2)
		}
		options = append(options, gomail.WithUsername(s.Username), gomail.WithPassword(secret), mechanism)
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

// redact returns a text without the password or token, in any form that a server could echo.
func (s *server) redact(text, secret string) string {
	if secret == "" {
		return text
	}
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	for _, form := range []string{
		encode("\x00" + s.Username + "\x00" + secret), encode("user=" + s.Username + "\x01auth=Bearer " + secret + "\x01\x01"), encode(secret), secret,
	} {
		text = strings.ReplaceAll(text, form, "[hidden]")
	}
	return text
}

func isPermanent(err error) bool {
	failure, ok := errors.AsType[*agents.Error](err)
	return ok && failure.Permanent
}
