package eventstore_test

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// fill sets everything in a value, with the given text in each string.
func fill(t *testing.T, v reflect.Value, text string) {
	switch v.Interface().(type) {
	case time.Time:
		v.Set(reflect.ValueOf(noon))
		return
	case domain.Duration:
		v.SetInt(int64(90 * time.Second))
		return
	case json.RawMessage:
		// Checksums cover these bytes, so no escape, number or order of members may change.
		v.SetBytes(fmt.Appendf(nil, `{"z":%q,"a":[1.0,1e2,12345678901234567890],"e":"\u003c<\/\u00e9é"}`, text))
		return
	case domain.Sealed:
		text = "Ada Okafor"
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(text + " <&> \"é\" \x00\u2028")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64, reflect.Uint8, reflect.Float64:
		v.Set(reflect.ValueOf(3.1).Convert(v.Type()))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), text)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			fill(t, v.Index(i), text)
		}
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(t, key, text)
		fill(t, value, text)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(t, field, text)
		}
	default:
		t.Fatalf("teach fill about %s", v.Type())
	}
}

func TestEveryEventRoundTripsAndNothingSealedIsInTheClear(t *testing.T) {
	r := newRig(t)
	var events []domain.Event
	for _, zero := range domain.Events() {
		v := reflect.New(reflect.TypeOf(zero)).Elem()
		fill(t, v, "in the clear")
		events = append(events, v.Interface().(domain.Event))
	}
	require.NoError(t, r.Write(t.Context(), workflow.Stream(), domain.Head{}, origin, events...))
	r.restart()
	got, err := r.Read(t.Context(), workflow.Stream(), domain.Head{})
	require.NoError(t, err)
	require.Len(t, got, len(events))
	for i, event := range events {
		require.Equal(t, event, got[i].Event)
		require.Equal(t, []any{int64(i + 1), noon, "tester"}, []any{got[i].Version, got[i].Time, got[i].Actor})
	}
	require.Contains(t, r.disk(), "in the clear")
	require.NotContains(t, r.disk(), "Okafor")
}

type stranger struct{}

func (stranger) EventType() string { return "stranger.came" }

func TestAnUnlistedEventIsNotWritten(t *testing.T) {
	err := newRig(t).Write(t.Context(), workflow.Stream(), domain.Head{}, origin, stranger{})
	require.ErrorContains(t, err, "not in domain.Events")
}

func TestAChangeUnderANewHashIsStillFound(t *testing.T) {
	r := newRig(t)
	records := r.notes("one", "two")
	for name, test := range map[string]struct {
		change func(*eventstore.Record)
		code   string
	}{
		"another record's sealed part": {func(c *eventstore.Record) { c.Sealed = records[1].Sealed }, "bad_seal"},
		"moved to another stream":      {func(c *eventstore.Record) { c.Stream = "task-w1.a" }, "bad_seal"},
		"moved to another type":        {func(c *eventstore.Record) { c.Type = domain.TaskDecided{}.EventType() }, "bad_seal"},
		"moved to another workflow":    {func(c *eventstore.Record) { c.Workflow = otherWorkflow }, "bad_seal"},
		"a sealed part cut short":      {func(c *eventstore.Record) { c.Sealed = c.Sealed[:3] }, "bad_seal"},
		"a later release's type":       {func(c *eventstore.Record) { c.Type = "workflow.new" }, "unknown_type"},
		"a later release's schema":     {func(c *eventstore.Record) { c.Schema++ }, "unknown_type"},
		"a clear part of another form": {func(c *eventstore.Record) { c.Clear = []byte(`{"by":1}`) }, "bad_format"},
	} {
		t.Run(name, func(t *testing.T) {
			changed := records[0]
			test.change(&changed)
			changed.Hash = changed.Sum()
			_, err := r.Decode(t.Context(), &changed)
			requireCorrupt(t, err, test.code, 1)
		})
	}
	records[0].Actor = "someone else"
	records[0].Hash = records[0].Sum()
	_, err := r.Next(t.Context(), records[0].Head(), &records[1])
	requireCorrupt(t, err, "broken_chain", 2)
}

// Stored logs depend on this form, which is that of docs/format.md.
func TestASealedPartOpensWithoutTheJournal(t *testing.T) {
	r := newRig(t)
	record := r.notes(slices.Repeat([]string{"private"}, 12)...)[11]
	key, err := r.Key(t.Context(), workflow)
	require.NoError(t, err)
	block, err := aes.NewCipher(key)
	require.NoError(t, err)
	gcm, err := cipher.NewGCM(block)
	require.NoError(t, err)
	plain, err := gcm.Open(nil, record.Sealed[:12], record.Sealed[12:], []byte("workflow-w1\x0012\x00"+record.Type))
	require.NoError(t, err)
	require.JSONEq(t, `{"text":"private"}`, string(plain))
}
