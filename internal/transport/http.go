package transport

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	watermill "github.com/ThreeDotsLabs/watermill/message"
	"github.com/google/uuid"

	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/apiclient"
)

const (
	pollSeconds = 20
	callTimeout = 30 * time.Second
	retryPause  = 500 * time.Millisecond
)

// HTTP is one agent's Registry, Publisher and Subscriber, over the API of a server.
type HTTP struct {
	client  *apiclient.Client
	log     *slog.Logger
	profile message.Profile
	leaving atomic.Bool
	pollers sync.WaitGroup
}

// NewHTTP returns a transport for one agent, which must register before anything else.
func NewHTTP(client *apiclient.Client, log *slog.Logger) *HTTP {
	return &HTTP{client: client, log: log}
}

func (h *HTTP) post(ctx context.Context, action string, body []byte) ([]byte, error) {
	return h.client.Do(ctx, http.MethodPost, "/v1/agents/"+h.profile.ID+"/"+action, body)
}

// RegisterAgent implements agents.Registry.
func (h *HTTP) RegisterAgent(ctx context.Context, profile message.Profile) error {
	h.profile = profile
	return h.register(ctx)
}

func (h *HTTP) register(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := apiclient.Post[struct{}](ctx, h.client, "/v1/agents", h.profile)
	return err
}

// AgentListening implements agents.Registry. The server learns it from the first poll.
func (h *HTTP) AgentListening(context.Context, string) error { return nil }

// DrainAgent implements agents.Registry.
func (h *HTTP) DrainAgent(ctx context.Context, _ string) error {
	h.leaving.Store(true)
	_, err := h.post(ctx, "drain", nil)
	return err
}

// Publish implements message.Publisher, for reports. One that the server has refused counts as delivered.
func (h *HTTP) Publish(_ string, reports ...*watermill.Message) error {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	for _, m := range reports {
		_, err := h.post(ctx, "reports", m.Payload)
		if status := apiclient.Status(err); status >= 400 && status < 500 && status != http.StatusTooManyRequests {
			h.log.Warn("a report was refused, and the audit log says why", "status", status)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Subscribe implements message.Subscriber, for the agent's own queue. It outlasts the server's restarts, and registers
// again if the server has given the agent up. The channel closes with the context, or if the token stops working.
func (h *HTTP) Subscribe(ctx context.Context, _ string) (<-chan *watermill.Message, error) {
	out := make(chan *watermill.Message)
	h.pollers.Go(func() {
		defer close(out)
		for failing := false; ctx.Err() == nil; {
			body, err := h.poll(ctx)
			if status := apiclient.Status(err); status == http.StatusUnauthorized || status == http.StatusForbidden {
				h.log.Error("the server no longer takes this agent's token", "error", err)
				return
			}
			if err != nil && !failing && ctx.Err() == nil && !h.leaving.Load() {
				h.log.Warn("the server cannot be reached, and will be tried until it can", "error", err)
			}
			var pause <-chan time.Time
			deliver := out
			if failing = err != nil; len(body) == 0 {
				pause, deliver = time.After(retryPause), nil
			}
			select {
			case deliver <- watermill.NewMessage(uuid.NewString(), body):
			case <-pause:
			case <-ctx.Done():
			}
		}
	})
	return out, nil
}

func (h *HTTP) poll(ctx context.Context) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, pollSeconds*time.Second+callTimeout)
	defer cancel()
	body, err := h.post(limited, fmt.Sprintf("next?wait=%d", pollSeconds), nil)
	if status := apiclient.Status(err); (status == http.StatusConflict || status == http.StatusNotFound) && !h.leaving.Load() {
		h.log.Warn("the server has taken this agent out of service, so it registers again", "health_url", h.profile.HealthURL)
		return nil, h.register(ctx)
	}
	return body, err
}

// Close implements message.Publisher and message.Subscriber. End the subscription's context first.
func (h *HTTP) Close() error {
	h.pollers.Wait()
	h.client.Close()
	return nil
}
