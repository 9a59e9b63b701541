package projections

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/usher-onboarding/usher/internal/embedding"
	"github.com/usher-onboarding/usher/internal/embedding/lexicon"
	"github.com/usher-onboarding/usher/internal/guard"
)

const (
	// featureFloor is five times what hashing alone gives two unrelated texts.
	featureFloor  = 0.25
	remoteFloor   = 0.3
	remoteTimeout = time.Minute
	// A caller waits queryBudget for vectors at most. After a failure, callers do without them for queryPause.
	queryBudget = 2 * time.Second
	queryPause  = 30 * time.Second
)

// MemoryConfig configures the search of interactions. Its zero value needs no model, and contacts no host.
type MemoryConfig struct {
	// Glossary holds, by subject, the phrases that mean it. They are added to the built-in ones.
	Glossary   map[string][]string `yaml:"glossary"`
	Embeddings EmbeddingsConfig    `yaml:"embeddings"`
}

// EmbeddingsConfig names a model behind an OpenAI-compatible API.
type EmbeddingsConfig struct {
	// URL is the API's base address, such as http://127.0.0.1:11434/v1. The model is in use once it is set.
	URL string `yaml:"url"`
	// Model is the model's name on that server. Changing it has every vector made again.
	Model  string `yaml:"model"`
	APIKey string `yaml:"api_key"`
	// MinSimilarity is the cosine from which a search finds an interaction by its vector alone (0.3, or 0.25 with no model).
	MinSimilarity float64 `yaml:"min_similarity"`
	// TopicSimilarity is the cosine from which an interaction bears on a topic. It has no default, because each model
	// has its own scale: without it, topics go by words and the glossary.
	TopicSimilarity float64 `yaml:"topic_similarity"`
	// Timeout (60 s) and RatePerSecond (no limit) bound the calls that fill the index.
	Timeout       time.Duration `yaml:"timeout"`
	RatePerSecond float64       `yaml:"rate_per_second"`
}

// Option changes how the views are opened.
type Option func(*options)

type options struct{ memory MemoryConfig }

// WithMemory configures the search of interactions.
func WithMemory(c MemoryConfig) Option { return func(o *options) { o.memory = c } }

// Check returns an error that names the first setting that is wrong.
func (c MemoryConfig) Check() error {
	_, err := c.models()
	return err
}

// models is what a configuration comes to.
type models struct {
	glossary *lexicon.Glossary
	// patient and quick are one model. A slow server makes the first wait, and the second give up.
	patient, quick          embedding.Model
	searchFloor, topicFloor float64
}

func (c MemoryConfig) models() (m models, err error) {
	if m.glossary, err = lexicon.NewGlossary(c.Glossary); err != nil {
		return m, fmt.Errorf("memory.glossary: %w", err)
	}
	e := c.Embeddings
	address, name, key := strings.TrimSpace(e.URL), strings.TrimSpace(e.Model), strings.TrimSpace(e.APIKey)
	u, isWeb := guard.WebURL(address)
	isCosine := func(x float64) bool { return x >= 0 && x <= 1 }
	switch m.topicFloor = e.TopicSimilarity; {
	case !isCosine(e.MinSimilarity):
		return m, errors.New("memory.embeddings.min_similarity must be from 0 to 1")
	case !isCosine(e.TopicSimilarity):
		return m, errors.New("memory.embeddings.topic_similarity must be from 0 to 1")
	case address == "" && name == "":
		m.patient = embedding.NewFeatures(m.glossary)
		m.quick, m.searchFloor = m.patient, cmp.Or(e.MinSimilarity, featureFloor)
		return m, nil
	case !isWeb:
		return m, errors.New("memory.embeddings.url must be the http or https base address of an OpenAI-compatible API, such as http://127.0.0.1:11434/v1")
	case name == "":
		return m, errors.New("memory.embeddings.model must name a model that the server at memory.embeddings.url serves")
	case strings.ContainsFunc(key, unicode.IsControl):
		return m, errors.New("memory.embeddings.api_key must be a single line")
	}
	const endpoint = "/embeddings"
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), endpoint) + endpoint
	m.patient = embedding.NewRemote(u.String(), name, key, guard.Limits{Timeout: cmp.Or(e.Timeout, remoteTimeout), RatePerSecond: e.RatePerSecond})
	m.quick = embedding.NewRemote(u.String(), name, key, guard.Limits{Timeout: queryBudget, BreakerFailures: 1, BreakerPause: queryPause})
	m.searchFloor = cmp.Or(e.MinSimilarity, remoteFloor)
	return m, nil
}
