package commands

import (
	"context"
	"crypto/subtle"
	"encoding/base32"
	"errors"
	"strconv"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// ClientPages is the path beneath which clients' links lie.
const ClientPages = "/client/"

// ErrLinkGone is returned for a client's link that is wrong, or that no longer works. Its holder is not told which.
var ErrLinkGone = errors.New("the link does not work")

// ClientLink opens one workflow's page for its client.
type ClientLink struct {
	Path  string
	Until time.Time
}

func takesAnswers(c domain.Case) bool {
	w := c.Workflow
	return w.Start.Playbook == onboarding.Name && w.Stopping == "" && w.Ended == "" && !c.Erased
}

// signLink covers the contact's address, so that correcting a wrong one shuts out whoever got the mail.
func (s *Service) signLink(c domain.Case, until int64) string {
	const macBytes = 20
	id, expiry := string(c.Workflow.ID), strconv.FormatInt(until, 36)
	mac := s.journal.MAC("client link", id, expiry, string(c.State.At("application.contact.email")))
	return id + "." + expiry + "." + strings.ToLower(base32.StdEncoding.EncodeToString(mac[:macBytes]))
}

func (s *Service) newLink(c domain.Case, at time.Time) ClientLink {
	until := at.Add(time.Duration(c.Workflow.Rules.Policy.WaitForClient) + time.Second).Truncate(time.Second)
	return ClientLink{Path: ClientPages + s.signLink(c, until.Unix()), Until: until}
}

// ClientLink returns a link that lasts as long as the policy waits for a client. Nothing of it is stored.
func (s *Service) ClientLink(ctx context.Context, id domain.WorkflowID) (ClientLink, error) {
	c, err := s.Latest(ctx, id)
	switch {
	case err != nil:
		return ClientLink{}, err
	case c.Workflow.Start.Playbook != onboarding.Name:
		return ClientLink{}, domain.ErrNotFound
	case !takesAnswers(c):
		return ClientLink{}, &domain.Refusal{Code: "ended", Message: "it has ended, so there is nothing for the client to add"}
	}
	return s.newLink(c, s.now()), nil
}

// sealLink leaves a link where only the agent that mails it can read it.
func (s *Service) sealLink(ctx context.Context, c domain.Case, at time.Time) (*domain.ClientLink, error) {
	if !takesAnswers(c) {
		return nil, nil
	}
	link := s.newLink(c, at)
	file, err := s.journal.PutFile(ctx, c.Workflow.ID, []byte(link.Path))
	return &domain.ClientLink{File: file, Until: link.Until}, err
}

// opens returns when a link expires, or ErrLinkGone if it does not open the case now.
func (s *Service) opens(link string, c domain.Case) (time.Time, error) {
	_, rest, _ := strings.Cut(link, ".")
	expiry, _, _ := strings.Cut(rest, ".")
	until, err := strconv.ParseInt(expiry, 36, 64)
	if err != nil || subtle.ConstantTimeCompare([]byte(link), []byte(s.signLink(c, until))) != 1 || s.now().Unix() >= until || !takesAnswers(c) {
		return time.Time{}, ErrLinkGone
	}
	return time.Unix(until, 0).UTC(), nil
}

func linked(link string) domain.WorkflowID {
	id, _, _ := strings.Cut(link, ".")
	return domain.WorkflowID(id)
}

// ClientNeeds returns what the holder of a link may see, and until when. The link is its path after ClientPages.
func (s *Service) ClientNeeds(ctx context.Context, link string) (onboarding.Needs, time.Time, error) {
	c, err := domain.Case{}, domain.ErrNotFound
	if id := linked(link); id.Valid() {
		c, err = s.Case(ctx, id)
	}
	if errors.Is(err, domain.ErrNotFound) {
		err = ErrLinkGone
	}
	var until time.Time
	if err == nil {
		until, err = s.opens(link, c)
	}
	if err != nil {
		return onboarding.Needs{}, until, err
	}
	return onboarding.NeedsOf(c), until, nil
}

// AnswerAsClient is what a client sends from their page.
type AnswerAsClient struct {
	Link      string
	Text      string
	Documents []Upload
}

// AnswerAsClient ends any wait for the client, and has new files read. What is there already adds nothing.
func (s *Service) AnswerAsClient(ctx context.Context, cmd AnswerAsClient) error {
	if _, _, err := s.ClientNeeds(ctx, cmd.Link); err != nil {
		return err
	}
	var added onboarding.State
	text := strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(cmd.Text, "\r\n", "\n"), "\uFFFD"))
	id, err := s.amend(ctx, linked(cmd.Link), func(c domain.Case) (a domain.Amendment, err error) {
		if _, err := s.opens(cmd.Link, c); err != nil {
			return a, err
		}
		if added.ClientAnswers, err = onboarding.NewAnswer(c, text, s.now()); err != nil {
			return a, err
		}
		known := onboarding.AttachmentsOf(c.State)
		if len(known)+len(cmd.Documents) > onboarding.MaxAttachments {
			return a, &domain.Refusal{Code: "too_many", Field: "documents", Message: "This page takes no more files. Please write to us by mail."}
		}
		if added.Attachments, err = s.attach(ctx, c.Workflow, onboarding.ByClient, cmd.Documents); err != nil {
			return a, err
		}
		for _, id := range known {
			delete(added.Attachments, id)
		}
		for id, file := range added.Attachments {
			added.Attachments[id] = onboarding.Attachment{Name: file.Name, FromClient: true}
		}
		// A file that they had sent before is still their answer to whoever is waiting.
		if len(added.Attachments)+len(added.ClientAnswers) == 0 && (len(cmd.Documents) == 0 || c.Workflow.PausedAt.IsZero()) {
			return a, nil
		}
		a = domain.Amendment{By: onboarding.ByClient, Reason: onboarding.AmendedByClient, Voids: len(added.Attachments) > 0}
		a.Delta, err = jsonv2.Marshal(added, jsonv2.Deterministic(true))
		return a, err
	})
	// The state has the words for the reviewer, and the client's history has them for search.
	for number := range added.ClientAnswers {
		if err == nil {
			_, err = s.NoteClient(context.WithoutCancel(ctx), NoteClient{
				Workflow: id, Kind: memory.MailIn, Key: "answer\n" + string(id) + "\n" + number, By: onboarding.ByClient,
				Note: memory.Note{From: onboarding.ByClient, Subject: "Answer on the client's page", Text: text},
			})
		}
	}
	return err
}
