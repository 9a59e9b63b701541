package mask

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const report = `{"provisioning":{"workspace":{"key":"usher-01964111-1111-7111-8111-111111111111","name":"Sample 90000001 Ltd",
	"at":"2026-03-01T10:00:00.123456789Z","ns":1772359200123456789,"score":0.4111111111111111,"note":"café \"open\""}}}`

var maskedJSON = map[string]string{
	`{"a": ["x", "4111 1111 1111 1111"], "n": 1.50}`:                                 `{"a":["x","[card ****1111]"],"n":1.50}`,
	`"\u0034111\u00a01111\n1111\t1111"`:                                              `"[card ****1111]"`,
	`["\\", "４１１１１１１１１１１１１１１１"]`:                                                     `["\\","[card ****1111]"]`,
	`[4111111111111111, 4111111111111111.0]`:                                         `["[card ****1111]","[card ****1111].0"]`,
	`{"sort_code":"12-34-56","accountNumber":12345678}`:                              `{"sort_code":"[account ****3456]","accountNumber":"[account ****5678]"}`,
	`{"bank_account":null,"id":"12345678","card":4222222222222}`:                     `{"bank_account":null,"id":"12345678","card":"[card ****2222]"}`,
	`{"order":{"value":"4111111111111111"},"sort_code":{"page":1,"value":"123456"}}`: `{"order":{"value":"4111111111111111"},"sort_code":{"page":1,"value":"[account ****3456]"}}`,

	`{"4111111111111111":{"4111111111111111":1},"4111 1111 1111 1111":2,"[card ****1111] (2)":3}`: `{"[card ****1111]":{"[card ****1111]":1},"[card ****1111] (2)":2,"[card ****1111] (2) (2)":3}`,
}

func TestJSONMasks(t *testing.T) {
	for raw, want := range maskedJSON {
		got, found, err := JSON([]byte(raw))
		require.NoError(t, err)
		assert.True(t, found, raw)
		assert.Equal(t, want, string(got))
	}
}

func TestCleanJSONIsReturnedAsItIs(t *testing.T) {
	raw := []byte(report)
	got, found, err := JSON(raw)
	require.NoError(t, err)
	assert.False(t, found)
	assert.Same(t, &raw[0], &got[0])
	assert.Zero(t, testing.AllocsPerRun(10, func() { _, _, _ = JSON(raw) }))
}

func TestBrokenJSONIsNeverPassedOnOrQuoted(t *testing.T) {
	for _, raw := range []string{`{"4111111111111111":}`, `["4111111111111111`, `{} 4111111111111111`, `[4111111111111111`} {
		got, _, err := JSON([]byte(raw))
		require.Error(t, err, raw)
		assert.NotContains(t, err.Error(), "4111")
		assert.Nil(t, got)
	}
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(report))
	for raw := range maskedJSON {
		f.Add([]byte(raw))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		got, found, err := JSON(raw)
		if !jsontext.Value(raw).IsValid() {
			return
		}
		require.NoError(t, err)
		// The quick check and the full reading must agree.
		full, err := rewrite(raw)
		require.NoError(t, err)
		plain, err := jsontext.AppendFormat(nil, raw)
		require.NoError(t, err)
		require.Equal(t, string(plain) != string(full), found)

		require.True(t, jsontext.Value(got).IsValid())
		_, found, err = JSON(got)
		require.NoError(t, err)
		require.False(t, found)
	})
}

func BenchmarkCleanJSON(b *testing.B) {
	raw := []byte(report)
	b.SetBytes(int64(len(raw)))
	for b.Loop() {
		_, _, _ = JSON(raw)
	}
}
