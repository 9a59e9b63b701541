package domain_test

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/usher-onboarding/usher/domain"
)

// The bytes matter, because stored checksums cover them.
func TestApplyKeepsTheOrderOfFirstAppearance(t *testing.T) {
	got := State(`{"z":1,"a":{"y":[1,{"k":null}],"b":2}}`).Apply(State(`{"m":{"gone":null,"n":1.50},"a":{"b":null,"c":"}\",:"},"z":3}`))
	assert.Equal(t, `{"z":3,"a":{"y":[1,{"k":null}],"c":"}\",:"},"m":{"n":1.50}}`, string(got))
}

func TestNewStateHasOneSpelling(t *testing.T) {
	got, err := NewState([]byte(`{ "\u0061": "\u003c\u00e9\n" }`))
	require.NoError(t, err)
	assert.Equal(t, `{"a":"<é\n"}`, string(got))
	for _, bad := range []string{`[]`, `{"a":1,"\u0061":2}`, `{`, "{\"a\":\"\xff\"}"} {
		_, err := NewState([]byte(bad))
		assert.Error(t, err, bad)
	}
}

// mergePatch is RFC 7396 over decoded values.
func mergePatch(target, patch any) any {
	changes, ok := patch.(map[string]any)
	if !ok {
		return patch
	}
	result, ok := target.(map[string]any)
	if !ok {
		result = map[string]any{}
	}
	for name, value := range changes {
		if result[name] = mergePatch(result[name], value); value == nil {
			delete(result, name)
		}
	}
	return result
}

func randomObject(r *rand.Rand, depth int) map[string]any {
	texts := []string{"a", "b", "", `"`, `\`, `\\`, `\",`, `a\\"}`, "}{", ",:", "null"}
	object := map[string]any{}
	for range r.IntN(5) {
		values := []any{nil, 1.5, texts[r.IntN(len(texts))], []any{nil, map[string]any{"a": nil}}}
		if depth > 0 {
			values = append(values, randomObject(r, depth-1), randomObject(r, depth-1))
		}
		object[texts[r.IntN(len(texts))]] = values[r.IntN(len(values))]
	}
	return object
}

func TestApplyIsAMergePatch(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	stateOf := func(value any) State {
		text, err := json.Marshal(value)
		require.NoError(t, err)
		state, err := NewState(text)
		require.NoError(t, err)
		return state
	}
	for range 500 {
		target, patch := randomObject(r, 2), randomObject(r, 2)
		before, delta := stateOf(target), stateOf(patch)
		kept := string(before)
		require.JSONEq(t, string(stateOf(mergePatch(target, patch))), string(before.Apply(delta)), "%s + %s", before, delta)
		require.Equal(t, kept, string(before))
	}
}

func TestOutside(t *testing.T) {
	for delta, want := range map[string]string{
		`{"p":{"workspace":{"any":1}}}`: "", `{"p":{"workspace":null}}`: "", `{}`: "",
		`{"p":{"accounts":1}}`: "p.accounts", `{"p":null}`: "p", `{"p":"x"}`: "p", `{"p.workspace":1}`: "p.workspace", `{"p":{"workspaces":1}}`: "p.workspaces",
	} {
		path, found := State(delta).Outside(Paths{"p.workspace"})
		assert.Equal(t, want, path, delta)
		assert.Equal(t, want != "", found, delta)
	}
	_, found := State(`{"":1}`).Outside(Paths{"p"})
	assert.True(t, found)
}
