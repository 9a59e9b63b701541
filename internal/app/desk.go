package app

import (
	"cmp"
	"context"
	"fmt"
	"net/mail"

	"github.com/usher-onboarding/usher/agents/communications"
	"github.com/usher-onboarding/usher/api"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/notices"
)

func (s *Server) joinDesk(ctx context.Context, cfg config.Config, served *api.Config) (err error) {
	if served.SignIn, err = served.Tokens.(authenticator).signIn(cfg); err != nil {
		return err
	}
	served.Portal = api.Portal{
		Name: cmp.Or(cfg.Portal.Name, cfg.Communications.Product), Form: cfg.Portal.Form, TrustedProxies: cfg.Portal.Proxies(),
		PerAddress: cmp.Or(cfg.Portal.PerAddress, config.DefaultPerAddress), Total: cmp.Or(cfg.Portal.Total, config.DefaultTotal),
	}
	base := s.publicURL()
	if sandbox, ok := served.Sandbox.(*builtIns); ok {
		sandbox.cfg.Communications.PublicURL = base // its mail is read on this machine, so a link needs no public_url
	}
	destinations, err := s.noticeDestinations(cfg)
	if err != nil {
		return err
	}
	for name, send := range destinations {
		sender := notices.Sender{
			Name: name, Send: send, Every: cmp.Or(cfg.Notify.Every, config.DefaultNotifyEvery), PublicURL: base,
			Store: s.engine.Log, DB: s.engine.Operations, Log: s.log,
		}
		if err := sender.Begin(ctx); err != nil {
			return err
		}
		s.engine.Duties = append(s.engine.Duties, sender.Run)
	}
	return nil
}

// publicURL falls back on the address at which a browser on the same machine finds the server.
func (s *Server) publicURL() string {
	return cmp.Or(s.engine.cfg.PublicURL, browsable(s.listener.Addr().String()))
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
