package communications

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"net/smtp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

const (
	ada              = "ada@sample.example"
	exampleTemplates = "../../examples/communications/templates"
)

var (
	london = Host{Name: "Lee", Email: "lee@vendor.example", TimeZone: "Europe/London", MeetingURL: "https://meet.example/{room}"}
	dublin = Host{Name: "Dee", Email: "dee@vendor.example", TimeZone: "Europe/Dublin", MeetingURL: "https://meet.example/dee"}
)

// utc reads a time in 2026, such as "01-05 08:00", which is on a Monday.
func utc(text string) time.Time {
	t, err := time.Parse("2006-01-02 15:04", "2026-"+text)
	if err != nil {
		panic(err)
	}
	return t
}

// ledger reserves slots as the control plane does.
type ledger struct {
	mu     sync.Mutex
	holder map[string]string
}

func slotKey(s memory.Slot) string { return s.Host + s.Start.UTC().Format(" 01-02 15:04") }

func (l *ledger) answer(workflow string, q memory.Question) (a memory.Answer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range q.Reserve {
		if holder := l.holder[slotKey(s)]; holder == "" || holder == workflow {
			l.holder[slotKey(s)] = workflow
			return memory.Answer{Reserved: &s}
		}
	}
	for _, s := range q.Release {
		if l.holder[slotKey(s)] == workflow {
			delete(l.holder, slotKey(s))
		}
	}
	return a
}

// rig is one onboarding against a sandbox. It was approved at the start of the test's time.
type rig struct {
	t              *testing.T
	box            *sandbox.Sandbox
	config         Config
	workflow, part string
	attempt        int
	now            time.Time
	state          onboarding.State
	slots          *ledger
	history        map[string][]memory.Interaction
	result         agents.Result
}

func newRig(t *testing.T) *rig {
	box, err := sandbox.Start(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, box.Close()) })
	r := &rig{t: t, box: box, workflow: "wf-1", attempt: 1, slots: &ledger{holder: map[string]string{}}, config: Config{
		SMTP: SMTP{Host: box.Endpoints().SMTPHost, Port: box.Endpoints().SMTPPort, TLS: "none"},
		From: "Vendor <team@vendor.example>", Product: "Vendor",
	}}
	r.state.Intake = &onboarding.Record{Application: onboarding.Application{
		Company: onboarding.Company{Name: "Sample Ltd"},
		Contact: onboarding.Contact{Name: "Ada Okafor", Email: ada},
		Users:   []onboarding.User{{Email: ada}, {Email: "unprovisioned@sample.example"}},
	}}
	return r.approvedAt("01-05 08:00")
}

func (r *rig) approvedAt(at string) *rig {
	r.now = utc(at)
	r.state.Decisions = map[string]onboarding.Decision{"review": {Decision: "approve", At: r.now}}
	return r
}

func (r *rig) withHosts(hosts ...Host) *rig {
	r.config.Kickoff.Hosts = hosts
	return r
}

// withFeed gives a host a calendar. It answers 503 while it is nil.
func (r *rig) withFeed(h Host, events *[]string) Host {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if *events == nil {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "BEGIN:VCALENDAR")
		for _, event := range *events {
			fmt.Fprintf(w, "BEGIN:VEVENT\n%s\nEND:VEVENT\n", strings.ReplaceAll(event, " ", "\n"))
		}
		fmt.Fprintln(w, "END:VCALENDAR")
	}))
	r.t.Cleanup(server.Close)
	h.CalendarURL = server.URL + "/private-secret/basic.ics"
	return h
}

func (r *rig) task() agents.Task {
	snapshot, err := jsonv2.Marshal(r.state)
	require.NoError(r.t, err)
	workflow := r.workflow
	return agents.Task{
		ID: workflow + ".welcome", WorkflowID: workflow, Step: "welcome", Part: r.part, Attempt: r.attempt, Snapshot: snapshot,
		Memory: func(_ context.Context, q memory.Question) (memory.Answer, error) {
			assert.NotEmpty(r.t, q.Needs(), "a question is within bounds")
			answer := r.slots.answer(workflow, q)
			for _, text := range q.Search {
				assert.NotNil(r.t, r.history, "nothing was to be searched for")
				answer.Found = append(answer.Found, r.history[text])
			}
			return answer, nil
		},
	}
}

func (r *rig) role() agents.Role {
	a, err := newAgent(r.config)
	require.NoError(r.t, err)
	a.now = func() time.Time { return r.now }
	return a.role()
}

// accept makes an attempt in a new agent, and merges its delta into the state.
func (r *rig) accept(capability string) agents.Result {
	r.t.Helper()
	task := r.task()
	result, err := r.role().Skills[capability](r.t.Context(), task)
	require.NoError(r.t, err)
	assert.InDelta(r.t, 1, result.Confidence, 0)
	r.state, r.result, r.attempt = onboarding.State{}, result, 1
	require.NoError(r.t, jsonv2.Unmarshal(domain.State(task.Snapshot).Apply(domain.State(result.Delta)), &r.state, jsonv2.RejectUnknownMembers(true)))
	return result
}

func (r *rig) mails(capability string) []sandbox.Mail {
	r.t.Helper()
	before := len(r.box.Mail())
	require.Nil(r.t, r.accept(capability).Manual)
	return r.box.Mail()[before:]
}

// run returns the mails that the welcome step sends.
func (r *rig) run() []sandbox.Mail { return r.mails(onboarding.CanWelcome) }

// sent returns the one mail that an attempt sends.
func (r *rig) sent(capability string) sandbox.Mail {
	r.t.Helper()
	mails := r.mails(capability)
	require.Len(r.t, mails, 1)
	return mails[0]
}

func (r *rig) fail(capability string) *agents.Error {
	r.t.Helper()
	_, err := r.role().Skills[capability](r.t.Context(), r.task())
	r.attempt++
	var failure *agents.Error
	require.ErrorAs(r.t, err, &failure)
	return failure
}

func (r *rig) fault(f sandbox.Fault) { require.NoError(r.t, r.box.SetFault(sandbox.ServiceSMTP, f)) }

func (r *rig) call() onboarding.Kickoff { return *r.state.Communications.Kickoff }

// ask makes a person's next request, and returns the mails that it leads to.
func (r *rig) ask(request onboarding.KickoffRequest) []sandbox.Mail {
	r.t.Helper()
	request.Number = r.call().Request + 1
	r.state.KickoffRequest = &request
	return r.run()
}

func (r *rig) correct(email string) {
	r.now = r.now.Add(time.Minute)
	r.state.Corrections = map[string]onboarding.Correction{"1": {At: r.now, FormerEmails: []string{r.state.Intake.Contact.Email}}}
	r.state.Intake.Contact.Email = email
}

func (r *rig) held() (slots []string) {
	for slot, holder := range r.slots.holder {
		if holder == r.workflow {
			slots = append(slots, slot)
		}
	}
	slices.Sort(slots)
	return slots
}

// readDraft sends a draft, as a person would.
func readDraft(t *testing.T, result agents.Result) (mail.Header, sandbox.Mail) {
	require.NotNil(t, result.Manual)
	msg, err := mail.ReadMessage(bytes.NewReader(result.Manual.Draft.Content))
	require.NoError(t, err)
	box := newRig(t).box
	require.NoError(t, smtp.SendMail(fmt.Sprint(box.Endpoints().SMTPHost, ":", box.Endpoints().SMTPPort), nil, ada, []string{ada}, result.Manual.Draft.Content))
	return msg.Header, box.Mail()[0]
}

// values returns the values of one property in a mail's invitation.
func values(m sandbox.Mail, name string) (found []string) {
	line := regexp.MustCompile(`(?m)^` + name + `(?:;(?:[^":]|"[^"]*")*)?:(.*)\r$`)
	for _, match := range line.FindAllStringSubmatch(strings.ReplaceAll(m.Calendar, "\r\n ", ""), -1) {
		found = append(found, match[1])
	}
	return found
}

// gist says of each mail who got it, its template, and its invitation's method, sequence and start.
func gist(mails []sandbox.Mail) (lines []string) {
	for _, m := range mails {
		who, _, _ := strings.Cut(m.To, "@")
		lines = append(lines, strings.Join(slices.Concat([]string{who, strings.Split(m.MessageID, ".")[1]},
			values(m, "METHOD"), values(m, "SEQUENCE"), values(m, "DTSTART")), " "))
	}
	return lines
}
