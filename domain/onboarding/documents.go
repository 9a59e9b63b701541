package onboarding

import (
	"maps"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
)

// MaxAttachments bounds the files of one onboarding.
const MaxAttachments = 50

// Attachment is a file that belongs to an onboarding.
type Attachment struct {
	Name string `json:"name"`
	// FromClient says that it came from the client's own page, which shows no other file: staff may have attached it.
	FromClient bool `json:"from_client,omitzero"`
}

// Documents is what the document pipeline found in the attachments.
type Documents struct {
	Files []Document `json:"files"`
	// Missing lists the types that the policy requires and that no file has.
	Missing []string `json:"missing,omitempty"`
}

// Document is one attachment, read.
type Document struct {
	ID   domain.WorkflowID `json:"id"`
	Name string            `json:"name"`
	// Error says why it could not be read.
	Error    string                                `json:"error,omitempty"`
	Type     document.Type                         `json:"type,omitempty"`
	Language string                                `json:"language,omitempty"`
	Fields   map[document.FieldName]document.Value `json:"fields,omitempty"`
	Summary  string                                `json:"summary,omitempty"`
	Quality  float64                               `json:"quality"`
	Problems []document.Problem                    `json:"problems,omitempty"`
}

// AttachmentsOf returns the ids of the attached files' workflows, in order.
func AttachmentsOf(state domain.State) []domain.WorkflowID {
	var attachments map[domain.WorkflowID]Attachment
	_ = jsonv2.Unmarshal(state.At("attachments"), &attachments) // most have none
	return slices.Sorted(maps.Keys(attachments))
}

// Gather returns the result of an onboarding's documents step, from its attachments' ended cases.
func Gather(c domain.Case, attachments []domain.Case) (domain.CompleteGathering, error) {
	facts, found := domain.Facts{Confidence: 1}, Documents{Files: []Document{}}
	var types []string
	for _, attachment := range attachments {
		o := document.OutcomeOf(attachment)
		d := Document{ID: attachment.Workflow.ID, Name: o.File.Name, Error: o.Error}
		facts.Flags = append(facts.Flags, o.Flags...)
		if o.Classification == nil || o.Language == nil || o.Summary == nil || o.Quality == nil {
			facts.Flags = append(facts.Flags, ReasonDocumentUnread)
		} else {
			d.Type, d.Language, d.Summary, d.Quality, d.Problems = o.Classification.Type, o.Language.Code, o.Summary.Text, o.Quality.Score, o.Quality.Problems
			d.Fields = map[document.FieldName]document.Value{}
			for name, field := range o.Fields() {
				d.Fields[name] = field.Value
			}
			facts.Confidence, types = min(facts.Confidence, d.Quality), append(types, string(d.Type))
		}
		found.Files = append(found.Files, d)
	}
	if found.Missing = missing(c, types); len(found.Missing) > 0 {
		facts.Flags = append(facts.Flags, ReasonDocumentMissing)
	}
	facts.Flags = slices.Compact(slices.Sorted(slices.Values(facts.Flags)))
	delta, err := jsonv2.Marshal(State{Documents: &found}, jsonv2.Deterministic(true))
	if err != nil {
		return domain.CompleteGathering{}, err
	}
	state, err := domain.NewState(delta)
	return domain.CompleteGathering{Facts: facts, Delta: state}, err
}

func missing(c domain.Case, types []string) (lacking []string) {
	for _, rule := range c.Workflow.Rules.Policy.RequiredDocuments {
		var country string
		_ = jsonv2.Unmarshal(c.State.At("intake.company.country"), &country) // with none, every country's rule applies

		if len(rule.Countries) > 0 && country != "" && !slices.Contains(rule.Countries, country) ||
			len(rule.Sources) > 0 && !slices.Contains(rule.Sources, c.Workflow.Start.Source) {
			continue
		}
		for _, wanted := range rule.Types {
			if !slices.Contains(types, wanted) && !slices.Contains(lacking, wanted) {
				lacking = append(lacking, wanted)
			}
		}
	}
	return lacking
}
