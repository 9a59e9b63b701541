package postgres

import (
	"encoding/binary"
	"math"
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
