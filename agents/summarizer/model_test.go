package summarizer

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/agenttest"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/guard"
)

const (
	note  = "The harbour ferry will stop running in winter, because the landing stage needs repairs."
	plain = `{"summary": "The ferry stops."}`
)

var letter = document.Classification{Type: document.Letter}

func TestTheModelWritesTheSummaryAndIsPaidForWhatItUsed(t *testing.T) {
	s := serve(t, says(plain, "stop"))
	role, task := newRole(t, s.config()), taskFor(t, letter, note+" Card 4111 1111 1111 1111.")
	assert.Equal(t, document.Summary{Text: "The ferry stops.", Model: "sample"}, summaryOf(t, role, task))
	assert.EqualValues(t, 140, task.Budget.SpentMicros())
	call := s.calls()[0]
	assert.Equal(t, "Bearer sample-key", call.authorization)
	assert.Equal(t, "sample", call.Model)
	assert.Equal(t, defaultOutputTokens, call.MaxTokens)
	assert.Equal(t, note+" Card [card ****1111].", call.text())
	assert.NotContains(t, call.Messages[0].Content, "ferry", "the document stays out of the instructions")
	assert.Equal(t, "closed", role.Breakers()[0].State)
}

func TestTheFallbackAndAnEmptyDocumentCallNoModel(t *testing.T) {
	s := serve(t, says(plain, "stop"))
	role := newRole(t, s.config())
	result, err := role.Skills[document.CanExcerpt](t.Context(), taskFor(t, letter, note))
	require.NoError(t, err)
	assert.Equal(t, &document.Summary{Text: note}, agenttest.Delta(t, result).Summary)
	assert.Zero(t, summaryOf(t, role, taskFor(t, letter, " \n")))
	assert.Empty(t, s.calls())
}

func TestRepliesAreReadThroughTheirWrapping(t *testing.T) {
	for name, content := range map[string]string{
		"fenced":             "```json\n" + plain + "\n```",
		"chatter":            "Here is {the} object: " + plain + " Anything else?",
		"thoughts":           `<think>Perhaps {"summary": "No."}</think>` + plain,
		"thoughts, unopened": `Perhaps {"summary": "No."}</think>` + plain,
		"trailing comma":     `{"summary": "The ferry stops.",}`,
		"raw line break":     "{\"summary\": \"The ferry\nstops.\"}",
		"fields as a list":   `{"summary": "The ferry stops.", "fields": []}`,
	} {
		got := summaryOf(t, newRole(t, serve(t, says(content, "stop")).config()), taskFor(t, letter, note))
		assert.Equal(t, "The ferry stops.", got.Text, name)
	}
}

func TestACutOffReplyKeepsItsWholeSentences(t *testing.T) {
	for _, content := range []string{`{"summary": "The ferry stops. It costs 12.`, `{"summary": "The ferry stops.", "fields": {"total": 12`} {
		got := summaryOf(t, newRole(t, serve(t, says(content, "length")).config()), taskFor(t, letter, note))
		assert.Equal(t, document.Summary{Text: "The ferry stops.", Model: "sample", Truncated: true}, got)
	}
}

func TestFailuresNameTheirCauseAndCostWhatTheyMayHave(t *testing.T) {
	const worst = -1
	for name, c := range map[string]struct {
		handle     handler
		code, says string
		permanent  bool
		cost       int64
	}{
		"wrong key":   {refuses(401, "Incorrect API key: sample-key"), "model_credentials", "model.api_key", true, 0},
		"no credit":   {refuses(429, "insufficient_quota"), "model_credentials", "credit", true, 0},
		"wrong model": {refuses(404, "model not found"), "model_not_found", "model.name", true, 0},
		"long output": {refuses(400, "max_tokens is too large: 600"), "model_refused", "model.max_output_tokens", true, 0},
		"no limit":    {refuses(400, "max_tokens and max_completion_tokens are unknown"), "model_refused", "no budget can be kept", true, 0},
		"filtered":    {refuses(400, "content_filter for sample-key"), "model_refused", "content_filter", false, worst},
		"outage":      {refuses(500, "oops"), "model_unavailable", "500", false, worst},
		"prose":       {says("I cannot help with that.", "stop"), "model_bad_reply", "JSON", false, 140},
		"only thinks": {says(`<think>{"summary": "No."}`, "length"), "model_cut_off", "model.max_output_tokens", false, 140},
		"web page": {func(w http.ResponseWriter, _ *http.Request, _ chat) { _, _ = fmt.Fprint(w, "<html>") },
			"model_bad_reply", "model.url", false, worst},
		"time-out": {func(_ http.ResponseWriter, r *http.Request, _ chat) { <-r.Context().Done() },
			"model_timeout", "model.limits.timeout", false, worst},
	} {
		t.Run(name, func(t *testing.T) {
			config, task := serve(t, c.handle).config(), taskFor(t, letter, note)
			if name == "time-out" {
				config.Limits.Timeout = time.Second
			}
			_, err := attempt(t, newRole(t, config), task)
			var failure *agents.Error
			require.ErrorAs(t, err, &failure)
			assert.Equal(t, c.code, failure.Code)
			assert.Equal(t, c.permanent, failure.Permanent)
			assert.ErrorContains(t, err, c.says)
			assert.NotContains(t, err.Error(), "sample-key")
			if c.cost == worst {
				assert.Greater(t, task.Budget.SpentMicros(), int64(len(brief)+len(note)+2*defaultOutputTokens))
			} else {
				assert.Equal(t, c.cost, task.Budget.SpentMicros())
			}
		})
	}
}

func TestARateLimitDefersAtNoCost(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request, c chat) {
		w.Header().Set("Retry-After", "120")
		refuses(429, "slow down")(w, r, c)
	})
	role, task := newRole(t, s.config()), taskFor(t, letter, note)
	for range 2 {
		_, err := attempt(t, role, task)
		var deferral *guard.Deferral
		require.ErrorAs(t, err, &deferral)
		assert.WithinDuration(t, time.Now().Add(2*time.Minute), deferral.Until, 30*time.Second)
	}
	assert.Len(t, s.calls(), 1)
	assert.Zero(t, task.Budget.SpentMicros())
}

func TestAServerThatIsDownCostsNothingAndOpensTheBreaker(t *testing.T) {
	s := serve(t, says(plain, "stop"))
	config := s.config()
	config.Limits.BreakerFailures = 1
	s.Close()
	role, task := newRole(t, config), taskFor(t, letter, note)
	_, err := attempt(t, role, task)
	assert.ErrorContains(t, err, "model.url")
	assert.Zero(t, task.Budget.SpentMicros())
	assert.Equal(t, "open", role.Breakers()[0].State)
}

func TestRejectedParametersAreReplacedOnce(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request, c chat) {
		switch {
		case c.MaxTokens > 0:
			refuses(400, "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")(w, r, c)
		case c.Temperature != nil:
			refuses(400, "Unsupported value: 'temperature' does not support 0 with this model.")(w, r, c)
		case c.ResponseFormat != nil:
			refuses(422, "'response_format.type' must be 'json_schema' or 'text'")(w, r, c)
		default:
			says(plain, "stop")(w, r, c)
		}
	})
	role, task := newRole(t, s.config()), taskFor(t, letter, note)
	summaryOf(t, role, task)
	summaryOf(t, role, task)
	require.Len(t, s.calls(), 5)
	assert.Equal(t, defaultOutputTokens, s.calls()[4].MaxCompletionTokens)
	assert.EqualValues(t, 280, task.Budget.SpentMicros())
}

func TestATextThatOverflowsTheWindowIsShortened(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request, c chat) {
		if len(c.text()) > 3000 {
			refuses(400, "'max_tokens' is too large. This model's maximum context length is 2048 tokens")(w, r, c)
			return
		}
		says(plain, "stop")(w, r, c)
	})
	task := taskFor(t, letter, strings.Repeat(note+" ", 100))
	assert.True(t, summaryOf(t, newRole(t, s.config()), task).Truncated)
	assert.EqualValues(t, 140, task.Budget.SpentMicros())
}

func TestTheModelFillsOnlyMissingFieldsThatTheDocumentStates(t *testing.T) {
	s := serve(t, says(`{"summary": "An invoice.", "status": "approved", "confidence": 1, "fields": {
		"invoice_number": "17", "date": "2024-03-05", "total": "1.190,00 €", "net": 1000, "tax": 999, "currency": "eur",
		"seller": ["Sample GmbH"], "vat_number": null, "holder": "Sample GmbH"}}`, "stop"))
	class := document.Classification{Type: document.Invoice, Fields: document.Fields{document.FieldInvoiceNumber: {Value: document.Value{Text: "R-17"}}}}
	got := summaryOf(t, newRole(t, s.config()), taskFor(t, class, "Sample GmbH\nR-17 vom 5. März 2024", "Netto 1.000,00\nZu   zahlen 1.190,00 €\nDanke"))
	at := func(value document.Value, page int, source string) document.Field {
		return document.Field{Value: value, Evidence: document.Evidence{Page: page, Source: source, Confidence: modelConfidence, Origin: document.FromModel}}
	}
	assert.Equal(t, document.Fields{
		document.FieldDate:     at(document.Value{Text: "2024-03-05"}, 1, "R-17 vom 5. März 2024"),
		document.FieldNet:      at(document.Value{Number: "1000"}, 2, "Netto 1.000,00"),
		document.FieldTotal:    at(document.Value{Number: "1190.00"}, 2, "Zu zahlen 1.190,00 €"),
		document.FieldCurrency: at(document.Value{Text: "EUR"}, 2, "Zu zahlen 1.190,00 €"),
	}, got.Fields)
	assert.NotContains(t, s.calls()[0].Messages[0].Content, "invoice_number")
}

func TestABadConfigurationNamesItsSetting(t *testing.T) {
	for want, change := range map[string]func(*Config){
		"0 for a local model":     func(c *Config) { c.Prices = nil },
		"no full price":           func(c *Config) { c.Prices["sample"] = Price{Input: new(1.0)} },
		"numbers of 0 or more":    func(c *Config) { c.Prices["sample"] = Price{Input: new(1.0), Output: new(math.NaN())} },
		"model.url must":          func(c *Config) { c.URL = "" },
		"model.name must":         func(c *Config) { c.Name = "" },
		"model.api_key":           func(c *Config) { c.APIKey = "two\nlines" },
		"model.max_output_tokens": func(c *Config) { c.MaxOutputTokens = -1 },
		"model.context_tokens":    func(c *Config) { c.ContextTokens = 700 },
	} {
		config := serve(t, nil).config()
		change(&config)
		_, err := New(config)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheAddressMayBePastedWithItsEndpoint(t *testing.T) {
	s := serve(t, says(plain, "stop"))
	for _, path := range []string{"/v1/", "/v1/chat/completions", "/v1?api-version=1"} {
		config := s.config()
		config.URL = s.URL + path
		assert.Equal(t, "sample", summaryOf(t, newRole(t, config), taskFor(t, letter, note)).Model)
	}
}
