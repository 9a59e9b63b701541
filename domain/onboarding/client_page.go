package onboarding

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/mask"
)

// ByClient is the actor of what a client does on their own page.
const ByClient = "client"

// Answers are bounded, since a link's holder can add them at will.
const (
	maxAnswerRunes = 4000
	maxAnswers     = 20
)

// ClientAnswer is what a client wrote on their page.
type ClientAnswer struct {
	Text string    `json:"text"`
	At   time.Time `json:"at"`
}

// Needs is all that a client is shown of their onboarding.
type Needs struct {
	Company string
	// Asked says that a reviewer waits for the client, and Question is what they wrote for the client, if anything.
	Asked    bool
	Question string
	// Missing holds the types of document that have yet to come.
	Missing []string
	Files   []ReceivedFile
}

// ReceivedFile is a file that the client has sent from their page.
type ReceivedFile struct {
	Name       string
	Unreadable bool
}

// NeedsOf returns what an onboarding lacks from its client.
func NeedsOf(c domain.Case) Needs {
	var (
		state State
		needs = Needs{Asked: !c.Workflow.PausedAt.IsZero()}
	)
	_ = jsonv2.Unmarshal(c.State.Select(domain.Paths{"application.company", "attachments", "question", "documents"}), &state) // a team's own step may write another shape
	if state.Application != nil {
		needs.Company = state.Application.Company.Name
	}
	if needs.Asked {
		needs.Question = state.Question
	}
	read := map[domain.WorkflowID]Document{}
	if state.Documents != nil {
		for _, d := range state.Documents.Files {
			read[d.ID] = d
		}
		// Any file that is still being read may be the missing one.
		if len(read) == len(state.Attachments) {
			needs.Missing = state.Documents.Missing
		}
	}
	for _, id := range AttachmentsOf(c.State) {
		if file := state.Attachments[id]; file.FromClient {
			needs.Files = append(needs.Files, ReceivedFile{Name: file.Name, Unreadable: read[id].Error != ""})
		}
	}
	slices.SortStableFunc(needs.Files, func(a, b ReceivedFile) int { return strings.Compare(a.Name, b.Name) })
	return needs
}

// DocumentName returns a type of document in a client's words.
func DocumentName(kind string) string {
	switch document.Type(kind) {
	case document.IdentityDocument:
		return "An identity document, such as a passport"
	case document.IncorporationCertificate:
		return "The certificate of incorporation"
	case document.Contract:
		return "The contract"
	case document.Invoice:
		return "An invoice"
	}
	return "A " + strings.ReplaceAll(kind, "_", " ")
}

// NewAnswer returns the entry that a client's words add to the state, or nil if they add nothing: there are none, or
// they repeat the last while nobody has asked again.
func NewAnswer(c domain.Case, text string, at time.Time) (map[string]ClientAnswer, error) {
	var earlier map[string]ClientAnswer
	_ = jsonv2.Unmarshal(c.State.At("client_answers"), &earlier) // most have none
	asked := !c.Workflow.PausedAt.IsZero()
	if utf8.RuneCountInString(text) > maxAnswerRunes {
		return nil, &domain.Refusal{Code: "too_long", Field: "answer", Message: fmt.Sprintf("Keep your answer to %d characters, or attach it as a file.", maxAnswerRunes)}
	}
	switch masked, _ := mask.Text(text); {
	case text == "", !asked && masked == earlier[strconv.Itoa(len(earlier))].Text:
		return nil, nil
	case !asked && len(earlier) >= maxAnswers:
		return nil, &domain.Refusal{Code: "too_many", Field: "answer", Message: "This page takes no more messages. Please write to us by mail."}
	}
	return map[string]ClientAnswer{strconv.Itoa(len(earlier) + 1): {Text: text, At: at}}, nil
}
