package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/usher-onboarding/usher/internal/testservice"
)

func TestStaffHearOfNewCasesInAChat(t *testing.T) {
	t.Parallel()
	chat := newOutlet(t)
	s := serve(t)
	before := s.awaitReview(s.apply(application(dissolved)), "low_confidence")
	s.crash(set("USHER_NOTIFY_WEBHOOK_URL="+chat.url, "USHER_NOTIFY_EVERY=50ms", "USHER_PUBLIC_URL=https://usher.example"))
	first := s.awaitReview(s.apply(application(dissolved+1)), "low_confidence")
	await(t, "a notice", func() bool { return chat.bodies.String() != "" })
	assert.JSONEq(t, `{"text": "A new case needs a review:\n\n- check contradicted, low confidence: https://usher.example/console/reviews/`+first.ID+`\n"}`, chat.bodies.String())

	chat.down.Store(true)
	var burst []review
	for _, id := range applyAll(t, dissolved-active+2, 13, s) {
		burst = append(burst, s.awaitReview(id, "low_confidence"))
	}
	s.decide(burst[0], "request_info").want(200)
	s.awaitStatus(burst[0].OnboardingID, "waiting_for_client")
	await(t, "the chat to refuse one", func() bool { return chat.refused.Load() > 0 })
	s.process.kill()
	chat.down.Store(false)
	s.start()
	await(t, "the digest", func() bool { return strings.Count(chat.bodies.String(), "\n") == 2 })
	assert.Contains(t, chat.bodies.String(), "12 new cases need a review")
	assert.Contains(t, chat.bodies.String(), "and 2 more: https://usher.example/console/reviews")
	for _, unwanted := range []string{before.ID, burst[0].ID, "Sample", "sample-"} {
		assert.NotContains(t, chat.bodies.String(), unwanted)
	}
}

func TestStaffHearOfNewCasesByMail(t *testing.T) {
	t.Parallel()
	post := testservice.StartMailpit(t)
	s := serve(t, live, set("USHER_NOTIFY_MAIL=Desk <desk@staff.example>,lead@staff.example", "USHER_NOTIFY_EVERY=50ms", "USHER_COMMUNICATIONS_FROM=usher@staff.example",
		"USHER_COMMUNICATIONS_SMTP_HOST=127.0.0.1", "USHER_COMMUNICATIONS_SMTP_TLS=none", fmt.Sprint("USHER_COMMUNICATIONS_SMTP_PORT=", post.Port)))
	r := s.awaitReview(s.apply(application(active)), "manual_step")
	for _, to := range []string{"desk@staff.example", "lead@staff.example"} {
		await(t, "a mail to "+to, func() bool {
			return len(where(post.Messages(t, to), func(m testservice.MailpitMessage) bool {
				return strings.Contains(m.Text, s.url+"/console/reviews/"+r.ID)
			})) == 1
		})
	}
}
