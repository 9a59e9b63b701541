package whatif

import (
	"bytes"
	"context"
	"maps"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// judged holds the settings whose effect follows from a workflow's clear facts and times. Any other keeps its pinned
// value, and is named if it differs, so a setting that a later release adds is never passed over in silence.
var judged = []string{"min_confidence", "thresholds", "verification", "sla_tiers", "wait_for_client"}

// alternative is a pinned playbook with its own policy, and with the other.
type alternative struct {
	was, would *domain.Rules
	advisory   bool
	notJudged  []string
}

func (t *Trial) alternative(ctx context.Context, started domain.WorkflowStarted) (alternative, error) {
	if a, known := t.rules[hashesOf(started)]; known {
		return a, nil
	}
	pinned, err := t.journal.Rules(ctx, started)
	if err != nil {
		return alternative{}, err
	}
	a, other := alternative{was: pinned, advisory: pinned.Policy.Advisory}, t.book.Onboarding
	switch {
	case a.advisory:
		other = t.book.Attachment
	case slices.Contains([]string{document.Name, onboarding.ScreeningName, onboarding.InboxName}, started.Playbook):
		other = t.book.Document
	}
	var settings, others map[string]jsontext.Value
	if err := jsonv2.Unmarshal(pinned.Definitions[1].Body, &settings); err != nil {
		return a, err
	}
	if err := jsonv2.Unmarshal(other.Definitions[1].Body, &others); err != nil {
		return a, err
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(settings)), maps.Keys(others))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		switch {
		case bytes.Equal(settings[name], others[name]):
		case !slices.Contains(judged, name):
			a.notJudged = append(a.notJudged, name)
		case others[name] == nil:
			delete(settings, name)
		default:
			settings[name] = others[name]
		}
	}
	policy := pinned.Definitions[1]
	if policy.Body, err = jsonv2.Marshal(settings, jsonv2.Deterministic(true)); err == nil {
		a.would, err = domain.RestoreRules(pinned.Definitions[0], policy)
	}
	if err == nil {
		t.rules[hashesOf(started)] = a
	}
	return a, err
}
