// Package communications is the agent that writes to the client. It sends over SMTP, or hands a person a draft
// when no mail server is configured. SMTP cannot deduplicate, so each mail keeps one Message-ID across attempts.
package communications

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/mail"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// Config says how mail goes out, and from whom.
type Config struct {
	SMTP SMTP `yaml:"smtp"`
	// From is the sender, as an address or as "Name <address>". A mail server needs it; a draft does not.
	From string `yaml:"from"`
	// Product is the sender's name in the text. Without it, the text names nobody.
	Product string `yaml:"product"`
}

// SMTP is a mail server. It is configured when its Host is set.
type SMTP struct {
	Host string `yaml:"host"`
	// Port follows TLS by default: 587 for starttls, 465 for tls and 25 for none.
	Port     int    `yaml:"port"`
	Username string `yaml:"username"`
	Password string `yaml:"password"`
	// TLS is "starttls" (the default, and never skipped), "tls" or "none".
	TLS    string        `yaml:"tls"`
	Limits agents.Limits `yaml:"limits"`
	// Sandbox labels the mails and the results as the sandbox's.
	Sandbox bool `yaml:"-"`
}

type agent struct {
	// from and server are nil when they are not configured.
	from    *mail.Address
	server  *server
	product string
}

// New returns the Communications role. It contacts nothing.
func New(config Config) (agents.Role, error) {
	a, err := newAgent(config)
	if err != nil {
		return agents.Role{}, err
	}
	role := a.role()
	if a.server != nil {
		role.Probes = []agents.Probe{{Name: "SMTP", Run: a.server.check}}
	}
	return role, nil
}

func newAgent(config Config) (a *agent, err error) {
	a = &agent{product: config.Product}
	if a.server, err = newServer(config.SMTP); err != nil {
		return nil, err
	}
	if config.From != "" || a.server != nil {
		if a.from, err = mail.ParseAddress(config.From); err != nil {
			return nil, errors.New(`communications.from: give the sender as "team@example.com" or "Team <team@example.com>"`)
		}
	}
	return a, nil
}

func (a *agent) role() agents.Role {
	return agents.Role{
		Name: onboarding.RoleCommunications,
		Skills: map[string]agents.Skill{
			onboarding.CanWelcome:     a.skill(welcome),
			onboarding.CanRequestInfo: a.skill(infoRequest),
		},
		Breakers: func() []message.Breaker {
			if a.server == nil {
				return nil
			}
			return []message.Breaker{a.server.guard.State()}
		},
	}
}

func (a *agent) skill(k kind) agents.Skill {
	return func(ctx context.Context, task agents.Task) (agents.Result, error) {
		state, err := agents.Read[onboarding.State](task)
		if err != nil {
			return agents.Result{}, err
		}
		msg, record, err := a.compose(k, task.WorkflowID, state)
		if err != nil {
			return agents.Result{}, err
		}
		var manual *message.Instruction
		if a.server != nil {
			err = a.server.send(ctx, msg)
		} else {
			msg.SetGenHeader("X-Unsent", "1") // mail programs then open the file ready to send
			var draft bytes.Buffer
			_, err = msg.WriteTo(&draft)
			manual = &message.Instruction{
				Text: fmt.Sprintf("Send the %s to %q, the contact at %q. Download the draft %s, open it in your mail program and send it.",
					strings.ReplaceAll(k.name, "-", " "), record.To, state.Intake.Company.Name, k.name+".eml"),
				Draft: &message.Draft{Name: k.name + ".eml", MediaType: "message/rfc822", Content: draft.Bytes()},
			}
		}
		if err != nil {
			return agents.Result{}, err
		}
		result, err := agents.Done(k.delta(record))
		result.Manual = manual
		return result, err
	}
}
