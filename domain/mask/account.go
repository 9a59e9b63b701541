package mask

// maxAccount leaves room for a routing number and an account number together.
const maxAccount = 26

// appendAccount hides a run that its label calls a bank's or an account's number. Such numbers have no check
// digit in common, so the label is all there is to go by. A bare "account" counts only where banking is spoken of.
func (r run) appendAccount(spans []span, banking bool) []span {
	if r.digits < minDigits || r.inIdentifier() {
		return spans
	}
	var space labelSpace
	words := space.read(r.before)
	words, _ = cutWord(words, "IS", "IST", "GBP", "EUR", "USD")
	words, numbered := cutWord(words, "NUMBER", "NO", "NR", "NUM", "NUMMER", "N")
	rest, account := cutWord(words, "ACCOUNT", "ACCT", "ACC", "A C", "KONTO", "KTO", "COMPTE", "CUENTA", "CONTA", "CONTO", "REKENING")
	_, spelledOut := cutWord(rest, "RO DE", "MERO DE", "NUMERO DE", "MERO DA", "NUMERO DI", "N DE", "NO DE") // accents are folded away
	_, ofBank := cutWord(rest, "BANK", "CHECKING", "CURRENT", "SAVINGS")
	_, ofSupplier := cutWord(rest, "CUSTOMER", "CLIENT", "CRM", "AWS", "USER", "VAT", "TAX")
	_, bankCode := cutWord(words, "SORT CODE", "SORTCODE", "ROUTING", "ROUTING TRANSIT", "ABA", "RTN", "BSB", "BLZ", "KONTONUMMER",
		"KONTONR", "BANKKONTO", "BANKLEITZAHL", "BANKGIRO", "REKENINGNUMMER", "BANKREKENING", "RIB", "CLABE", "IBAN", "BBAN", "BANK DETAILS",
		"COMPTE BANCAIRE", "CUENTA BANCARIA", "CONTO CORRENTE", "CONTA CORRENTE", "ACCOUNTNUMBER")
	if ours := account && (ofBank || !ofSupplier && (numbered || spelledOut || banking)); !ours && !bankCode {
		return spans
	}
	end, digits := 0, 0
	for i := r.from; ; {
		g := readGroup(r.text, i)
		if digits+g.end-i > maxAccount {
			break
		}
		end, digits = g.end, digits+g.end-i
		if g.separator == 0 {
			break
		}
		i = g.next
	}
	if digits < minDigits {
		return spans
	}
	// A table has its labels in one line, and the bank's code beside the account's number in the next.
	const maxBankCode = 9
	if next := skipColumnGap(r.text, end); banking && digits <= maxBankCode && skipDigits(r.text, next)-next >= minDigits {
		end = skipDigits(r.text, next)
	}
	return append(spans, newSpan("account", r.text, r.from, end))
}

// appendSecurityCode hides the whole of a card's code, which is too short to keep a tail.
func (r run) appendSecurityCode(spans []span) []span {
	end := skipDigits(r.text, r.from)
	if n := end - r.from; n != 3 && n != 4 || r.inIdentifier() {
		return spans
	}
	var space labelSpace
	words, _ := cutWord(space.read(r.before), "IS", "CODE", "NUMBER", "NO")
	if _, labelled := cutWord(words, "CVV", "CVC", "CARD SECURITY"); !labelled {
		return spans
	}
	return append(spans, span{from: r.from, to: end, kind: "code"})
}

// inIdentifier reports whether the run stands amid capitals and digits, as in a random id, where a label is mere chance.
func (r run) inIdentifier() bool {
	capital := func(c byte) bool { return isLetter(c) && !isLower(c) }
	from := len(r.before)
	for from > 0 && len(r.before)-from < labelReach && capital(r.before[from-1]) {
		from--
	}
	if from == len(r.before) || !isDigit(at(r.before, from-1)) || !capital(at(r.text, skipDigits(r.text, r.from))) {
		return false
	}
	digits := from
	for digits > 0 && from-digits < minDigits && isDigit(r.before[digits-1]) {
		digits--
	}
	return from-digits < minDigits // a longer number before the label may be the card's
}
