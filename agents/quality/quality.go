// Package quality is the agent that tests a document's result against the document. It only compares: no text of
// the document or of a model is ever acted on, so neither can ask for a better score.
package quality

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/content"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/message"
)

// The score that a finding leaves. All but scoreRemark are below 0.8, the default threshold for a review.
const (
	scoreNothing      = 0
	scoreContradicted = 0.3
	scoreUnreadable   = 0.4
	scoreMissing      = 0.6
	scoreDoubtful     = 0.7
	scoreRemark       = 0.9
)

// maxListed bounds the pages, figures or names that one message lists.
const maxListed = 8

// New returns the quality check's role.
func New() agents.Role {
	return agents.Role{Name: document.RoleQuality, Skills: map[string]agents.Skill{document.CanCheck: check}}
}

// subject is a document with its result so far.
type subject struct {
	document.Content
	kind     document.Type
	language string
	summary  document.Summary
	fields   document.Fields
	// corrected holds the fields that a reviewer has set or cleared.
	corrected map[document.FieldName]document.Value
}

type finding struct {
	document.Problem
	score float64
}

func found(score float64, code string, field document.FieldName, format string, args ...any) finding {
	return finding{document.Problem{Code: code, Field: field, Message: fmt.Sprintf(format, args...)}, score}
}

var checks = []struct {
	name string
	// failed is the verdict when the check finds more than a remark.
	failed message.Verdict
	// run reports false where the document has nothing for it to check.
	run func(subject) ([]finding, bool)
}{
	{"text_readable", message.NotFound, checkText},
	{"fields_in_source", message.Contradicted, checkSources},
	{"key_fields", message.NotFound, checkKeyFields},
	{"totals", message.Contradicted, checkTotals},
	{"embedded_invoice", message.Contradicted, checkEmbedded},
	{"check_digits", message.Contradicted, checkZones},
	{"summary_in_source", message.Contradicted, checkSummary},
}

func check(ctx context.Context, task agents.Task) (agents.Result, error) {
	state, read, err := content.Load(ctx, task)
	if err != nil {
		return agents.Result{}, err
	}
	quality, outcomes := judge(subjectOf(state, read))
	result, err := agents.Done(document.State{Quality: &quality})
	result.Confidence, result.Checks = quality.Score, outcomes
	return result, err
}

func subjectOf(state document.State, read document.Content) subject {
	doc := subject{Content: read, fields: state.Fields(), corrected: state.Corrections}
	if state.Classification != nil {
		doc.kind = state.Classification.Type
	}
	if state.Language != nil {
		doc.language = state.Language.Code
	}
	if state.Summary != nil {
		doc.summary = *state.Summary
	}
	return doc
}

// judge gives a document the score of its worst finding, which comes first among the problems.
func judge(doc subject) (document.Quality, []message.Check) {
	var all []finding
	outcomes := make([]message.Check, len(checks))
	for i, c := range checks {
		findings, ran := c.run(doc)
		outcomes[i] = message.Check{Name: c.name, Outcome: message.Confirmed}
		if !ran {
			outcomes[i].Outcome = message.NotRun
		} else if slices.ContainsFunc(findings, func(f finding) bool { return f.score < scoreRemark }) {
			outcomes[i].Outcome = c.failed
		}
		all = append(all, findings...)
	}
	slices.SortStableFunc(all, func(a, b finding) int { return cmp.Compare(a.score, b.score) })
	quality := document.Quality{Score: 1}
	for _, f := range all {
		quality.Score, quality.Problems = min(quality.Score, f.score), append(quality.Problems, f.Problem)
	}
	return quality, outcomes
}

func list(items []string) string {
	if len(items) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxListed], ", "), len(items)-maxListed)
	}
	return strings.Join(items, ", ")
}

// pageList returns "page 2" or "pages 2, 5".
func pageList(pages []int) string {
	numbers := make([]string, len(pages))
	for i, page := range pages {
		numbers[i] = strconv.Itoa(page)
	}
	if len(pages) == 1 {
		return "page " + numbers[0]
	}
	return "pages " + list(numbers)
}

// label is a field's name in a sentence.
func label(name document.FieldName) string {
	switch name {
	case document.FieldMRZ:
		return "machine-readable zone"
	case document.FieldVATNumber:
		return "VAT number"
	case document.FieldNet, document.FieldTax:
		return string(name) + " amount"
	case document.FieldParties:
		return "list of parties"
	}
	return strings.ReplaceAll(string(name), "_", " ")
}

func shown(v document.Value) string { return v.Text + string(v.Number) + strings.Join(v.List, "; ") }
