//go:build !unix

package pdf

// memory is an instance's memory, on Go's heap.
type memory struct{ bytes []byte }

func newMemory() (*memory, error) { return &memory{}, nil }

func (m *memory) Reallocate(size uint64) []byte {
	m.bytes = append(m.bytes, make([]byte, int(size)-len(m.bytes))...)
	return m.bytes
}

func (*memory) Free() {}

func (m *memory) release() { m.bytes = nil }
