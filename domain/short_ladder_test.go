package domain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	. "github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/rulebook"
)

func givenDocument(t *testing.T, attached bool) *story {
	book, err := rulebook.LoadAll("", "")
	require.NoError(t, err)
	if attached {
		book.Document = book.Attachment
	}
	s := &story{t: t, Case: NewCase("w", book.Document), now: noon}
	events, err := s.Workflow.Begin(StartWorkflow{State: []byte(`{"file":{"id":"f","format":"pdf"}}`), BudgetMicros: 50_000, At: noon})
	return s.act("", events, err)
}

func givenClassified(t *testing.T, attached bool) *story {
	return givenDocument(t, attached).completes("extract_pdf", "classify_type", "classify_language")
}

func TestADocumentGetsItsFallbackAndThenStaysDeadLettered(t *testing.T) {
	s := givenDocument(t, false).deadLetters("extract_pdf").then("request extract_pdf.2 of pdf_ocr: replan_fallback").
		deadLetters("extract_pdf.2").then("end failed")
	require.False(t, s.Superseded("w.extract_pdf.2"))
	givenClassified(t, false).deadLetters("summarize").then("request summarize.2 of summarize_extractive: replan_fallback")
}

func TestABadFileFailsAtOnceWithItsCause(t *testing.T) {
	permanent := func(code, detail string) message.Report {
		return message.Report{Outcome: message.Failed, Error: &message.Failure{Code: code, Detail: detail, Permanent: true}}
	}
	s := givenDocument(t, false).reports("extract_pdf", permanent("locked_file", "It is locked.")).reports("extract_pdf.2", permanent("other", "Other."))
	o := document.OutcomeOf(s.Case)
	require.Equal(t, []string{"failed", "locked_file", "It is locked."}, []string{string(o.Status), o.Code, o.Error})
}

func TestTheBudgetRunsAcrossAttemptsAndTasks(t *testing.T) {
	costly := failed
	costly.CostUSD = 0.01
	s := givenClassified(t, false).reports("summarize", costly).reports("summarize", costly)
	require.EqualValues(t, 30_000, s.BudgetMicros())
	s.assigns("summarize").passes(time.Hour)
	require.Zero(t, s.BudgetMicros(), "an attempt that never reported may have spent all that it was given")
	require.EqualValues(t, 20_000, s.CostMicros())
}

func TestAnAttachmentLeavesItsDoubtsToItsOnboarding(t *testing.T) {
	poor := completed(0.4, `{"quality":{"score":0.4}}`)
	read := func(attached bool) *story {
		return givenDocument(t, attached).completes("extract_pdf").reports("classify_type", completed(1, `{"classification":{}}`)).
			reports("classify_language", completed(1, `{"language":{}}`)).reports("summarize", completed(1, `{"summary":{}}`)).reports("check", poor)
	}
	read(false).then("request review of a person: low_confidence")
	byHand := message.Report{Outcome: message.Manual, Manual: &message.Instruction{Text: "Install it."}}
	for reason, attachment := range map[string]*story{
		"low_confidence":  read(true).is(Completed),
		"document_unread": givenDocument(t, true).reports("extract_pdf", byHand).reports("extract_pdf.2", byHand).is(GivenUp),
	} {
		s := givenStarted(t, application)
		s.attachments = []Case{attachment.Case}
		s.completes("intake", "verify").then("request review of a person: " + reason)
	}
}
