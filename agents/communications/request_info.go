package communications

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/communications/internal/letters"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// requestInfo sends a reviewer's question, or a reminder of it.
func (j *job) requestInfo(ctx context.Context) (agents.Result, error) {
	var asked time.Time
	for _, d := range j.state.Decisions {
		if d.Decision == string(domain.RequestInfo) && d.At.After(asked) {
			asked = d.At
		}
	}
	data := j.data(j.language)
	if data.Question = strings.TrimSpace(j.state.Question); data.Question == "" && asked.IsZero() {
		return agents.Result{}, agents.Permanent("nothing_to_send", errors.New("there is no question to send: request information again, with a question"))
	}
	if j.state.Documents != nil {
		for _, kind := range j.state.Documents.Missing {
			data.Missing = append(data.Missing, onboarding.DocumentName(kind))
		}
	}
	if link := j.state.ClientLink; link != nil && j.publicURL != "" {
		path, err := j.task.Files.Get(ctx, link.File)
		if err != nil {
			return agents.Result{}, err
		}
		data.Link, data.LinkUntil = j.publicURL+string(path), link.Until
	}
	occasion := asked.UTC().Format(time.RFC3339Nano) + "\x00" + j.state.Question
	if data.Reminder = strings.HasPrefix(j.task.Part, domain.ReminderPart); data.Reminder {
		occasion += "\x00" + j.task.Part
	}
	return j.deliver(ctx, []outgoing{{
		template: letters.InfoRequest, language: j.language, data: data, to: j.client(), essential: true,
		occasion: occasion, record: &j.after.InfoRequest,
	}})
}
