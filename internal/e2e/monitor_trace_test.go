package e2e

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

func TestOneTraceFollowsAnOnboardingAcrossProcessesAndACrash(t *testing.T) {
	t.Parallel()
	collector := newTraceCollector(t)
	s := serve(t, quickRetries, roleTokens, set("USHER_TRACING_ENDPOINT="+collector.url),
		roles("verification,provisioning,communications,extractor-html,classifier-type,classifier-language,summarizer,quality-check"))
	worker := s.worker("intake")
	s.fault("workspace", `{"status": 500, "count": 1}`)
	id := s.sendForm("/v1/onboardings", "application", application(dissolved), "invoice.html", invoicePage("120.00", "")).accepted()
	r := s.awaitReview(id, "check_contradicted")
	collector.await("? > intake > attempt intake > execute intake")
	collector.await("? > document > extract_html > attempt extract_html > execute html")
	assert.Contains(t, s.run("doctor").stdout, "ok    trace collector")

	collector.down.Store(true)
	assert.Contains(t, s.run("doctor").stdout, "FAIL  trace collector: check tracing.endpoint")
	worker.kill()
	s.crash()
	s.decide(r, "approve").want(200)
	s.awaitStatus(id, "completed")
	s.process.logged("traces cannot be sent")
	s.process.kill()
	collector.down.Store(false)
	s.start()

	root := collector.await("onboarding")
	assert.Equal(t, "usher-intake", collector.await("onboarding > intake > attempt intake > execute intake").service)
	collector.await("onboarding > document > check > attempt check")
	collector.await("onboarding > welcome > attempt welcome")
	wait, verified := collector.await("onboarding > review"), collector.await("onboarding > verify")
	assert.Equal(t, verified.EndTimeUnixNano, wait.StartTimeUnixNano, "the review's span began before the crash")
	assert.Equal(t, uint64(s.events(id, "workflow.started")[0].Time.UnixNano()), root.StartTimeUnixNano)
	sum := sha256.Sum256([]byte(id))
	for path, span := range collector.paths() {
		assert.Equal(t, hex.EncodeToString(sum[:16]), span.trace, path)
		assert.True(t, strings.HasPrefix(path, "onboarding"), path)
	}
	collector.mu.Lock()
	defer collector.mu.Unlock()
	var tries []tracepb.Status_StatusCode
	for _, span := range collector.spans {
		if span.Name == "attempt create_workspace" {
			tries = append(tries, span.Status.GetCode())
		}
	}
	assert.ElementsMatch(t, []tracepb.Status_StatusCode{tracepb.Status_STATUS_CODE_ERROR, tracepb.Status_STATUS_CODE_UNSET}, tries)
}

func TestATraceCrossesSQS(t *testing.T) {
	t.Parallel()
	collector := newTraceCollector(t)
	s := serve(t, onAWS(t).settings, roleTokens, roles("[]"), set("OTEL_EXPORTER_OTLP_ENDPOINT="+collector.url))
	s.worker("intake")
	s.apply(application(active))
	assert.Equal(t, "usher-intake", collector.await("? > intake > attempt intake > execute intake").service)
}

// echoingServices starts a web server and a mail server that refuse everything, and quote it as they do.
func echoingServices(t *testing.T, heard *output) option {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		quoted := fmt.Sprint(r.URL.Path, r.URL.Query(), string(body))
		_, _ = heard.Write([]byte(quoted))
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"detail": %q, "error": {"message": %[1]q}}`, quoted)
	}))
	t.Cleanup(web.Close)
	mail, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = mail.Close() })
	go func() {
		for conn, err := mail.Accept(); err == nil; conn, err = mail.Accept() {
			text := textproto.NewConn(conn)
			_ = text.PrintfLine("220 sample")
			for line, err := text.ReadLine(); err == nil; line, err = text.ReadLine() {
				if strings.HasPrefix(line, "RCPT") {
					_, _ = heard.Write([]byte(line))
					_ = text.PrintfLine("451 %s is away", line)
				} else {
					_ = text.PrintfLine("250 ok")
				}
			}
			_ = text.Close()
		}
	}()
	return set("USHER_SANDBOX=false",
		"USHER_VERIFICATION_COMPANIES_HOUSE_URL="+web.URL, "USHER_VERIFICATION_COMPANIES_HOUSE_API_KEY=key",
		"USHER_PROVISIONING_SCIM_URL="+web.URL, "USHER_PROVISIONING_SCIM_TOKEN=token",
		"USHER_PROVISIONING_WORKSPACE_URL="+web.URL, "USHER_PROVISIONING_WORKSPACE_TOKEN=token",
		"USHER_MEMORY_EMBEDDINGS_URL="+web.URL, "USHER_MEMORY_EMBEDDINGS_MODEL=sample",
		"USHER_COMMUNICATIONS_SMTP_HOST=127.0.0.1", fmt.Sprint("USHER_COMMUNICATIONS_SMTP_PORT=", mail.Addr().(*net.TCPAddr).Port),
		"USHER_COMMUNICATIONS_SMTP_TLS=none", "USHER_COMMUNICATIONS_FROM=team@usher.example")
}

func TestFailingConnectorsPutNoClientsTextInLogsSpansMetricsOrAlerts(t *testing.T) {
	t.Parallel()
	const word, number = "quokka", "90471163"
	var heard output
	s, collector, hook := newServer(t), newTraceCollector(t), newMonitorOutlet(t)
	s.launch(echoingServices(t, &heard), quickRetries, noBreakers,
		set("USHER_LOG_FORMAT=json", "USHER_LOG_LEVEL=debug", "USHER_TRACING_ENDPOINT="+collector.url, "USHER_ALERTS_WEBHOOK_URL="+hook.url))
	s.url = s.process.logged(`"msg":"listening","url":"([^"]+)"`)
	await(t, "the server to be ready", func() bool { return s.send("GET", "/ready", "").status == 200 })

	s.send("POST", "/v1/onboardings", `{"company": {"name": quokka`).want(422)
	id := s.sendForm("/v1/onboardings", "application", `{"company": {"name": "Sample Quokka Ltd", "country": "GB", "registration_number": "`+number+`"},
		"contact": {"name": "Sam Quokka", "email": "quokka@sample-quokka.example"}, "notes": "We keep a quokka."}`,
		"quokka.html", invoicePage("120.00", "For the quokka."), "quokka.pdf", "%PDF-1.4 quokka").accepted()
	await(t, "a person to do what the connectors cannot", func() bool {
		for _, r := range list[struct {
			ID        string
			Decisions []string
		}](s.client, "/v1/reviews") {
			decision := "approve"
			if slices.Contains(r.Decisions, "complete") {
				decision = "complete"
			}
			s.send("POST", "/v1/reviews/"+r.ID+"/decision", `{"decision": "`+decision+`", "reason": "I rang Sam Quokka."}`).want(200)
		}
		return s.onboarding(id).Status == "completed"
	})
	collector.await("onboarding")
	hook.await("dead_letter", 2)
	s.process.logged("vectors cannot be made")
	s.process.logged(`\.welcome","attempt":4,"outcome":"failed"`)
	assert.Contains(t, heard.String(), number)
	assert.Contains(t, heard.String(), "RCPT TO:<quokka@")
	assert.Contains(t, s.send("GET", "/v1/onboardings/"+id+"/events?limit=1000", "").body, "is away", "the sealed history has the replies")

	shown := s.send("GET", "/metrics", "").body + s.send("GET", "/v1/kpis", "").body
	s.stopGently()
	log := s.process.stderr.String()
	for line := range strings.Lines(log) {
		entry := parse[struct{ Time, Level, Msg string }](t, line)
		assert.NotContains(t, []string{entry.Time, entry.Level, entry.Msg}, "")
	}
	for name, text := range map[string]string{"log": log + s.process.stdout.String(), "spans": collector.raw.String(), "alerts": hook.bodies.String(), "figures": shown} {
		assert.NotContains(t, strings.ToLower(text), word, name)
		assert.NotRegexp(t, `[^0-9a-f.]`+number, text, name)
	}
}
