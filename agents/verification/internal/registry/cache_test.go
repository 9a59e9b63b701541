package registry

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// slow returns a fetch that takes a second, and counts its calls.
func slow(ctx context.Context, calls *atomic.Int32, err error) func() (Reply, error) {
	return func() (Reply, error) {
		calls.Add(1)
		select {
		case <-time.After(time.Second):
			return Reply{Status: 200, Body: make([]byte, 1000)}, err
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		}
	}
}

func TestIdenticalRequestsShareOneCallAndOnlySuccessIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache, calls := NewCache(time.Hour, 1<<20), new(atomic.Int32)
		crowd := func(outcome, want error) int32 {
			var all sync.WaitGroup
			for range 50 {
				all.Go(func() {
					_, err := cache.get(t.Context(), "a", slow(t.Context(), calls, outcome))
					assert.Equal(t, want, err)
				})
			}
			all.Wait()
			return calls.Swap(0)
		}
		down := errors.New("down")
		assert.EqualValues(t, 1, crowd(down, down))
		assert.EqualValues(t, 1, crowd(nil, nil))
		time.Sleep(time.Hour - time.Second)
		assert.Zero(t, crowd(down, nil))
		time.Sleep(time.Second)
		assert.EqualValues(t, 1, crowd(down, down), "an old reply is not relied on, even in an outage")
	})
}

func TestTheOldestRepliesMakeRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache, calls := NewCache(time.Hour, 10_000), new(atomic.Int32)
		get := func(n int) int32 {
			_, err := cache.get(t.Context(), strconv.Itoa(n), slow(t.Context(), calls, nil))
			assert.NoError(t, err)
			return calls.Swap(0)
		}
		for n := range 100 {
			get(n)
		}
		assert.Len(t, cache.entries, 7)
		assert.Zero(t, get(93))
		assert.EqualValues(t, 1, get(92))
	})
}

func TestOthersCarryOnWhenTheFirstCallerGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache, calls := NewCache(time.Hour, 1<<20), new(atomic.Int32)
		batches := batcher{window: time.Second, size: 10, send: func(ctx context.Context, keys []string) (map[string]Reply, error) {
			reply, err := slow(ctx, calls, nil)()
			return map[string]Reply{keys[0]: reply}, err
		}}
		for _, get := range []func(context.Context, string) error{
			func(ctx context.Context, _ string) error {
				_, err := cache.get(ctx, "a", slow(ctx, calls, nil))
				return err
			},
			func(ctx context.Context, key string) error {
				_, found, err := batches.get(ctx, key)
				assert.Equal(t, err == nil, found)
				return err
			},
		} {
			hasty, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			go func() { assert.ErrorIs(t, get(hasty, "a"), context.DeadlineExceeded) }()
			synctest.Wait()
			assert.NoError(t, get(t.Context(), "b"))
			cancel()
		}
	})
}

func TestABatchGoesWhenItIsFullOrItsWindowEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, sent := time.Now(), make(chan string, 10)
		batches := batcher{window: time.Second, size: 10, send: func(_ context.Context, keys []string) (map[string]Reply, error) {
			sent <- strconv.Itoa(len(keys)) + " after " + time.Since(start).String()
			replies := map[string]Reply{}
			for _, key := range keys {
				replies[key] = Reply{Request: key}
			}
			return replies, nil
		}}
		var all sync.WaitGroup
		for n := range 25 {
			all.Go(func() {
				reply, _, err := batches.get(t.Context(), strconv.Itoa(n))
				assert.NoError(t, err)
				assert.Equal(t, strconv.Itoa(n), reply.Request)
			})
		}
		all.Wait()
		assert.Equal(t, []string{"10 after 0s", "10 after 0s", "5 after 1s"}, []string{<-sent, <-sent, <-sent})
	})
}
