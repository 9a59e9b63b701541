package app

import (
	"context"
	"fmt"
	"net/mail"

	"github.com/usher-onboarding/usher/agents/communications"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/notices"
)

// addNotices gives the leader the duty of telling staff of new cases, for each destination.
func (s *Server) addNotices(ctx context.Context, cfg config.Config) error {
	destinations, err := s.noticeDestinations(cfg)
	if err != nil {
		return err
	}
	for name, send := range destinations {
		sender := notices.Sender{
			Name: name, Send: send, Every: cfg.Notify.Every, PublicURL: s.publicURL(),
			Store: s.engine.Log, DB: s.engine.Operations, Log: s.log,
		}
		if err := sender.Begin(ctx); err != nil {
			return err
		}
		s.engine.Duties = append(s.engine.Duties, sender.Run)
	}
	return nil
}

// noticeDestinations returns how to tell each destination, by the name of its checkpoint.
func (s *Server) noticeDestinations(cfg config.Config) (map[string]func(context.Context, notices.Notice) error, error) {
	destinations := map[string]func(context.Context, notices.Notice) error{}
	if cfg.Notify.WebhookURL != "" {
		destinations["notices-webhook"] = notices.Webhook(cfg.Notify.WebhookURL)
	}
	if len(cfg.Notify.Mail) == 0 {
		return destinations, nil
	}
	if cfg.Sandbox {
		s.log.Warn("a sandbox uses no real mail server, so notify.mail is ignored")
		return destinations, nil
	}
	post, err := communications.NewStaffMail(cfg.Communications)
	if err != nil {
		return nil, fmt.Errorf("notify.mail: %w", err)
	}
	for _, address := range cfg.Notify.Mail {
		to, err := mail.ParseAddress(address)
		if err != nil {
			return nil, fmt.Errorf("notify.mail: %w", err)
		}
		destinations["notices-mail-"+to.Address] = func(ctx context.Context, n notices.Notice) error {
			return post.Send(ctx, *to, n.Key, n.Subject, n.Text)
		}
	}
	return destinations, nil
}
