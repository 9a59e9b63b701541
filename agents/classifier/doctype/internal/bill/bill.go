// Package bill reads the fields of invoices and receipts. Every value that could be a field is scored by its label,
// its place and its agreement with the other figures, and the best one wins.
package bill

import (
	"maps"
	"math"
	"strconv"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/domain/document"
)

// Fields returns the fields of an invoice or a receipt. Those of its embedded XML win over the page's.
func Fields(s *sheet.Sheet, embedded document.Fields) document.Fields {
	fields := document.Fields{}
	dates := s.Dates()
	sums := findSums(s, dates)
	total := chooseTotal(sums, s.Scanned, fields)
	number, numberAt := invoiceNumber(s)
	sheet.Put(fields, document.FieldInvoiceNumber, number)
	sheet.Put(fields, document.FieldDate, issueDate(dates, numberAt))
	sheet.Put(fields, document.FieldCurrency, currency(s, sums, total))
	sheet.Put(fields, document.FieldSeller, seller(s))
	sheet.Put(fields, document.FieldVATNumber, vatNumber(s))
	maps.Copy(fields, embedded)

	net, tax, whole := fields[document.FieldNet], fields[document.FieldTax], fields[document.FieldTotal]
	// An XML invoice whose own sums disagree keeps them, for the quality check to see.
	belong := net.Origin == whole.Origin && tax.Origin == whole.Origin
	if !belong && (net.Value.IsZero() || tax.Value.IsZero() || cents(string(net.Value.Number))+cents(string(tax.Value.Number)) != cents(string(whole.Value.Number))) {
		delete(fields, document.FieldNet)
		delete(fields, document.FieldTax)
	}
	return fields
}

// cents returns the size of a plain decimal in hundredths, or 0 if it is too large to be money.
func cents(decimal string) int64 {
	value, _ := strconv.ParseFloat(decimal, 64)
	if value = math.Abs(value); value > 1e13 {
		return 0
	}
	return int64(math.Round(value * 100))
}
