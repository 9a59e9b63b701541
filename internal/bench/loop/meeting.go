package loop

import (
	"context"
	"sync"
)

// Meeting hands each workflow's result to the one who waits for it, whichever comes first.
type Meeting[K comparable, V any] struct {
	mu     sync.Mutex
	places map[K]chan V
}

func (m *Meeting[K, V]) place(id K) chan V {
	m.mu.Lock()
	defer m.mu.Unlock()
	if place, second := m.places[id]; second {
		delete(m.places, id)
		return place
	}
	if m.places == nil {
		m.places = map[K]chan V{}
	}
	m.places[id] = make(chan V, 1)
	return m.places[id]
}

// Give never waits.
func (m *Meeting[K, V]) Give(id K, result V) { m.place(id) <- result }

// Take waits for a result.
func (m *Meeting[K, V]) Take(ctx context.Context, id K) (result V, err error) {
	select {
	case result = <-m.place(id):
		return result, nil
	case <-ctx.Done():
		return result, ctx.Err()
	}
}
