// Package document holds the state and the rules of the document pipeline: extract, classify, summarise, check.
package document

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
