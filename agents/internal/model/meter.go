package model

import (
	"context"
	"errors"
	"math"

	"github.com/usher-onboarding/usher/agents"
)

// templateTokens allows for what a server adds to the messages: role markers, a date, a short preamble.
const templateTokens = 256

// Price is in US dollars for a million tokens, which is also micros for one.
type Price struct {
	Input, Output float64
}

// micros rounds up, and stays far from overflow whatever a server reports.
func (p Price) micros(u usage) int64 {
	return int64(min(math.Ceil(float64(u.input)*p.Input+float64(u.output)*p.Output), 1<<50))
}

// usage counts tokens.
type usage struct{ input, output int }

// request is one call. Its texts are in NFKC form.
type request struct {
	instructions, text string
	maxTokens          int
}

// worst is the most that a request can use, with any tokenizer. No token is shorter than a byte, and a tokenizer
// that normalises its input cannot lengthen a text that is in NFKC form already.
func (r request) worst() usage {
	return usage{input: len(r.instructions) + len(r.text) + templateTokens, output: r.maxTokens}
}

// response is what came of a call, even of one that failed.
type response struct {
	text   string
	cutOff bool
	// used is nil where nobody can say what the call cost.
	used *usage
}

var errOverran = errors.New("the model's server has charged for more tokens than a request allowed, so no budget can be kept with it: " +
	"set model.url to a server that obeys max_tokens and adds no long prompt of its own, then restart")

// call is the only way to the server. It counts a request at its worst before making it, and for less afterwards
// only when the real cost is known.
func (c *Client) call(ctx context.Context, budget *agents.Budget, req request) (response, error) {
	if c.overran.Load() {
		return response{}, agents.Fail("model_overran", errOverran)
	}
	worst := c.settings.Price.micros(req.worst())
	settle, ok := budget.Reserve(worst)
	if !ok {
		return response{}, ErrNoBudget
	}
	res, err := c.post(ctx, req)
	if res.used != nil {
		cost := c.settings.Price.micros(*res.used)
		settle(cost)
		if cost > worst {
			c.overran.Store(true)
		}
	}
	return res, err
}
