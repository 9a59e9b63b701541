package evidence

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/proof"
	"github.com/usher-onboarding/usher/projections"
)

// Exporter makes evidence files.
type Exporter struct {
	Journal *eventstore.Journal
	Views   *projections.Views
	Notary  proof.Notary
	Sandbox bool
	// Alone says that nothing keeps the views up to date, so the exporter must.
	Alone bool
}

// Export audits the export, signs the log, and writes the archive of the family that a workflow belongs to. It writes
// nothing for a history that cannot be read, but a file that cannot be read stops it part of the way.
func (x Exporter) Export(ctx context.Context, id domain.WorkflowID, by string, w io.Writer) error {
	root := id.Root()
	if err := x.exportable(ctx, id); err != nil {
		return err
	}
	audit, err := x.Journal.Encode(ctx, domain.NewStream(domain.KindIncident, eventstore.NewID()), domain.Head{},
		eventstore.Origin{Time: time.Now(), Actor: by, Workflow: root}, domain.EvidenceExported{})
	if err == nil {
		err = x.Journal.Append(ctx, audit)
	}
	if err != nil {
		return fmt.Errorf("audit the export: %w", err)
	}
	signed, err := x.Notary.Sign(ctx)
	if err != nil {
		return err
	}
	d, err := x.gather(ctx, root, signed)
	if err != nil {
		return err
	}
	a := &archive{zip: zip.NewWriter(w), at: audit.Records[0].Time}
	a.manifest = manifest{Format: formatVersion, Onboarding: root, Export: audit.Records[0].ID, Sandbox: x.Sandbox}
	return x.write(ctx, a, d, signed)
}

// Checkpoint returns the last signed checkpoint, and the public key.
func (x Exporter) Checkpoint(ctx context.Context) (signed []byte, key string, err error) {
	public, err := x.Notary.Key(ctx)
	if err == nil {
		signed, err = x.Notary.Last(ctx)
	}
	if errors.Is(err, proof.ErrUnsigned) {
		var first proof.Signed
		first, err = x.Notary.Sign(ctx)
		signed, public = first.Note, first.Key
	}
	return signed, public.String(), err
}

// exportable leaves out the inbox's items, which name the other clients that they might have belonged to.
func (x Exporter) exportable(ctx context.Context, id domain.WorkflowID) error {
	if !id.Valid() {
		return domain.ErrNotFound
	}
	records, err := x.Journal.ReadStream(ctx, id.Stream(), 0)
	if err != nil {
		return err
	}
	if len(records) == 0 {
		return domain.ErrNotFound
	}
	first, err := records[0].Event()
	if started, _ := first.(domain.WorkflowStarted); started.Playbook == onboarding.InboxName {
		return domain.ErrNotFound
	}
	return err
}

// gather reads the family as it stood at the checkpoint.
func (x Exporter) gather(ctx context.Context, root domain.WorkflowID, signed proof.Signed) (*dossier, error) {
	if x.Alone {
		if err := x.Views.CatchUp(ctx, nil); err != nil {
			return nil, err
		}
	}
	trail, err := x.Views.Trail(ctx, root, signed.Last())
	if err != nil {
		return nil, err
	}
	streams := []domain.Stream{root.Stream(), domain.ClientID(root).Stream()}
	for _, child := range trail.Children {
		streams = append(streams, child.Stream())
	}
	positions, erased := trail.Incidents, false
	for read := map[domain.Stream]bool{}; len(streams) > 0; streams = streams[1:] {
		if read[streams[0]] {
			continue
		}
		read[streams[0]] = true
		records, err := x.Journal.ReadStream(ctx, streams[0], 0)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", streams[0], err)
		}
		for i := 0; i < len(records) && records[i].Position <= signed.Last(); i++ {
			event, err := records[i].Event()
			if err != nil {
				return nil, err
			}
			_, begun := event.(domain.ErasureBegun)
			positions, streams, erased = append(positions, records[i].Position), append(streams, cites(event)...), erased || begun
		}
	}
	var key []byte
	if !erased {
		if key, err = x.Journal.Key(ctx, root); errors.Is(err, domain.ErrErased) {
			return nil, &domain.Refusal{Code: "being_erased", Message: "its key has gone, and the log as it was signed records no erasure: export it again"}
		} else if errors.Is(err, domain.ErrNotFound) {
			return nil, fmt.Errorf("%w: the key of workflow %s is missing: restore the key store that belongs with this log", domain.ErrCorrupt, root)
		} else if err != nil {
			return nil, err
		}
	}
	records, err := x.Notary.Prove(ctx, signed, positions)
	if err != nil {
		return nil, err
	}
	d, err := examine(ctx, root, key, records)
	if err == nil && len(d.events) < len(records) {
		err = fmt.Errorf("%w: %s", domain.ErrCorrupt, d.List[0].Message)
	}
	return d, err
}

// cites returns the streams that a replay of the event needs.
func cites(event domain.Event) []domain.Stream {
	switch e := event.(type) {
	case domain.WorkflowStarted:
		streams := []domain.Stream{definitionStream(e.PlaybookHash), definitionStream(e.PolicyHash)}
		if e.Client != "" {
			streams = append(streams, e.Client.Stream())
		}
		return streams
	case domain.StepRequested:
		return []domain.Stream{e.Task.Stream()}
	}
	return nil
}
