package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/testservice"
)

type kickoffState struct {
	Communications struct {
		Welcome struct {
			Topics []struct{ Interactions []string }
		}
		Kickoff struct {
			Host    string
			Start   time.Time
			Problem struct{ Detail string }
		}
	}
}

func (c client) kickoffState(id string) kickoffState {
	return parse[kickoffState](c.t, string(c.onboarding(id).State))
}

func TestOneCorrectionMovesTheWelcomeAndTheInvitation(t *testing.T) {
	t.Parallel()
	const wrong, right, host = "contact@sample-90000001.example", "kontakt@sample-90000001.example", "host@sandbox.example"
	s := serve(t)
	id := s.apply(application(active, `"notes": "Can our staff sign in through Okta?"`))
	client := s.awaitStatus(id, "completed").ClientID
	seen := 0
	fresh := func(to ...string) []mail {
		mails := list[mail](s.client, "/sandbox/mail")[seen:]
		seen += len(mails)
		require.Equal(t, to, each(mails, func(m mail) string { return m.To }))
		return mails
	}
	change := func(route, body string) {
		s.awaitStatus(s.send("POST", "/v1/onboardings/"+id+route, body).accepted(), "completed")
	}
	event := func(method string, sequence int) string {
		return fmt.Sprintf("METHOD:%s\r\nBEGIN:VEVENT\r\nUID:%s.kickoff@sandbox.example\r\nSEQUENCE:%d\r\n", method, id, sequence)
	}

	first := fresh(wrong, host)[0]
	assert.Contains(t, first.Text, "https://help.sandbox.example/sso")
	assert.Contains(t, first.Calendar, event("REQUEST", 0))
	topics := s.kickoffState(id).Communications.Welcome.Topics
	require.Len(t, topics, 1)
	assert.Contains(t, s.send("GET", "/v1/clients/"+client+"/search?q=Okta", "").want(200).body, topics[0].Interactions[0])

	change("/corrections", `{"reason": "a typo", "patch": {"contact": {"email": "`+right+`"}}}`)
	mails := fresh(right, host, wrong)
	assert.NotEqual(t, first.MessageID, mails[0].MessageID)
	assert.Contains(t, mails[0].Text, "Welcome")
	assert.NotContains(t, mails[0].Text, wrong)
	assert.Contains(t, mails[0].Calendar, event("REQUEST", 1))
	assert.Contains(t, mails[2].Calendar, event("CANCEL", 1))
	assert.NotRegexp(t, "kontakt|Sample|meet", mails[2].Text+mails[2].Calendar)
	assert.ElementsMatch(t, []user{{wrong, false}, {right, true}}, s.users())

	change("/corrections", `{"reason": "a new number", "patch": {"contact": {"phone": "+44 20 7946 0000"}}}`)
	fresh()
	change("/kickoff", `{}`)
	assert.Contains(t, fresh(right, host)[0].Calendar, event("REQUEST", 2))
	change("/kickoff", `{"cancel": true}`)
	assert.Contains(t, fresh(right, host)[0].Calendar, event("CANCEL", 3))
	s.mustRun("replay", "--all")
}

func TestFiftyKickoffsAtOnceNeverDoubleBook(t *testing.T) {
	t.Parallel()
	const n = 50
	mailpit := testservice.StartMailpit(t)
	mornings := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART:20200101T090000Z\nDURATION:PT3H\nRRULE:FREQ=DAILY\nEND:VEVENT\nEND:VCALENDAR\n")
	}))
	defer mornings.Close()
	host := `{email: %s@vendor.example, time_zone: UTC, meeting_url: "https://meet.example/{room}", calendar_url: "` + mornings.URL + `"}`
	_, connectors := outsideWorld(t)
	s := serve(t, connectors, set(
		"USHER_COMMUNICATIONS_FROM=team@vendor.example", "USHER_COMMUNICATIONS_SMTP_HOST=127.0.0.1", "USHER_COMMUNICATIONS_SMTP_TLS=none",
		fmt.Sprint("USHER_COMMUNICATIONS_SMTP_PORT=", mailpit.Port), "USHER_COMMUNICATIONS_KICKOFF_HOSTS="+fmt.Sprintf(host+","+host, "a", "b"),
	))
	ids := applyAll(t, 0, n, s)
	s.awaitAll(ids)

	booked := map[string][]int64{}
	for _, id := range ids {
		call := s.kickoffState(id).Communications.Kickoff
		assert.GreaterOrEqual(t, call.Start.Hour(), 12)
		assert.NotContains(t, booked[call.Host], call.Start.Unix())
		booked[call.Host] = append(booked[call.Host], call.Start.Unix())
	}
	assert.InDelta(t, n/2, len(booked["a@vendor.example"]), 2)
	assert.Len(t, mailpit.Messages(t, "b@vendor.example"), n-len(booked["a@vendor.example"]))

	// Both hosts are taken at this time, until one of them is let go.
	start := func(id string) time.Time { return s.kickoffState(id).Communications.Kickoff.Start }
	slices.SortFunc(ids, func(a, b string) int { return start(a).Compare(start(b)) })
	wanted := start(ids[n/2])
	move := func() string {
		return s.send("POST", "/v1/onboardings/"+ids[n-1]+"/kickoff", `{"at": "`+wanted.Format(time.RFC3339)+`"}`).accepted()
	}
	followUp := move()
	s.awaitReview(followUp, "kickoff_time_not_free")
	assert.Equal(t, 2, strings.Count(s.kickoffState(followUp).Communications.Kickoff.Problem.Detail, "has another kickoff call"))
	s.awaitStatus(s.send("POST", "/v1/onboardings/"+ids[n/2]+"/kickoff", `{"cancel": true}`).accepted(), "completed")
	s.awaitStatus(move(), "completed")
	assert.Equal(t, wanted, start(followUp))
}

func TestMailPreview(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	assert.Contains(t, usher(t, dir, nil, "mail", "preview").stdout, "Subject: Welcome, Sample Ltd\n")
	assert.Contains(t, usher(t, dir, nil, "mail", "preview", "cancellation", "--format", "eml").stdout, "text/calendar; method=CANCEL")
	assert.Equal(t, 2, usher(t, dir, nil, "mail", "preview", "--format", "pdf").code)
	write(t, dir, "welcome.txt", "Hi\n\n{{.Compny}}")
	broken := usher(t, dir, nil, "mail", "preview", "--templates", ".")
	assert.Equal(t, 1, broken.code)
	assert.Contains(t, broken.stderr, "welcome.txt:3")
}
