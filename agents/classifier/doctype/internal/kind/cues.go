package kind

import (
	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
)

// place is where a cue has to stand to count.
type place int

const (
	anywhere place = iota
	// label is outside running text, or right before a colon or a figure.
	label
	// opening is at the start of a short cell.
	opening
	// title is a cell near the top that holds little else.
	title
)

// cue is one sign of a kind of document. It counts once, however often and in whatever language it appears.
type cue struct {
	points  float64
	place   place
	phrases string
}

// profile is the signs of one kind.
type profile struct {
	cues       []cue
	vocabulary sheet.Vocabulary[int]
}

func newProfile(cues ...cue) profile {
	phrases := map[int]string{}
	for i, c := range cues {
		phrases[i] = c.phrases
	}
	return profile{cues, sheet.NewVocabulary(phrases)}
}

// bills holds what invoices and receipts share.
var bills = newProfile(
	cue{2, label, `total, grandtotal, totaal, summe, gesamt, gesamtbetrag, rechnungsbetrag, endbetrag, gesamtsumme, totaalbedrag, factuurbedrag, ttc, jumlah,
		bruttosumme, bruttobetrag`},
	cue{1.5, label, "subtotal, nettotal, sub total, zwischensumme, netto, nettobetrag, sous total, ht, base imponible, subtotaal, net amount"},
	cue{1.5, label, "vat, gst, tax, mwst, ust, umsatzsteuer, mehrwertsteuer, tva, iva, btw"},
	cue{1, label, "qty, quantity, menge, anzahl, quantite, qte, cantidad, aantal"},
	cue{1, label, "price, rate, preis, einzelpreis, prix, precio, prijs, amount, betrag, montant, importe, bedrag"},
	cue{0.5, label, "item, items, description, artikel, bezeichnung, beschreibung, designation, concepto, descripcion, omschrijving"},
	cue{-7, title, `quote, quotation, estimate, purchase order, order confirmation|form, delivery note, packing slip|list, price list, payslip, angebot,
		kostenvoranschlag, auftragsbestatigung, lieferschein, preisliste, gehaltsabrechnung, devis, bon de commande|livraison, bulletin de paie|salaire,
		presupuesto, albaran, nomina, offerte, pakbon, orderbevestiging, loonstrook, balance sheet, income statement, annual report, budget`},
)

var invoices = newProfile(
	cue{4, title, `invoice, tax|commercial|vat|sales|retail|final|proforma invoice, credit|debit note|memo, rechnung, ihre rechnung, your invoice|bill, handelsrechnung,
		teilrechnung, schlussrechnung, abschlagsrechnung, korrekturrechnung, rechnungskorrektur, rechnungs korrektur, stornorechnung, sammelrechnung, honorarrechnung, gutschrift, facture, votre facture, avoir,
		factura, factuur, uw factuur, creditnota, creditfactuur`},
	cue{3, label, `invoice|inv no|number|nr|#|id, rechnungsnummer, rechnungsnr, rechnung|rechnungs nr|nummer, facture|factura n|no|numero,
		n|no|numero facture|factura, n|no|numero de facture|factura, factuurnummer, factuurnr, factuur nr|nummer`},
	cue{2, label, "invoice date, rechnungsdatum, date de facture|facturation, date facture, fecha de factura, fecha factura, factuurdatum, factuur datum"},
	cue{2, anywhere, `due date, date due, payment terms|due, balance|amount due, zahlbar, zahlungsziel, zahlungsbedingungen, fallig, falligkeit, echeance,
		conditions de paiement|reglement, net a payer, vencimiento, vervaldatum, betalingstermijn,
		over te maken, uberweisen, payable within`},
	cue{1.5, label, `bill|billed|invoice|ship to, billing|shipping address, rechnungsadresse, rechnungsanschrift, kundennummer, kunden nr, adresse de facturation,
		code client, facturar a, factuuradres, klantnummer, debiteurnummer`},
	cue{1, label, "beleg|document nr|no|number|datum|date, belegnummer, belegdatum, leistungsdatum, ust id|idnr, vat no|number|id|reg, siret, cif, kvk"},
	cue{1, label, "iban, bic, swift, sort code, remit, bankverbindung"},
)

var receipts = newProfile(
	cue{4, title, `receipt, sales|payment|official|cash|your|tax receipt, cash bill|sale|sales, guest check, simplified tax invoice, quittung, kassenbon, kassenbeleg,
		kassenzettel, kundenbeleg, zahlungsbeleg, ticket de caisse, recu, recibo, ticket, factura simplificada, kassabon, kassaticket, kwitantie, betaalbewijs`},
	cue{2, label, "receipt|rcpt|bon|ticket|slip no|number|nr|#|n, bonnummer, bonnr"},
	cue{2, label, "cash, tendered, tender, tunai, bar, gegeben, especes, efectivo, entregado, contant"},
	cue{2.5, label, "change, baki, ruckgeld, wechselgeld, rendu, cambio, wisselgeld"},
	cue{2.5, label, `cashier, server, waiter, till, counter, terminal, operator, served by, salesperson, kasse, kassierer, bediener, bediente, tse, caisse, caissier,
		caja, cajero, atendido, kassa, kassier`},
	cue{1.5, label, "rounding, rounded, round, afronding"},
	cue{2, anywhere, `come again, for shopping|visiting|dining, returnable, refundable, goods sold, ihren einkauf|besuch, votre visite, a bientot, su visita|compra,
		tot ziens, uw bezoek`},
	cue{1, label, "table, dine in, take away, takeaway, pax, tisch, mesa, tafel, pump"},
	cue{1, label, "visa, mastercard, contactless, auth, approval code, girocard, kartenzahlung, carte bancaire, tarjeta, pinnen"},
	cue{1, label, "amount paid, date paid, paid on|by, payment received, betrag erhalten"},
)

var statements = newProfile(
	cue{4, title, `bank|account|checking|savings|card|your|monthly statement, your account|bank|consolidated|combined statement, statement of account|accounts, current|checking|savings|business|bank account statement,
		credit card statement, kontoauszug, releve de compte|comptes, releve bancaire, extrait de compte, extracto, extracto de cuenta, estado de cuenta,
		rekeningafschrift, afschrift, bankafschrift, rekeninguittreksel`},
	cue{2.5, label, `opening|beginning|starting|previous|start balance, brought forward, balance forward, alter kontostand|saldo, anfangssaldo, ancien solde,
		solde precedent|initial, saldo anterior|inicial, beginsaldo, vorig|oud saldo`},
	cue{2.5, label, `closing|ending|new|end balance, carried forward, neuer kontostand|saldo, endsaldo, nouveau solde, solde final, saldo final|actual, eindsaldo,
		nieuw saldo`},
	cue{1.5, label, "statement period|date|number|no, auszug, auszugsnummer, releve n, afschriftnummer, volgnummer, account summary|activity"},
	cue{1.5, label, "withdrawals, withdrawal, debits, debit, paid|money out, soll, lastschrift, belastung, prelevement, cargos, cargo, debe, af"},
	cue{1.5, label, "deposits, deposit, credits, credit, paid|money in, haben, gutschrift, abonos, abono, haber, bij"},
	cue{1, label, "balance, saldo, kontostand, solde"},
	cue{1, label, "value date, wertstellung, valuta, buchungstag, valeur, fecha valor, rentedatum, boekdatum, transactions, movimientos"},
	cue{1, label, "account number|no|holder|name, sort code, iban, kontonummer, kontoinhaber, titulaire, titular, rekeningnummer, rekeninghouder"},
)

var identities = newProfile(
	cue{3, title, `passport, passport card, identity|identification|id card, national identity card, driving|driver licence|license, driver s license|licence,
		residence permit|card, visa, reisepass, personalausweis, aufenthaltstitel, fuhrerschein, passeport, carte nationale d identite, carte d identite,
		titre de sejour, permis de conduire, pasaporte, documento nacional de identidad, permiso de conduccion|residencia, paspoort, identiteitskaart,
		rijbewijs, verblijfstitel`},
	cue{1, label, "surname, nom, apellidos, apellido, naam, geburtsname, ln"},
	cue{1.5, label, "given name|names, vornamen, prenoms, voornamen, fn"},
	cue{1, label, "nationality, staatsangehorigkeit, nationalite, nacionalidad, nationaliteit"},
	cue{1, label, "date of birth, dob, geburtstag, geburtsdatum, date de naissance, fecha de nacimiento, geboortedatum"},
	cue{1, label, "place of birth, geburtsort, lieu de naissance, lugar de nacimiento, geboorteplaats"},
	cue{1.5, label, "date of expiry|expiration, expiry, exp, gultig bis, date d expiration, validez, caducidad, geldig tot"},
	cue{1, label, "authority, behorde, autorite, autoridad, instantie"},
	cue{0.5, label, "sex, sexe, sexo, geslacht"},
	cue{-5, label, `application, applicant, form, email, e mail, curriculum vitae, antrag, antragsteller, formular, lebenslauf, demande, formulaire, solicitud,
		formulario, aanvraag, formulier`},
)

var certificates = newProfile(
	cue{5, title, `certificate of incorporation|formation|registration|organization, articles of incorporation|organization, restated certificate of incorporation,
		amended and restated certificate|articles of incorporation, certificate of incorporation of a private|public limited company,
		certificate of incorporation on change of name, certificate of good standing, handelsregisterauszug, handelsregister a|b des amtsgerichts, handelsregister a|b,
		extrait kbis, kbis, extrait d immatriculation, extrait d immatriculation principale au registre du commerce et des societes, registro mercantil,
		nota simple, nota simple informativa|mercantil, informacion general mercantil, uittreksel handelsregister, uittreksel handelsregister kamer van koophandel,
		kvk uittreksel, business register extract`},
	cue{2, anywhere, `hereby certify|certifies, this is to certify, wiedergabe des aktuellen registerinhalts, aktueller|chronologischer ausdruck|abdruck,
		identification de la personne morale, registrador mercantil, uittreksel is vervaardigd`},
	cue{2, anywhere, `this day incorporated, was|is|duly incorporated under|on, the name of the|this corporation|company is, nummer der firma, tag der letzten eintragung,
		date d immatriculation, datos registrales, datum akte van oprichting, eerste inschrijving handelsregister`},
	cue{1.5, anywhere, "registrar of companies, secretary of state, division of corporations, greffe du tribunal, greffier, kamer van koophandel"},
	cue{1, anywhere, "companies act, general corporation law, business corporation act, vertretungsregelung, forme juridique, objeto social, rechtsvorm, rechtsform"},
	cue{1, anywhere, "registered office|agent, sitz niederlassung, adresse du siege, domicilio social, statutaire zetel"},
	cue{1, anywhere, "incorporator, limited by shares|guarantee, gegenstand des unternehmens, denomination, denominacion, statutaire naam"},
)

var contracts = newProfile(
	cue{2, anywhere, `this|the present agreement|contract|amendment|addendum|deed|lease, dieser|dieses|diesem|diesen vertrag|vertrages|vertrags|vereinbarung,
		present contrat|accord|avenant, presente convention, presente|este contrato|acuerdo, deze overeenkomst, dit contract`},
	cue{2, anywhere, `by and between|among, is made between|on|as|and|this, entered into as|on|by|between|this, folgender|folgenden vertrag, folgende vereinbarung,
		entre les soussignes|soussignees, d une part, reunidos, de una parte, ondergetekenden`},
	cue{2, anywhere, `agree|agreed|agrees as follows, hereby agree|agrees, it is agreed, now therefore, vereinbaren, wird folgendes vereinbart, ete convenu|arrete,
		conviennent, acuerdan, clausulas, estipulaciones, overeengekomen, komen overeen`},
	cue{1.5, anywhere, "hereinafter, hereto, hereunder, hereof, nachfolgend, nachstehend, im folgenden, ci apres, en adelante, hierna"},
	cue{1.5, anywhere, `the|both parties, either|each|neither party, die parteien, vertragsparteien, vertragspartner, les parties, las|ambas partes, partijen`},
	cue{1.5, anywhere, `governed by, governing|applicable law, anwendbares recht, gerichtsstand, droit applicable, regi par, ley|legislacion aplicable, se regira,
		toepasselijk recht, recht van toepassing`},
	cue{2, anywhere, `in witness whereof, witnesseth, signed for and on behalf, duly authorized|authorised, salvatorische klausel, schriftform, deux exemplaires,
		lu et approuve, prueba de conformidad, por duplicado, in tweevoud`},
	cue{1, anywhere, "recitals, praambel, preambule, exponen, overwegende, in aanmerking nemende, undersigned, effective date"},
	cue{1, anywhere, "shall, verpflichtet sich, s engage, se obliga|compromete, verplicht zich"},
	cue{1, anywhere, "termination, terminate, kundigung, resiliation, resolucion del contrato, opzegging"},
)

var letters = newProfile(
	cue{3.5, opening, `dear, to whom it may concern, sehr geehrte|geehrter, liebe, lieber, madame, monsieur, messieurs, cher, chere, estimado, estimada, estimados,
		muy senor|senores, querido, querida, geachte, beste`},
	cue{3.5, opening, `sincerely, yours sincerely|faithfully|truly, very truly yours, kind|best|warm regards, regards, best wishes, respectfully, mit freundlichen|besten grussen,
		mit freundlichem gruss, freundliche|viele|herzliche|beste grusse, hochachtungsvoll, cordialement, bien cordialement, atentamente, cordialmente,
		un saludo, un cordial saludo, saludos cordiales, met vriendelijke groet|groeten, hoogachtend`},
	cue{3.5, anywhere, "veuillez agreer, prie|prions d agreer, salutations distinguees, saluda atentamente"},
	cue{1, opening, "re, subject, our|your ref, betreff, ihr zeichen, objet, asunto, betreft, onderwerp, enclosure, enclosures, anlage, bijlage"},
	cue{1, anywhere, "i|we am|are writing, your letter, ihr schreiben, votre courrier|lettre, su carta, uw brief"},
)

var articles = newProfile(
	cue{2, opening, "abstract, zusammenfassung, resume, resumen, samenvatting, keywords, index terms"},
	cue{1, label, "introduction, einleitung, introduccion, inleiding, related work"},
	cue{1, label, "references, bibliography, literatur, literaturverzeichnis, bibliographie, referencias, literatuur"},
	cue{1.5, anywhere, "et al, doi, arxiv, issn, proceedings of"},
	cue{1.5, anywhere, "this paper|article|study|guide|post, dieser|diesem artikel|beitrag, cet article, este articulo, dit artikel"},
	cue{1, anywhere, "said, says, told, sagte, sagt, a declare, dijo, afirmo, zei, zegt, aldus"},
	cue{1, anywhere, "how to, what is|are, for example|instance, zum beispiel, was ist, par exemple, por ejemplo, bijvoorbeeld, wat is"},
	cue{-3, anywhere, "lorem ipsum, dolor sit amet"},
	cue{-2, title, "table of contents, user manual|guide, manual, handbook, curriculum vitae, minutes, agenda, bedienungsanleitung, mode d emploi, handleiding"},
)
