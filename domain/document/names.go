// Package document holds the state and the rules of the document pipeline: extract, classify, summarise, check.
package document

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

// Type is a kind of document.
type Type string

// The kinds of document.
const (
	Invoice                  Type = "invoice"
	Receipt                  Type = "receipt"
	Contract                 Type = "contract"
	IdentityDocument         Type = "identity_document"
	IncorporationCertificate Type = "incorporation_certificate"
	BankStatement            Type = "bank_statement"
	Letter                   Type = "letter"
	Article                  Type = "article"
	Other                    Type = "other"
)

// Undetermined is the language of a document that has none, or too little text to tell.
const Undetermined = "und"

// The limits on one file.
const (
	MaxBytes = 100 << 20
	MaxPages = 2000
	// MaxPixels bounds one image, or one page of a TIFF.
	MaxPixels = 120_000_000
)

// Why a file cannot be read.
const (
	FaultEmpty       = "empty_file"
	FaultUnsupported = "unsupported_format"
	FaultDamaged     = "damaged_file"
	FaultLocked      = "locked_file"
	FaultTooLarge    = "file_too_large"
)
