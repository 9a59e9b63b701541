package communications

import (
	"cmp"
	"context"
	"fmt"
	"net/mail"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/agents/communications/internal/calendar"
	"github.com/usher-onboarding/usher/agents/communications/internal/letters"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// recordedCall returns the call as the snapshot has it.
func (j *job) recordedCall() onboarding.Kickoff {
	if j.before.Kickoff == nil {
		return onboarding.Kickoff{Status: onboarding.KickoffUnscheduled}
	}
	return *j.before.Kickoff
}

func (j *job) callRequest() onboarding.KickoffRequest {
	if j.state.KickoffRequest == nil {
		return onboarding.KickoffRequest{}
	}
	return *j.state.KickoffRequest
}

// openProblem returns the call's problem, unless a person has decided on the step since it arose.
func (j *job) openProblem(call onboarding.Kickoff) *onboarding.KickoffProblem {
	if call.Problem != nil && j.state.Decisions[j.task.Step].At.After(call.Problem.At) {
		return nil
	}
	return call.Problem
}

func (j *job) problem(reason, format string, args ...any) *onboarding.KickoffProblem {
	return &onboarding.KickoffProblem{Reason: reason, Detail: fmt.Sprintf(format, args...), At: j.at}
}

// wantsTime reports whether the call is to be booked or moved.
func (j *job) wantsTime() bool {
	call, request := j.recordedCall(), j.callRequest()
	switch {
	case request.Cancel, len(j.schedule.hosts) == 0 && call.UID == "":
		return false
	case request.Number > call.Request:
		return true
	case j.before.Kickoff == nil:
		return j.state.Decisions[j.task.Step].Decision != string(domain.Complete)
	}
	return call.Status == onboarding.KickoffUnscheduled && j.openProblem(call) != nil
}

// wantsAttendee reports whether a call that is still to come has invited another address than the contact's.
func (j *job) wantsAttendee() bool {
	call := j.recordedCall()
	return call.Status == onboarding.KickoffBooked && call.End.After(j.at) && !strings.EqualFold(call.Attendee, j.contact.Email) && !j.attested()
}

// planCall works out what the call is to be, and reserves its time.
func (j *job) planCall(ctx context.Context) error {
	was, request := j.recordedCall(), j.callRequest()
	call := was
	call.Request, call.Problem = request.Number, j.openProblem(was)
	j.after.Kickoff = &call
	if request.Cancel && request.Number > was.Request {
		call.Problem = nil
		call = j.cancelled(call)
		return nil
	}
	changed := j.wantsAttendee()
	if j.wantsTime() {
		found, problem, err := j.book(ctx)
		if err != nil {
			return err
		}
		if call.Problem = problem; found != nil {
			call.Status, call.Start, call.End, call.Reserved = onboarding.KickoffBooked, found.start, found.start.Add(j.schedule.duration), found.slots
			call.Host, call.HostName, changed = found.host.Email, found.host.Name, true
		}
	}
	if changed {
		call = j.revised(call)
		call.Attendee, call.Topics = j.contact.Email, j.raised
		if h := j.schedule.host(call.Host); h != nil {
			call.Link = strings.ReplaceAll(h.MeetingURL, roomMark, digest(j.task.WorkflowID, strings.ToLower(call.Attendee)))
		}
	}
	return nil
}

func (j *job) uid() string {
	return cmp.Or(j.recordedCall().UID, j.task.WorkflowID+".kickoff@"+j.domain())
}

// revised makes a call the event's next version.
func (j *job) revised(call onboarding.Kickoff) onboarding.Kickoff {
	if call.UID != "" {
		call.Sequence++
	}
	call.UID, call.ByHand, call.Sandbox = j.uid(), j.server == nil, j.sandbox()
	return call
}

func (j *job) cancelled(call onboarding.Kickoff) onboarding.Kickoff {
	if call.Status == onboarding.KickoffBooked {
		call = j.revised(call)
	}
	call.Status, call.Reserved = onboarding.KickoffCancelled, nil
	return call
}

// callMails returns the mails that bring everybody's calendar from the recorded call to the planned one, with the
// contact's first.
func (j *job) callMails() (mails []outgoing) {
	was, call := j.recordedCall(), j.after.Kickoff
	if call == nil || call.UID == was.UID && call.Sequence == was.Sequence {
		return nil
	}
	on := call.Status == onboarding.KickoffBooked
	if on {
		invitation := j.toClient(letters.Invitation, *call)
		invitation.essential, invitation.topics = true, call.Topics
		mails = append(mails, invitation, j.toHost(letters.HostInvitation, *call))
	}
	if was.Status != onboarding.KickoffBooked {
		return mails
	}
	was.Status, was.Sequence = onboarding.KickoffCancelled, call.Sequence
	sameAttendee := strings.EqualFold(was.Attendee, j.contact.Email)
	if !on && sameAttendee {
		mails = append(mails, j.toClient(letters.Cancellation, was))
	}
	if !on || !strings.EqualFold(was.Host, call.Host) {
		mails = append(mails, j.toHost(letters.HostCancellation, was))
	}
	if !sameAttendee {
		// This may be a stranger, who gets nothing beyond what a calendar needs to find the event.
		stranger := mail.Address{Address: was.Attendee}
		mails = append(mails, outgoing{
			template: letters.Withdrawal, language: j.language, to: stranger, occasion: occasion(was),
			event: &event{Invitation: j.invitation(was, stranger)},
		})
	}
	return mails
}

func occasion(call onboarding.Kickoff) string {
	return fmt.Sprint(call.Sequence, call.Start.Unix(), call.Host, call.Attendee)
}

func (j *job) invitation(call onboarding.Kickoff, attendees ...mail.Address) calendar.Invitation {
	v := calendar.Invitation{
		Cancel: call.Status == onboarding.KickoffCancelled, UID: call.UID, Sequence: call.Sequence,
		Sent: j.at, Start: call.Start, End: call.End, Organizer: mail.Address{Address: call.Host}, Attendees: attendees,
	}
	if j.from != nil {
		v.Organizer = *j.from // answers go to the organizer, and so reach the mailbox that Usher reads
	}
	return v
}

func (j *job) toClient(template string, call onboarding.Kickoff) outgoing {
	o := j.about(call, template, j.language, j.zone)
	o.to, o.record = j.client(), &j.after.Invitation
	return o
}

func (j *job) toHost(template string, call onboarding.Kickoff) outgoing {
	o := j.about(call, template, "", nil)
	o.to = mail.Address{Name: call.HostName, Address: call.Host}
	return o
}

// about returns a mail about a call, with its time in a zone or else in the host's. Everybody gets the same event.
func (j *job) about(call onboarding.Kickoff, template, language string, zone *time.Location) outgoing {
	if h := j.schedule.host(call.Host); h != nil {
		zone = cmp.Or(zone, h.zone)
	}
	zone = cmp.Or(zone, time.UTC)
	was := j.recordedCall()
	details := &letters.Call{
		Start: call.Start.In(zone), End: call.End.In(zone), Host: cmp.Or(call.HostName, call.Host), Link: call.Link,
		Moved: was.Status == onboarding.KickoffBooked && !was.Start.Equal(call.Start),
	}
	o := outgoing{template: template, language: language, data: j.data(language), occasion: occasion(call), event: &event{
		Invitation: j.invitation(call, j.client(), mail.Address{Name: call.HostName, Address: call.Host}),
		language:   j.language, data: new(j.data(j.language)),
	}}
	o.data.Call, o.event.data.Call, o.event.Link = details, details, call.Link
	return o
}
