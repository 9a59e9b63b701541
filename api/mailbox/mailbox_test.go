package mailbox

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/internal/oauth"
)

var errDown = errors.New("the store is down")

func TestEachMailIsReadOnceAndLeftAsItWas(t *testing.T) {
	for _, mode := range []string{implicitTLS, startTLS, noTLS} {
		r := newRig(t, mode)
		require.NoError(t, r.poll(New(r.cfg)))
		r.deliver("a")
		r.append("b", "A person has read this", imap.AppendOptions{Flags: []imap.Flag{imap.FlagSeen}})
		require.NoError(t, r.poll(New(r.cfg)))
		require.NoError(t, r.poll(New(r.cfg)))
		r.deliver("c")
		require.NoError(t, r.poll(New(r.cfg)))
		assert.Equal(t, []string{"a", "b", "c"}, r.offered, mode)
		status, err := r.user.Status("INBOX", &imap.StatusOptions{NumUnseen: true})
		require.NoError(t, err)
		assert.EqualValues(t, 2, *status.NumUnseen)
	}
}

func TestNothingIsLostThroughCrashesRenumberingAndRestores(t *testing.T) {
	r, random := newRig(t, noTLS), rand.New(rand.NewPCG(6, 2))
	var sent []string
	r.before = func(string) error { return map[bool]error{true: errDown}[random.IntN(8) == 0] }
	for n := range 40 {
		switch sent = append(sent, fmt.Sprint("mail ", n)); random.IntN(8) {
		case 0: // the server renumbers the folder, with the newest mail first
			require.NoError(t, r.user.Delete("INBOX"))
			require.NoError(t, r.user.Create("INBOX", nil))
			r.deliver(sent[n])
			r.deliver(sent[:n]...)
		case 1: // the log is restored from a backup, and the checkpoint is not
			r.stored = nil
			fallthrough
		default:
			r.deliver(sent[n])
		}
		_ = r.poll(New(r.cfg))
	}
	for r.poll(New(r.cfg)) != nil {
		continue
	}
	assert.ElementsMatch(t, sent, r.stored)
}

func TestAMailThatAPersonDeletesMeanwhileIsPassedOver(t *testing.T) {
	r := newRig(t, noTLS)
	r.deliver("a", "b", "c")
	person, err := imapclient.DialInsecure(r.cfg.address(), nil)
	require.NoError(t, err)
	defer person.Close()
	require.NoError(t, person.Login("usher", password).Wait())
	_, err = person.Select("INBOX", nil).Wait()
	require.NoError(t, err)
	r.before = func(call string) error {
		if call != "a" {
			return nil
		}
		return errors.Join(person.Store(imap.UIDSetNum(2), &imap.StoreFlags{Flags: []imap.Flag{imap.FlagDeleted}}, nil).Close(),
			person.Store(imap.UIDSetNum(3), &imap.StoreFlags{Flags: []imap.Flag{imap.FlagSeen}}, nil).Close(), person.Expunge().Close())
	}
	require.NoError(t, r.poll(New(r.cfg)))
	assert.Equal(t, []string{"a", "c"}, r.offered)
}

func TestAHugeOrPoisonousMailGoesToAPersonAndStopsNothing(t *testing.T) {
	r := newRig(t, noTLS)
	r.append("huge", strings.Repeat("x", 5000), imap.AppendOptions{})
	r.deliver("poison", "good")
	r.before = func(call string) error {
		if call == "poison" {
			panic("a fault in the reader")
		}
		return nil
	}
	m := New(r.cfg)
	m.maxBytes = 1000
	for range maxTries - 1 {
		assert.ErrorContains(t, r.poll(m), "UID 2")
	}
	require.NoError(t, r.poll(m))
	assert.Equal(t, []string{"huge (unread)", "poison (unread)", "good"}, r.offered)
}

func TestAnOutageOrAFullBacklogOnlyDelaysMail(t *testing.T) {
	for _, fault := range []error{errDown, commands.ErrBacklogFull} {
		r := newRig(t, noTLS)
		r.deliver("a")
		m := New(r.cfg)
		r.before = func(string) error { return fault }
		for range maxTries + 1 {
			assert.ErrorIs(t, r.poll(m), fault)
		}
		r.before = func(string) error { return nil }
		require.NoError(t, r.poll(m))
		assert.Equal(t, []string{"a"}, r.offered)
	}
}

func TestMailFromBeforeSinceIsLeftAlone(t *testing.T) {
	r := newRig(t, noTLS)
	r.append("old", "", imap.AppendOptions{Time: time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)})
	r.deliver("new")
	r.cfg.Since = "2020-01-02"
	require.NoError(t, r.poll(New(r.cfg)))
	assert.Equal(t, []string{"new"}, r.offered)
}

func TestATokenThatIsTurnedDownIsReplaced(t *testing.T) {
	tokens := make(chan string, 2)
	tokens <- "revoked-token"
	tokens <- accessToken
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"access_token": %q}`, <-tokens) }))
	defer endpoint.Close()
	r := newRig(t, implicitTLS)
	r.cfg.Password, r.cfg.OAuth = "", oauth.Config{TokenURL: endpoint.URL, ClientID: "id", ClientSecret: "secret"}
	m := New(r.cfg)
	assert.ErrorContains(t, m.Check(t.Context()), "oauth.scopes")
	assert.NoError(t, m.Check(t.Context()))
}

func TestCheckNamesTheSettingAtFault(t *testing.T) {
	r := newRig(t, implicitTLS)
	for want, change := range map[string]func(*Config){
		"username and password": func(c *Config) { c.Password = "wrong-" + password },
		"check folder":          func(c *Config) { c.Folder = "Missing" },
		"tls and ca_file":       func(c *Config) { c.CAFile = "" },
	} {
		cfg := r.cfg
		change(&cfg)
		err := New(cfg).Check(t.Context())
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), password)
	}
	plain := newRig(t, noTLS).cfg
	plain.TLS = startTLS
	assert.ErrorContains(t, New(plain).Check(t.Context()), "tls", "a server without STARTTLS is sent no password")
}

func TestRunEndsWhileAServerSaysNothing(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	r := newRig(t, noTLS)
	r.cfg.Port = listener.Addr().(*net.TCPAddr).Port
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() { defer close(ended); New(r.cfg).Run(ctx, r.outlet()) }()
	conn, err := listener.Accept()
	require.NoError(t, err)
	defer conn.Close()
	cancel()
	select {
	case <-ended:
	case <-time.After(commandTimeout / 3):
		t.Fatal("it is still waiting for the server")
	}
}
