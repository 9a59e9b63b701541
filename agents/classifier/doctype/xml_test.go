package doctype_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/usher-onboarding/usher/domain/document"
)

const cii = `<?xml version="1.0" encoding="ISO-8859-1"?>
<rsm:CrossIndustryInvoice xmlns:rsm="urn:rsm" xmlns:ram="urn:ram" xmlns:udt="urn:udt">
<rsm:ExchangedDocumentContext><ram:GuidelineSpecifiedDocumentContextParameter><ram:ID>urn:profile</ram:ID>
</ram:GuidelineSpecifiedDocumentContextParameter></rsm:ExchangedDocumentContext>
<rsm:ExchangedDocument><ram:ID> R-1 </ram:ID>
<ram:IssueDateTime><udt:DateTimeString format="102">20240305</udt:DateTimeString></ram:IssueDateTime></rsm:ExchangedDocument>
<rsm:SupplyChainTradeTransaction><ram:ApplicableHeaderTradeAgreement>
<ram:BuyerTradeParty><ram:Name>Beispiel AG</ram:Name></ram:BuyerTradeParty>
<ram:SellerTradeParty><ram:ID>9</ram:ID><ram:Name>Muster &amp; Söhne</ram:Name>
<ram:SpecifiedTaxRegistration><ram:ID schemeID="FC">201/113/40209</ram:ID></ram:SpecifiedTaxRegistration>
<ram:SpecifiedTaxRegistration><ram:ID schemeID="VA">DE123456789</ram:ID></ram:SpecifiedTaxRegistration>
</ram:SellerTradeParty></ram:ApplicableHeaderTradeAgreement>
<ram:ApplicableHeaderTradeSettlement><ram:InvoiceCurrencyCode>GBP</ram:InvoiceCurrencyCode>
<ram:SpecifiedTradeSettlementHeaderMonetarySummation><ram:TaxBasisTotalAmount>100.00</ram:TaxBasisTotalAmount>
<ram:TaxTotalAmount currencyID="EUR">22.00</ram:TaxTotalAmount><ram:TaxTotalAmount currencyID="GBP">19.00</ram:TaxTotalAmount>
<ram:GrandTotalAmount>119.00</ram:GrandTotalAmount><ram:DuePayableAmount>19.00</ram:DuePayableAmount>
</ram:SpecifiedTradeSettlementHeaderMonetarySummation></ram:ApplicableHeaderTradeSettlement>
</rsm:SupplyChainTradeTransaction></rsm:CrossIndustryInvoice>`

const ubl = `<Invoice xmlns="urn:ubl" xmlns:a="urn:a" xmlns:b="urn:b">
<b:ID>R-1</b:ID><b:IssueDate>2024-03-05</b:IssueDate><b:DocumentCurrencyCode>GBP</b:DocumentCurrencyCode>
<a:OrderReference><b:ID>PO-7</b:ID><b:IssueDate>2024-01-01</b:IssueDate></a:OrderReference>
<a:AccountingSupplierParty><a:Party><a:PartyTaxScheme><b:CompanyID>DE123456789</b:CompanyID></a:PartyTaxScheme>
<a:PartyLegalEntity><b:RegistrationName><![CDATA[Muster & Söhne]]></b:RegistrationName></a:PartyLegalEntity></a:Party></a:AccountingSupplierParty>
<a:TaxTotal><b:TaxAmount currencyID="GBP">19.00</b:TaxAmount></a:TaxTotal>
<a:LegalMonetaryTotal><b:TaxExclusiveAmount>100.00</b:TaxExclusiveAmount><b:TaxInclusiveAmount>+0119.00</b:TaxInclusiveAmount></a:LegalMonetaryTotal>
</Invoice>`

func withXML(xml string) document.Content {
	read := sample{}.content("INVOICE\nInvoice no: 77\nDate: 5 May 2024\nSubtotal  €50.00\nVAT  €10.00\nTotal  €60.00")
	read.InvoiceXML = xml
	return read
}

func TestEmbeddedXMLWinsOverThePage(t *testing.T) {
	zugferd1 := strings.NewReplacer("CrossIndustryInvoice", "CrossIndustryDocument", "rsm:ExchangedDocument>", "rsm:HeaderExchangedDocument>",
		"HeaderTradeSettlement", "SupplyChainTradeSettlement", "SettlementHeaderMonetary", "SettlementMonetary").Replace(cii)
	for format, xml := range map[string]string{"CII": cii, "ZUGFeRD 1": "\ufeff" + zugferd1, "UBL": ubl} {
		got := map[document.FieldName]string{}
		for name, field := range classify(t, withXML(xml)).Fields {
			got[name] = shown(field)
			assert.Equal(t, document.FromXML, field.Origin, format)
		}
		assert.Equal(t, map[document.FieldName]string{
			"invoice_number": "R-1", "date": "2024-03-05", "total": "119.00", "net": "100.00", "tax": "19.00", "currency": "GBP",
			"seller": "Muster & Söhne", "vat_number": "DE123456789",
		}, got, format)
	}
}

func TestThePageIsReadWhereTheXMLIsNoSoundInvoice(t *testing.T) {
	for _, xml := range []string{cii[:len(cii)-40], "<Order><ID>5</ID></Order>", "plain text", strings.Repeat("<Invoice>", 1000)} {
		assert.Equal(t, "77", shown(classify(t, withXML(xml)).Fields[document.FieldInvoiceNumber]))
	}
}

func TestThePagesNetAndTaxAreNotPairedWithAnotherTotal(t *testing.T) {
	fields := classify(t, withXML(strings.NewReplacer("TaxBasisTotal", "Other", "TaxTotal", "Other").Replace(cii))).Fields
	assert.Equal(t, "119.00", shown(fields[document.FieldTotal]))
	assert.NotContains(t, fields, document.FieldNet)
	assert.NotContains(t, fields, document.FieldTax)
}
