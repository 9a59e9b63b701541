package model

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/internal/guard"
)

// parameter is a set of the request's optional members.
type parameter uint32

const (
	responseFormat parameter = 1 << iota
	temperature
	maxTokens
	maxCompletionTokens

	outputLimits = maxTokens | maxCompletionTokens
)

const maxQuotedBytes = 300

var (
	errParameter = errors.New("the model's server rejected a parameter")
	errTooLong   = errors.New("the request does not fit the model's window")
	errNoCredit  = agents.Permanent("model_credentials", errors.New("the account behind model.api_key has no credit left"))

	tooLong  = regexp.MustCompile(`context[ _](length|size|window)|(prompt|input) is too long|too many tokens|max_new_tokens`)
	tooLarge = regexp.MustCompile(`too large|at most|less than|maximum (allowed|value)`)
)

// refusal reads a status that is neither success nor an outage. Servers agree on no format for it, so it goes by words.
func (c *Client) refusal(reply guard.Reply, rejected parameter) (response, error) {
	free := response{used: &usage{}}
	said := strings.ToLower(string(reply.Body))
	switch status := reply.Status; {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return free, agents.Permanent("model_credentials", fmt.Errorf(
			"the model's server refused the key with status %d: check model.api_key, then retry", status))
	case status == http.StatusPaymentRequired:
		return free, errNoCredit
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status/100 == 3:
		return free, agents.Permanent("model_not_found", fmt.Errorf(
			"the model's server answered with status %d: check that model.url is its API's base address, which mostly ends in /v1, "+
				"and that it serves model.name (%s), then retry", status, c.settings.Name))
	case status == http.StatusRequestEntityTooLarge, status/100 == 4 && tooLong.MatchString(said):
		return free, errTooLong
	case status/100 == 4:
		blamed := blame(said, rejected)
		if blamed&outputLimits != 0 && tooLarge.MatchString(said) {
			return free, agents.Permanent("model_refused", errors.New("the model cannot write as much as model.max_output_tokens allows: lower it"))
		}
		if blamed != 0 {
			c.rejected.Or(uint32(blamed))
			return free, errParameter
		}
	}
	// A host may charge for a request that it read and then refused, as under a content filter.
	return response{}, agents.Fail("model_refused", fmt.Errorf("the model's server answered with status %d: %s", reply.Status, c.quote(reply.Body)))
}

// blame returns the parameter of the request that a refusal names.
func blame(said string, rejected parameter) parameter {
	switch {
	case rejected&responseFormat == 0 && (strings.Contains(said, "response_format") || strings.Contains(said, "json_object") || strings.Contains(said, "json mode")):
		return responseFormat
	case rejected&temperature == 0 && strings.Contains(said, "temperature"):
		return temperature
	case rejected&maxTokens == 0 && strings.Contains(said, "max_tokens"):
		return maxTokens
	case rejected&outputLimits == maxTokens && strings.Contains(said, "max_completion_tokens"):
		return maxCompletionTokens
	}
	return 0
}

// quote returns the start of a server's words, without the key that it may have echoed.
func (c *Client) quote(body []byte) string {
	said := string(body)
	if c.settings.APIKey != "" {
		said = strings.ReplaceAll(said, c.settings.APIKey, "[key]")
	}
	return strings.ToValidUTF8(said[:min(len(said), maxQuotedBytes)], "")
}
