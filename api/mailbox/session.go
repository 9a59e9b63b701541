package mailbox

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-sasl"
)

const (
	// commandTimeout bounds the wait for an answer, and fetchTimeout for a whole mail. The client has no limit of its own
	// for a server that says nothing.
	commandTimeout = time.Minute
	fetchTimeout   = 10 * time.Minute
)

// session is a connection with the folder open. It only reads, so people see their mail unread and where it was.
type session struct {
	client   *imapclient.Client
	validity uint32
	empty    bool
	// watchdog cuts the connection.
	watchdog *time.Timer
	close    func()
}

func (m *Mailbox) open(ctx context.Context) (*session, error) {
	secure, err := m.tlsConfig()
	if err != nil {
		return nil, err
	}
	conn, err := (&net.Dialer{Timeout: commandTimeout}).DialContext(ctx, "tcp", m.cfg.address())
	if err != nil {
		return nil, fmt.Errorf("the IMAP server cannot be reached: check host and port (%w)", err)
	}
	cut := func() { _ = conn.Close() }
	s, stop := &session{watchdog: time.AfterFunc(commandTimeout, cut)}, context.AfterFunc(ctx, cut)
	s.close = func() {
		stop()
		s.watchdog.Stop()
		cut()
		if s.client != nil {
			_ = s.client.Close() // this waits for its reader
		}
	}
	if err = s.greet(ctx, conn, m.cfg.TLS, secure); err != nil {
		err = fmt.Errorf("no IMAP session could be started: check port, tls and ca_file (%w)", err)
	} else if err = m.signIn(ctx, s.client); err == nil {
		err = s.examine(m.cfg.Folder)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (m *Mailbox) tlsConfig() (*tls.Config, error) {
	secure := &tls.Config{ServerName: m.cfg.Host}
	if m.cfg.CAFile == "" {
		return secure, nil
	}
	pem, err := os.ReadFile(m.cfg.CAFile)
	if secure.RootCAs = x509.NewCertPool(); err != nil || !secure.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("ca_file cannot be used: %w", cmp.Or(err, errors.New("it holds no PEM certificate")))
	}
	return secure, nil
}

func (s *session) greet(ctx context.Context, conn net.Conn, mode string, secure *tls.Config) (err error) {
	switch mode {
	case startTLS:
		s.client, err = imapclient.NewStartTLS(conn, &imapclient.Options{TLSConfig: secure})
		return err
	case implicitTLS:
		secured := tls.Client(conn, secure)
		if err := secured.HandshakeContext(ctx); err != nil {
			return err
		}
		conn = secured
	}
	s.client = imapclient.New(conn, nil)
	return s.client.WaitGreeting()
}

// signIn does not repeat a refusal's words, which may echo what was sent.
func (m *Mailbox) signIn(ctx context.Context, client *imapclient.Client) (err error) {
	settings := "username and password"
	switch {
	case m.tokens != nil:
		var token string
		if token, err = m.tokens.Token(ctx); err != nil {
			return err
		}
		var proof sasl.Client = xoauth2{m.cfg.Username, token}
		if !client.Caps().Has(imap.AuthCap("XOAUTH2")) {
			proof = sasl.NewOAuthBearerClient(&sasl.OAuthBearerOptions{Username: m.cfg.Username, Token: token})
		}
		if settings, err = "username and oauth.scopes", client.Authenticate(proof); err != nil {
			m.tokens.Forget(token)
		}
	case client.Caps().Has(imap.CapLoginDisabled) && client.Caps().Has(imap.AuthCap(sasl.Plain)):
		err = client.Authenticate(sasl.NewPlainClient("", m.cfg.Username, m.cfg.Password))
	default:
		err = client.Login(m.cfg.Username, m.cfg.Password).Wait()
	}
	if refusal, ok := errors.AsType[*imap.Error](err); ok {
		return fmt.Errorf("the IMAP server refused to sign in (%s): check %s", cmp.Or(string(refusal.Code), string(refusal.Type)), settings)
	} else if err != nil {
		return fmt.Errorf("signing in to the IMAP server failed: check %s (%w)", settings, err)
	}
	return nil
}

// xoauth2 is the mechanism of Gmail and Microsoft 365.
type xoauth2 struct{ user, token string }

func (x xoauth2) Start() (string, []byte, error) {
	return "XOAUTH2", []byte("user=" + x.user + "\x01auth=Bearer " + x.token + "\x01\x01"), nil
}

// Next answers a refusal's details with nothing, after which the server refuses in the usual way.
func (xoauth2) Next([]byte) ([]byte, error) { return []byte{}, nil }

func (s *session) examine(folder string) error {
	opened, err := s.client.Select(folder, &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		return fmt.Errorf("the folder %q cannot be opened: check folder (%w)", folder, err)
	}
	s.validity, s.empty = opened.UIDValidity, opened.NumMessages == 0
	return nil
}

// after returns the UIDs above one, in order.
func (s *session) after(last imap.UID, since time.Time) ([]imap.UID, error) {
	if s.empty {
		return nil, nil
	}
	s.watchdog.Reset(commandTimeout)
	found, err := s.client.UIDSearch(&imap.SearchCriteria{UID: []imap.UIDSet{{{Start: last + 1, Stop: 0}}}, Since: since}, nil).Wait()
	if err != nil {
		return nil, fmt.Errorf("list the new mail: %w", err)
	}
	// A range that ends in * always holds the newest mail, however old that is.
	return slices.DeleteFunc(slices.Sorted(slices.Values(found.AllUIDs())), func(uid imap.UID) bool { return uid <= last }), nil
}

// errGone says that someone has moved or deleted a mail since it was listed.
var errGone = errors.New("the mail is no longer in the folder")

// fetch returns up to limit bytes of a mail, or of its headers.
func (s *session) fetch(uid imap.UID, part imap.PartSpecifier, limit int64) (raw []byte, err error) {
	s.watchdog.Reset(fetchTimeout)
	defer s.watchdog.Stop() // storing the mail may take its time
	section := &imap.FetchItemBodySection{Specifier: part, Peek: true, Partial: &imap.SectionPartial{Size: limit}}
	cmd := s.client.Fetch(imap.UIDSetNum(uid), &imap.FetchOptions{UID: true, BodySection: []*imap.FetchItemBodySection{section}})
	// Changes that other readers make to flags arrive among the answers.
	for answer := cmd.Next(); answer != nil; answer = cmd.Next() {
		for item := answer.Next(); item != nil; item = answer.Next() {
			if body, ok := item.(imapclient.FetchItemDataBodySection); ok && body.Literal != nil && err == nil {
				if raw, err = io.ReadAll(io.LimitReader(body.Literal, limit)); err == nil && int64(len(raw)) < min(limit, body.Literal.Size()) {
					err = io.ErrUnexpectedEOF
				}
			}
		}
	}
	if err = cmp.Or(err, cmd.Close()); err != nil || raw != nil {
		return raw, err
	}
	// A server also sends nothing for a mail that it cannot read just now.
	found, err := s.client.UIDSearch(&imap.SearchCriteria{UID: []imap.UIDSet{imap.UIDSetNum(uid)}}, nil).Wait()
	if err == nil && len(found.AllUIDs()) == 0 {
		return nil, errGone
	}
	return nil, cmp.Or(err, errors.New("the server sent nothing for the mail"))
}

func (s *session) logOut() {
	s.watchdog.Reset(time.Second)
	_ = s.client.Logout().Wait() // a courtesy
}
