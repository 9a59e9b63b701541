package proof

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/tlog"
)

// Checkpoint is a signed statement of what the log's first Size records are.
type Checkpoint struct {
	// Number counts the log's checkpoints, from 1.
	Number int64     `json:"number"`
	Size   int64     `json:"events"`
	Root   tlog.Hash `json:"root"`
	Time   time.Time `json:"time"`
	// Replaces is set when an operator gave up the checkpoints before this one. It describes the last of them.
	Replaces string `json:"replaces,omitempty"`
	// Note is the checkpoint as it was signed.
	Note []byte `json:"-"`
}

func (c Checkpoint) text(origin string) string {
	text := fmt.Sprintf("%s\n%d\n%s\nnumber %d\ntime %s\n", origin, c.Size, c.Root, c.Number, c.Time.Format(time.RFC3339))
	if c.Replaces != "" {
		text += "replaces " + c.Replaces + "\n"
	}
	return text
}

// OpenCheckpoint checks a checkpoint's signature. Its errors complete a sentence about the checkpoint.
func (k Key) OpenCheckpoint(signed []byte) (Checkpoint, error) {
	text, err := k.Open(signed)
	if err != nil {
		return Checkpoint{}, err
	}
	malformed := errors.New("is signed, but is not a checkpoint")
	lines := strings.Split(text, "\n")
	if len(lines) < 4 || lines[0] != k.Name() {
		return Checkpoint{}, malformed
	}
	more := map[string]string{} // a later release may add lines
	for _, line := range lines[3:] {
		name, value, _ := strings.Cut(line, " ")
		more[name] = value
	}
	c := Checkpoint{Replaces: more["replaces"], Note: signed}
	var errs [4]error
	c.Size, errs[0] = strconv.ParseInt(lines[1], 10, 62)
	c.Root, errs[1] = tlog.ParseHash(lines[2])
	c.Number, errs[2] = strconv.ParseInt(more["number"], 10, 62)
	c.Time, errs[3] = time.Parse(time.RFC3339, more["time"])
	if errors.Join(errs[:]...) != nil || c.Size < 0 {
		return Checkpoint{}, malformed
	}
	return c, nil
}
