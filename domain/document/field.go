package document

import (
	"encoding/json"
	"errors"
)

// FieldName names a structured field.
type FieldName string

// The fields. Dates are ISO 8601 text, currencies ISO 4217, and amounts numbers.
const (
	FieldInvoiceNumber      FieldName = "invoice_number"
	FieldDate               FieldName = "date"
	FieldTotal              FieldName = "total"
	FieldNet                FieldName = "net"
	FieldTax                FieldName = "tax"
	FieldCurrency           FieldName = "currency"
	FieldSeller             FieldName = "seller"
	FieldVATNumber          FieldName = "vat_number"
	FieldTitle              FieldName = "title"
	FieldParties            FieldName = "parties"
	FieldGoverningLaw       FieldName = "governing_law"
	FieldCompanyName        FieldName = "company_name"
	FieldRegistrationNumber FieldName = "registration_number"
	FieldJurisdiction       FieldName = "jurisdiction"
	FieldHolder             FieldName = "holder"
	FieldPeriodStart        FieldName = "period_start"
	FieldPeriodEnd          FieldName = "period_end"
	FieldMRZ                FieldName = "mrz"
	FieldDocumentNumber     FieldName = "document_number"
	FieldSurname            FieldName = "surname"
	FieldGivenNames         FieldName = "given_names"
	FieldNationality        FieldName = "nationality"
	FieldIssuingState       FieldName = "issuing_state"
	FieldBirthDate          FieldName = "birth_date"
	FieldExpiryDate         FieldName = "expiry_date"
)

// Kind is the shape of a field's value.
type Kind int

// The shapes of a value.
const (
	TextKind Kind = iota
	DateKind
	AmountKind
	ListKind
)

// Kind returns the shape of the field's value.
func (n FieldName) Kind() Kind {
	switch n {
	case FieldDate, FieldPeriodStart, FieldPeriodEnd, FieldBirthDate, FieldExpiryDate:
		return DateKind
	case FieldTotal, FieldNet, FieldTax:
		return AmountKind
	case FieldParties, FieldMRZ:
		return ListKind
	default:
		return TextKind
	}
}

// FieldNames returns the fields that a kind of document can have.
func (t Type) FieldNames() []FieldName {
	switch t {
	case Invoice, Receipt:
		return []FieldName{FieldInvoiceNumber, FieldDate, FieldTotal, FieldNet, FieldTax, FieldCurrency, FieldSeller, FieldVATNumber}
	case Contract:
		return []FieldName{FieldTitle, FieldParties, FieldDate, FieldGoverningLaw}
	case IncorporationCertificate:
		return []FieldName{FieldCompanyName, FieldRegistrationNumber, FieldDate, FieldJurisdiction}
	case BankStatement:
		return []FieldName{FieldHolder, FieldPeriodStart, FieldPeriodEnd}
	case IdentityDocument:
		return []FieldName{
			FieldMRZ, FieldDocumentNumber, FieldSurname, FieldGivenNames, FieldNationality, FieldIssuingState,
			FieldBirthDate, FieldExpiryDate,
		}
	default:
		return nil
	}
}

// Fields holds a document's fields by name.
type Fields map[FieldName]Field

// Field is a value with the evidence for it.
type Field struct {
	Value Value `json:"value"`
	Evidence
}

// Evidence says where a value was found.
type Evidence struct {
	// Page counts from 1. It is 0 for a value that stands on no page.
	Page int `json:"page"`
	// Source is a passage of the page's text or layout, or of the embedded XML, that is the same but for white space.
	Source     string  `json:"source"`
	Confidence float64 `json:"confidence"`
	Origin     Origin  `json:"origin"`
}

// Origin is who or what gave a value.
type Origin string

// The origins of a value.
const (
	FromPage     Origin = "page"
	FromXML      Origin = "embedded_xml"
	FromMRZ      Origin = "mrz"
	FromModel    Origin = "model"
	FromReviewer Origin = "reviewer"
)

// Value is text, a number or a list, and is written in JSON as just that. At most one of the three is set.
type Value struct {
	Text string
	// Number is a decimal, such as "1234.50", so that no amount is rounded on its way.
	Number json.Number
	List   []string
}

// IsZero reports whether the value holds nothing.
func (v Value) IsZero() bool { return v.Text == "" && v.Number == "" && len(v.List) == 0 }

// MarshalJSON writes the plain value.
func (v Value) MarshalJSON() ([]byte, error) {
	switch {
	case v.Number != "":
		return json.Marshal(v.Number)
	case v.List != nil:
		return json.Marshal(v.List)
	}
	return json.Marshal(v.Text)
}

// UnmarshalJSON reads a string, a number or a list of strings.
func (v *Value) UnmarshalJSON(raw []byte) error {
	*v = Value{}
	if json.Unmarshal(raw, &v.Text) == nil || json.Unmarshal(raw, &v.Number) == nil || json.Unmarshal(raw, &v.List) == nil {
		return nil
	}
	return errors.New("a field's value is text, a number or a list of texts")
}
