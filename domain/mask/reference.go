package mask

import "bytes"

// maxShortReference is the most digits that a phone, tax or company number has.
const maxShortReference = 14

// isReference reports whether digits that would pass for a card, text[from:to], are labelled as something else. One
// reference in ten passes Luhn, so only its label can tell. Any sign of a card overrules the label.
func (r run) isReference(from, to, digits int, grouped bool) bool {
	const maxPrefix = 12 // such as a year
	if from-r.from > maxPrefix || bytes.ContainsAny(r.text[r.from:from], " \t\r\n") || mentionsCard(r.before) || expiryFollows(r.text[to:]) {
		return false
	}
	var space labelSpace
	words, _ := cutWord(space.read(r.before), "IS")
	if endsSentence(r.before, len(words)-bytes.LastIndexByte(words, ' ')-1) {
		return false
	}
	words, numbered := cutWord(words, "NUMBER", "NUMMER", "NO", "NR", "NUM", "N", "ID", "CODE")
	if _, short := cutWord(words, "PHONE", "TELEPHONE", "TEL", "TELEFON", "MOBILE", "FAX", "VAT", "TAX", "REGISTRATION", "COMPANY",
		"EAN", "GTIN", "BARCODE"); short {
		return digits <= maxShortReference
	}
	_, compound := cutWord(words, "IMEI", "RECHNUNGSNUMMER", "RECHNUNGSNR", "BESTELLNUMMER", "BESTELLNR", "AUFTRAGSNUMMER", "KUNDENNUMMER",
		"SENDUNGSNUMMER", "FACTUURNUMMER", "ORDERNUMMER")
	_, named := cutWord(words, "ORDER", "INVOICE", "INV", "ORD", "PO", "REF", "REFERENCE", "TRACKING", "SERIAL", "TICKET", "RECEIPT", "SHIPMENT",
		"TRANSACTION", "BOOKING", "RECHNUNG", "RECHNUNGS", "BESTELL", "FACTURE", "COMMANDE", "FACTURA", "PEDIDO", "FATTURA", "ORDINE")
	_, owned := cutWord(words, "CUSTOMER", "CONTRACT", "POLICY", "CASE", "CRM", "RECORD", "QUOTE")
	// "For the invoice: 4111 1111 1111 1111" is a card, where "Invoice number: ..." is not.
	return compound || named && (numbered || !grouped) || owned && numbered
}

// endsSentence reports whether the marks after a label, whose last word has so many letters, part it from what follows.
func endsSentence(before []byte, letters int) bool {
	const maxAbbreviation = 3
	marks := before[max(0, len(before)-labelReach):]
	for i := len(marks) - 1; i >= 0 && !isLetter(marks[i]); i-- {
		if c := marks[i]; c == ',' || c == ';' || c == '!' || c == '.' && letters > maxAbbreviation {
			return true
		}
	}
	return false
}

// expiryFollows looks just after a number for a card's expiry date or security code.
func expiryFollows(after []byte) bool {
	const reach = 24
	after = after[:min(len(after), reach)]
	date := bytes.TrimLeft(after, " ,;|")
	return hasWord(after, "EXP ", "EXP.", "EXP:", "EXPIR", "CVV", "CVC", "VALID THRU") ||
		skipDigits(date, 0) == 2 && at(date, 2) == '/' && skipDigits(date, 3) >= 5 && at(date, skipDigits(date, 3)) != '/'
}
