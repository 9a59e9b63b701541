package communications

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/communications/internal/letters"
)

// requestInfo sends a reviewer's question.
func (j *job) requestInfo(ctx context.Context) (agents.Result, error) {
	if strings.TrimSpace(j.state.Question) == "" {
		return agents.Result{}, agents.Permanent("nothing_to_send",
			errors.New("there is no question to send: request information again, with the question as the reason"))
	}
	var asked time.Time
	for _, d := range j.state.Decisions {
		if d.Decision == "request_info" && d.At.After(asked) {
			asked = d.At
		}
	}
	data := j.data(j.language)
	data.Question = strings.TrimSpace(j.state.Question)
	return j.dispatch(ctx, []outgoing{{
		template: letters.InfoRequest, language: j.language, data: data, to: j.client(), essential: true,
		occasion: asked.UTC().Format(time.RFC3339Nano) + "\x00" + j.state.Question, record: &j.after.InfoRequest,
	}})
}
