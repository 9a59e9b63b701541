package html

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLimitsCountOnlyWhatIsKept(t *testing.T) {
	const page = `<body a=1><body b=2><p>one<b>two</b><script>var long</script></q>`
	lean, err := pare(strings.NewReader(page), 4, 6)
	require.NoError(t, err)
	assert.Equal(t, `<body a="1"><p>onetwo`, lean.String())

	_, err = pare(strings.NewReader(page), 3, 6)
	assert.ErrorContains(t, err, "limit of 3 tags")
	_, err = pare(strings.NewReader(page), 4, 5)
	assert.ErrorContains(t, err, "MB of text")
}
