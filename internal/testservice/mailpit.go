package testservice

import (
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Mailpit is a running mail server on 127.0.0.1 that keeps what it receives.
type Mailpit struct {
	// Port is that of SMTP, and URL that of the web API.
	Port int
	URL  string
}

// StartMailpit starts mailpit with any further flags, until the test ends.
func StartMailpit(t testing.TB, flags ...string) *Mailpit {
	t.Helper()
	program := Find(t, "mailpit", CondaAdvice)
	// It cannot say which port it was given, and another process may take one that was free a moment ago.
	for try := 1; ; try++ {
		m, err := startMailpit(t, program, flags)
		if err == nil {
			return m
		}
		require.Less(t, try, 3, err)
	}
}

func startMailpit(t testing.TB, program string, flags []string) (*Mailpit, error) {
	dir, free := t.TempDir(), freeAddresses(t, 2)
	smtp, web := free[0], free[1]
	cmd := exec.Command(program, append([]string{
		"--smtp", smtp.String(), "--listen", web.String(), "--database", filepath.Join(dir, "mail.db"), "--disable-version-check", "--smtp-disable-rdns",
	}, flags...)...)
	cmd.Env = []string{"TMPDIR=" + dir} // the developer's own variables could make it relay
	server := launch(t, cmd, filepath.Join(dir, "log"))
	t.Cleanup(func() { server.stop(os.Kill) })
	listening := func(address *net.TCPAddr) bool {
		conn, err := net.DialTCP("tcp", nil, address)
		return err == nil && conn.Close() == nil
	}
	return &Mailpit{Port: smtp.Port, URL: "http://" + web.String()}, server.await(func() bool { return listening(smtp) && listening(web) })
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
