package embedding

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/embedding/lexicon"
	"github.com/usher-onboarding/usher/internal/guard"
)

func features(t *testing.T, extra map[string][]string) *Features {
	glossary, err := lexicon.NewGlossary(extra)
	require.NoError(t, err)
	return NewFeatures(glossary)
}

func TestFeatures(t *testing.T) {
	f := features(t, nil)
	cosine := func(a, b string) (dot float32) {
		vectors, err := f.Embed(t.Context(), []string{a, b})
		require.NoError(t, err)
		for i := range vectors[0] {
			dot += vectors[0][i] * vectors[1][i]
		}
		return dot
	}
	require.InDelta(t, 1, cosine("Our warehouses", "WAREHOUSE"), 1e-5)
	require.Greater(t, cosine("has this client asked about SSO before?", "Can our staff sign in through Okta?"), float32(0.5))
	require.Greater(t, cosine("warehose scaners", "Do the warehouse scanners work?"), float32(0.3))
	require.Less(t, cosine("SSO", "Please send invoices to our accounts team"), float32(0.2))
	require.Equal(t, f.Name(), features(t, nil).Name())
	require.NotEqual(t, f.Name(), features(t, map[string][]string{"SSO": {"Gatehouse"}}).Name())
}

func TestPassagesLoseNothingAndCutNoCharacter(t *testing.T) {
	for _, text := range []string{strings.Repeat("One sentence here. ", 40), strings.Repeat("請", 400), strings.Repeat("word ", 300)} {
		passages := Passages(text, 100)
		require.Equal(t, strings.ReplaceAll(text, " ", ""), strings.ReplaceAll(strings.Join(passages, ""), " ", ""))
		for _, p := range passages {
			require.True(t, utf8.ValidString(p) && len(p) <= 100 && p != "")
		}
	}
	require.Len(t, Passages(strings.Repeat("word ", 10_000), 100), maxPassages)
}

func remote(t *testing.T, answer func(input []string) (int, string)) *Remote {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req request
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&req))
		assert.Equal(t, []string{"Bearer sample-key", "sample-model"}, []string{r.Header.Get("Authorization"), req.Model})
		status, body := answer(req.Input)
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}))
	t.Cleanup(server.Close)
	return NewRemote(server.URL+"/embeddings", "sample-model", "sample-key", guard.Limits{})
}

func TestRemoteKeepsOrderAndSkipsARefusedText(t *testing.T) {
	r := remote(t, func(input []string) (int, string) {
		assert.NotContains(t, strings.Join(input, ""), "4111 1111 1111 1111")
		if len(input) > maxInputs || slices.Contains(input, "refused") {
			return http.StatusBadRequest, `{"error":{"message":"too long"}}`
		}
		var items []string
		for i, text := range slices.Backward(input) {
			items = append(items, fmt.Sprintf(`{"index":%d,"embedding":%s}`, i, map[bool]string{true: "[0,2]", false: "[3,0]"}[text == "up"]))
		}
		return http.StatusOK, `{"data":[` + strings.Join(items, ",") + `]}`
	})
	vectors, err := r.Embed(t.Context(), append(slices.Repeat([]string{"up", "card 4111 1111 1111 1111"}, 20), "refused"))
	require.NoError(t, err)
	require.Equal(t, append(slices.Repeat([][]float32{{0, 1}, {1, 0}}, 20), nil), vectors)
}

func TestRemoteFaultsNameTheirCause(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{401, "sample-key is wrong", "api_key"},
		{404, "", "embeddings.model"},
		{400, "no such model", "embeddings.model"},
		{429, "", guard.RateLimited},
		{500, "", "500"},
		{200, "<html>", "one vector for each"},
		{200, `{"data":[{"embedding":[1]}]}`, "one vector for each"},
		{200, `{"data":[{"embedding":[1]},{"index":1,"embedding":[1,2]}]}`, "one vector for each"},
		{200, `{"data":[{"index":1,"embedding":[1]},{"index":1,"embedding":[1]}]}`, "one vector for each"},
		{200, `{"data":[{"embedding":[1]},{"index":2,"embedding":[1]}]}`, "one vector for each"},
	} {
		_, err := remote(t, func([]string) (int, string) { return c.status, c.body }).Embed(t.Context(), []string{"a", "b"})
		require.ErrorContains(t, err, c.want)
		require.NotContains(t, err.Error(), "sample-key")
	}
}
