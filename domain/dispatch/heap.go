package dispatch

import "container/heap"

// keyedHeap holds at most one value for each key, and gives the least first.
type keyedHeap[K comparable, V any] struct {
	less  func(a, b V) bool
	key   func(V) K
	items []V
	index map[K]int
}

func newKeyedHeap[K comparable, V any](key func(V) K, less func(a, b V) bool) *keyedHeap[K, V] {
	return &keyedHeap[K, V]{less: less, key: key, index: map[K]int{}}
}

func (h *keyedHeap[K, V]) set(v V) {
	if i, ok := h.index[h.key(v)]; ok {
		h.items[i] = v
		heap.Fix(h, i)
		return
	}
	heap.Push(h, v)
}

func (h *keyedHeap[K, V]) remove(k K) {
	if i, ok := h.index[k]; ok {
		heap.Remove(h, i)
	}
}

func (h *keyedHeap[K, V]) Len() int           { return len(h.items) }
func (h *keyedHeap[K, V]) Less(i, j int) bool { return h.less(h.items[i], h.items[j]) }

func (h *keyedHeap[K, V]) Swap(i, j int) {
	h.items[i], h.items[j] = h.items[j], h.items[i]
	h.index[h.key(h.items[i])], h.index[h.key(h.items[j])] = i, j
}

func (h *keyedHeap[K, V]) Push(x any) {
	v := x.(V)
	h.index[h.key(v)] = len(h.items)
	h.items = append(h.items, v)
}

func (h *keyedHeap[K, V]) Pop() any {
	last := len(h.items) - 1
	delete(h.index, h.key(h.items[last]))
	clear(h.items[last:])
	h.items = h.items[:last]
	return nil
}
