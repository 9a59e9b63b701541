package evidence

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/interruptible"
	"github.com/usher-onboarding/usher/internal/proof"
)

// Verdict is what a check of an evidence file has found.
type Verdict struct {
	OK         bool              `json:"ok"`
	Key        string            `json:"key"`
	Onboarding domain.WorkflowID `json:"onboarding_id,omitempty"`
	Status     domain.Status     `json:"status,omitempty"`
	Sandbox    bool              `json:"sandbox,omitzero"`
	ExportedBy string            `json:"exported_by,omitempty"`
	ExportedAt time.Time         `json:"exported_at,omitzero"`
	Checkpoint *proof.Checkpoint `json:"checkpoint,omitempty"`
	Events     int               `json:"events"`
	Workflows  int               `json:"workflows"`
	// Decisions and Checksums are those of the replays.
	Decisions int `json:"decisions"`
	Checksums int `json:"checksums"`
	Files     int `json:"files"`
	// Erased says that the sealed parts and the files are gone, and NotChecked names the checks that needed them.
	Erased     bool     `json:"erased,omitzero"`
	NotChecked []string `json:"not_checked,omitempty"`
	// Ignored are the files, neither signed nor checked, that are named as a file manager names its own.
	Ignored []string `json:"ignored_files,omitempty"`
	proof.Findings
}

// Verify checks and replays an evidence file, or the folder that it was unpacked to. The error is for something that is
// no evidence file, or is one of a later format. Nothing but the manifest is unpacked before its signature holds, and
// nothing beyond the sizes that it gives.
func Verify(ctx context.Context, path string, key proof.Key) (Verdict, error) {
	members, closer, err := openMembers(path)
	if err != nil {
		return Verdict{}, err
	}
	defer closer.Close()
	v := &verifier{key: key, members: map[string]member{}, Verdict: Verdict{Key: key.String()}}
	for _, m := range members {
		if isLitter(m) {
			v.Ignored = append(v.Ignored, m.path)
			continue
		}
		if _, twice := v.members[m.path]; twice {
			v.fail("extra_file", "%.200q is in the archive twice", m.path)
		}
		v.members[m.path] = m
	}
	if err := v.verify(ctx); err != nil {
		return Verdict{}, fmt.Errorf("%s: %w", path, err)
	}
	v.OK = v.Count == 0
	return v.Verdict, nil
}

type verifier struct {
	Verdict
	key      proof.Key
	members  map[string]member
	manifest manifest
	// held is the content of the entries that are read and not just hashed.
	held map[string][]byte
	// familyKey is nil after erasure.
	familyKey []byte
}

func (v *verifier) fail(code, format string, args ...any) {
	v.Add(proof.Finding{Code: code, Message: fmt.Sprintf(format, args...)})
}

func (v *verifier) verify(ctx context.Context) error {
	if err := v.readManifest(); err != nil || v.Count > 0 {
		return err
	}
	if err := v.checkEntries(ctx); err != nil || v.Count > 0 {
		return err
	}
	checkpoint, err := v.key.OpenCheckpoint(v.held[checkpointPath])
	if err != nil {
		v.fail("bad_signature", "%s %s", checkpointPath, err)
		return nil
	}
	v.Checkpoint = &checkpoint
	records := v.readEvents()
	if v.Count > 0 {
		return nil
	}
	d, err := examine(ctx, v.Onboarding, v.familyKey, records)
	if err != nil {
		return err
	}
	v.Findings, v.NotChecked, v.Erased = d.Findings, d.notChecked, d.key == nil
	v.Events, v.Workflows, v.Status = len(records), len(d.workflows), d.workflow(d.root).Status
	for _, w := range d.workflows {
		v.Decisions, v.Checksums = v.Decisions+w.Decisions, v.Checksums+w.Checksums
	}
	if export := d.find(v.manifest.Export); export != nil && export.body == (domain.EvidenceExported{}) {
		v.ExportedBy, v.ExportedAt = export.Actor, export.Time
	} else {
		v.fail("missing_record", "the event that audits this export is missing")
	}
	v.checkCopies(d)
	return nil
}

// copy sends a member to w, and makes a finding of one that is missing, damaged or longer than the limit.
func (v *verifier) copy(ctx context.Context, w io.Writer, path string, limit int64) (n int64, ok bool) {
	m, there := v.members[path]
	if delete(v.members, path); !there {
		v.fail("missing_file", "%s is missing", path)
		return 0, false
	}
	r, err := m.open()
	if err == nil {
		n, err = io.Copy(w, io.LimitReader(interruptible.Reader(ctx, r), limit+1))
		err = errors.Join(err, r.Close())
	}
	if err != nil {
		v.fail("changed_file", "%s is damaged, and cannot be unpacked", path)
	} else if n > limit {
		v.fail("changed_file", "%s is longer than the %d bytes that it may have", path, limit)
	}
	return n, err == nil && n <= limit
}

func (v *verifier) readManifest() error {
	if !slices.ContainsFunc([]string{signaturePath, manifestPath, eventsPath}, func(path string) bool { return v.members[path].open != nil }) {
		return fmt.Errorf("it is not an evidence file, for it has no %s (a data folder is named with --data)", manifestPath)
	}
	var signature, listing bytes.Buffer
	v.copy(context.Background(), &signature, signaturePath, maxNoteBytes)
	if v.copy(context.Background(), &listing, manifestPath, maxManifestBytes); v.Count > 0 {
		return nil
	}
	if text, unsigned := v.key.Open(signature.Bytes()); unsigned != nil {
		v.fail("bad_signature", "%s %s", signaturePath, unsigned)
	} else if text != statement(sha256.Sum256(listing.Bytes())) {
		v.fail("changed_file", "%s is not the one that was signed", manifestPath)
	}
	if v.Count > 0 {
		return nil
	}
	var head struct {
		Format int `json:"format"`
	}
	if jsonv2.Unmarshal(listing.Bytes(), &head) == nil && head.Format > formatVersion {
		return fmt.Errorf("its format is version %d, and this release knows %d: upgrade Usher", head.Format, formatVersion)
	}
	if jsonv2.Unmarshal(listing.Bytes(), &v.manifest) == nil && v.manifest.Onboarding.Valid() {
		v.Onboarding, v.Sandbox = v.manifest.Onboarding, v.manifest.Sandbox
	} else {
		v.fail("bad_format", "%s is signed, but is not a manifest", manifestPath)
	}
	return nil
}

// checkEntries holds the archive against the manifest, file for file.
func (v *verifier) checkEntries(ctx context.Context) error {
	limits := map[string]int64{keyPath: maxNoteBytes, checkpointPath: maxNoteBytes, eventsPath: maxEventsBytes}
	v.held = map[string][]byte{}
	// The files come last, since their ids need the key.
	slices.SortStableFunc(v.manifest.Entries, func(a, b entry) int { return len(a.FileID) - len(b.FileID) })
	for _, e := range v.manifest.Entries {
		var content bytes.Buffer
		sum, id := sha256.New(), hmac.New(sha256.New, v.familyKey) // as eventstore.FileID, for content too large to hold
		sinks := []io.Writer{sum, id}
		if limit, held := limits[e.Path]; held && e.Bytes > limit {
			return fmt.Errorf("%s has %d bytes, and the limit is %d", e.Path, e.Bytes, limit)
		} else if held {
			sinks[1] = &content
		}
		n, ok := v.copy(ctx, io.MultiWriter(sinks...), e.Path, e.Bytes)
		switch {
		case !ok:
		case n != e.Bytes || domain.Hash(sum.Sum(nil)) != e.SHA256:
			v.fail("changed_file", "%s is not the file that was signed", e.Path)
		case e.Path == keyPath:
			if v.familyKey, _ = hex.DecodeString(strings.TrimSpace(content.String())); len(v.familyKey) != 32 {
				v.fail("bad_format", "%s is not a key", keyPath)
			}
		case e.FileID == "":
			v.held[e.Path] = content.Bytes()
		case v.Count == 0 && e.FileID != hex.EncodeToString(id.Sum(nil)): // with a bad key, none would match
			v.fail("changed_file", "%s is not the file that its event cites, under the archive's key", e.Path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(v.members)) {
		v.fail("extra_file", "%.200q was not in the archive when it was signed", path)
	}
	return ctx.Err()
}

func (v *verifier) readEvents() (records []proof.Included) {
	for text := range bytes.Lines(v.held[eventsPath]) {
		var l line
		if jsonv2.Unmarshal(text, &l) != nil {
			v.fail("bad_format", "line %d of %s is not an event", len(records)+1, eventsPath)
			return nil
		}
		r := l.record()
		finding := proof.Finding{Stream: r.Stream, Version: r.Version, Message: fmt.Sprintf("event %d of %s ", r.Version, r.Stream)}
		if !r.In(*v.Checkpoint) {
			finding.Code, finding.Message = "not_in_log", finding.Message+"has no valid proof that it is in the signed log"
		} else if len(records) > 0 && r.Index <= records[len(records)-1].Index {
			finding.Code, finding.Message = "out_of_order", finding.Message+"is repeated, or not in the order of the log"
		}
		if records = append(records, r); finding.Code != "" {
			v.Add(finding)
		}
	}
	return records
}

// checkCopies ties the readable files to the events: each is one that an event holds or cites, and none is missing.
func (v *verifier) checkCopies(d *dossier) {
	rules := map[string]domain.Hash{}
	for _, definition := range d.definitions {
		rules[rulesPath(definition)] = definition.Hash()
	}
	cited, present := map[string]bool{}, map[string]bool{}
	for _, f := range d.files {
		cited[f.id] = true
	}
	for _, e := range v.manifest.Entries {
		switch hash, isRules := rules[e.Path]; {
		case isRules && hash != e.SHA256:
			v.fail("changed_file", "%s is not the one that the log holds", e.Path)
		case isRules, slices.Contains([]string{checkpointPath, eventsPath, keyPath, reportPath}, e.Path):
		case !cited[e.FileID]:
			v.fail("extra_file", "no event cites %.200q", e.Path)
		default:
			v.Files++
		}
		present[e.Path], present[e.FileID] = true, true
	}
	for _, path := range append(slices.Sorted(maps.Keys(rules)), reportPath) {
		if !present[path] {
			v.fail("missing_file", "%s is missing", path)
		}
	}
	for _, f := range d.files {
		if f.kind != mentioned && !present[f.id] {
			v.fail("missing_file", "an event cites the file %.64q, which is missing from %s/", f.id, f.kind)
		}
	}
}
