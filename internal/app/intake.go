package app

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/usher-onboarding/usher/api"
	"github.com/usher-onboarding/usher/api/mailbox"
	"github.com/usher-onboarding/usher/api/webhook"
	"github.com/usher-onboarding/usher/internal/config"
)

func openWebhooks(cfg config.Intake) (map[string]*webhook.Source, error) {
	sources := map[string]*webhook.Source{}
	for name, settings := range cfg.Webhooks {
		source, faults := webhook.New(settings)
		if len(faults) > 0 {
			return nil, fmt.Errorf("intake.webhooks.%s.%s %s", name, strings.Join(faults[0].Keys, "."), faults[0].Rule)
		}
		sources[name] = source
	}
	return sources, nil
}

func portal(cfg config.Config) api.Portal {
	return api.Portal{
		Name: cmp.Or(cfg.Portal.Name, cfg.Communications.Product), Form: cfg.Portal.Form, TrustedProxies: cfg.Portal.Proxies(),
		PerAddress: cfg.Portal.PerAddress, Total: cfg.Portal.Total,
	}
}

// pollMailbox is the duty of reading the mailbox, if there is one.
func (e *Engine) pollMailbox(ctx context.Context) {
	if cfg := e.cfg.Intake.Mailbox; cfg.Host != "" {
		mailbox.New(cfg).Run(ctx, mailbox.Outlet{Intake: e.Commands, Senders: api.Senders(e.Views), Checkpoints: progress{&e.Stores}, Log: e.log})
	}
}
