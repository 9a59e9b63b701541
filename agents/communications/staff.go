package communications

import (
	"context"
	"errors"
	"net/mail"
)

// StaffMail sends plain mail to the team's own people, through the server that writes to clients.
type StaffMail struct{ sender sender }

// NewStaffMail needs a mail server in the settings. It contacts nothing.
func NewStaffMail(config Config) (*StaffMail, error) {
	s, err := newSender(Config{SMTP: config.SMTP, From: config.From})
	if err == nil && s.server == nil {
		err = errors.New("communications.smtp.host: name the mail server")
	}
	return &StaffMail{s}, err
}

// Send gives the same Message-ID to mails with the same key.
func (m *StaffMail) Send(ctx context.Context, to mail.Address, key, subject, text string) error {
	msg, server := m.sender.newMessage(&to, "notice."+digest(to.Address, key), subject, text), m.sender.server
	msg.SetGenHeader("Auto-Submitted", "auto-generated") // or an absence note would land in the intake mailbox
	return server.guard.Do(ctx, func(ctx context.Context) error { return server.send(ctx, msg) })
}
