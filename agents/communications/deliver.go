package communications

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/communications/internal/letters"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// deliver writes all the mails, then sends them or hands them to a person, and returns the step's result.
func (j *job) deliver(ctx context.Context, mails []outgoing) (result agents.Result, err error) {
	ready := make([]written, len(mails))
	for i, o := range mails {
		if ready[i], err = j.compose(j.task.WorkflowID, o); err != nil {
			return result, err
		}
	}
	var manual *message.Instruction
	switch {
	case len(ready) == 0:
	case j.server == nil:
		manual, err = j.draft(ready)
	default:
		// One turn at the guard covers them all, or a rate limit could stop halfway and have the first sent again.
		err = j.server.guard.Do(ctx, func(ctx context.Context) error { return j.sendAll(ctx, ready) })
	}
	if err != nil {
		return result, err
	}
	result, err = j.result()
	result.Manual = manual
	return result, err
}

// sendAll notes the refusal of a lesser mail as the call's problem, since failing would send the contact's again.
func (j *job) sendAll(ctx context.Context, ready []written) error {
	for _, w := range ready {
		err := j.server.send(ctx, w.msg)
		refused, withdrawal := isPermanent(err), w.template == letters.Withdrawal
		switch {
		case err == nil:
			j.recordSent(w)
		case refused && withdrawal: // a mistyped address often does not exist
		case w.essential, !refused && !withdrawal:
			return err
		default:
			j.after.Kickoff.Problem = j.problem(onboarding.ReasonKickoffMailRefused, "the %s did not reach %s, so tell them yourself (%v)", w.name(), w.to.Address, err)
		}
	}
	return nil
}

func (o outgoing) name() string {
	return strings.ReplaceAll(strings.TrimPrefix(o.template, "host-"), "-", " ")
}

func (j *job) recordSent(w written) {
	if w.record != nil {
		*w.record = &onboarding.Mail{
			To: w.to.Address, Subject: w.Subject, MessageID: w.msg.GetMessageID(), Text: w.recordedText(), Topics: w.topics,
			ByHand: j.server == nil, Sandbox: j.sandbox(),
		}
	}
}

// recordedText returns a mail's text without the client's link, which would let any reader of the record answer as the client.
func (w written) recordedText() string {
	if w.data.Link == "" {
		return w.Text
	}
	return strings.ReplaceAll(w.Text, w.data.Link, "[the client's link]")
}

// draft hands a person the first mail. A manual step has room for one, so the host gets a copy of it, and whoever
// else has a former invitation is named.
func (j *job) draft(ready []written) (*message.Instruction, error) {
	first := ready[0]
	who, file := "the contact at", first.template+".eml"
	if first.record == nil {
		who = "the host for"
	}
	text := fmt.Sprintf("Send the %s to %q, %s %q. Download the draft %s, open it in your mail program and send it.",
		first.name(), first.to.Address, who, j.state.Intake.Company.Name, file)
	for _, w := range ready[1:] {
		if w.template == letters.Withdrawal || first.event == nil || w.event.Cancel != first.event.Cancel {
			text += fmt.Sprintf("\nTell %q that their invitation is cancelled, and nothing more.", w.to.Address)
			continue
		}
		host, err := recipient(w.to)
		if err != nil {
			return nil, err
		}
		first.msg.CcMailAddress(host)
		text += fmt.Sprintf(" It has the kickoff call's %s, so the host %q gets a copy.", w.name(), host.Address)
	}
	first.msg.SetGenHeader("X-Unsent", "1") // mail programs then open the file ready to send
	var content bytes.Buffer
	if _, err := first.msg.WriteTo(&content); err != nil {
		return nil, err
	}
	j.recordSent(first)
	return &message.Instruction{Text: text, Draft: &message.Draft{Name: file, MediaType: "message/rfc822", Content: content.Bytes()}}, nil
}
