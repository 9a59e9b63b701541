// Package summarizer is the agent that puts a document into a few sentences: its own, or a model's if one is configured.
package summarizer

import (
	"context"
	"errors"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/content"
	"github.com/usher-onboarding/usher/agents/internal/model"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/message"
)

// New returns the summariser's role.
func New(config Config) (agents.Role, error) {
	role := agents.Role{Name: document.RoleSummary, Skills: map[string]agents.Skill{
		document.CanSummarize: skill(withoutModel),
		document.CanExcerpt:   skill(withoutModel),
	}}
	if strings.TrimSpace(config.URL+config.Name) == "" {
		return role, nil
	}
	settings, err := config.settings()
	if err != nil {
		return agents.Role{}, err
	}
	w := writer{name: settings.Name, client: model.New(settings)}
	role.Skills[document.CanSummarize] = skill(w.summarize)
	role.Breakers = func() []message.Breaker { return []message.Breaker{w.client.Breaker()} }
	return role, nil
}

// subject is the document to summarise.
type subject struct {
	document.Content
	document.Classification
}

func skill(summarize func(context.Context, *agents.Budget, subject) (document.Summary, error)) agents.Skill {
	return func(ctx context.Context, task agents.Task) (agents.Result, error) {
		state, read, err := content.Load(ctx, task)
		if err != nil {
			return agents.Result{}, err
		}
		doc := subject{Content: read}
		if state.Classification != nil {
			doc.Classification = *state.Classification
		}
		summary, err := summarize(ctx, task.Budget, doc)
		if err != nil {
			return agents.Result{}, err
		}
		return agents.Done(document.State{Summary: &summary})
	}
}

func withoutModel(_ context.Context, _ *agents.Budget, doc subject) (document.Summary, error) {
	return document.Summary{Text: excerpt(doc)}, nil
}

// writer has a model write the summary.
type writer struct {
	name   string
	client *model.Client
}

func (w writer) summarize(ctx context.Context, budget *agents.Budget, doc subject) (document.Summary, error) {
	text := doc.promptText()
	if strings.TrimSpace(text) == "" {
		return withoutModel(ctx, budget, doc)
	}
	wanted := doc.missingFields()
	answer, err := w.client.Ask(ctx, budget, model.Question{Instructions: instructions(wanted), Text: text})
	if errors.Is(err, model.ErrNoBudget) {
		return document.Summary{Text: excerpt(doc), Truncated: true}, nil
	}
	if err != nil {
		return document.Summary{}, err
	}
	said, err := parseReply(answer)
	if err != nil {
		return document.Summary{}, err
	}
	return document.Summary{
		Text: said.summary, Model: w.name, Truncated: answer.Truncated || answer.CutOff,
		Fields: locateFields(doc.Content, wanted, said.fields),
	}, nil
}
