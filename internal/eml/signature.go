package eml

import (
	"cmp"
	"slices"
	"strings"
)

// signatureLines is how far a signature is read.
const signatureLines = 25

var (
	closing = pattern(`(?i)^(--|((with )?(best|kind|kindest|warm|warmest|many) )?(regards|wishes|thanks)|thanks (and|&) regards|thank you|best|cheers|all the best|` +
		`(yours )?(sincerely|faithfully|truly)( yours)?|(mit )?(freundliche|beste|viele|herzliche|liebe)n? grü(ß|ss)en?|mfg|(bien )?cordialement|bien à vous|` +
		`(sincères|meilleures) salutations|(un )?(cordial )?saludos?( cordiales)?|atentamente|(cordiali|distinti) saluti|(met )?vriendelijke groet(en)?|atenciosamente|` +
		`(com os )?(melhores )?cumprimentos|pozdrawiam|z poważaniem|med (vänliga hälsningar|vänlig hälsning|venlig hilsen|vennlig hilsen)|с уважением)[,.! ]*$`)

	legalForm = `(?:(?i:ltd|plc|llp|llc|inc|corp|gmbh(?: (?:&|und) co\.? kg)?|sarl|s\.r\.l|sp\. z o\.o|s\.p\.a|pty\.? ltd)\.?|Limited|LIMITED|Incorporated|Corporation|` +
		`UG \(haftungsbeschränkt\)|AG|KG|OHG|SE|SAS|SASU|EURL|SA|SL|SRL|Srl|SpA|BV|NV|AB|AS|ASA|ApS|A/S|Oyj?|Ltda\.?|Lda\.?|` +
		`S\.A\.S\.?|S\.à r\.l\.|S\.A\.R\.L\.?|S\.[AL]\.?(?:U\.?)?|[BN]\.V\.?|s\.r\.o\.|e\.[KV]\.)`
	// companyLine is a name that ends in a legal form: capitals and digits, with the small words that names have.
	companyLine = pattern(`^([\pL\pN][\pL\pN&'’.+-]*(?: (?:[\p{Lu}\pN(][\pL\pN&'’.+()-]*|&|\+|and|of|the|und|et|de|du|la|van|y|e)){0,7},? ` + legalForm + `)(?:$|[,;]| \(| [-–] | is (?:a company|registered))`)
	// titleLead is what stands before the company in "Director, Sample Ltd" and "CEO at Sample Ltd".
	titleLead  = pattern(`, | (?:at|@|bei|chez|en|presso|bij|[-–/]) |^(?:©|\(c\)) ?(?:\d{4} )?|(?i:on behalf of )`)
	personLine = pattern(`^\p{Lu}[\pL'’.-]*(?: (?:van|von|de|der|den|da|di|la|\p{Lu}[\pL'’.-]*)){0,3} \p{Lu}[\pL'’-]+$`)
	teamLine   = pattern(`(?i)\b(team|the|support|sales|department|director|manager|officer|office)\b`)
	phoneLine  = pattern(`^(?:(?i:tel|tél|phone|mob(?:ile?)?|[tm])\.? )?(\+\d[\d ()./-]{6,22}\d)$`)
	siteLine   = pattern(`(?i)^((?:https?://)?www\.[\w.-]+\.[a-z]{2,}|https?://[\w.-]+\.[a-z]{2,})/?$`)
	socialSite = pattern(`(?i)linkedin|twitter|facebook|instagram|youtube|xing\.|[/.]x\.com|calendly|avast|avg\.com`)

	registeredIn = pattern(`(?i)\bregistered in (england|wales|scotland|northern ireland|the uk|the united kingdom)\b`)
	numberIn     = pattern(`(?i)\b(?:(?:company|registration|registered)(?: registration)? (?:no|number)|(?:england|wales|scotland|northern ireland),? \(?(?:(?:with|under) )?(?:no|number))\.?:? ?((?:[A-Z]{2})?\d{6,8})\b`)
	germanNumber = pattern(`\b(HR[AB] ?\d{2,6}(?: B)?)\b`)
	vatIn        = pattern(`\b(?i:vat|ust|tva|btw|iva)\b[^\d\n]{0,30}?\b([A-Z]{2} ?[A-Z]?\d[\d ]{5,13}[\dA-Z]{1,3})\b`)
)

// signature returns the lines after the last closing words, or else the last paragraph of several.
func signature(lines []string) []string {
	start := -1
	for i, line := range lines {
		// Closing words are often followed by a name, and then by "--".
		if closing().MatchString(strings.TrimSpace(line)) && (start < 0 || i > start+3) {
			start = i
		}
	}
	if start < 0 {
		for len(lines) > 0 && lines[len(lines)-1] == "" {
			lines = lines[:len(lines)-1]
		}
		for i, line := range lines {
			if line == "" && len(lines)-i > 2 {
				start = i
			}
		}
	}
	if start < 0 {
		return nil
	}
	return lines[start+1 : min(len(lines), start+1+signatureLines)]
}

// signedValues reads the lines of a signature that have no label.
func signedValues(lines []string) map[field]string {
	values := map[field]string{}
	set := func(f field, value string) { values[f] = cmp.Or(values[f], value) }
	first := true
	for _, line := range lines {
		line = clip(line, 500)
		for _, piece := range cells().Split(strings.ReplaceAll(line, "\t", " | "), -1) {
			if piece = cleanValue(piece); piece == "" || closing().MatchString(piece) {
				continue
			}
			company := signedCompany(piece)
			set(companyName, company)
			if first && company == "" && personLine().MatchString(piece) && !teamLine().MatchString(piece) {
				set(contactName, piece)
			}
			first = false
			set(phone, group(phoneLine(), piece))
			if !socialSite().MatchString(piece) {
				set(website, group(siteLine(), piece))
			}
		}
		if registeredIn().MatchString(line) {
			set(country, "GB")
		}
		if !strings.Contains(strings.ToLower(line), "vat reg") {
			set(registrationNumber, cmp.Or(group(numberIn(), line), group(germanNumber(), line)))
		} else if at := numberIn().FindStringSubmatchIndex(line); at != nil && !strings.HasSuffix(strings.ToLower(line[:at[0]]), "vat ") {
			set(registrationNumber, line[at[2]:at[3]])
		}
		set(vatNumber, group(vatIn(), line))
	}
	return values
}

// signedCompany prefers the shortest reading, which leaves a job title out.
func signedCompany(piece string) string {
	for _, lead := range slices.Backward(titleLead().FindAllStringIndex(piece, -1)) {
		if name := group(companyLine(), piece[lead[1]:]); name != "" {
			return name
		}
	}
	return group(companyLine(), piece)
}
