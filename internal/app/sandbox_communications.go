package app

import (
	"cmp"

	"github.com/usher-onboarding/usher/agents/communications"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

// sandboxCommunications keeps what the mails say, and replaces the mail server and the hosts with their calendars.
func sandboxCommunications(c communications.Config, e sandbox.Endpoints) communications.Config {
	c.SMTP = communications.SMTP{Host: e.SMTPHost, Port: e.SMTPPort, TLS: "none", Limits: c.SMTP.Limits, Sandbox: true}
	c.From = cmp.Or(c.From, "onboarding@sandbox.example")
	c.Kickoff.Hosts = []communications.Host{{
		Name: "Sample Host", Email: "host@sandbox.example", MeetingURL: "https://meet.sandbox.example/{room}", Unlimited: true,
		TimeZone: "UTC", Hours: "00:00-24:00", Days: []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"},
	}}
	if len(c.Topics) == 0 {
		c.Topics = []communications.Topic{{Name: "sso", Search: "single sign-on", Section: communications.Section{
			Title: "Single sign-on (SSO)", Link: "https://help.sandbox.example/sso",
			Text: "Your staff can sign in through your own identity provider. This is a sample answer.",
		}}}
	}
	return c
}
