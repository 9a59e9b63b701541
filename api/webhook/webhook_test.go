package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

const secret = "0123456789+abcdef"

func source(t *testing.T, cfg Config) *Source {
	t.Helper()
	if cfg.Secret == "" {
		cfg.Secret = secret
	}
	if cfg.Fields == nil {
		cfg.Fields = map[string]string{}
	}
	cfg.Fields["company.name"], cfg.Fields["contact.email"] = "{name}", "{email}"
	s, faults := New(cfg)
	require.Empty(t, faults)
	return s
}

func headers(pairs ...string) func(string) string {
	h := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		h.Set(pairs[i], pairs[i+1])
	}
	return h.Get
}

func sign(key, text string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func TestATokenIsTakenFromWhereverAToolCanPutIt(t *testing.T) {
	s := source(t, Config{Header: "X-Key"})
	assert.True(t, s.HasToken(secret, headers()))
	assert.True(t, s.HasToken(strings.ReplaceAll(secret, "+", " "), headers()))
	assert.True(t, s.HasToken("", headers("Authorization", "Bearer "+secret)))
	assert.True(t, s.HasToken("", headers("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("any:"+secret)))))
	assert.True(t, s.HasToken("", headers("X-Key", secret)))
	assert.False(t, s.HasToken("", headers()))
	assert.False(t, s.HasToken(secret[1:], headers("X-Key", secret+"x")))
}

func TestASignatureCoversTheBody(t *testing.T) {
	s, sum := source(t, Config{Auth: "hmac", Header: "Signature"}), sign(secret, "body")
	for _, given := range []string{hex.EncodeToString(sum), "sha256=" + strings.ToUpper(hex.EncodeToString(sum)), "sha256=" + base64.StdEncoding.EncodeToString(sum)} {
		assert.True(t, s.HasSignature([]byte("body"), headers("Signature", given), time.Time{}))
		assert.False(t, s.HasSignature([]byte("body "), headers("Signature", given), time.Time{}))
	}
	assert.False(t, s.HasSignature([]byte("body"), headers(), time.Time{}))
	assert.False(t, s.HasSignature([]byte("body"), headers("Signature", secret), time.Time{}))
}

func TestAStandardSignatureCoversTheIDAndTheTime(t *testing.T) {
	s, then := source(t, Config{Auth: "standard", Secret: "whsec_" + base64.StdEncoding.EncodeToString([]byte(secret))}), time.Unix(1800000000, 0)
	signature := "v1,b2xk v1," + base64.StdEncoding.EncodeToString(sign(secret, "m1.1800000000.body"))
	request := func(id string) func(string) string {
		return headers("Webhook-Id", id, "Webhook-Timestamp", "1800000000", "Webhook-Signature", signature)
	}
	assert.True(t, s.HasSignature([]byte("body"), request("m1"), then.Add(time.Minute)))
	assert.False(t, s.HasSignature([]byte("body"), request("m2"), then))
	assert.False(t, s.HasSignature([]byte("body"), request("m1"), then.Add(6*time.Minute)))
	assert.False(t, s.HasSignature([]byte("body"), request("m1"), then.Add(-6*time.Minute)))
}

const sample = `{"a": {"b": " x ", "n": 1.50, "none": null, "c.d": "dotted"}, "inner": "{\"k\": \"v\"}", "tags": ["p", "q"],
	"list": [{"t": "one", "v": "1"}, {"t": "two"}, {"t": "Three", "v": "3"}]}`

func TestTemplates(t *testing.T) {
	for text, want := range map[string]string{
		"{a.b}": "x", "{a[b]}": "x", "{a.n}": "1.50", `{a["c.d"]}`: "dotted", "{a.none | a.missing | a.b}": "x", "{inner.k}": "v", "{tags}": "p, q",
		"{list[0].v}": "1", "{list.2.v}": "3", "{list[9].v}": "", "{list[].v}": "1, 3", "{list[t=three].v}": "3", "{a}": "",
		"fixed": "fixed", "Said: {a.none}": "", "{a.b} {a.none}": "x", "{a.b}-{a.b}": "x-x",
	} {
		tpl, err := parseTemplate(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, tpl.one(parseValue([]byte(sample))), text)
	}
	for _, text := range []string{"{a", "a}", "{}", "{{a}}", "{a..b}", "{a|}"} {
		_, err := parseTemplate(text)
		assert.Error(t, err, text)
	}
}

func TestAListKeepsItsRowsTogether(t *testing.T) {
	s := source(t, Config{Fields: map[string]string{"users[].name": "{p[].n}", "users[].email": "{p[].e}", "users[].role": "viewer"}})
	records, err := s.FromJSON([]byte(`[{"p": [{"e": "a@x.example"}, {}, {"n": "Bo", "e": "b@x.example"}]}, {}]`))
	require.NoError(t, err)
	assert.Equal(t, []onboarding.User{{Email: "a@x.example", Role: "viewer"}, {Name: "Bo", Email: "b@x.example", Role: "viewer"}}, records[0].Application.Users)
	assert.Empty(t, records[1].Application.Users)
}

func TestRecordsThatLackTheirIDAreNotRepeatsOfEachOther(t *testing.T) {
	records, err := source(t, Config{ID: "{form}-{id}"}).FromJSON([]byte(`[{"form": 1, "name": "A"}, {"form": 1, "name": "B"}, {"form": 1, "name": "A"}, {"form": 1, "id": 2}]`))
	require.NoError(t, err)
	assert.NotEqual(t, records[0].ID, records[1].ID)
	assert.Equal(t, records[0].ID, records[2].ID)
	assert.Equal(t, "1-2", records[3].ID)
}

func TestJSONInsideAFormIsLookedInto(t *testing.T) {
	record := source(t, Config{Fields: map[string]string{"notes": "{raw.q3.first}"}}).FromForm(url.Values{"raw": {`{"q3": {"first": "Ada"}}`}})
	assert.Equal(t, "Ada", record.Application.Notes)
}

func TestABodyThatHoldsNoRecordsIsRefused(t *testing.T) {
	for _, body := range []string{"", "null", "3", "{", "<xml/>", "[" + strings.Repeat("{},", maxRecords) + "{}]"} {
		_, err := source(t, Config{}).FromJSON([]byte(body))
		assert.Error(t, err, body)
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add(`{list[t=one].v | a["c.d"]} {inner.k}`, sample)
	f.Fuzz(func(t *testing.T, text, body string) {
		if tpl, err := parseTemplate(text); err == nil {
			root := parseValue([]byte(body))
			assert.NotEmpty(t, tpl.each(root))
			assert.True(t, !tpl.complete(root) || tpl.one(root) != "")
		}
	})
}
