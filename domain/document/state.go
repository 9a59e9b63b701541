package document

import "maps"

// State is a document's state. A snapshot holds only the parts that its step may read, and a delta only the parts
// that its step wrote, so any of them may be missing.
type State struct {
	File           *File           `json:"file,omitempty"`
	Extraction     *Extraction     `json:"extraction,omitempty"`
	Classification *Classification `json:"classification,omitempty"`
	Language       *Language       `json:"language,omitempty"`
	Summary        *Summary        `json:"summary,omitempty"`
	Quality        *Quality        `json:"quality,omitempty"`
	// Corrections holds the fields that a reviewer has set. No agent may write here.
	Corrections map[FieldName]Value `json:"corrections,omitempty"`
}

// File is the original, which is stored by reference.
type File struct {
	ID     string `json:"id"`
	Name   string `json:"name,omitempty"`
	Bytes  int    `json:"bytes"`
	Format Format `json:"format"`
	// Password opens a locked PDF. It is held as bytes, which masking leaves alone.
	Password []byte `json:"password,omitempty"`
	// Fault says why a file that has no format cannot be read.
	Fault string `json:"fault,omitempty"`
}

// Extraction says where the text is.
type Extraction struct {
	// Long says that the file was passed on, unread, to the step for long files.
	Long bool `json:"long"`
	// ContentID names the stored Content.
	ContentID string `json:"content_id,omitempty"`
	Pages     int    `json:"pages,omitzero"`
	OCRPages  int    `json:"ocr_pages,omitzero"`
}

// Classification is what kind of document it is, with the fields that the kind has.
type Classification struct {
	Type       Type    `json:"type"`
	Confidence float64 `json:"confidence"`
	Fields     Fields  `json:"fields,omitempty"`
}

// Language is an ISO 639-1 code, or Undetermined.
type Language struct {
	Code       string  `json:"code"`
	Confidence float64 `json:"confidence"`
}

// Summary is the document in a few sentences.
type Summary struct {
	Text string `json:"text"`
	// Model names the model that wrote the text. It is empty where the sentences are the document's own.
	Model string `json:"model,omitempty"`
	// Truncated says that the budget, or the model's window, kept part of the document from the model, or that the
	// model was stopped before it had finished.
	Truncated bool `json:"truncated,omitzero"`
	// Fields holds what the model found of the fields that the classifier did not.
	Fields Fields `json:"fields,omitempty"`
}

// Quality is how far the result can be trusted, from 0 to 1, and why not further.
type Quality struct {
	Score    float64   `json:"score"`
	Problems []Problem `json:"problems,omitempty"`
}

// Problem is one doubt about the result. Field is empty where the doubt is about the text or the summary.
type Problem struct {
	Code    string    `json:"code"`
	Field   FieldName `json:"field,omitempty"`
	Message string    `json:"message"`
}

// Fields returns the classifier's fields, with the model's in the gaps and a reviewer's over both.
func (s State) Fields() Fields {
	all := Fields{}
	if s.Summary != nil {
		maps.Copy(all, s.Summary.Fields)

	}
	if s.Classification != nil {
		maps.Copy(all, s.Classification.Fields)

	}
	for name, value := range s.Corrections {
		all[name] = Field{Value: value, Evidence: Evidence{Confidence: 1, Origin: FromReviewer}}
		if value.IsZero() {
			delete(all, name)
		}
	}
	return all
}
