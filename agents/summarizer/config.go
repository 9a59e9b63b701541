package summarizer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/model"
	"github.com/usher-onboarding/usher/internal/guard"
)

const (
	defaultOutputTokens  = 600
	defaultContextTokens = 8192
	defaultTimeout       = 60 * time.Second
	// minInputTokens is the room that the instructions and a useful part of a document need.
	minInputTokens   = 1024
	maxContextTokens = 10_000_000
	endpoint         = "/chat/completions"
)

// Config names a model behind an OpenAI-compatible API. Without one, summaries are the documents' own sentences.
type Config struct {
	// URL is the API's base address, such as http://127.0.0.1:11434/v1. The model is in use once it is set.
	URL string `yaml:"url"`
	// Name is the model's name on that server.
	Name string `yaml:"name"`
	// APIKey is sent as a bearer token, if set.
	APIKey string `yaml:"api_key"`
	// Prices holds prices by model name. It must hold the one for Name.
	Prices map[string]Price `yaml:"prices"`
	// MaxOutputTokens bounds a reply (600). A reasoning model needs several times more, which leaves less of the
	// budget for the document.
	MaxOutputTokens int `yaml:"max_output_tokens"`
	// ContextTokens is the model's window (8192). A document that does not fit it is truncated.
	ContextTokens int `yaml:"context_tokens"`
	// Limits default to a time-out of 60 s and no rate limit.
	Limits agents.Limits `yaml:"limits"`
}

// Price is in US dollars for a million tokens. Both parts must be given, so that none is taken for free by mistake.
type Price struct {
	Input  *float64 `yaml:"input"`
	Output *float64 `yaml:"output"`
}

// settings checks a configuration that names a model.
func (c Config) settings() (model.Settings, error) {
	s := model.Settings{
		Name: strings.TrimSpace(c.Name), APIKey: strings.TrimSpace(c.APIKey), Limits: guard.Limits(c.Limits),
		MaxOutputTokens: cmp.Or(c.MaxOutputTokens, defaultOutputTokens), ContextTokens: cmp.Or(c.ContextTokens, defaultContextTokens),
	}
	if s.Limits.Timeout <= 0 {
		s.Limits.Timeout = defaultTimeout
	}
	u, err := url.Parse(strings.TrimSpace(c.URL))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return s, errors.New("model.url must be the http or https base address of an OpenAI-compatible API, such as http://127.0.0.1:11434/v1")
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), endpoint) + endpoint
	s.URL = u.String()
	price := c.Prices[s.Name]
	switch {
	case s.Name == "":
		return s, errors.New("model.name must name a model that the server at model.url serves")
	case strings.ContainsFunc(s.APIKey, unicode.IsControl):
		return s, errors.New("model.api_key must be a single line")
	case price.Input == nil || price.Output == nil:
		return s, fmt.Errorf("model.prices has no full price for %q, so no budget could be kept: give its input and output prices in USD "+
			"per million tokens, 0 for a local model, as in prices: {%q: {input: 0, output: 0}}", s.Name, s.Name)
	case !isPrice(*price.Input) || !isPrice(*price.Output):
		return s, fmt.Errorf("model.prices: the prices for %q must be numbers of 0 or more", s.Name)
	case s.MaxOutputTokens < 0:
		return s, errors.New("model.max_output_tokens must be above 0")
	case s.ContextTokens > maxContextTokens || s.ContextTokens < 0 || s.ContextTokens-minInputTokens < s.MaxOutputTokens:
		return s, fmt.Errorf("model.context_tokens must be at least %d more than model.max_output_tokens, and at most %d", minInputTokens, maxContextTokens)
	}
	s.Price = model.Price{Input: *price.Input, Output: *price.Output}
	return s, nil
}

func isPrice(usd float64) bool { return usd >= 0 && !math.IsInf(usd, 1) }
