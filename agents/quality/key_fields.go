package quality

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/usher-onboarding/usher/domain/document"
)

// minConfidence is the least with which a field is taken as read.
const minConfidence = 0.8

// keyFields holds the fields without which a kind of document cannot be used.
var keyFields = map[document.Type][]document.FieldName{
	document.Invoice:                  {document.FieldInvoiceNumber, document.FieldDate, document.FieldTotal},
	document.Receipt:                  {document.FieldDate, document.FieldTotal},
	document.IncorporationCertificate: {document.FieldCompanyName},
	document.BankStatement:            {document.FieldHolder},
	document.IdentityDocument:         {document.FieldMRZ},
}

// usualFields holds those that a sound document may lack, which earns a remark.
var usualFields = map[document.Type][]document.FieldName{
	document.Invoice:                  {document.FieldCurrency, document.FieldSeller},
	document.Contract:                 {document.FieldParties, document.FieldDate},
	document.IncorporationCertificate: {document.FieldRegistrationNumber, document.FieldDate},
	document.BankStatement:            {document.FieldPeriodEnd},
}

// checkKeyFields scores a model's value as it scores a missing one. A model can thus spare a reviewer the search,
// but never the review, whatever the document has told it.
func checkKeyFields(doc subject) (findings []finding, ran bool) {
	for _, name := range doc.kind.FieldNames() {
		ran = true
		key := slices.Contains(keyFields[doc.kind], name)
		expected := key || slices.Contains(usualFields[doc.kind], name)
		if _, settled := doc.corrected[name]; settled || !expected && doc.fields[name].Origin != document.FromModel {
			continue
		}
		missing, doubtful := scoreRemark, scoreRemark
		if key {
			missing, doubtful = scoreMissing, scoreDoubtful
		}
		switch field := doc.fields[name]; {
		case field.Value.IsZero():
			findings = append(findings, found(missing, "field_missing", name,
				"No %s was found. Look for it in the document, and enter it if it is there.", label(name)))
		case field.Origin == document.FromModel:
			findings = append(findings, found(missing, "field_from_model", name,
				"Only the model found the %s (%s). Confirm it on page %d, at %q.", label(name), shown(field.Value), field.Page, field.Source))
		case field.Confidence < minConfidence || strings.ContainsRune(shown(field.Value), utf8.RuneError):
			findings = append(findings, found(doubtful, "field_doubtful", name,
				"The %s (%s) is an uncertain reading. Confirm it at %q.", label(name), shown(field.Value), field.Source))
		}
	}
	return findings, ran
}
