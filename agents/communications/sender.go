package communications

import (
	"errors"
	"net/mail"
	"strings"
	"unicode"

	gomail "github.com/wneessen/go-mail"
)

// sender is who mail is from, and its way out. Each is nil when it is not configured.
type sender struct {
	from   *mail.Address
	server *server
}

func newSender(config Config) (s sender, err error) {
	if s.server, err = newServer(config.SMTP); err != nil {
		return s, err
	}
	if config.From != "" || s.server != nil || len(config.Kickoff.Hosts) > 0 {
		if s.from, err = mail.ParseAddress(config.From); err != nil {
			return s, errors.New(`communications.from: give the sender as "team@example.com" or "Team <team@example.com>"`)
		}
	}
	return s, nil
}

func (s sender) sandbox() bool { return s.server != nil && s.server.Sandbox }

// domain is the right-hand side of Message-IDs and UIDs.
func (s sender) domain() string {
	if s.from != nil {
		own := s.from.Address[strings.LastIndexByte(s.from.Address, '@')+1:]
		if !strings.ContainsFunc(own, func(r rune) bool { return r > unicode.MaxASCII }) {
			return own
		}
	}
	return "usher.invalid"
}

// newMessage starts a plain-text mail. Its Message-ID is id at the sender's domain.
func (s sender) newMessage(to *mail.Address, id, subject, text string) *gomail.Msg {
	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	if s.from != nil {
		msg.FromMailAddress(s.from)
	}
	msg.ToMailAddress(to)
	msg.Subject(subject)
	msg.SetMessageIDWithValue(id + "@" + s.domain())
	msg.SetBodyString(gomail.TypeTextPlain, text)
	return msg
}
