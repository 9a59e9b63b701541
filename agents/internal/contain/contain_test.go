package contain

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
)

func TestAPanicBecomesAFailureThatIsRetried(t *testing.T) {
	var failure *agents.Error
	require.ErrorAs(t, Panic(func() error { panic("out of range") }), &failure)
	require.Equal(t, "panic", failure.Code)
	require.False(t, failure.Permanent)
	require.EqualError(t, failure, "out of range")
	require.Equal(t, io.EOF, Panic(func() error { return io.EOF }))
}
