package papers

import (
	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/domain/document"
)

const legalForm = `(?i:inc\.?|incorporated|corp\.?|corporation|company|co\.|l\.?l\.?c\.?|ltd\.?|limited|l\.?p\.?)`

var (
	companyLabels = sheet.NewVocabulary(map[float64]string{
		0.93: `company|entity|corporate name, name of company|corporation|entity, denomination ou raison sociale, denomination sociale, raison sociale,
			denominacion social, razon social, statutaire naam`,
		0.9:  "firma, denomination, denominacion",
		0.82: "name, naam, handelsnaam",
	})
	companyRules = []rule{
		{sheet.Pattern(`(?i:certif(?:y|ies),? that:?) (.{2,120}?),? (?i:is this day|was incorporated|is incorporated|was this day|is duly|was duly|is a registered|having by)`), 0.95},
		{sheet.Pattern(`(?i:name of (?:the|this) (?:corporation|company|limited liability company)(?: \([^)]{0,40}\))? (?:is|shall be):?) ["“]?(.{2,100}?[ ,]` + legalForm + `(?:,? ` + legalForm + `)?)(?:[ .,"”]|$)`), 0.95},
		{sheet.Pattern(`(?i:certificate of (?:incorporation|formation) of) ["“]([^"”]{2,120})["”]`), 0.93},
	}
	numberLabels = sheet.NewVocabulary(map[float64]string{
		0.95: `company|registration|registered|entity|file|filing|corporation|charter number|no|#|id, nummer der firma, registernummer,
			immatriculation au rcs numero, numero d immatriculation|identification, kvk nummer|number, cci number, hoja, hoja registral`,
		0.88: "siren, number, no, kvk",
		0.82: "nif, cif",
	})
	registerNumber = sheet.Pattern(`^(?:(?:HR[AB]|[A-Z]{1,2})[ -]?)?(?:\d{3} \d{3} \d{3}|\d{3,12})\b`)
	numberRules    = []rule{
		{sheet.Pattern(`\b(HR[AB] ?\d{1,6}(?: B\b)?)`), 0.95},
		{sheet.Pattern(`(?i:company (?:number|no\.?):?) ((?:[A-Z]{2})?\d{5,8})\b`), 0.95},
		{sheet.Pattern(`\b(\d{3} ?\d{3} ?\d{3}) R\.?C\.?S`), 0.95},
		{sheet.Pattern(`(?i:hoja):? ([A-Z]{1,2}[ -]?\d[\d.]*\d)`), 0.93},
		// Delaware prints the file number at the foot, before the code of the service.
		{sheet.Pattern(`\b(\d{7,8}) 8[13]00\b`), 0.88},
	}
	incorporationDates = sheet.NewVocabulary(map[float64]string{
		0.95: `date of incorporation|registration|formation, incorporation|registration|formation date, incorporated on, date d immatriculation,
			immatriculee le, datum akte van oprichting, datum oprichting, fecha de constitucion, tag der ersten eintragung, ersteintragung`,
		0.92: `filed, filed in this office, filing date, given at|under, companies house, given under my hand, eerste inschrijving handelsregister, inicio de operaciones,
			comienzo de operaciones, fecha de inscripcion, gesellschaftsvertrag|satzung vom`,
		0.82: "executed, signed, dated, hand this, seal this, startdatum",
		0.6:  "date, on, this",
	})
	jurisdictionRules = []rule{
		{sheet.Pattern(`(?i)(?:registrar of companies for|registered office is in) (england and wales|england/wales|scotland|northern ireland|wales)`), 0.95},
		{sheet.Pattern(`(?i)(?:state|commonwealth) of (alabama|alaska|arizona|arkansas|california|colorado|connecticut|delaware|florida|georgia|hawaii|idaho|` +
			`illinois|indiana|iowa|kansas|kentucky|louisiana|maine|maryland|massachusetts|michigan|minnesota|mississippi|missouri|montana|nebraska|nevada|` +
			`new (?:hampshire|jersey|mexico|york)|(?:north|south) (?:carolina|dakota)|ohio|oklahoma|oregon|pennsylvania|rhode island|tennessee|texas|utah|` +
			`vermont|virginia|washington|west virginia|wisconsin|wyoming)\b`), 0.93},
		{sheet.Pattern(`Amtsgerichts? (` + town + `)`), 0.92},
		{sheet.Pattern(`(?i:tribunal (?:de commerce|des activités économiques) d(?:e |['’]))(` + town + `)|R\.?C\.?S\.? (` + town + `)`), 0.92},
		{sheet.Pattern(`(?i:registro mercantil de )(` + town + `)`), 0.92},
		{sheet.Pattern(`(?i:statutaire zetel):? (?:[Gg]emeente )?((?:Den |'s-)?\p{Lu}[\pL-]+)`), 0.88},
		{sheet.Pattern(`(?i:hand at) (Dublin)`), 0.88},
		{sheet.Pattern(`(?i)\b(england and wales|scotland|northern ireland|ireland|delaware)\b`), 0.75},
	}
)

const town = `(?:Bad |Le |La |Las |Santa |San )?\p{Lu}[\pL-]+(?: (?:am|an der|de) \p{Lu}\pL+)?`

// Certificate returns the company's name and number, the date on which it was formed, and where it is registered:
// a country or a state where the certificate names one, and otherwise the town of the register or of the seat.
func Certificate(s *sheet.Sheet) document.Fields {
	fields := document.Fields{}
	pages := passages(s, openingBytes)
	opening := pages[:min(len(pages), 2)]
	sheet.Put(fields, document.FieldCompanyName, better(first(opening, companyRules...), labelled(s, companyLabels, pickCompany), firstCompany(s)))
	sheet.Put(fields, document.FieldRegistrationNumber, better(first(opening, numberRules...), labelled(s, numberLabels, pickNumber)))
	sheet.Put(fields, document.FieldDate, dateAfter(pages, incorporationDates, s))
	sheet.Put(fields, document.FieldJurisdiction, first(opening, jurisdictionRules...))
	return fields
}

func pickCompany(cell sheet.Spot) sheet.Spot {
	if names := sheet.Companies(cell); len(names) > 0 && names[0].Start == cell.Start {
		return names[0]
	}
	return pickName(cell)
}

func pickNumber(cell sheet.Spot) sheet.Spot {
	if number := registerNumber().FindString(cell.Text()); number != "" {
		return cell.Row.Spot(cell.Start, cell.Start+len(number))
	}
	return sheet.Spot{}
}

var kindsOfCompany = sheet.Phrases("private, public, liability, stock, certificate, general")

// firstCompany returns the first name that has a row to itself.
func firstCompany(s *sheet.Sheet) document.Field {
	for _, row := range s.Head(40) {
		if names := sheet.Companies(row.All()); len(names) == 1 && len(names[0].Words()) == len(row.Words) && !kindsOfCompany.In(names[0]) {
			return names[0].TextField(sheet.Spot{}, 0.8)
		}
	}
	return document.Field{}
}
