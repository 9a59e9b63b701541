package communications

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents/communications/internal/letters"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

const maxTopics = 100

// checkTopics returns the topics with their defaults, and their translations by tag.
func checkTopics(given []Topic) (topics []Topic, err error) {
	if len(given) > maxTopics {
		return nil, fmt.Errorf("give at most %d", maxTopics)
	}
	for i, t := range given {
		sections := map[string]Section{}
		t.Section = t.tidy(Section{})
		t.Name, t.Search = cmp.Or(t.Name, t.Title), cmp.Or(t.Search, t.Title)
		if t.Title == "" || t.Text == "" {
			return nil, fmt.Errorf("topic %d needs a title and a text", i+1)
		}
		if slices.ContainsFunc(topics, func(other Topic) bool { return other.Name == t.Name }) {
			return nil, fmt.Errorf("%q is listed twice", t.Name)
		}
		links := []string{t.Link}
		for language, section := range t.Translations {
			tag := letters.Tag(language)
			if tag == "" {
				return nil, fmt.Errorf("%q has a translation for %q, which is not a language's code such as de or pt-BR", t.Name, language)
			}
			sections[tag] = section.tidy(t.Section)
			links = append(links, sections[tag].Link)
		}
		if slices.ContainsFunc(links, func(link string) bool { return link != "" && !letters.IsLink(link) }) {
			return nil, fmt.Errorf("%q has a link that does not start with https://, or holds a space", t.Name)
		}
		t.Translations = sections
		topics = append(topics, t)
	}
	return topics, nil
}

func (s Section) tidy(defaults Section) Section {
	return Section{
		Title: cmp.Or(letters.OneLine(s.Title), defaults.Title), Text: cmp.Or(strings.TrimSpace(s.Text), defaults.Text),
		Link: cmp.Or(strings.TrimSpace(s.Link), defaults.Link),
	}
}

// clientsWords leaves out our own mail, which would raise again whatever it has answered. A note is how a question
// on the telephone enters the history.
var clientsWords = []memory.Kind{memory.ApplicationNotes, memory.MailIn, memory.StaffNote}

// findTopics looks for each topic in the client's history.
func (j *job) findTopics(ctx context.Context) error {
	if len(j.topics) == 0 {
		return nil
	}
	var question memory.Question
	for _, t := range j.topics {
		question.Search = append(question.Search, t.Search)
	}
	answer, err := j.task.Memory(ctx, question)
	for i, found := range answer.Found[:min(len(answer.Found), len(j.topics))] {
		topic := onboarding.RaisedTopic{Name: j.topics[i].Name}
		for _, interaction := range found {
			if slices.Contains(clientsWords, interaction.Kind) {
				topic.Interactions = append(topic.Interactions, interaction.ID)
			}
		}
		if len(topic.Interactions) > 0 {
			j.raised = append(j.raised, topic)
		}
	}
	return err
}

// sections returns the answers to what the client has raised.
func (j *job) sections(language string) (sections []letters.Topic) {
	for _, t := range j.topics {
		if slices.ContainsFunc(j.raised, func(r onboarding.RaisedTopic) bool { return r.Name == t.Name }) {
			translated, _ := letters.Closest(t.Translations, language)
			sections = append(sections, letters.Topic(cmp.Or(translated, t.Section)))
		}
	}
	return sections
}
