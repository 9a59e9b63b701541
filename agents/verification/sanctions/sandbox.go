package sanctions

import (
	_ "embed"
	"time"
)

//go:embed sandbox.csv
var sandboxCSV []byte

// sandboxSource returns a source that holds its list from the start, and has no origin to read again.
func sandboxSource(now func() time.Time) (*source, error) {
	f, content := simpleFormat, files{simpleFile: sandboxCSV}
	f.name = "sandbox"
	entries, err := f.read(content)
	if err != nil {
		return nil, err
	}
	return &source{format: f, now: now, list: newList(f, f.version(content), entries), readAt: now()}, nil
}
