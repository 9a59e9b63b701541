// Package model calls a chat model through the OpenAI-compatible API, within a budget.
package model

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/guard"
)

// maxCalls bounds the calls for one question: each rejected parameter and each shortening of the text costs one.
const maxCalls = 8

// ErrNoBudget means that what is left of the budget does not pay for a useful call.
var ErrNoBudget = errors.New("too little of the budget is left for a call to the model")

// Settings say which model to call. The caller has checked them.
type Settings struct {
	// URL is the whole address of the chat completions endpoint.
	URL, Name, APIKey string
	Price             Price
	MaxOutputTokens   int
	ContextTokens     int
	Limits            guard.Limits
}

// Client is safe for concurrent use.
type Client struct {
	settings Settings
	guard    *guard.Guard
	// rejected holds the parameters that the server has refused, which are not sent again.
	rejected atomic.Uint32
	// overran is set once the server has charged more than a call's worst case.
	overran atomic.Bool
}

// New returns a client. It calls nothing.
func New(settings Settings) *Client {
	return &Client{settings: settings, guard: guard.New("model", settings.Limits)}
}

// Breaker reports on the server's breaker.
func (c *Client) Breaker() message.Breaker { return c.guard.State() }

// Question asks for a JSON object about a text. Only the text is ever shortened.
type Question struct {
	Instructions, Text string
}

// Answer is what the model wrote.
type Answer struct {
	Text string
	// Truncated says that the model saw only part of the text.
	Truncated bool
	// CutOff says that the model was stopped before it had finished.
	CutOff bool
}

// Ask puts a question to the model, with as much of its text as the budget and the model's window allow.
func (c *Client) Ask(ctx context.Context, budget *agents.Budget, q Question) (Answer, error) {
	if budget == nil {
		budget = agents.NewBudget(0)
	}

	window := windowBytes(c.settings, q.Instructions)
	text, clipped := prepare(q.Text, window)
	for range maxCalls {
		req, ok := fit(c.settings, budget.LeftMicros(), q.Instructions, text, window)
		if !ok {
			return Answer{}, ErrNoBudget
		}
		res, err := c.call(ctx, budget, req)
		switch {
		case errors.Is(err, errParameter):
		case errors.Is(err, errTooLong) && len(req.text) > minTextBytes:
			window = max(len(req.text)/2, minTextBytes)
		case errors.Is(err, errTooLong):
			return Answer{}, agents.Permanent("model_refused", fmt.Errorf("%w: lower model.max_output_tokens, or give the model a larger window", err))
		case err != nil:
			return Answer{}, err
		default:
			return Answer{Text: res.text, Truncated: clipped || req.text != text, CutOff: res.cutOff}, nil
		}
	}
	return Answer{}, agents.Fail("model_refused", errors.New("the model's server refused every form of the request: check model.context_tokens"))
}
