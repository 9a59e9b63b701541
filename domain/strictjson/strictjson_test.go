package strictjson_test

import (
	"encoding/binary"
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/mask"
	"github.com/usher-onboarding/usher/domain/strictjson"
)

type order struct {
	Name  string          `json:"name"`
	Count *int            `json:"count"`
	Paid  bool            `json:"paid"`
	At    time.Time       `json:"at"`
	Parts []order         `json:"parts"`
	Extra json.RawMessage `json:"extra"`
}

func inUTF16(text string, order binary.AppendByteOrder) (body []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		body = order.AppendUint16(body, unit)
	}
	return body
}

func TestEveryUsualEncodingReadsAlike(t *testing.T) {
	const text = "\ufeff{\"name\": \"Zoë 😀\", \"count\": null}\r\n"
	for _, body := range [][]byte{[]byte(text[3:]), []byte(text), inUTF16(text, binary.LittleEndian), inUTF16(text, binary.BigEndian)} {
		got, err := strictjson.Decode[order](body, 4)
		require.Nil(t, err)
		assert.Equal(t, order{Name: "Zoë 😀"}, got)
	}
}

var refused = []struct{ body, field, message string }{
	{" \n", "body", "empty"},
	{"{\x00}\x00", "body", "no byte order mark"},
	{"\xff\xfe\x00\x00{\x00\x00\x00", "body", "UTF-32"},
	{"\xff\xfe{\x00}", "body", "damaged"},
	{"\xff\xfe\"\x00\x00\xd8\"\x00", "body", "damaged"},
	{"\x1f\x8b\x08", "body", "gzip"},
	{"{\n\"name\":\"Zo\xeb\"}", "body", "not UTF-8 at line 2, column 11"},
	{"{\n  \"name\": secret}", "name", "line 2, column 11"},
	{`{"name":"secret",}`, "body", "comma"},
	{`{“name”:1}`, "body", "straight double quotes"},
	{"{\"name\":\"secret\n\"}", "name", "escape line breaks"},
	{`{"parts":[{"name":"secret`, "parts[0].name", "ends too early"},
	{`{} {}`, "body", "after the JSON value, at line 1, column 4"},
	{`[]`, "body", "must be an object"},
	{`{"name":1234}`, "name", "put it in quotes"},
	{`{"count":1234.5}`, "count", "whole number"},
	{`{"paid":"secret"}`, "paid", "true or false"},
	{`{"at":"secret"}`, "at", "RFC 3339"},
	{`{"parts":{}}`, "parts", "a list"},
	{`{"parts":[{},"secret"]}`, "parts[1]", "an object"},
	{`{"parts":[{},[]]}`, "parts[1]", "an object"},
	{`{"parts":[{},{"name":["secret"]}]}`, "parts[1].name", "a string"},
	{`{"parts":[{"0":1}]}`, "parts[0].0", "not a known field"},
	{`{"Name":"secret"}`, "Name", "not a known field"},
	{`{"extra":{"a/b":{"c":1,"c":2}}}`, "extra.a/b.c", "twice"},
	{`{"extra":[{"a":[[]]}]}`, "extra[0].a[0]", "more than 4 levels"},
	{`{"extra":{"1":{"4111111111111111":}}}`, "extra.1.[card ****1111]", "not valid JSON"},
	{`{"a\r\nb":1}`, "a\ufffd\ufffdb", "not a known field"},
	{`{"` + strings.Repeat("é", 500) + `":1}`, strings.Repeat("é", 119) + "…", "not a known field"},
}

func TestRefusalsNameTheFieldAndTheCause(t *testing.T) {
	for _, c := range refused {
		got, err := strictjson.Decode[order]([]byte(c.body), 4)
		if assert.NotNil(t, err, c.body) {
			assert.Zero(t, got)
			assert.Equal(t, c.field, err.Field, c.body)
			assert.Contains(t, err.Message, c.message, c.body)
			assert.NotRegexp(t, "secret|1234", err.Error())
		}
	}
}

func TestDepthAtTheLimitIsAccepted(t *testing.T) {
	_, err := strictjson.Decode[order]([]byte(`{"extra":[{"a":[1]}]}`), 4)
	assert.Nil(t, err)
}

func FuzzDecode(f *testing.F) {
	for _, c := range refused {
		f.Add([]byte(c.body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if _, err := strictjson.Decode[order](body, 4); err != nil {
			_, found := mask.Text(err.Field)
			require.False(t, found)
			require.NotEmpty(t, err.Field)
			require.Less(t, len(err.Error()), 1000)
		}
	})
}
