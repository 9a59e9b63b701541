package summarizer

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/agenttest"
	"github.com/usher-onboarding/usher/domain/document"
)

// chat is a request as the API documents it.
type chat struct {
	Model               string
	Messages            []struct{ Role, Content string }
	MaxTokens           int                    `json:"max_tokens"`
	MaxCompletionTokens int                    `json:"max_completion_tokens"`
	Temperature         *float64               `json:"temperature"`
	ResponseFormat      *struct{ Type string } `json:"response_format"`
	authorization       string
}

func (c chat) text() string { return c.Messages[1].Content }

type handler func(w http.ResponseWriter, r *http.Request, c chat)

// server is a model's server on loopback.
type server struct {
	*httptest.Server
	mu   sync.Mutex
	seen []chat
}

func serve(t *testing.T, handle handler) *server {
	t.Helper()
	s := &server{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		c := chat{authorization: r.Header.Get("Authorization")}
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&c))
		s.mu.Lock()
		s.seen = append(s.seen, c)
		s.mu.Unlock()
		handle(w, r, c)
	})
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

func (s *server) calls() []chat {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen
}

// config prices a token at 1 micro going in and 2 coming out.
func (s *server) config() Config {
	return Config{URL: s.URL + "/v1", Name: "sample", APIKey: "sample-key", Prices: map[string]Price{"sample": {Input: new(1.0), Output: new(2.0)}}}
}

func complete(w http.ResponseWriter, content, finish string, input, output int) {
	quoted, _ := json.Marshal(content)
	_, _ = fmt.Fprintf(w, `{"object":"chat.completion","choices":[{"index":0,"message":{"role":"assistant","content":%s},"finish_reason":%q}],
		"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}}`, quoted, finish, input, output, input+output)
}

// says answers at a cost of 140 micros.
func says(content, finish string) handler {
	return func(w http.ResponseWriter, _ *http.Request, _ chat) { complete(w, content, finish, 100, 20) }
}

func refuses(status int, message string) handler {
	return func(w http.ResponseWriter, _ *http.Request, _ chat) {
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, `{"error":{"message":%q,"type":"invalid_request_error"}}`, message)
	}
}

func newRole(t testing.TB, config Config) agents.Role {
	t.Helper()
	role, err := New(config)
	require.NoError(t, err)
	return role
}

func taskFor(t testing.TB, class document.Classification, pages ...string) agents.Task {
	t.Helper()
	var read document.Content
	for _, text := range pages {
		read.Pages = append(read.Pages, document.Page{Text: text})
	}
	return agenttest.Reading(t, read, document.State{Classification: &class})
}

func attempt(t testing.TB, role agents.Role, task agents.Task) (document.Summary, error) {
	t.Helper()
	result, err := role.Skills[document.CanSummarize](t.Context(), task)
	if err != nil {
		return document.Summary{}, err
	}
	delta := agenttest.Delta(t, result)
	assert.Equal(t, document.State{Summary: delta.Summary}, delta, "the summariser writes only the summary")
	assert.Equal(t, 1.0, result.Confidence)
	return *delta.Summary, nil
}

func summaryOf(t testing.TB, role agents.Role, task agents.Task) document.Summary {
	t.Helper()
	summary, err := attempt(t, role, task)
	require.NoError(t, err)
	return summary
}
