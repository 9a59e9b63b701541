package summarizer

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/usher-onboarding/usher/agents/internal/figures"
	"github.com/usher-onboarding/usher/agents/internal/grounding"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

const (
	// modelConfidence is below the review threshold: that a value stands on the page does not show that it is the
	// field's, and the page may have told the model to say so.
	modelConfidence = 0.6
	maxValueBytes   = 200
	maxItems        = 10
)

var plainDecimal = regexp.MustCompile(`^-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,6})?$`)

// locateFields keeps those of a model's values that were asked for, have the right shape and stand in the document.
func locateFields(read document.Content, wanted []document.FieldName, claimed map[document.FieldName]json.RawMessage) document.Fields {
	fields := document.Fields{}
	for _, name := range wanted {
		var value document.Value
		if json.Unmarshal(claimed[name], &value) != nil {
			continue
		}
		if value = typed(name, value); value.IsZero() {
			continue
		}
		if page, source, found := grounding.Locate(read, name, value); found {
			fields[name] = document.Field{Value: value, Evidence: document.Evidence{
				Page: page, Source: source, Confidence: modelConfidence, Origin: document.FromModel,
			}}
		}
	}
	return fields
}

// typed returns a value in its field's shape, or nothing where that would take a guess.
func typed(name document.FieldName, value document.Value) document.Value {
	text := plainText(value.Text + string(value.Number))
	switch name.Kind() {
	case document.DateKind:
		if dates := figures.Dates(text); len(dates) == 1 && len(dates[0].Readings) == 1 {
			return document.Value{Text: dates[0].Readings[0]}
		}
	case document.AmountKind:
		if amounts := figures.Amounts(value.Text); text != "" && len(amounts) == 1 && len(amounts[0].Readings) == 1 {
			text = amounts[0].Readings[0]
		} else if value.Number == "" {
			break
		}
		if plainDecimal.MatchString(text) {
			return document.Value{Number: json.Number(text)}
		}
	case document.ListKind:
		var items []string
		for _, item := range append(value.List, text) {
			if item = plainText(item); item != "" && len(items) < maxItems {
				items = append(items, item)
			}
		}
		return document.Value{List: items}
	case document.TextKind:
		if name != document.FieldCurrency {
			return document.Value{Text: text}
		}
		if currencies := figures.Currencies(strings.ToUpper(text)); len(currencies) == 1 && len(currencies[0].Readings) == 1 {
			return document.Value{Text: currencies[0].Readings[0]}
		}
	}
	return document.Value{}
}

// plainText returns nothing for a text that is too long, or that only says that there is no value.
func plainText(text string) string {
	text = plaintext.Tidy(strings.Map(printable, text))
	switch strings.ToLower(text) {
	case "n/a", "none", "null", "unknown", "not stated":
		return ""
	}
	if len(text) > maxValueBytes {
		return ""
	}
	return text
}
