// Package communications is the agent that writes to the client and books the kickoff call. It sends over SMTP, or
// hands a person a draft when no mail server is configured. SMTP cannot deduplicate, so each mail keeps one
// Message-ID across attempts.
package communications

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/communications/internal/letters"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

const (
	// maxMaterials leaves an encoded mail within the 10 MB that most servers take.
	maxMaterials = 7 << 20
	// maxDraftMaterials lets a draft, which is encoded twice, fit in a report.
	maxDraftMaterials = message.MaxBytes / 2
)

type agent struct {
	sender
	product   string
	publicURL string
	library   letters.Library
	languages map[string]string
	topics    []Topic
	schedule  *schedule
	now       func() time.Time
}

// New returns the Communications role. It contacts nothing.
func New(config Config) (agents.Role, error) {
	a, err := newAgent(config)
	if err != nil {
		return agents.Role{}, err
	}
	return a.role(), nil
}

func newAgent(config Config) (a *agent, err error) {
	a = &agent{product: letters.OneLine(config.Product), publicURL: config.PublicURL, languages: map[string]string{}, now: time.Now}
	if a.sender, err = newSender(config); err != nil {
		return nil, err
	}
	room := int64(maxMaterials)
	if a.server == nil {
		room = maxDraftMaterials
	}
	if a.library, err = letters.Load(config.Templates, room); err != nil {
		return nil, fmt.Errorf("communications.templates: %w", err)
	}
	for country, language := range config.Languages {
		if len(country) != 2 || letters.Tag(language) == "" {
			return nil, fmt.Errorf("communications.languages: %q: give a country's code and a language's, as in AT: de", country)
		}
		a.languages[strings.ToUpper(country)] = letters.Tag(language)
	}
	if a.topics, err = checkTopics(config.Topics); err != nil {
		return nil, fmt.Errorf("communications.topics: %w", err)
	}
	if a.schedule, err = newSchedule(config.Kickoff); err != nil {
		return nil, fmt.Errorf("communications.kickoff.%w", err)
	}
	return a, nil
}

func (a *agent) role() agents.Role {
	role := agents.Role{
		Name: onboarding.RoleCommunications,
		Skills: map[string]agents.Skill{
			onboarding.CanWelcome:       a.skill((*job).welcome),
			onboarding.CanCancelKickoff: a.skill((*job).cancelKickoff),
			onboarding.CanRequestInfo:   a.skill((*job).requestInfo),
		},
		Breakers: func() []message.Breaker {
			if a.server == nil {
				return nil
			}
			return []message.Breaker{a.server.guard.State()}
		},
	}
	if a.server != nil {
		role.Probes = []agents.Probe{{Name: "SMTP", Run: a.server.check}}
	}
	for _, h := range a.schedule.hosts {
		if h.feed != nil {
			role.Probes = append(role.Probes, agents.Probe{Name: "Calendar of " + h.Email, Run: func(ctx context.Context) error {
				_, err := h.feed.busy(ctx, a.now())
				return err
			}})
		}
	}
	return role
}
