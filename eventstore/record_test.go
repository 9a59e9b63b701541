package eventstore_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

func TestAChangeToAnyFieldIsNamed(t *testing.T) {
	r := newRig(t)
	good := r.notes("one", "two")[1]
	for field := range reflect.TypeFor[eventstore.Record]().Fields() {
		changed := good
		changed.Clear, changed.Sealed = slices.Clone(good.Clear), slices.Clone(good.Sealed)
		switch v := reflect.ValueOf(&changed).Elem().FieldByIndex(field.Index); v.Kind() {
		case reflect.String:
			v.SetString("X" + v.String()[1:])
		case reflect.Int64:
			v.SetInt(v.Int() + 1)
		case reflect.Slice, reflect.Array:
			v.Index(3).SetUint(v.Index(3).Uint() ^ 1)
		default:
			changed.Time = changed.Time.Add(time.Microsecond)
		}
		_, err := r.Decode(t.Context(), &changed)
		if field.Name == "Position" {
			require.NoError(t, err, "a log can be copied to another back end")
			continue
		}
		require.ErrorContains(t, err, fmt.Sprintf("event %d of %s", changed.Version, changed.Stream), field.Name)
		requireCorrupt(t, err, "hash_mismatch", changed.Version)
	}
}

func TestBytesCannotMoveBetweenFields(t *testing.T) {
	a, b := eventstore.Record{Actor: "ab", Workflow: "c"}, eventstore.Record{Actor: "a", Workflow: "bc"}
	require.NotEqual(t, a.Sum(), b.Sum())
}

// Stored logs depend on these values, which were worked out apart from the code, from the comment on Sum.
func TestTheHashNeverChanges(t *testing.T) {
	record := eventstore.Record{
		ID: "id", Stream: "task-w1.a", Version: 2, Type: "task.closed", Schema: 1, Time: time.UnixMicro(1772366400123456),
		Actor: "orchestrator", Workflow: "w1", Cause: "cause", Clear: []byte("{}"), Sealed: []byte{0, 255}, Prev: domain.Hash{1},
	}
	require.Equal(t, "03857cdb8b4f3510758792b6a2e4fc2f7039344b60645da75ed8a15c0883b09b", record.Sum().String())
	long := eventstore.Record{Time: time.UnixMicro(0), Actor: strings.Repeat("a", 600), Clear: bytes.Repeat([]byte("c"), 2000)}
	require.Equal(t, "a07c36a34095c13b6f57225b8b17b2bbc93f30d1a48862d41015040fd6cfe94a", long.Sum().String())
}
