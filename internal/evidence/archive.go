package evidence

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/proof"
)

func (x Exporter) write(ctx context.Context, a *archive, d *dossier, signed proof.Signed) error {
	var events bytes.Buffer
	for _, e := range d.events {
		if err := jsonv2.MarshalWrite(&events, lineOf(e.Included)); err != nil {
			return err
		}
		events.WriteByte('\n')
	}
	if events.Len() > maxEventsBytes || len(slices.DeleteFunc(slices.Clone(d.files), func(f file) bool { return f.kind == mentioned })) > maxEntries/2 {
		return &domain.Refusal{Code: "too_large", Message: fmt.Sprintf("an evidence file holds at most %d MB of events and %d files", maxEventsBytes>>20, maxEntries/2)}
	}
	for _, f := range d.files {
		content, err := x.Journal.File(ctx, d.root, f.id)
		switch {
		case errors.Is(err, domain.ErrNotFound) && f.kind == mentioned:
			continue
		case errors.Is(err, domain.ErrNotFound):
			return fmt.Errorf("%w: file %s of workflow %s is missing from the file store", domain.ErrCorrupt, f.id, d.root)
		case err != nil:
			return err
		}
		if a.add(f.path(len(a.Entries)+1, content), f.id, content); a.err != nil {
			return a.err
		}
	}
	report, err := render(d, a.manifest, signed)
	if err != nil {
		return err
	}
	a.add(reportPath, "", report)
	a.add(eventsPath, "", events.Bytes())
	a.add(checkpointPath, "", signed.Note)
	if d.key != nil {
		a.add(keyPath, "", fmt.Appendf(nil, "%x\n", d.key))
	}
	for _, definition := range d.definitions {
		a.add(rulesPath(definition), "", definition.Body)
	}
	return a.sign(signed)
}

// archive keeps its first error, and writes nothing after it.
type archive struct {
	zip *zip.Writer
	at  time.Time
	manifest
	err error
}

func (a *archive) add(path, fileID string, content []byte) {
	a.Entries = append(a.Entries, entry{Path: path, Bytes: int64(len(content)), SHA256: sha256.Sum256(content), FileID: fileID})
	a.put(path, content)
}

func (a *archive) put(path string, content []byte) {
	const worthDeflating = 4 << 20 // anything larger is a scan, and compressed already
	if a.err != nil {
		return
	}
	header := &zip.FileHeader{Name: path, Modified: a.at}
	if len(content) < worthDeflating || path == eventsPath {
		header.Method = zip.Deflate
	}
	var w io.Writer
	if w, a.err = a.zip.CreateHeader(header); a.err == nil {
		_, a.err = w.Write(content)
	}
}

func (a *archive) sign(signed proof.Signed) error {
	listing, err := jsonv2.Marshal(a.manifest, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	signature, err := signed.Attest(statement(sha256.Sum256(listing)))
	if err != nil {
		return err
	}
	a.put(manifestPath, listing)
	if a.put(signaturePath, signature); a.err != nil {
		return a.err
	}
	return a.zip.Close()
}
