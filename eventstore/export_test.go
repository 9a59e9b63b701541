package eventstore

import "testing"

// AddUpcast moves a type of event to its next schema version, for the length of a test.
func AddUpcast(t *testing.T, eventType string, clear, sealed func([]byte) ([]byte, error)) {
	before := upcasts[eventType]
	upcasts[eventType] = append(before[:len(before):len(before)], upcast{clear, sealed})
	t.Cleanup(func() { upcasts[eventType] = before })
}
