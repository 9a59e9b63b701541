package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/mask"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/names"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/eml"
)

// reasonUnknownSender opens a review when a mail joins an onboarding that does not list its sender.
const reasonUnknownSender = "unknown_sender"

// Senders returns the onboardings whose contact or users have an address. It must not lag.
type Senders func(ctx context.Context, email string) ([]domain.WorkflowID, error)

// ReceiveMail takes one mail.
type ReceiveMail struct {
	Raw []byte
	// Unread, if set, says why Raw is not the whole mail, which then goes to a person.
	Unread string
	// Trusted says that only people who may vouch for an application can send mail this way.
	Trusted bool
	Senders Senders
	By      string
}

// MailReceipt says where a mail went.
type MailReceipt struct {
	Receipt
	// Proof is set if the mail is in the log, for HasMail.
	Proof string
}

// ReceiveMail opens an onboarding, joins one, or puts the mail in the inbox. It refuses nothing: after an error, send
// the same mail again. A mail proves nothing of its sender, so the most that one can bring about is a review.
func (s *Service) ReceiveMail(ctx context.Context, cmd ReceiveMail) (MailReceipt, error) {
	m, unread := eml.Parse(cmd.Raw)
	if cmd.Unread != "" {
		unread = errors.New(cmd.Unread)
	}
	a := arrival{
		InboxItem: InboxItem{Via: "mail", From: m.From, Subject: m.Subject, Application: m.Application(), Trusted: cmd.Trusted},
		by:        cmd.By, mailID: m.ID, original: Upload{Name: fileName(m.Subject), Content: cmd.Raw},
	}
	if _, payment := mask.Text(m.Text); payment { // also in what is quoted or cut off, and so not stored
		a.flags = []string{domain.ReasonPaymentData}
	}
	proof := m.Fingerprint()
	if unread != nil {
		proof = message.Checksum(append([]byte(cmd.Unread), cmd.Raw...))
	} else {
		for _, file := range m.Documents() {
			a.documents = append(a.documents, Upload{Name: file.Name, Content: file.Content})
		}
	}
	proof = s.journal.MAC("mail", proof).String()
	a.key = mailKey(proof)
	turn := &s.senderTurns[s.journal.MAC("sender", strings.ToLower(m.From))[0]]
	turn.Lock()
	defer turn.Unlock()
	r, err := s.once(ctx, a, func(a arrival) (Receipt, error) {
		if unread != nil {
			return s.hold(ctx, a, reasonUnreadable, "It could not be read: "+unread.Error())
		}
		r, err := (&sorter{Service: s, mail: m, arrival: a, senders: cmd.Senders}).place(ctx)
		if errors.Is(err, domain.ErrCorrupt) {
			return s.hold(ctx, a, reasonNotTaken, "An onboarding that it may belong to cannot be read")
		}
		return r, err
	})
	if r.Outcome == Ignored {
		proof = ""
	}
	return MailReceipt{Receipt: r, Proof: proof}, err
}

func mailKey(proof string) string { return "mail\n" + proof }

// HasMail reports whether the log holds the mail that a proof was given for. One restored from a backup may not.
func (s *Service) HasMail(ctx context.Context, proof string) (bool, error) {
	return s.exists(ctx, s.keyStream(mailKey(proof)))
}

func fileName(subject string) string {
	const longest = 80
	subject, _ = mask.Text(subject) // first, or a number that is cut short would pass
	return strings.ToValidUTF8(strings.NewReplacer("/", " ", `\`, " ").Replace(cmp.Or(subject[:min(len(subject), longest)], "mail")), "") + ".eml"
}

// sorter finds one mail's place.
type sorter struct {
	*Service
	arrival
	mail    eml.Message
	senders Senders
	// cases holds each onboarding that has been looked at, or nil for an id that is none.
	cases map[domain.WorkflowID]*candidate
}

func (t *sorter) place(ctx context.Context) (Receipt, error) {
	m := t.mail
	switch {
	case m.Answer != nil:
		return t.placeAnswer(ctx)
	case m.Kind == eml.Bounce:
		return t.placeBounce(ctx)
	case m.Kind == eml.AutoReply:
		return Receipt{Outcome: Ignored}, nil
	}
	// A copy of what Usher sent comes back when the mailbox is also a recipient.
	if ours, err := t.named(ctx, m.ID); err != nil || len(ours) > 0 {
		return Receipt{Outcome: Ignored}, err
	}
	found, err := t.matches(ctx)
	for _, c := range found {
		t.Candidates = append(t.Candidates, c.id)
	}
	switch {
	case err != nil:
		return Receipt{}, err
	case m.Forged:
		return t.hold(ctx, t.arrival, reasonForged, "The mail server found that it does not come from its sender's domain (DMARC)")
	case len(found) == 0:
		return t.openOrHold(ctx, t.arrival)
	case len(found) > 1:
		return t.hold(ctx, t.arrival, onboarding.ReasonAmbiguousMail, fmt.Sprintf("It may belong to any of %d onboardings", len(found)))
	case found[0].stopped:
		return t.hold(ctx, t.arrival, reasonNotTaken, "Its onboarding has been rejected or cancelled")
	}
	joining := t.arrival
	if !t.Trusted && !found[0].lists(m.From) {
		joining.flags = append(joining.flags, reasonUnknownSender)
	}
	// A file could otherwise settle the very review that asked for it, with nobody having seen it.
	if !t.Trusted && len(t.documents) > 0 {
		joining.flags = append(joining.flags, onboarding.ReasonUntrustedSource)
	}
	r, err := t.join(ctx, joining, found[0].id)
	return t.holdIfRefused(ctx, t.arrival, r, err)
}

// matches returns the onboardings that the mail may belong to: by thread, or else by sender.
func (t *sorter) matches(ctx context.Context) ([]*candidate, error) {
	own, err := t.ofSender(ctx, t.mail.From)
	if err == nil && len(own) == 0 { // a colleague may have passed it on
		own, err = t.ofSender(ctx, t.Application.Contact.Email)
	}
	if err != nil {
		return nil, err
	}
	thread, err := t.sentBy(ctx, t.mail.Thread, t.mail.From)
	if err == nil && len(thread) == 0 {
		thread, err = t.receivedBy(ctx, t.mail.Thread)
	}
	if err != nil {
		return nil, err
	}
	going := slices.DeleteFunc(slices.Clone(own), func(c *candidate) bool { return c.stopped })
	company := t.mail.StatedCompany()
	switch {
	case len(thread) > 0 && !slices.ContainsFunc(thread, func(c *candidate) bool { return slices.Contains(own, c) }):
		// Anyone can give their own mail the id of another's, to draw the answers to it into their onboarding.
		return append(thread, going...), nil
	case len(thread) > 0:
		return thread, nil
	case company != "" && !slices.ContainsFunc(going, func(c *candidate) bool { return names.SameCompany(company, c.company) }):
		return nil, nil // an adviser applies for one company after another
	case len(going) > 0:
		return going, nil
	}
	return own, nil
}

func (t *sorter) placeBounce(ctx context.Context) (Receipt, error) {
	f := t.mail.Failure
	found, err := t.sentBy(ctx, f.Returned, f.Recipient)
	proven := len(found) > 0
	if err == nil && !proven && len(f.Returned) == 0 {
		found, err = t.ofSender(ctx, f.Recipient)
	}
	if err != nil || !f.Permanent || len(found) != 1 {
		return Receipt{Outcome: Ignored}, err
	}
	c, note := found[0], t.note()
	note.Text = fmt.Sprintf("A mail to %s could not be delivered. %s\n\n%s", cmp.Or(f.Recipient, "the client"), f.Status, note.Text)
	// A bounce can come after the address has been corrected.
	mended := !c.lists(f.Recipient) && slices.ContainsFunc(c.former, func(address string) bool { return strings.EqualFold(address, f.Recipient) })
	return t.record(ctx, c, memory.Bounce, note, proven && !mended && !c.stopped)
}

func (t *sorter) placeAnswer(ctx context.Context) (Receipt, error) {
	answer := t.mail.Answer
	id, _, ours := strings.Cut(answer.UID, ".kickoff@")
	c, err := t.candidate(ctx, domain.WorkflowID(id))
	attendee := cmp.Or(answer.Attendee, t.mail.From)
	if err != nil || !ours || c == nil || t.mail.Forged || !c.lists(attendee) {
		return Receipt{Outcome: Ignored}, err
	}
	note := t.note()
	switch said := answer.Status; {
	case answer.Sequence < c.kickoffSequence:
		note.Text = fmt.Sprintf("%s answered an earlier invitation: %s\n\n%s", attendee, said, note.Text)
	case !strings.EqualFold(attendee, t.mail.From) && !c.lists(t.mail.From):
		note.Text = fmt.Sprintf("Someone else answered for %s: %s\n\n%s", attendee, said, note.Text)
	case said == "accepted", said == "declined", said == "tentative":
		note.Answer = said
	default:
		note.Text = fmt.Sprintf("%s answered the invitation: %s\n\n%s", attendee, said, note.Text)
	}
	return t.record(ctx, c, memory.CalendarAnswer, note, false)
}

// record notes what a machine has sent.
func (t *sorter) record(ctx context.Context, c *candidate, kind memory.Kind, note memory.Note, bounced bool) (Receipt, error) {
	note.Text = strings.TrimSpace(note.Text)
	payment, err := t.NoteClient(ctx, NoteClient{Workflow: c.id, Kind: kind, Note: note, Key: t.key, By: t.by})
	var flags []string
	if bounced {
		flags = append(flags, onboarding.ReasonMailBounced)
	}
	if payment && !c.stopped {
		flags = append(flags, domain.ReasonPaymentData)
	}
	if err == nil && len(flags) > 0 {
		_, err = t.AddToOnboarding(ctx, AddToOnboarding{Onboarding: c.id, Flags: flags, By: t.by})
	}
	if err == nil {
		err = t.bind(ctx, t.key, c.id, t.by)
	}
	return t.holdIfRefused(ctx, t.arrival, Receipt{Outcome: Noted, Onboarding: c.id}, err)
}
