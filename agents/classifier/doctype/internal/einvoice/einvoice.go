// Package einvoice reads the fields of an invoice in XML: CII (Factur-X, ZUGFeRD 1 and 2, XRechnung) or UBL.
package einvoice

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/usher-onboarding/usher/agents/internal/figures"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

// maxDepth is far deeper than any invoice schema goes.
const maxDepth = 64

var roots = map[string]bool{"CrossIndustryInvoice": true, "CrossIndustryDocument": true, "Invoice": true, "CreditNote": true}

// places maps the last elements of a path to the field that stands there. "/" is the root.
var places = map[string]document.FieldName{
	"ExchangedDocument/ID":                       document.FieldInvoiceNumber,
	"ExchangedDocument/IssueDateTime":            document.FieldDate,
	"Settlement/InvoiceCurrencyCode":             document.FieldCurrency,
	"Summation/GrandTotalAmount":                 document.FieldTotal,
	"Summation/TaxBasisTotalAmount":              document.FieldNet,
	"Summation/TaxTotalAmount":                   document.FieldTax,
	"SellerTradeParty/Name":                      document.FieldSeller,
	"SellerTradeParty/TaxRegistration/ID":        document.FieldVATNumber,
	"//ID":                                       document.FieldInvoiceNumber,
	"//IssueDate":                                document.FieldDate,
	"//DocumentCurrencyCode":                     document.FieldCurrency,
	"LegalMonetaryTotal/TaxInclusiveAmount":      document.FieldTotal,
	"LegalMonetaryTotal/TaxExclusiveAmount":      document.FieldNet,
	"//TaxTotal/TaxAmount":                       document.FieldTax,
	"Supplier/PartyName/Name":                    document.FieldSeller,
	"Supplier/PartyLegalEntity/RegistrationName": document.FieldSeller,
	"Supplier/PartyTaxScheme/CompanyID":          document.FieldVATNumber,
}

// aliases gives one name to elements that differ between versions. An empty name is a wrapper that says nothing.
var aliases = map[string]string{
	"HeaderExchangedDocument":                         "ExchangedDocument",
	"ApplicableHeaderTradeSettlement":                 "Settlement",
	"ApplicableSupplyChainTradeSettlement":            "Settlement",
	"SpecifiedTradeSettlementHeaderMonetarySummation": "Summation",
	"SpecifiedTradeSettlementMonetarySummation":       "Summation",
	"SpecifiedTaxRegistration":                        "TaxRegistration",
	"AccountingSupplierParty":                         "Supplier",
	"Party":                                           "",
	"DateTimeString":                                  "",
}

var (
	decimal   = regexp.MustCompile(`^(?:(-)|\+)?0*(\d{1,18}(?:\.\d{1,10})?)$`)
	vatNumber = regexp.MustCompile(`^[A-Z]{2}[0-9A-Z .-]{2,20}$`)
)

// Fields returns what the XML says, or nothing if it is no invoice or is damaged.
func Fields(text string) document.Fields {
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The extractor has already converted the text, whatever its declaration says.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	fields := document.Fields{}
	var open []element
	for {
		offset := int(decoder.InputOffset())
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return fields
		} else if err != nil {
			return nil
		}
		switch token := token.(type) {
		case xml.StartElement:
			if len(open) == 0 && !roots[token.Name.Local] || len(open) == maxDepth {
				return nil
			}
			open = append(open, element{StartElement: token, offset: offset})
		case xml.CharData:
			if len(open) > 0 {
				open[len(open)-1].text = append(open[len(open)-1].text, token...)
			}
		case xml.EndElement:
			record(fields, open, text[open[len(open)-1].offset:decoder.InputOffset()])
			open = open[:len(open)-1]
		}
	}
}

type element struct {
	xml.StartElement
	offset int
	text   []byte
}

func (e element) attribute(name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// record keeps the first value of each field, passing over tax numbers that are not for VAT and sums in a second currency.
func record(fields document.Fields, open []element, source string) {
	last := open[len(open)-1]
	text := plaintext.Tidy(string(last.text))
	if text == "" {
		return
	}
	name := placeOf(open)
	own, stated := fields[document.FieldCurrency].Value.Text, last.attribute("currencyID")
	if _, seen := fields[name]; seen || name == "" || own != "" && stated != "" && own != stated {
		return
	}
	value := document.Value{Text: text}
	switch {
	case name.Kind() == document.DateKind:
		dates := figures.Dates(text)
		if len(dates) == 0 {
			return
		}
		value.Text = dates[0].Readings[0]
	case name.Kind() == document.AmountKind:
		parts := decimal.FindStringSubmatch(text)
		if parts == nil {
			return
		}
		value = document.Value{Number: json.Number(parts[1] + parts[2])}
	case name == document.FieldVATNumber && (last.attribute("schemeID") == "FC" || !vatNumber.MatchString(text)):
		return
	}
	fields[name] = document.Field{Value: value, Evidence: document.Evidence{
		Source: plaintext.Tidy(source), Confidence: 1, Origin: document.FromXML,
	}}
}

func placeOf(open []element) document.FieldName {
	path := []string{"/"}
	for _, e := range open[1:] {
		name, aliased := aliases[e.Name.Local]
		if !aliased {
			name = e.Name.Local
		}
		if name != "" {
			path = append(path, name)
		}
	}
	for n := 2; n <= min(3, len(path)); n++ {
		if name := places[strings.Join(path[len(path)-n:], "/")]; name != "" {
			return name
		}
	}
	return ""
}
