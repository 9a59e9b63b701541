package embedding

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/usher-onboarding/usher/domain/mask"
	"github.com/usher-onboarding/usher/internal/guard"
)

const (
	// maxInputs and remotePassage suit the strictest common servers: 32 texts a call, of 512 tokens.
	maxInputs     = 32
	remotePassage = 1200
	// maxDimensions is the most that pgvector stores.
	maxDimensions = 16_000
)

// Remote is a model behind an OpenAI-compatible API.
type Remote struct {
	endpoint, model, key string
	guard                *guard.Guard
}

// NewRemote returns the model that an endpoint, ending in /embeddings, serves under a name. The key may be empty.
func NewRemote(endpoint, model, key string, limits guard.Limits) *Remote {
	return &Remote{endpoint: endpoint, model: model, key: key, guard: guard.New("the embedding server", limits)}
}

// Name implements Model.
func (r *Remote) Name() string { return r.model }

// PassageBytes implements Model.
func (*Remote) PassageBytes() int { return remotePassage }

// errInput says that the server turned down the request's content.
var errInput = errors.New("the embedding server refuses the request: check memory.embeddings.model")

// Embed implements Model. A text that the server refuses has no vector, and holds up no other.
func (r *Remote) Embed(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	for some := range slices.Chunk(texts, maxInputs) {
		made, err := r.call(ctx, some)
		if errors.Is(err, errInput) {
			made, err = r.singly(ctx, some)
		}
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, made...)
	}
	return vectors, nil
}

// singly first tries a text that any model takes, which tells a fault in the settings from one in a text.
func (r *Remote) singly(ctx context.Context, texts []string) ([][]float32, error) {
	if _, err := r.call(ctx, []string{"hello"}); err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(texts))
	for i := range texts {
		if made, err := r.call(ctx, texts[i:i+1]); err == nil {
			vectors[i] = made[0]
		} else if !errors.Is(err, errInput) {
			return nil, err
		}
	}
	return vectors, nil
}

type request struct {
	Model  string   `json:"model"`
	Input  []string `json:"input"`
	Format string   `json:"encoding_format"`
}

// call quotes nothing of a reply in its errors, since servers echo keys and input.
func (r *Remote) call(ctx context.Context, texts []string) ([][]float32, error) {
	input := make([]string, len(texts))
	for i, text := range texts {
		input[i], _ = mask.Text(text)
	}
	body, err := json.Marshal(request{Model: r.model, Input: input, Format: "float"})
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.endpoint, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("memory.embeddings.url is not a web address")
	}
	req.Header.Set("Content-Type", "application/json")
	if r.key != "" {
		req.Header.Set("Authorization", "Bearer "+r.key)
	}
	reply, err := r.guard.HTTP(req)
	if err != nil {
		return nil, err
	}
	switch reply.Status {
	case http.StatusOK:
		return parse(reply.Body, len(texts))
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return nil, errInput
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, fmt.Errorf("the embedding server answered %d: check memory.embeddings.api_key", reply.Status)
	}
	return nil, fmt.Errorf("the embedding server answered %d: check memory.embeddings.url and memory.embeddings.model", reply.Status)
}

func parse(body []byte, count int) ([][]float32, error) {
	var reply struct {
		Data []struct {
			Index     int       `json:"index"`
			Embedding []float32 `json:"embedding"`
		} `json:"data"`
	}
	malformed := errors.New("the embedding server's reply does not have one vector for each text: check memory.embeddings.url")
	if json.Unmarshal(body, &reply) != nil || len(reply.Data) != count {
		return nil, malformed
	}
	// Some servers leave the indexes out, or leave out the first.
	numbered := false
	for _, item := range reply.Data {
		numbered = numbered || item.Index != 0
	}
	vectors, seen := make([][]float32, count), make([]bool, count)
	for i, item := range reply.Data {
		if numbered {
			i = item.Index
		}
		size := len(item.Embedding)
		if i < 0 || i >= count || seen[i] || size == 0 || size > maxDimensions || size != len(reply.Data[0].Embedding) {
			return nil, malformed
		}
		vectors[i], seen[i] = unit(item.Embedding), true
	}
	return vectors, nil
}
