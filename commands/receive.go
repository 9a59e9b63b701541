package commands

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// Outcome says what became of a mail or of a webhook's record.
type Outcome string

// The outcomes.
const (
	// Started opened an onboarding, Joined added to one, and Noted only added to its client's history.
	Started Outcome = "started"
	Joined  Outcome = "joined"
	Noted   Outcome = "noted"
	// Held is in the inbox, for a person.
	Held Outcome = "held"
	// Ignored stored nothing, and Repeat had been taken before.
	Ignored Outcome = "ignored"
	Repeat  Outcome = "repeat"
)

// Receipt says where something went. At most one of its ids is set.
type Receipt struct {
	Outcome    Outcome           `json:"outcome" enum:"started,joined,noted,held,ignored,repeat"`
	Onboarding domain.WorkflowID `json:"onboarding_id,omitempty"`
	Item       domain.WorkflowID `json:"inbox_id,omitempty"`
}

// ReceiveRecord takes what another system has sent by a webhook.
type ReceiveRecord struct {
	// Source names the webhook, and ID tells this record from its others.
	Source, ID  string
	Application onboarding.Application
	Documents   []Upload
	// Original is the request's body, which is kept if a person has to see it.
	Original Upload
	Trusted  bool
}

// ReceiveRecord starts an onboarding. A record that is no valid application goes to the inbox, because the systems
// that send webhooks show a refusal to nobody.
func (s *Service) ReceiveRecord(ctx context.Context, cmd ReceiveRecord) (Receipt, error) {
	via := "webhook:" + cmd.Source
	a := arrival{
		InboxItem: InboxItem{Via: via, Application: cmd.Application, Trusted: cmd.Trusted},
		key:       via + "\n" + cmd.ID, by: via, original: cmd.Original, documents: cmd.Documents,
	}
	return s.once(ctx, a, func(a arrival) (Receipt, error) { return s.openOrHold(ctx, a) })
}

// once places an arrival unless its key is claimed. The keys hold a line break, so no Idempotency-Key can be one.
func (s *Service) once(ctx context.Context, a arrival, place func(arrival) (Receipt, error)) (Receipt, error) {
	for {
		if earlier, err := s.claimed(ctx, a.key); err != nil || earlier.Outcome != "" {
			return earlier, err
		}
		r, err := place(a)
		if refusal, ok := errors.AsType[*domain.Refusal](err); !ok || refusal.Code != domain.RefusedKeyReused {
			return r, err
		}
		if earlier, err := s.claimed(ctx, a.key); err != nil || earlier.Outcome != "" {
			return earlier, err
		}
		a.key += "+" // a crash left a claim for something else, with no workflow behind it
	}
}

func (s *Service) openOrHold(ctx context.Context, a arrival) (Receipt, error) {
	var faults []string
	for _, p := range onboarding.Check(a.Application) {
		faults = append(faults, p.Field+" "+p.Message)
	}
	if len(faults) > 0 {
		return s.hold(ctx, a, reasonIncomplete, "It is not enough for an application: "+strings.Join(faults, "; "))
	}
	r, err := s.openFor(ctx, a)
	return s.holdIfRefused(ctx, a, r, err)
}

func (s *Service) holdIfRefused(ctx context.Context, a arrival, r Receipt, err error) (Receipt, error) {
	if refusal, ok := errors.AsType[*domain.Refusal](err); ok && refusal.Code != domain.RefusedKeyReused {
		return s.hold(ctx, a, reasonNotTaken, "The onboarding could not take it: "+strings.TrimPrefix(refusal.Field+": ", ": ")+refusal.Message)
	}
	return r, err
}

func (s *Service) openFor(ctx context.Context, a arrival) (Receipt, error) {
	id, err := s.StartOnboarding(ctx, StartOnboarding{
		Application: a.Application, Documents: a.documents, Untrusted: !a.Trusted, Flags: a.flags, IdempotencyKey: a.key, By: a.by,
	})
	if err == nil {
		err = s.bindThread(ctx, a, id)
	}
	return Receipt{Outcome: Started, Onboarding: id}, err
}

// join claims the key last. Until then a repeat adds neither the note nor a file again.
func (s *Service) join(ctx context.Context, a arrival, id domain.WorkflowID) (Receipt, error) {
	payment, err := s.NoteClient(ctx, NoteClient{Workflow: id, Kind: memory.MailIn, Note: a.note(), Key: a.key, By: a.by})
	if payment {
		a.flags = append(slices.Clip(a.flags), domain.ReasonPaymentData)
	}
	if err == nil {
		_, err = s.AddToOnboarding(ctx, AddToOnboarding{Onboarding: id, Documents: a.documents, Flags: a.flags, ByMail: true, By: a.by})
	}
	if err == nil {
		err = s.bindThread(ctx, a, id)
	}
	if err == nil {
		err = s.bind(ctx, a.key, id, a.by)
	}
	return Receipt{Outcome: Joined, Onboarding: id}, err
}

func threadKey(mailID string) string { return "thread\n" + mailID }

// bindThread lets the answers to a mail find its onboarding.
func (s *Service) bindThread(ctx context.Context, a arrival, id domain.WorkflowID) error {
	if a.mailID == "" {
		return nil
	}
	return s.bind(ctx, threadKey(a.mailID), id, a.by)
}
