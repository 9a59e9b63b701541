package address

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEmail(t *testing.T) {
	for typed, want := range map[string][2]string{
		" ADA+x@Sample.Example; ":                 {"ada+x@sample.example", ""},
		"mailto:o'neil@sample.example":            {"o'neil@sample.example", ""},
		`"Ada Okafor" <ada@sample.example>`:       {"ada@sample.example", "Ada Okafor"},
		"Okafor, Ada <ada@sample.example>":        {"ada@sample.example", "Okafor, Ada"},
		"Ada@sample.example <ada@sample.example>": {"ada@sample.example", ""},
		"ada＠Bücher.example":                      {"ada@xn--bcher-kva.example", ""},
	} {
		email, name, ok := Email(typed)
		assert.True(t, ok, typed)
		assert.Equal(t, want, [2]string{email, name})
	}
}

func TestEmailRefusesAnythingButOneUsableAddress(t *testing.T) {
	for _, typed := range []string{
		"", "ada", "ada@sample", "ada@192.0.2.1", "@sample.example", "a b@sample.example", "a..b@sample.example",
		"ada@sample..example", "ada@sample,example", "a@sample.example, b@sample.example",
		"a@sample.example, B <b@sample.example>", "[card ****1111]@sample.example", `"a b"@sample.example`,
		"a@sample.example\r\nBcc: b@sample.example", strings.Repeat("a", 65) + "@sample.example",
	} {
		_, _, ok := Email(typed)
		assert.False(t, ok, typed)
	}
}
