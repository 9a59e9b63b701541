package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	watermill "github.com/ThreeDotsLabs/watermill/message"
	"github.com/google/uuid"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/apiclient"
)

const (
	pollSeconds = 20
	callTimeout = 30 * time.Second
	retryPause  = 500 * time.Millisecond
)

// HTTP is one agent's Registry, FileService, MemoryService, Publisher and Subscriber, over the API of a server.
type HTTP struct {
	client  *apiclient.Client
	log     *slog.Logger
	session atomic.Pointer[message.Session]
	pollers sync.WaitGroup
}

// NewHTTP returns a transport for one agent, which must register before anything else.
func NewHTTP(client *apiclient.Client, log *slog.Logger) *HTTP {
	return &HTTP{client: client, log: log}
}

func (h *HTTP) post(ctx context.Context, s message.Session, action string, query url.Values, body []byte) ([]byte, error) {
	query.Set("incarnation", fmt.Sprint(s.Incarnation))
	reply, err := h.client.Do(ctx, http.MethodPost, "/v1/agents/"+s.ID+"/"+action+"?"+query.Encode(), body)
	return reply, refusal(err)
}

// refusal turns an answer that asking again will not change into the error that the server began with.
func refusal(err error) error {
	answer, ok := errors.AsType[*apiclient.Error](err)
	switch {
	case !ok || answer.Status >= 500 || answer.Status == http.StatusTooManyRequests || answer.Status == http.StatusRequestTimeout:
		return err
	case answer.Code != "":
		return &domain.Refusal{Code: answer.Code, Message: answer.Error()}
	case answer.Status == http.StatusNotFound:
		return &domain.Refusal{Code: message.OutOfService, Message: answer.Error()}
	}
	return &domain.Refusal{Code: "refused", Message: answer.Error()}
}

// RegisterAgent implements agents.Registry.
func (h *HTTP) RegisterAgent(ctx context.Context, profile message.Profile) (message.Session, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	session, err := apiclient.Post[message.Session](ctx, h.client, "/v1/agents", profile)
	if err == nil {
		h.session.Store(&session)
	}
	return session, refusal(err)
}

// AgentListening implements agents.Registry.
func (h *HTTP) AgentListening(ctx context.Context, s message.Session) error {
	_, err := h.post(ctx, s, "listening", url.Values{}, nil)
	return err
}

// DrainAgent implements agents.Registry.
func (h *HTTP) DrainAgent(ctx context.Context, s message.Session) error {
	_, err := h.post(ctx, s, "drain", url.Values{}, nil)
	return err
}

// TaskFile implements agents.FileService.
func (h *HTTP) TaskFile(ctx context.Context, holder message.Holder, id string) ([]byte, error) {
	return h.client.Do(ctx, http.MethodGet, "/v1/agents/"+holder.Agent+"/files/"+url.PathEscape(id), nil, leaseHeaders(holder)...)
}

// StoreTaskFile implements agents.FileService.
func (h *HTTP) StoreTaskFile(ctx context.Context, holder message.Holder, content []byte) (string, error) {
	stored, err := apiclient.Decode[struct {
		ID string `json:"id"`
	}](h.client.Do(ctx, http.MethodPost, "/v1/agents/"+holder.Agent+"/files", content, leaseHeaders(holder)...))
	return stored.ID, err
}

// Recall implements agents.MemoryService.
func (h *HTTP) Recall(ctx context.Context, holder message.Holder, q memory.Question) (memory.Answer, error) {
	body, err := json.Marshal(q)
	if err != nil {
		return memory.Answer{}, err
	}
	return apiclient.Decode[memory.Answer](h.client.Do(ctx, http.MethodPost, "/v1/agents/"+holder.Agent+"/memory", body, leaseHeaders(holder)...))
}

func leaseHeaders(holder message.Holder) []apiclient.Header {
	return []apiclient.Header{
		{Name: "Usher-Task", Value: holder.TaskID}, {Name: "Usher-Attempt", Value: fmt.Sprint(holder.Attempt)},
		{Name: "Usher-Lease", Value: holder.Token},
	}
}

// Publish implements message.Publisher, for reports. One that the server has refused counts as delivered.
func (h *HTTP) Publish(_ string, reports ...*watermill.Message) error {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	for _, m := range reports {
		_, err := h.post(ctx, *h.session.Load(), "reports", url.Values{}, m.Payload)
		if refused, ok := errors.AsType[*domain.Refusal](err); ok {
			h.log.Warn("a report was refused, and the audit log says why", "code", refused.Code)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Subscribe implements message.Subscriber, for the queue of the agent's present session. It outlasts the server's
// restarts. The channel closes with the context, or when the server refuses the session or the token.
func (h *HTTP) Subscribe(ctx context.Context, _ string) (<-chan *watermill.Message, error) {
	out, session := make(chan *watermill.Message), *h.session.Load()
	h.pollers.Go(func() {
		defer close(out)
		for failing := false; ctx.Err() == nil; {
			body, err := h.poll(ctx, session)
			if _, refused := errors.AsType[*domain.Refusal](err); refused {
				return
			}
			if err != nil && !failing && ctx.Err() == nil {
				h.log.Warn("the server cannot be reached, and will be tried until it can", "error", err)
			}
			var pause <-chan time.Time
			deliver := out
			if failing = err != nil; failing || len(body) == 0 {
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

func (h *HTTP) poll(ctx context.Context, s message.Session) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, pollSeconds*time.Second+callTimeout)
	defer cancel()
	return h.post(ctx, s, "next", url.Values{"wait": {fmt.Sprint(pollSeconds)}}, nil)
}

// Close implements message.Publisher and message.Subscriber. End the subscription's context first.
func (h *HTTP) Close() error {
	h.pollers.Wait()
	h.client.Close()
	return nil
}
