package eventstore

// An upcast rewrites an event from one schema version to the next, as it is read. The stored bytes never change, since
// hashes cover them. The two parts are rewritten apart, because the sealed one may have been erased; a nil function
// leaves its part as it is.
type upcast struct {
	clear, sealed func(json []byte) ([]byte, error)
}

// upcasts holds, by type, the steps from schema version 1 to the present one. A member that older records can do
// without needs no step.
var upcasts = map[string][]upcast{}

// SchemaVersion returns the version at which this release writes a type of event. It reads that and all before it.
func SchemaVersion(eventType string) int64 { return int64(len(upcasts[eventType])) + 1 }

func (r *Record) upcastClear() ([]byte, error) {
	return r.upcast(r.Clear, func(u upcast) func([]byte) ([]byte, error) { return u.clear })
}

func (r *Record) upcastSealed(plain []byte) ([]byte, error) {
	return r.upcast(plain, func(u upcast) func([]byte) ([]byte, error) { return u.sealed })
}

func (r *Record) upcast(json []byte, part func(upcast) func([]byte) ([]byte, error)) (_ []byte, err error) {
	steps := upcasts[r.Type]
	for i := max(r.Schema, 1) - 1; i < int64(len(steps)) && err == nil; i++ {
		if rewrite := part(steps[i]); rewrite != nil {
			json, err = rewrite(json)
		}
	}
	return json, err
}
