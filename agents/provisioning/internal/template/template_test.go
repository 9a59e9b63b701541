package template

import (
	"encoding/json"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func fill(t *testing.T, kind Kind, text, value string) (string, error) {
	parsed, err := Parse(kind, text, &Secrets{})
	require.NoError(t, err)
	return parsed.Fill(func(string) (string, error) { return value, nil })
}

func TestEachPlaceHasItsEscaping(t *testing.T) {
	t.Setenv("USHER_TEST_KEY", `k&"1`)
	for _, c := range []struct {
		kind              Kind
		text, value, want string
	}{
		{URL, "/a/{{v}}/b", "../x?y#z", "/a/..%2Fx%3Fy%23z/b"},
		{URL, "/a?q={{ v }}&k=${USHER_TEST_KEY}", "a+b &c=d", "/a?q=a%2Bb%20%26c%3Dd&k=k%26%221"},
		{URL, `/a?filter=mail eq "{{v}}"`, `" or 1`, "/a?filter=mail%20eq%20%22%5C%22%20or%201%22"},
		{URL, "/a?filter=mail%20eq%20%22{{v}}%22&q={{v}}", `"`, "/a?filter=mail%20eq%20%22%5C%22%22&q=%22"},
		{URL, "/a?$filter=mail eq '{{v}}'", "o'n", "/a?$filter=mail%20eq%20'o%27%27n'"},
		{Header, "by {{v}} ${USHER_TEST_KEY}", "é\r\nX: \"", `by %C3%A9%0D%0AX: %22 k&"1`},
		{JSON, `{"it's \"": {"n": {{v}}}, "s": "{{v}}"}`, "12", `{"it's \"": {"n": 12}, "s": "12"}`},
		{JSON, `{"s": "{{v}}"}`, "\"\n{{v}}${HOME}", `{"s": "\"\n{{v}}${HOME}"}`},
		{Text, `"{{v}}"`, `"`, `"""`},
	} {
		got, err := fill(t, c.kind, c.text, c.value)
		require.NoError(t, err)
		assert.Equal(t, c.want, got)
	}
}

func TestValuesThatNoEscapingMakesSafe(t *testing.T) {
	for _, value := range []string{"", ".", ".."} {
		_, err := fill(t, URL, "/tenants/{{v}}", value)
		assert.ErrorIs(t, err, ErrUnfit)
	}
	for _, value := range []string{"", "true", "1,\"admin\":1", "01", "1\n"} {
		_, err := fill(t, JSON, `{"n": {{v}}}`, value)
		assert.ErrorIs(t, err, ErrUnfit)
	}
}

func TestFaultyTemplates(t *testing.T) {
	for text, kind := range map[string]Kind{
		"{{v}}/a": URL, "a": URL, "": URL, "/100%": URL, "/{{v": URL, `{"a": "{{v}}"`: JSON, "a\nb": Header, "${USHER_TEST_UNSET}": Header,
	} {
		_, err := Parse(kind, text, &Secrets{})
		assert.Error(t, err, text)
	}
}

func FuzzAValueComesBackAsItWent(f *testing.F) {
	for _, seed := range []string{`a"b\`, "'; --", "a&b=c#d%20+", "\x00\u2028é"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		value = string([]rune(value))
		address, err := fill(t, URL, `/a?q={{v}}&filter="{{v}}"`, value)
		require.NoError(t, err)
		u, err := url.Parse(address)
		require.NoError(t, err)
		var filtered string
		require.NoError(t, json.Unmarshal([]byte(u.Query().Get("filter")), &filtered))
		assert.Equal(t, []string{value, value}, []string{u.Query().Get("q"), filtered})
		assert.Len(t, u.Query(), 2)
	})
}
