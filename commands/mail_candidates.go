package commands

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// maxCandidates bounds the onboardings that are loaded for one address. The newest are taken.
const maxCandidates = 50

// candidate is an onboarding that a mail may belong to, as it stands after any follow-ups.
type candidate struct {
	id      domain.WorkflowID
	company string
	stopped bool
	// addresses are those of its contact and users, and former those that corrections took out.
	addresses, former []string
	kickoffSequence   int
	// sent holds what Communications has reported, which names every mail that it sent.
	sent [][]byte
}

func (c *candidate) lists(address string) bool {
	return address != "" && slices.ContainsFunc(c.addresses, func(own string) bool { return strings.EqualFold(own, address) })
}

func (c *candidate) hasSent(mailID string) bool {
	return mailID != "" && slices.ContainsFunc(c.sent, func(report []byte) bool { return bytes.Contains(report, []byte(`"<`+mailID+`>"`)) })
}

// candidate returns nil if the id is not an onboarding's, or its client has been erased.
func (t *sorter) candidate(ctx context.Context, id domain.WorkflowID) (*candidate, error) {
	if c, known := t.cases[id]; known || !id.Valid() || id != id.Root() {
		return c, nil
	}
	if t.cases == nil {
		t.cases = map[domain.WorkflowID]*candidate{}
	}
	latest, err := t.Latest(ctx, id)
	if errors.Is(err, domain.ErrNotFound) || err == nil && (latest.Erased || latest.Workflow.Start.Playbook != onboarding.Name) {
		t.cases[id] = nil
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var state onboarding.State
	if err := jsonv2.Unmarshal(latest.State.Select(domain.Paths{"application", "intake.contact", "intake.users", "corrections"}), &state); err != nil {
		return nil, err
	}
	c := &candidate{id: id, stopped: latest.Workflow.Stopping != "", sent: [][]byte{latest.State.At("communications")}}
	c.kickoffSequence, _ = strconv.Atoi(string(latest.State.At("communications.kickoff.sequence"))) // there may be no call yet
	add := func(contact onboarding.Contact, users []onboarding.User) {
		c.addresses = append(c.addresses, contact.Email)
		for _, user := range users {
			c.addresses = append(c.addresses, user.Email)
		}
	}
	if a := state.Application; a != nil {
		c.company = a.Company.Name
		add(a.Contact, a.Users)
	}
	if record := state.Intake; record != nil {
		add(record.Contact, record.Users)
	}
	for _, correction := range state.Corrections {
		c.former = append(c.former, correction.FormerEmails...)
	}
	first, err := t.Case(ctx, id)
	for _, task := range slices.Concat(first.Tasks, latest.Tasks) {
		if task.Result != nil {
			c.sent = append(c.sent, task.Result.Delta.At("communications"))
		}
	}
	t.cases[id] = c
	return c, err
}

func (t *sorter) candidates(ctx context.Context, ids []domain.WorkflowID) (found []*candidate, err error) {
	for _, id := range ids {
		c, err := t.candidate(ctx, id)
		if err != nil {
			return nil, err
		}
		if c != nil && !slices.Contains(found, c) {
			found = append(found, c)
		}
	}
	return found, nil
}

func (t *sorter) ofSender(ctx context.Context, address string) ([]*candidate, error) {
	if !strings.Contains(address, "@") {
		return nil, nil
	}
	ids, err := t.senders(ctx, address)
	if err != nil {
		return nil, err
	}
	return t.candidates(ctx, ids[max(0, len(ids)-maxCandidates):])
}

// named returns the onboardings that Usher's own Message-IDs name, before their first dot.
func (t *sorter) named(ctx context.Context, mailIDs ...string) ([]*candidate, error) {
	var ids []domain.WorkflowID
	for _, mailID := range mailIDs {
		if id, _, dotted := strings.Cut(mailID, "."); dotted {
			ids = append(ids, domain.WorkflowID(id))
		}
	}
	return t.candidates(ctx, ids)
}

// sentBy is named, less the onboardings for which knowing the id is all that a stranger shows. A mail can be answered
// before its sending is on record, so an address that the onboarding lists needs no such record.
func (t *sorter) sentBy(ctx context.Context, mailIDs []string, address string) ([]*candidate, error) {
	found, err := t.named(ctx, mailIDs...)
	return slices.DeleteFunc(found, func(c *candidate) bool { return !c.lists(address) && !slices.ContainsFunc(mailIDs, c.hasSent) }), err
}

// receivedBy returns the onboarding that took the nearest of these mails, if one did.
func (t *sorter) receivedBy(ctx context.Context, mailIDs []string) ([]*candidate, error) {
	for _, mailID := range mailIDs {
		if r, err := t.claimed(ctx, threadKey(mailID)); err != nil {
			return nil, err
		} else if r.Onboarding != "" {
			return t.candidates(ctx, []domain.WorkflowID{r.Onboarding})
		}
	}
	return nil, nil
}
