package app

import (
	"cmp"

	"github.com/usher-onboarding/usher/agents/communications"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

func sandboxCommunications(given communications.Config, e sandbox.Endpoints) communications.Config {
	return communications.Config{
		SMTP: communications.SMTP{Host: e.SMTPHost, Port: e.SMTPPort, TLS: "none", Limits: given.SMTP.Limits, Sandbox: true},
		From: cmp.Or(given.From, "onboarding@sandbox.example"), Product: given.Product,
	}
}
