package communications

import (
	"context"
	"errors"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/communications/internal/letters"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// welcome sends the welcome and books the call, or does as much of that as has changed since it last ran.
func (j *job) welcome(ctx context.Context) (agents.Result, error) {
	mailDue := j.task.Part != onboarding.PartKickoff && j.welcomeDue()
	withCall := j.task.Part != onboarding.PartMail
	if mailDue || withCall && (j.wantsTime() || j.wantsAttendee()) {
		if err := j.findTopics(ctx); err != nil {
			return agents.Result{}, err
		}
	}
	var mails []outgoing
	if withCall {
		if err := j.planCall(ctx); err != nil {
			return agents.Result{}, err
		}
		mails = j.callMails()
	}
	if mailDue {
		mails = j.withWelcome(mails)
	}
	result, err := j.deliver(ctx, mails)
	if !withCall {
		return result, err
	}
	if err != nil {
		if isPermanent(err) { // nobody has been told of the new time
			err = errors.Join(err, j.releaseAllBut(ctx, j.recordedCall()))
		}
		return result, err
	}
	if problem := j.openProblem(*j.after.Kickoff); problem != nil && result.Manual != nil {
		result.Manual.Text += "\nThe kickoff call needs you too: " + problem.Detail
	} else if problem != nil {
		result.Flags = []string{problem.Reason}
	}
	return result, j.releaseAllBut(ctx, *j.after.Kickoff)
}

// cancelKickoff undoes the call. A welcome cannot be taken back.
func (j *job) cancelKickoff(ctx context.Context) (agents.Result, error) {
	if call := j.recordedCall(); call.Status == onboarding.KickoffBooked {
		call.Problem = nil
		j.after.Kickoff = new(j.cancelled(call))
	}
	result, err := j.deliver(ctx, j.callMails())
	if err == nil {
		err = j.releaseAllBut(ctx, onboarding.Kickoff{})
	}
	if call := j.after.Kickoff; err == nil && call != nil && call.Problem != nil {
		err = agents.Permanent(smtpRefused, errors.New(call.Problem.Detail)) // an undo opens no review
	}
	return result, err
}

func (j *job) welcomeDue() bool {
	sent := j.before.Welcome
	return !j.attested() && (sent == nil || !strings.EqualFold(sent.To, j.contact.Email))
}

// attested reports whether a person has said that the step is done, and no address has been corrected since.
func (j *job) attested() bool {
	decision := j.state.Decisions[j.task.Step]
	for _, c := range j.state.Corrections {
		if len(c.FormerEmails) > 0 && c.At.After(decision.At) {
			return false
		}
	}
	return decision.Decision == string(domain.Complete)
}

// withWelcome puts the welcome first. It takes over the client's invitation, if there is one.
func (j *job) withWelcome(mails []outgoing) []outgoing {
	welcome := outgoing{
		template: letters.Welcome, language: j.language, data: j.data(j.language), to: j.client(), essential: true,
		topics: j.raised, record: &j.after.Welcome,
	}
	if earlier := j.before.Welcome; earlier != nil {
		welcome.occasion = earlier.MessageID // an address can be corrected back
	}
	if len(mails) > 0 && mails[0].template == letters.Invitation {
		welcome.data, welcome.event = mails[0].data, mails[0].event
		// A retry can come to another slot, and a mailbox must not drop that mail as a repeat.
		if len(j.after.Kickoff.Reserved) > 0 {
			welcome.occasion += mails[0].occasion
		}
		mails = mails[1:]
	}
	return append([]outgoing{welcome}, mails...)
}
