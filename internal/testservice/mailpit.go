package testservice

import (
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const mailpitAdvice = "run: micromamba create -y -p .tools/services -c conda-forge mailpit"

// Mailpit is a running mail server on 127.0.0.1 that keeps what it receives.
type Mailpit struct {
	// Port is that of SMTP, and URL that of the web API.
	Port int
	URL  string
}

// StartMailpit starts mailpit with any further flags, until the test ends.
func StartMailpit(t testing.TB, flags ...string) *Mailpit {
	t.Helper()
	program := Find(t, "mailpit", mailpitAdvice)
	// It cannot say which port it was given, and another process may take one that was free a moment ago.
	for try := 1; ; try++ {
		m, said := startMailpit(t, program, flags)
		if m != nil {
			return m
		}
		require.Less(t, try, 3, "mailpit did not start:\n%s", said)
	}
}

func startMailpit(t testing.TB, program string, flags []string) (m *Mailpit, said []byte) {
	dir := t.TempDir()
	var smtp, web *net.TCPAddr
	var listeners []net.Listener
	for _, address := range []**net.TCPAddr{&smtp, &web} {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		*address, listeners = l.Addr().(*net.TCPAddr), append(listeners, l)
	}
	for _, l := range listeners {
		require.NoError(t, l.Close())
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	require.NoError(t, err)
	defer log.Close()
	cmd := exec.Command(program, append([]string{
		"--smtp", smtp.String(), "--listen", web.String(), "--database", filepath.Join(dir, "mail.db"), "--disable-version-check", "--smtp-disable-rdns",
	}, flags...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"TMPDIR=" + dir}, log, log // the developer's own variables could make it relay
	require.NoError(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait() // it ends by being killed
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended already
		<-ended
	})
	listening := func(address *net.TCPAddr) bool {
		conn, err := net.DialTCP("tcp", nil, address)
		return err == nil && conn.Close() == nil
	}
	for deadline := time.After(time.Minute); !listening(smtp) || !listening(web); {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-ended:
		case <-deadline:
		}
		said, _ = os.ReadFile(log.Name())
		return nil, said
	}
	return &Mailpit{Port: smtp.Port, URL: "http://" + web.String()}, nil
}

// MailpitMessage is a mail as mailpit has read it.
type MailpitMessage struct {
	ID, MessageID, Subject, Text, HTML string
	To, Cc, Bcc                        []struct{ Name, Address string }
	Attachments                        []struct {
		FileName, ContentType string
		Size                  int
	}
}

// Messages returns the mails that were sent to an address, newest first.
func (m *Mailpit) Messages(t testing.TB, to string) (found []MailpitMessage) {
	t.Helper()
	for _, item := range mailpitGet[struct{ Messages []struct{ ID string } }](t, m.URL+"/api/v1/messages?limit=1000").Messages {
		if whole := mailpitGet[MailpitMessage](t, m.URL+"/api/v1/message/"+item.ID); whole.To[0].Address == to {
			found = append(found, whole)
		}
	}
	return found
}

func mailpitGet[T any](t testing.TB, url string) (value T) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	require.NoError(t, json.NewDecoder(reply.Body).Decode(&value))
	return value
}
