package communications

import (
	"context"
	"errors"
	"net/mail"

	gomail "github.com/wneessen/go-mail"
)

// StaffMail sends plain mail to the team's own people, through the server that writes to clients.
type StaffMail struct{ agent *agent }

// NewStaffMail needs a mail server in the settings. It contacts nothing.
func NewStaffMail(config Config) (*StaffMail, error) {
	a, err := newAgent(Config{SMTP: config.SMTP, From: config.From})
	if err == nil && a.server == nil {
		err = errors.New("communications.smtp.host: name the mail server")
	}
	return &StaffMail{agent: a}, err
}

// Send gives the same Message-ID to mails with the same key.
func (m *StaffMail) Send(ctx context.Context, to mail.Address, key, subject, text string) error {
	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	msg.FromMailAddress(m.agent.from)
	msg.ToMailAddress(&to)
	msg.Subject(subject)
	msg.SetMessageIDWithValue("notice." + digest(to.Address, key) + "@" + m.agent.domain())
	msg.SetGenHeader("Auto-Submitted", "auto-generated") // or an absence note would land in the intake mailbox
	msg.SetBodyString(gomail.TypeTextPlain, text)
	return m.agent.server.guard.Do(ctx, func(ctx context.Context) error { return m.agent.server.send(ctx, msg) })
}
