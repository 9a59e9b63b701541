package evidence

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/proof"
	"github.com/usher-onboarding/usher/projections"
)

// dossier is a family's history, read from its records alone. The exporter and the verifier both make one, so a report
// says only what its archive can prove.
type dossier struct {
	root   domain.WorkflowID
	client domain.ClientID
	// key is nil after erasure.
	key         []byte
	events      []event
	workflows   []workflow
	definitions []domain.DefinitionPublished
	files       []file
	notChecked  []string
	proof.Findings
}

// event is a record that could be read.
type event struct {
	*proof.Included
	body   domain.Event
	sealed domain.Sealed
}

type workflow struct {
	projections.Replayed
	started domain.WorkflowStarted
	// rules is nil if they cannot be read.
	rules *domain.Rules
}

// examine takes records in the order of the log.
func examine(ctx context.Context, root domain.WorkflowID, key []byte, records []proof.Included) (*dossier, error) {
	journal, err := openExcerpt(ctx, root, key, records)
	if err != nil {
		return nil, err
	}
	d := &dossier{root: root, client: domain.ClientID(root), key: key}
	heads := map[domain.Stream]domain.Head{}
	for i := range records {
		r := &records[i]
		recorded, err := journal.Next(ctx, heads[r.Stream], &r.Record)
		if heads[r.Stream] = r.Head(); err == nil {
			d.take(r, recorded.Event)
		} else if err := d.AddCorrupt(err); err != nil {
			return nil, err
		}
	}
	for i := range d.workflows {
		if err := d.replay(ctx, journal, &d.workflows[i]); err != nil {
			return nil, err
		}
	}
	d.checkWhole(heads)
	if key == nil {
		d.notChecked = append(d.notChecked, "sealed_parts", "files")
	}
	d.notChecked = slices.Compact(slices.Sorted(slices.Values(d.notChecked)))
	d.files = filesOf(d.events)
	return d, nil
}

func (d *dossier) take(r *proof.Included, body domain.Event) {
	e := event{Included: r, body: body}
	if sealed := eventstore.SealedPart(body); sealed != nil {
		e.sealed = *sealed
	}
	d.events = append(d.events, e)
	switch body := body.(type) {
	case domain.DefinitionPublished:
		d.definitions = append(d.definitions, body)
	case domain.WorkflowStarted:
		_, id := r.Stream.Split()
		d.workflows = append(d.workflows, workflow{Replayed: projections.Replayed{ID: domain.WorkflowID(id)}, started: body})
		if id == string(d.root) && body.Client != "" {
			d.client = body.Client
		}
	}
}

func (d *dossier) replay(ctx context.Context, journal *eventstore.Journal, w *workflow) (err error) {
	w.rules, _ = journal.Rules(ctx, w.started) // the replay names what is wrong
	if w.Replayed, err = projections.Replay(ctx, journal, w.ID, projections.ReplayOptions{}); errors.Is(err, domain.ErrNotFound) {
		d.missing(w.ID.Stream(), "it has no workflow's id")
		return nil
	}
	d.notChecked = append(d.notChecked, w.NotChecked...)
	if v := w.Divergence; v != nil && !slices.ContainsFunc(d.List, func(f proof.Finding) bool { return f.Stream == v.Stream && f.Version == v.Version }) {
		d.Add(proof.Finding{Code: v.Code, Message: v.Message, Stream: v.Stream, Version: v.Version})
	}
	return err
}

func (d *dossier) missing(stream domain.Stream, why string) {
	d.Add(proof.Finding{Code: "missing_stream", Stream: stream, Version: 1, Message: fmt.Sprintf("%s is missing: %s", stream, why)})
}

// checkWhole finds the streams that the others imply and that are not there, and those that are there for no reason.
func (d *dossier) checkWhole(heads map[domain.Stream]domain.Head) {
	belongs := map[domain.Stream]bool{d.client.Stream(): true}
	need := func(stream domain.Stream, why string) {
		if _, there := heads[stream]; !there {
			heads[stream] = domain.Head{}
			d.missing(stream, why)
		}
	}
	need(d.root.Stream(), "it is the onboarding itself")
	for _, e := range d.events {
		if kind, id := e.Stream.Split(); kind == domain.KindIncident {
			belongs[e.Stream] = e.Workflow.Root() == d.root
		} else if kind == domain.KindWorkflow {
			belongs[e.Stream] = domain.WorkflowID(id).Root() == d.root
			for _, attachment := range onboarding.AttachmentsOf(domain.State(e.sealed.Delta)) {
				need(attachment.Stream(), "it reads a file that "+string(e.Stream)+" cites")
			}
		}
		switch body := e.body.(type) {
		case domain.StepRequested:
			belongs[body.Task.Stream()] = true
		case domain.WorkflowStarted:
			belongs[definitionStream(body.PlaybookHash)], belongs[definitionStream(body.PolicyHash)] = true, true
			if body.Client != "" {
				need(body.Client.Stream(), "it is the client of "+string(e.Stream))
			}
			if body.FollowUp != nil {
				need(body.FollowUp.Of.Stream(), string(e.Stream)+" carries on from it")
			}
			if n, err := strconv.Atoi(strings.TrimPrefix(string(e.Stream), string(d.root.Child("f").Stream()))); err == nil && n > 1 {
				need(d.root.Child("f"+strconv.Itoa(n-1)).Stream(), "it is the follow-up before "+string(e.Stream))
			}
		}
	}
	if d.Count > 0 {
		return // what has been lost may be what gave a stream its place
	}
	for _, e := range d.events {
		if e.Version == 1 && !belongs[e.Stream] {
			d.Add(proof.Finding{Code: "foreign_stream", Stream: e.Stream, Version: 1, Message: fmt.Sprintf("%s does not belong to this onboarding", e.Stream)})
		}
	}
}

func definitionStream(hash domain.Hash) domain.Stream {
	return domain.NewStream(domain.KindDefinition, hash.String())
}

// find returns the event with an id, or nil.
func (d *dossier) find(id string) *event {
	if i := slices.IndexFunc(d.events, func(e event) bool { return e.ID == id }); i >= 0 {
		return &d.events[i]
	}
	return nil
}

// workflow returns the family's workflow with an id, or an empty one.
func (d *dossier) workflow(id domain.WorkflowID) workflow {
	if i := slices.IndexFunc(d.workflows, func(w workflow) bool { return w.ID == id }); i >= 0 {
		return d.workflows[i]
	}
	return workflow{}
}
