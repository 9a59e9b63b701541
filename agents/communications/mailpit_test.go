package communications

import (
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/testservice"
)

func TestAgainstMailpit(t *testing.T) {
	certificate, roots := loopbackCertificate()
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	require.NoError(t, err)
	dir := t.TempDir()
	file := func(name string, content []byte) string {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		return filepath.Join(dir, name)
	}
	flags := []string{
		"--smtp-tls-cert", file("cert", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})),
		"--smtp-tls-key", file("key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
		"--smtp-auth-file", file("users", []byte("team:secret\n")), "--smtp-strict-rfc-headers", "--smtp-allowed-recipients", "^(ada|lee)@",
	}
	for _, mode := range []string{startTLS, implicitTLS} {
		t.Run(mode, func(t *testing.T) {
			server := testservice.StartMailpit(t, append(flags, "--smtp-require-"+mode)...)
			r := newRig(t).withHosts(london)
			r.config.Templates, r.config.Languages = exampleTemplates, map[string]string{"DE": "de"}
			r.state.Intake.Company = onboarding.Company{Name: "Müller <i>&</i> Söhne\r\nBcc: lee@vendor.example", Country: "DE"}
			welcome := func(password string) error {
				r.config.SMTP = SMTP{Host: "127.0.0.1", Port: server.Port, TLS: mode, Username: "team", Password: password}
				a, err := newAgent(r.config)
				require.NoError(t, err)
				a.server.tls.RootCAs = roots
				_, err = a.role().Skills[onboarding.CanWelcome](t.Context(), r.task())
				return err
			}
			assert.True(t, isPermanent(welcome("wrong")))
			require.NoError(t, welcome("secret"))

			got := server.Messages(t, ada)
			require.Len(t, got, 1)
			assert.Equal(t, "Willkommen bei Vendor, Müller <i>&</i> Söhne Bcc: lee@vendor.example", got[0].Subject)
			assert.True(t, strings.HasPrefix(got[0].MessageID, "wf-1.welcome."))
			assert.Empty(t, got[0].Bcc)
			assert.Contains(t, got[0].Text, "Ihr Auftaktgespräch")
			assert.Contains(t, got[0].HTML, "Müller &lt;i&gt;&amp;")
			var files []string
			for _, attachment := range got[0].Attachments {
				files = append(files, attachment.FileName)
			}
			assert.Subset(t, files, []string{"invite.ics", "getting-started.txt"})
			assert.Len(t, server.Messages(t, london.Email), 1)

			r.state.Intake.Contact.Email = "unknown@sample.example"
			assert.True(t, isPermanent(welcome("secret")))
		})
	}
}
