package document

import _ "embed" // the built-in playbook

// Name is the name of the document playbook.
const Name = "document"

// DefaultBudgetMicros is what a document may cost in model calls, unless the settings or the request say otherwise.
const DefaultBudgetMicros = 50_000

// PlaybookYAML is the built-in playbook, as a playbook file would hold it.
//
//go:embed playbook.yaml
var PlaybookYAML string

// The roles of the pipeline.
const (
	RolePDF      = "extractor-pdf"
	RoleHTML     = "extractor-html"
	RoleImage    = "extractor-image"
	RoleType     = "classifier-type"
	RoleLanguage = "classifier-language"
	RoleSummary  = "summarizer"
	RoleQuality  = "quality-check"
)

// The capabilities of those roles. Long files have capabilities of their own, so that they wait in queues of their own.
const (
	// CanExtract is held by every extractor, which reads any file of its own format under it.
	CanExtract   = "extract"
	CanPDF       = "pdf"
	CanPDFByOCR  = "pdf_ocr"
	CanLongPDF   = "pdf_long"
	CanHTML      = "html"
	CanImage     = "image"
	CanLongImage = "image_long"
	CanType      = "classify_type"
	CanLanguage  = "classify_language"
	CanSummarize = "summarize"
	// CanExcerpt is the summary that needs no model.
	CanExcerpt = "summarize_extractive"
	CanCheck   = "check_quality"
)
