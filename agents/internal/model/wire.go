package model

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/internal/guard"
)

type chatRequest struct {
	Model               string        `json:"model"`
	Messages            []chatMessage `json:"messages"`
	MaxTokens           int           `json:"max_tokens,omitzero"`
	MaxCompletionTokens int           `json:"max_completion_tokens,omitzero"`
	Temperature         *float64      `json:"temperature,omitzero"`
	ResponseFormat      chatFormat    `json:"response_format,omitzero"`
	Stream              bool          `json:"stream"`
}

type chatMessage struct {
	Role    string      `json:"role"`
	Content chatContent `json:"content"`
}

type chatFormat struct {
	Type string `json:"type"`
}

// chatContent is a string, which some servers send as a list of parts.
type chatContent string

func (c *chatContent) UnmarshalJSON(raw []byte) error {
	if raw[0] != '[' {
		return json.Unmarshal(raw, (*string)(c))
	}
	var parts []struct{ Type, Text string }
	err := json.Unmarshal(raw, &parts)
	for _, part := range parts {
		if part.Type == "text" {
			*c += chatContent(part.Text)
		}
	}
	return err
}

type chatReply struct {
	Choices []struct {
		Message      chatMessage `json:"message"`
		FinishReason string      `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
		Total      int `json:"total_tokens"`
	} `json:"usage"`
}

// used is nil unless the server counted both ways. Some count a model's reasoning in the total alone.
func (r chatReply) used() *usage {
	if r.Usage.Prompt <= 0 || r.Usage.Completion <= 0 {
		return nil
	}
	return &usage{input: r.Usage.Prompt, output: max(r.Usage.Completion, max(r.Usage.Total, 0)-r.Usage.Prompt)}
}

// body leaves out the parameters that the server has rejected.
func (c *Client) body(req request, rejected parameter) chatRequest {
	body := chatRequest{Model: c.settings.Name, Messages: []chatMessage{
		{Role: "system", Content: chatContent(req.instructions)},
		{Role: "user", Content: chatContent(req.text)},
	}}
	// The older name comes first: servers that do not know the newer one ignore it, and would write without limit.
	if rejected&maxTokens == 0 {
		body.MaxTokens = req.maxTokens
	} else if rejected&maxCompletionTokens == 0 {
		body.MaxCompletionTokens = req.maxTokens
	}
	if rejected&temperature == 0 {
		body.Temperature = new(0.0)
	}
	if rejected&responseFormat == 0 {
		body.ResponseFormat.Type = "json_object"
	}
	return body
}

// post makes one call. It says what the call used wherever that is certain.
func (c *Client) post(ctx context.Context, req request) (response, error) {
	free := response{used: &usage{}}
	rejected := parameter(c.rejected.Load())
	if rejected&outputLimits == outputLimits && c.settings.Price.Output > 0 {
		return free, agents.Permanent("model_refused", errors.New(
			"the model's server takes neither max_tokens nor max_completion_tokens, so no budget can be kept with it: check model.url and model.name"))
	}
	body, err := json.Marshal(c.body(req, rejected))
	if err != nil {
		return free, fmt.Errorf("encode the model's request: %w", err)
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.settings.URL, bytes.NewReader(body))
	if err != nil {
		return free, agents.Permanent("model_refused", errors.New("model.url is not an address"))
	}
	post.Header.Set("Content-Type", "application/json")
	if c.settings.APIKey != "" {
		post.Header.Set("Authorization", "Bearer "+c.settings.APIKey)
	}
	reply, err := c.guard.HTTP(post)
	_, deferred := errors.AsType[*guard.Deferral](err)
	switch {
	case deferred && bytes.Contains(reply.Body, []byte("insufficient_quota")):
		return free, errNoCredit
	case deferred:
		return free, err
	case err != nil && !connected.Load():
		return free, agents.Fail("model_unavailable", fmt.Errorf("%w: check that the server at model.url is running", err))
	case errors.Is(err, context.DeadlineExceeded):
		return response{}, agents.Fail("model_timeout", fmt.Errorf("%w: a slow model needs a longer model.limits.timeout", err))
	case err != nil:
		return response{}, agents.Fail("model_unavailable", err)
	case reply.Status != http.StatusOK:
		return c.refusal(reply, rejected)
	}
	return readReply(reply.Body)
}

func readReply(body []byte) (response, error) {
	var reply chatReply
	err := json.Unmarshal(body, &reply)
	res := response{used: reply.used()}
	if err != nil || len(reply.Choices) == 0 {
		return res, agents.Fail("model_bad_reply", errors.New("the reply is not a chat completion: check model.url"))
	}
	res.text = withoutThoughts(string(reply.Choices[0].Message.Content))
	res.cutOff = reply.Choices[0].FinishReason == "length"
	return res, nil
}

// withoutThoughts drops a reasoning model's preamble. Some templates open the tag themselves, and a reply that is
// cut off never closes it.
func withoutThoughts(text string) string {
	for _, tag := range []string{"think>", "thinking>"} {
		if _, after, closed := strings.Cut(text, "</"+tag); closed {
			text = after
		} else if strings.HasPrefix(strings.TrimSpace(text), "<"+tag) {
			return ""
		}
	}
	return strings.TrimSpace(text)
}
