package app

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
)

// healthClient follows no redirects and uses no proxy: an agent answers for itself.
var healthClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (e *Engine) probe(ctx context.Context, agent domain.Agent) (message.Health, error) {
	if agent.HealthURL != "" {
		return Probe(ctx, agent.HealthURL)
	}
	if inside := e.inside.get(agent.ID); inside != nil {
		return inside.Health(), nil
	}
	return message.Health{}, commands.ErrAgentGone // it ran inside another server, under other settings
}

// Probe asks a process how it is, and fails unless the answer is a 200.
func Probe(ctx context.Context, url string) (health message.Health, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return health, err
	}
	res, err := healthClient.Do(req)
	if err != nil {
		return health, err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return health, fmt.Errorf("its health check answered %s", res.Status)
	}
	const maxHealthBytes = 64 << 10
	if json.NewDecoder(io.LimitReader(res.Body, maxHealthBytes)).Decode(&health) != nil {
		health = message.Health{} // a bare 200 is healthy too
	}
	return health, nil
}
