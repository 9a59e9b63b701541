package summarizer

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/model"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

const (
	maxModelRunes = 1200
	// maxObjects bounds the search for the reply's object among other braces.
	maxObjects = 8
)

// reply is all that is taken from a model. Any other member, such as a verdict or a score, is never read.
type reply struct {
	summary string
	fields  map[document.FieldName]json.RawMessage
}

var (
	errCutOff = agents.Fail("model_cut_off", errors.New(
		"the model was stopped before it had written a sentence: raise model.max_output_tokens, as a reasoning model needs"))
	errMalformed = agents.Fail("model_bad_reply", errors.New(
		`the model did not answer with a JSON object that has a "summary": choose a model.name that follows instructions`))

	// openSummary matches a summary as far as it goes, and its closing quote if it has one.
	openSummary = regexp.MustCompile(`"summary"\s*:\s*("(?:[^"\\]|\\[^u]|\\u[0-9a-fA-F]{4})*)("?)`)
)

// parseReply finds the object among any fences and chatter. Of one that is broken or cut off, it keeps the whole
// sentences of the summary.
func parseReply(answer model.Answer) (reply, error) {
	said := wholeObject(answer.Text)
	if said.summary == "" {
		said = reply{summary: salvage(answer)}
	}
	said.summary = clip(plaintext.Tidy(strings.Map(printable, said.summary)), maxModelRunes)
	switch {
	case said.summary != "":
		return said, nil
	case answer.CutOff:
		return reply{}, errCutOff
	}
	return reply{}, errMalformed
}

func wholeObject(text string) reply {
	for range maxObjects {
		start := strings.IndexByte(text, '{')
		if start < 0 {
			break
		}
		var object struct {
			Summary string
			Fields  json.RawMessage
		}
		if json.NewDecoder(strings.NewReader(text[start:])).Decode(&object) == nil && object.Summary != "" {
			said := reply{summary: object.Summary}
			_ = json.Unmarshal(object.Fields, &said.fields) // fields of another shape are no reason to lose the summary
			return said
		}
		text = text[start+1:]
	}
	return reply{}
}

func salvage(answer model.Answer) string {
	match := openSummary.FindStringSubmatch(answer.Text)
	var summary string
	if match == nil || json.Unmarshal([]byte(plaintext.Tidy(match[1])+`"`), &summary) != nil {
		return ""
	}
	_, rest, _ := strings.Cut(answer.Text, match[0])
	if rest = strings.TrimSpace(rest); match[2] != "" && (rest == "" || rest[0] == ',' || rest[0] == '}') {
		return summary
	}
	// The last piece may stop inside a figure, where "12." is not what the model meant to say.
	sentences := splitSentences(summary)
	return strings.Join(sentences[:max(0, len(sentences)-1)], " ")
}
