// Package mailbox polls a folder on an IMAP server. It changes nothing there: what is new is told by UID, and what is
// a repeat by the log.
package mailbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/internal/eml"
	"github.com/usher-onboarding/usher/internal/oauth"
	"github.com/usher-onboarding/usher/internal/sleep"
)

const (
	defaultInterval = 30 * time.Second
	// maxTries is how many polls in a row may fail on one mail before a person is told of it in its place.
	maxTries    = 3
	headerBytes = 64 << 10
	actor       = "mailbox"
)

// Intake takes the mail.
type Intake interface {
	ReceiveMail(ctx context.Context, cmd commands.ReceiveMail) (commands.MailReceipt, error)
	HasMail(ctx context.Context, proof string) (bool, error)
}

// Checkpoints keeps a short text under a name. Losing one costs only a second reading of the folder.
type Checkpoints interface {
	// Load returns "" if nothing has been saved.
	Load(ctx context.Context, name string) (string, error)
	Save(ctx context.Context, name, value string) error
}

// Mailbox is one folder. It is not safe for concurrent use, but two that poll the same folder repeat nothing.
type Mailbox struct {
	cfg      Config
	tokens   *oauth.Source
	maxBytes int64
	// stuck is the mail on which the last polls have failed, and tries counts them.
	stuck checkpoint
	tries int
}

// New returns a Mailbox for settings that pass their Check. It contacts nobody yet.
func New(cfg Config) *Mailbox {
	cfg.TLS, cfg.Folder, cfg.Interval = cmp.Or(cfg.TLS, implicitTLS), cmp.Or(cfg.Folder, "INBOX"), cmp.Or(cfg.Interval, defaultInterval)
	m := &Mailbox{cfg: cfg, maxBytes: eml.MaxBytes}
	if cfg.OAuth.IsSet() {
		m.tokens = oauth.New(cfg.OAuth)
	}
	return m
}

// Check signs in and opens the folder.
func (m *Mailbox) Check(ctx context.Context) error {
	s, err := m.open(ctx)
	if err == nil {
		s.logOut()
		s.close()
	}
	return err
}

// Outlet is where a mailbox's mail goes.
type Outlet struct {
	Intake      Intake
	Senders     commands.Senders
	Checkpoints Checkpoints
	Log         *slog.Logger
}

// Run polls until the context ends. While polls fail it slows down, so that a wrong password locks no account.
func (m *Mailbox) Run(ctx context.Context, to Outlet) {
	const slowest = 10 // times the interval
	for failures := 0; ; {
		switch err := m.poll(ctx, to); {
		case ctx.Err() != nil:
			return
		case err != nil:
			failures++
			to.Log.Error("the mailbox cannot be read, and will be tried again: see intake.mailbox in the settings", "error", err)
		case failures > 0:
			failures = 0
			to.Log.Info("the mailbox is being read again")
		}
		if !sleep.For(ctx, m.cfg.Interval*time.Duration(min(max(failures, 1), slowest))) {
			return
		}
	}
}

// checkpoint is how far the folder has been read.
type checkpoint struct {
	Validity uint32   `json:"validity"`
	Last     imap.UID `json:"last"`
	// Proof is that of the last mail that was stored.
	Proof string `json:"proof"`
}

// name changes with whatever would make the checkpoint mean something else.
func (m *Mailbox) name() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{m.cfg.address(), m.cfg.Username, m.cfg.Folder, m.cfg.Since}))
	return fmt.Sprintf("mailbox_%x", sum[:8])
}

// resume starts again from the first mail if the server has renumbered the folder, or if the log is older than the
// checkpoint, as after a restore.
func (m *Mailbox) resume(ctx context.Context, to Outlet, validity uint32) (at checkpoint, err error) {
	saved, err := to.Checkpoints.Load(ctx, m.name())
	holds := err == nil && json.Unmarshal([]byte(saved), &at) == nil && at.Validity == validity
	if holds && at.Proof != "" {
		holds, err = to.Intake.HasMail(ctx, at.Proof)
	}
	if !holds {
		at = checkpoint{Validity: validity}
	}
	return at, err
}

// poll takes all new mail, oldest first. The checkpoint passes a mail only once that is durable.
func (m *Mailbox) poll(ctx context.Context, to Outlet) error {
	s, err := m.open(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	at, err := m.resume(ctx, to, s.validity)
	if err != nil {
		return fmt.Errorf("read the checkpoint: %w", err)
	}
	since, _ := time.Parse(time.DateOnly, m.cfg.Since) // the zero time if there is none
	uids, err := s.after(at.Last, since)
	if err != nil {
		return err
	}
	for _, uid := range uids {
		receipt, err := m.take(ctx, s, to, uid)
		if err != nil {
			return fmt.Errorf("the mail with UID %d: %w", uid, err)
		}
		to.Log.Info("a mail was read", "uid", uid, "outcome", receipt.Outcome, "workflow", cmp.Or(receipt.Onboarding, receipt.Item))
		at.Last, at.Proof = uid, cmp.Or(receipt.Proof, at.Proof)
		saved, _ := json.Marshal(at) // numbers and text always encode
		if err := to.Checkpoints.Save(ctx, m.name(), string(saved)); err != nil {
			return fmt.Errorf("save the checkpoint: %w", err)
		}
	}
	s.logOut()
	return nil
}

// take stores a mail, or else word of it. That word is tried only straight after the mail has failed again, so an
// outage of the store, which fails both, never turns good mail into unread mail.
func (m *Mailbox) take(ctx context.Context, s *session, to Outlet, uid imap.UID) (receipt commands.MailReceipt, err error) {
	cmd := commands.ReceiveMail{Trusted: m.cfg.Trusted, Senders: to.Senders, By: actor}
	unread := func(cause string) (commands.MailReceipt, error) {
		if cmd.Raw = cmd.Raw[:min(len(cmd.Raw), headerBytes)]; len(cmd.Raw) == 0 {
			cmd.Raw, _ = s.fetch(uid, imap.PartSpecifierHeader, headerBytes) // these may fail too
		}
		if len(cmd.Raw) == 0 { // nothing else tells it from another
			cmd.Raw = fmt.Appendf(nil, "UID %d, UIDVALIDITY %d\r\n", uid, s.validity)
		}
		cmd.Unread = fmt.Sprintf("%s. It is still in the folder %s", cause, m.cfg.Folder)
		return to.Intake.ReceiveMail(ctx, cmd)
	}
	switch cmd.Raw, err = s.fetch(uid, imap.PartSpecifierNone, m.maxBytes+1); {
	case errors.Is(err, errGone):
		return commands.MailReceipt{Receipt: commands.Receipt{Outcome: commands.Ignored}}, nil
	case err == nil && int64(len(cmd.Raw)) > m.maxBytes:
		return unread(fmt.Sprintf("the mail is larger than the limit of %d MB", m.maxBytes>>20))
	case err == nil:
		receipt, err = receive(ctx, to.Intake, cmd)
	}
	if err == nil || ctx.Err() != nil || errors.Is(err, commands.ErrBacklogFull) {
		return receipt, err
	}
	if this := (checkpoint{Validity: s.validity, Last: uid}); m.stuck != this {
		m.stuck, m.tries = this, 0
	}
	if m.tries++; m.tries < maxTries {
		return receipt, err
	}
	to.Log.Error("a mail has failed again and again, and goes to a person", "uid", uid, "error", err)
	cmd.Raw = nil // it may be the cause
	return unread("taking it failed again and again, and the server's log says why")
}

// receive keeps a mail that trips the reader from ending the process at every start.
func receive(ctx context.Context, intake Intake, cmd commands.ReceiveMail) (receipt commands.MailReceipt, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("reading it failed with a %T: %s", cause, debug.Stack()) // its value may quote the mail
		}
	}()
	return intake.ReceiveMail(ctx, cmd)
}
