package mailbox

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"
	"github.com/emersion/go-sasl"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/internal/eml"
)

const password, accessToken = "hunter2", "good-token"

// rig is an IMAP server, with an intake and checkpoints in memory.
type rig struct {
	t    *testing.T
	user *imapmemserver.User
	cfg  Config
	// offered holds the subject of each mail that was handed over, and stored of those that were new.
	offered, stored []string
	saved           map[string]string
	// before may fail a call, which is "save" or a subject.
	before func(call string) error
}

func newRig(t *testing.T, mode string) *rig {
	r := &rig{t: t, user: imapmemserver.NewUser("usher", password), saved: map[string]string{}, before: func(string) error { return nil }}
	require.NoError(t, r.user.Create("INBOX", nil))
	memory := imapmemserver.New()
	memory.AddUser(r.user)
	secure, caFile := certificate(t)
	options := &imapserver.Options{
		NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			return tokenSession{memory.NewSession()}, nil, nil
		},
		InsecureAuth: mode == noTLS, Logger: log.New(io.Discard, "", 0),
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	r.cfg = Config{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, TLS: mode, CAFile: caFile, Username: "usher", Password: password}
	switch mode {
	case implicitTLS:
		listener = tls.NewListener(listener, secure)
	case startTLS:
		options.TLSConfig = secure
	}
	server := imapserver.New(options)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return r
}

func certificate(t *testing.T) (*tls.Config, string) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}, path
}

// tokenSession adds XOAUTH2 to the server.
type tokenSession struct{ imapserver.Session }

func (tokenSession) AuthenticateMechanisms() []string           { return []string{"XOAUTH2"} }
func (s tokenSession) Authenticate(string) (sasl.Server, error) { return s, nil }

func (s tokenSession) Next(response []byte) ([]byte, bool, error) {
	if string(response) != "user=usher\x01auth=Bearer "+accessToken+"\x01\x01" {
		return nil, true, imapserver.ErrAuthFailed
	}
	return nil, true, s.Login("usher", password)
}

func (r *rig) deliver(subjects ...string) {
	for _, subject := range subjects {
		r.append(subject, "Hello", imap.AppendOptions{})
	}
}

func (r *rig) append(subject, body string, options imap.AppendOptions) {
	_, err := r.user.Append("INBOX", strings.NewReader(fmt.Sprintf("From: a@sample.example\r\nSubject: %s\r\n\r\n%s\r\n", subject, body)), &options)
	require.NoError(r.t, err)
}

func (r *rig) poll(m *Mailbox) error { return m.poll(r.t.Context(), r.outlet()) }

func (r *rig) outlet() Outlet {
	return Outlet{Intake: r, Checkpoints: r, Log: slog.New(slog.DiscardHandler)}
}

func (r *rig) ReceiveMail(_ context.Context, cmd commands.ReceiveMail) (commands.MailReceipt, error) {
	m, _ := eml.Parse(cmd.Raw)
	if cmd.Unread != "" {
		m.Subject += " (unread)"
	}
	if err := r.before(m.Subject); err != nil {
		return commands.MailReceipt{}, err
	}
	if r.offered = append(r.offered, m.Subject); !slices.Contains(r.stored, m.Subject) {
		r.stored = append(r.stored, m.Subject)
	}
	return commands.MailReceipt{Proof: m.Subject}, nil
}

func (r *rig) HasMail(_ context.Context, proof string) (bool, error) {
	return slices.Contains(r.stored, proof), nil
}

func (r *rig) Load(_ context.Context, name string) (string, error) { return r.saved[name], nil }

func (r *rig) Save(_ context.Context, name, value string) error {
	err := r.before("save")
	if err == nil {
		r.saved[name] = value
	}
	return err
}
