package communications

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

func TestEachReminderKeepsAMessageIDOfItsOwn(t *testing.T) {
	r := newRig(t)
	r.state.Decisions = map[string]onboarding.Decision{"review": {Decision: "request_info", Reason: "looks like a shell", At: r.now}}
	r.state.ClientLink = &domain.ClientLink{File: "unused"}
	first := r.sent(onboarding.CanRequestInfo)
	assert.Contains(t, first.Text, "Sample Ltd.\n\nPlease send us documents that show the company's registration and who owns it.\n\nPlease answer by replying")

	r.part, r.state.Documents = domain.ReminderPart+"1", &onboarding.Documents{Missing: []string{"bank_statement", "invoice"}}
	reminder := r.sent(onboarding.CanRequestInfo)
	assert.Equal(t, "Reminder: a question about the application of Sample Ltd", reminder.Subject)
	assert.Contains(t, reminder.Text, "Sample Ltd.\n\nPlease send us:\n\n- A bank statement\n- An invoice\n\nPlease answer by replying")
	assert.NotEqual(t, first.MessageID, reminder.MessageID)
	assert.Equal(t, reminder.MessageID, r.sent(onboarding.CanRequestInfo).MessageID)
	r.part = domain.ReminderPart + "2"
	assert.NotEqual(t, reminder.MessageID, r.sent(onboarding.CanRequestInfo).MessageID)
}
