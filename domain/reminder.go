package domain

import (
	"strconv"
	"strings"
	"time"
)

// ClientReminderDue notes that the client has yet to answer a reviewer, at one of the times that the policy names.
type ClientReminderDue struct {
	Task TaskID `json:"task_id"`
	// Number counts the wait's reminders, from 1.
	Number int `json:"number"`
}

func (ClientReminderDue) input()            {}
func (ClientReminderDue) EventType() string { return "workflow.client_reminder_due" }

// ReminderPart, with the reminder's number behind it, is the part of a task that reminds the client.
const ReminderPart = "reminder_"

// nextReminder returns the time of a waiting review's next reminder, if one comes before the wait's end.
func (w Workflow) nextReminder(r *Request) (time.Time, bool) {
	p := &w.Rules.Policy
	if r.reminded >= len(p.RemindClientAfter) || p.RemindClientAfter[r.reminded] >= p.WaitForClient {
		return time.Time{}, false
	}
	return r.WaitUntil.Add(time.Duration(p.RemindClientAfter[r.reminded] - p.WaitForClient)), true
}

// reminderDue asks for a reminder, unless an earlier mail is still on its way, or an outage has outlasted the wait.
func (w Workflow) reminderDue(e ClientReminderDue, at time.Time) Workflow {
	w = w.withRequest(e.Task, func(r *Request) { r.reminded = e.Number })
	if i, step := w.index(e.Task), w.Rules.askStep(); i >= 0 && step != nil && !w.round(step.Name).open() && at.Before(w.Requests[i].WaitUntil) {
		w.reminder = ReminderPart + strconv.Itoa(e.Number)
	}
	return w
}

func (w Workflow) remind(step *Step, part, reason string) []Event {
	return []Event{w.request(step, StepRequested{Purpose: PurposeWork, Capability: step.Capability, Part: part, Reasons: []string{reason}})}
}

func (rs round) reminds() bool { return len(rs) > 0 && strings.HasPrefix(rs[0].Part, ReminderPart) }
