package proof

import (
	"bytes"
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheKeeperSignsAsTheLogGrowsAndAtTheEnd(t *testing.T) {
	r := newRig(t)
	var logged bytes.Buffer
	k := &Keeper{Notary: r.Notary, Interval: time.Millisecond, Folder: t.TempDir(), Log: slog.New(slog.NewTextHandler(&logged, nil))}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { k.Run(ctx) })
	for size := range int64(3) {
		r.append("agent-one", "agent.moved", "{}")
		require.Eventually(t, func() bool {
			v, _ := r.Verify(ctx, Verification{})
			return v.Signed == size+1
		}, time.Minute, time.Millisecond)
	}
	stop()
	running.Wait()
	r.fill(10)
	require.NoError(t, k.Close())
	copies, err := ReadCopies(k.Folder)
	require.NoError(t, err)
	v, err := r.Verify(t.Context(), Verification{Copies: copies})
	require.NoError(t, err)
	assert.EqualValues(t, 10, v.Signed)
	assert.GreaterOrEqual(t, v.Copies, 3)
	assert.Empty(t, logged.String())

	r.log.records = r.log.records[:5]
	require.NoError(t, k.Close())
	assert.Regexp(t, "level=ERROR .*does not match its last checkpoint", logged.String())
}
