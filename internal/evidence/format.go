// Package evidence writes one onboarding's history as an archive that proves itself, and checks such an archive with
// nothing but the log's public key. docs/format.md gives the format.
package evidence

import (
	"fmt"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/proof"
)

const formatVersion = 1

// The entries that every archive has. That of an erased client has no key.
const (
	manifestPath   = "manifest.json"
	signaturePath  = "manifest.sig"
	checkpointPath = "checkpoint.txt"
	eventsPath     = "events.jsonl"
	keyPath        = "family.key"
	reportPath     = "report.html"
)

// These bound what is held in memory. Documents are streamed.
const (
	maxEntries       = 20_000
	maxManifestBytes = 16 << 20
	maxNoteBytes     = 64 << 10
	maxEventsBytes   = 256 << 20
)

type manifest struct {
	Format     int               `json:"format"`
	Onboarding domain.WorkflowID `json:"onboarding_id"`
	// Export is the id of the event that audits the making of this archive.
	Export  string  `json:"export_event_id"`
	Sandbox bool    `json:"sandbox"`
	Entries []entry `json:"entries"`
}

type entry struct {
	Path   string      `json:"path"`
	Bytes  int64       `json:"bytes"`
	SHA256 domain.Hash `json:"sha256"`
	// FileID is the id by which events cite a document or a reply.
	FileID string `json:"file_id,omitempty"`
}

// statement is the text that is signed for a manifest. Its first line keeps it from passing as a checkpoint.
func statement(manifestSum domain.Hash) string {
	return fmt.Sprintf("usher-evidence\n%s\n", manifestSum)
}

func rulesPath(d domain.DefinitionPublished) string {
	return fmt.Sprintf("rules/%s-%.12s.json", d.Kind, d.Hash())
}

// line is a record with its proof, as events.jsonl holds it.
type line struct {
	Index      int64             `json:"index"`
	ID         string            `json:"id"`
	Stream     domain.Stream     `json:"stream"`
	Version    int64             `json:"version"`
	Type       string            `json:"type"`
	Schema     int64             `json:"schema"`
	TimeMicros int64             `json:"time_us"`
	Actor      string            `json:"actor"`
	Workflow   domain.WorkflowID `json:"workflow"`
	Cause      string            `json:"cause"`
	// Clear is a string that holds JSON, so that no reader can change its bytes.
	Clear  string      `json:"clear"`
	Sealed []byte      `json:"sealed"`
	Prev   domain.Hash `json:"prev"`
	Hash   domain.Hash `json:"hash"`
	Proof  []tlog.Hash `json:"proof"`
}

func lineOf(r *proof.Included) line {
	return line{
		Index: r.Index, ID: r.ID, Stream: r.Stream, Version: r.Version, Type: r.Type, Schema: r.Schema, TimeMicros: r.Time.UnixMicro(),
		Actor: r.Actor, Workflow: r.Workflow, Cause: r.Cause, Clear: string(r.Clear), Sealed: r.Sealed, Prev: r.Prev, Hash: r.Hash, Proof: r.Proof,
	}
}

func (l *line) record() proof.Included {
	return proof.Included{Index: l.Index, Proof: l.Proof, Record: eventstore.Record{
		ID: l.ID, Stream: l.Stream, Version: l.Version, Type: l.Type, Schema: l.Schema, Time: time.UnixMicro(l.TimeMicros).UTC(),
		Actor: l.Actor, Workflow: l.Workflow, Cause: l.Cause, Clear: []byte(l.Clear), Sealed: l.Sealed, Prev: l.Prev, Hash: l.Hash,
	}}
}
