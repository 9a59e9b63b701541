//go:build unix

package pdf

import "syscall"

// memory is an instance's memory. It is mapped outside Go's heap, so that it grows without a copy, counts only as
// far as it is used, and goes back to the system at once.
type memory struct{ bytes []byte }

func newMemory() (*memory, error) {
	bytes, err := syscall.Mmap(-1, 0, maxMemory, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	return &memory{bytes}, err
}

func (m *memory) Reallocate(size uint64) []byte { return m.bytes[:size] }

// Free does nothing: an interrupted instance is closed while its user may still read its memory. That user calls release.
func (*memory) Free() {}

func (m *memory) release() { _ = syscall.Munmap(m.bytes) }
