package eml

import (
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// field is something that a line can be labelled as.
type field int

const (
	companyName field = iota + 1
	country
	region
	registrationNumber
	vatNumber
	lei
	website
	postalAddress
	contactName
	firstName
	lastName
	email
	phone
	timeZone
	owners
	users
)

// labels holds each field's labels, folded. The languages are English, German, French, Spanish, Italian, Dutch,
// Portuguese, Polish and the Scandinavian ones, and for the commonest fields Russian, Japanese and Chinese.
var labels = sync.OnceValue(func() map[string]field {
	all := map[string]field{}
	for f, list := range map[field]string{
		companyName: "company, company name, name of company, business, business name, organisation, organization, organisation name, organization name, legal name, " +
			"legal entity, registered name, firm, firma, firmenname, unternehmen, unternehmensname, société, nom de la société, entreprise, nom de l'entreprise, " +
			"raison sociale, dénomination sociale, empresa, nombre de la empresa, razón social, compañía, azienda, società, ragione sociale, bedrijf, bedrijfsnaam, " +
			"nome da empresa, razão social, nazwa firmy, företag, företagsnamn, virksomhed, firmanavn, компания, организация, 会社名, 社名, 公司, 公司名称",
		country: "country, company country, country of registration, country of incorporation, jurisdiction, land, pays, país, paese, nazione, kraj, страна, 国, 国家",
		region:  "state of incorporation, state of registration, state, province, bundesland",
		registrationNumber: "registration number, registration no, registration, reg no, reg number, company number, company no, company registration number, " +
			"company registration no, company registration, company reg no, registered number, registered no, companies house number, crn, handelsregisternummer, " +
			"handelsregister, registernummer, siren, numéro siren, numéro d'immatriculation, número de registro, numero di registrazione, kvk, kvk nummer, krs, " +
			"organisationsnummer, organisasjonsnummer, org nr, cvr, cvr nr, 法人番号",
		vatNumber: "vat, vat number, vat no, vat id, vat reg no, vat registration number, vat registration no, ust idnr, ust id, ust id nr, umsatzsteuer id, uid nummer, tva, " +
			"n° tva, n° de tva, numéro de tva, tva intracommunautaire, nif iva, número de iva, partita iva, p iva, btw, btw nummer, btw id, momsregistreringsnummer",
		lei:           "lei, lei code, lei number, legal entity identifier",
		website:       "website, web, company website, url, homepage, webseite, internet, site web, site internet, site, sitio web, página web, sito web, sito, strona www",
		postalAddress: "address, company address, registered address, registered office, adresse, anschrift, siège social, dirección, indirizzo, sede legale, adres, endereço, morada, adress, адрес, 住所, 地址",
		contactName: "name, full name, contact, contact name, contact person, ansprechpartner, ansprechpartnerin, kontakt, kontaktperson, nom, nom complet, nombre, contacto, " +
			"persona de contacto, nome, referente, naam, contactpersoon, imię i nazwisko, namn, navn, контактное лицо, 氏名, お名前, 担当者, 姓名, 联系人",
		firstName: "first name, given name, vorname, prénom, voornaam, imię, förnamn",
		lastName:  "last name, surname, family name, nachname, nom de famille, apellido, apellidos, cognome, achternaam, sobrenome, nazwisko, efternamn",
		email: "email, email address, contact email, work email, business email, mail, e mail adresse, adresse e mail, courriel, correo, correo electrónico, e mailadres, " +
			"e post, почта, メール, メールアドレス, 邮箱",
		phone: "phone, phone number, contact phone, telephone, telephone number, tel, t, m, mobile, mob, cell, direct, telefon, telefonnummer, mobil, portable, teléfono, móvil, " +
			"cellulare, telefoon, telefoonnummer, telefone, телефон, 電話, 電話番号, 电话",
		timeZone: "time zone, zeitzone, fuseau horaire, zona horaria, fuso orario, tijdzone",
		owners:   "owner, owners, beneficial owner, beneficial owners, ubo, wirtschaftlich berechtigter, bénéficiaire effectif, titular real, titolare effettivo",
		users:    "user, users, benutzer, nutzer, utilisateurs, usuarios, utenti, gebruikers",
	} {
		for label := range strings.SplitSeq(list, ", ") {
			all[fold(label)] = f
		}
	}
	return all
})

// fold keeps only letters and digits, in lower case and without accents.
func fold(label string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(label))
}

var (
	// labelLead is a bullet, a number in a list, or a form's "Your".
	labelLead = pattern(`(?i)^[\s*_•·–-]*(\d{1,2}[.)]\s+)?((your|our|ihre?|votre)\s+)?`)
	labelNote = pattern(`\(.*\)`)
	separator = pattern(`[:：=\t]| [-–] `)
	noValue   = pattern(`(?i)^(n/?a|none|tb[acd]|unknown|not applicable|keine?|[^\pL\pN]*)$`)
	// link is what a mail program puts after the text of a link.
	link = pattern(`(?i)\s*<(mailto:|tel:|https?://)[^<>]*>`)
)

// labelled returns the field that a line names, or 0, and the rest of the line. separated is false for a label alone.
func labelled(line string) (f field, value string, separated bool) {
	const longestLabel = 60
	label := labelLead().ReplaceAllString(line, "")
	if at := separator().FindStringIndex(label); at != nil {
		label, value, separated = label[:at[0]], label[at[1]:], true
	}
	if len(label) > longestLabel {
		return 0, "", false
	}
	return labels()[fold(labelNote().ReplaceAllString(label, ""))], cleanValue(value), separated
}

func cleanValue(value string) string {
	if shown := link().ReplaceAllString(value, ""); strings.TrimSpace(shown) != "" {
		value = shown
	}
	return strings.Trim(oneLine(value), "*_:, ")
}

var cells = pattern(` [|•·] `)

// labelledValues returns the values of each field, in order. A value stands after its label, or on the lines below.
func labelledValues(lines []string) map[field][]string {
	var pieces []string
	for _, line := range lines {
		pieces = append(pieces, cells().Split(line, -1)...)
	}
	values := map[field][]string{}
	for i, piece := range pieces {
		f, value, separated := labelled(piece)
		if f == 0 || !separated && !strings.HasPrefix(piece, "*") {
			continue
		}
		found := []string{value}
		if value == "" {
			found = below(pieces[i+1:], f == postalAddress || f == owners || f == users)
		}
		for _, value := range found {
			if !noValue().MatchString(value) {
				values[f] = append(values[f], value)
			}
		}
	}
	return values
}

// below returns the line or the lines under a label, up to the next label or gap.
func below(lines []string, many bool) (found []string) {
	for _, line := range lines {
		if f, _, _ := labelled(line); f != 0 || line == "" || strings.Contains(line, ": ") || strings.HasSuffix(line, ":") || len(found) == 1 && !many {
			break
		}
		found = append(found, cleanValue(strings.TrimLeft(line, " \t•·–-")))
	}
	return found
}
