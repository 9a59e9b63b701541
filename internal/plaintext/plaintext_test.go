package plaintext

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhiteSpace(t *testing.T) {
	const text = " Total\u00a0 due\r\n"
	assert.Equal(t, "Total due", Tidy(text))
	assert.Equal(t, "Totaldue", Squeeze(text))
}

func TestEdits(t *testing.T) {
	for pair, want := range map[[2]string]int{
		{"", ""}: 0, {"", "net"}: 3, {"total", "tota1"}: 1, {"kitten", "sitting"}: 3, {"umsatzsteuernummern", "Umsatzsteuernümmer"}: 3,
	} {
		a, b := []rune(pair[0]), []rune(pair[1])
		assert.Equal(t, want, Edits(a, b), pair)
		assert.Equal(t, want, Edits(b, a), pair)
	}
}
