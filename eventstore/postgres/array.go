package postgres

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// array is a one-dimensional array in PostgreSQL's binary form. The driver would build one by reflection, in a new
// buffer that grows element by element.
type array []byte

// reset keeps the buffer for n elements of a type.
func (a *array) reset(elementOID uint32, n int) {
	*a = (*a)[:0]
	for _, word := range [...]uint32{1, 1, elementOID, uint32(n), 1} { // dimensions, whether any may be null, type, length, first index
		*a = binary.BigEndian.AppendUint32(*a, word)
	}
}

func addBytes[T string | []byte](a *array, element T) {
	*a = append(binary.BigEndian.AppendUint32(*a, uint32(len(element))), element...)
}

func (a *array) addNull() { *a = binary.BigEndian.AppendUint32(*a, math.MaxUint32) }

func (a *array) addInt64(n int64) {
	*a = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(*a, 8), uint64(n))
}

// room is a message of no bytes, which makes the driver's buffer grow once. The driver drops that buffer after each
// call and would grow the next one value by value, which was a fifth of all that the engine allocated.
type room int

// roomFor returns the room for a call with some values.
func roomFor(values [][]byte) room {
	n := 1024 // for the messages around them
	for _, value := range values {
		n += len(value)
	}
	return room(n)
}

func (n room) Encode(buffer []byte) ([]byte, error) { return slices.Grow(buffer, int(n)), nil }
func (room) Decode([]byte) error                    { return errors.ErrUnsupported }
func (room) Frontend()                              {}
