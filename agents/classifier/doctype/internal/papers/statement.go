package papers

import (
	"slices"

	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/domain/document"
)

var (
	holderLabels = sheet.NewVocabulary(map[float64]string{
		0.94: `account holder|holders|name|owner|title, account holder name, accountholder, customer name, prepared|statement for, kontoinhaber, kontoinhaberin,
			titulaire, titulaire du compte, intitule du compte, titular, titulares, titular de la cuenta, rekeninghouder, tenaamstelling, ten name van, tnv`,
		0.85: "name, holder, inhaber, nom, nombre, naam",
	})
	notHolder = sheet.Phrases(`bank, banque, banco, sparkasse, volksbank, credit union|agricole|mutuel, caisse, caja, statement, account, kontoauszug, releve, extracto,
		afschrift, rekeningafschrift, page, branch, box, summary, service, balance, period, date, number, description, deposits, total`)
	titles     = sheet.Phrases("mr, mrs, ms, miss, dr, herr, herrn, frau, m, mme, monsieur, madame, sr, sra, dhr, mevr, mw, de heer")
	rangeLinks = sheet.Phrases("to, through, thru, until, bis, au, al, a, hasta, tot, t m")
	periodWord = sheet.Phrases("period, statement, from, zeitraum, vom, periode, du, periodo, del, desde, van")
	periodEnds = sheet.NewVocabulary(map[document.FieldName]string{
		document.FieldPeriodStart: `start date, period start|from|beginning, from date, opening|beginning|starting|previous balance, brought forward, alter kontostand|saldo,
			anfangssaldo, ancien solde, solde precedent|initial, saldo anterior|inicial, fecha inicial|desde, beginsaldo, vorig|oud saldo`,
		document.FieldPeriodEnd: `end|closing|statement date, period end|ending|ended, to date, closing|ending|new balance, carried forward, neuer kontostand|saldo,
			endsaldo, nouveau solde, solde final, saldo final, fecha final|hasta, eindsaldo, nieuw saldo`,
	})
)

// Statement returns a bank statement's holder and period.
func Statement(s *sheet.Sheet) document.Fields {
	fields := period(s.Dates())
	sheet.Put(fields, document.FieldHolder, better(labelled(s, holderLabels, pickHolder), addressee(s)))
	return fields
}

func pickHolder(cell sheet.Spot) sheet.Spot {
	if notHolder.In(cell) && len(sheet.Companies(cell)) == 0 {
		return sheet.Spot{}
	}
	return pickName(cell)
}

// addressee returns the name that heads a postal address, other than the bank's.
func addressee(s *sheet.Sheet) document.Field {
	var best document.Field
	for _, row := range s.Head(25) {
		for _, cell := range row.Cells {
			name, street := pickName(cell), cell.Below()
			words := name.Words()
			if len(words) < 2 || notHolder.In(name) || slices.ContainsFunc(words, sheet.Word.Numeric) || !street.Found() ||
				!slices.ContainsFunc(street.Words(), sheet.Word.Numeric) || len(street.Words()) < 2 || notHolder.In(street) {
				continue
			}
			confidence := 0.7
			if _, n := titles.At(words); n > 0 || len(sheet.Companies(name)) > 0 {
				confidence = 0.82
			}
			if row.Index == 0 {
				confidence = 0.5 // The letterhead is usually the bank's.
			}
			best = better(best, name.TextField(sheet.Spot{}, confidence))
		}
	}
	return best
}

// period prefers a range of dates, and otherwise takes those of the first and the last balance.
func period(dates []sheet.Date) document.Fields {
	fields := document.Fields{}
	keep := func(name document.FieldName, field document.Field) { fields[name] = better(fields[name], field) }
	for i, date := range dates {
		if label := periodEnds.Label(date.Spot); label.Found() {
			keep(label.Meaning, date.DateField(label.Spot, 0.85))
		} else if after := periodEnds.Find(date.After()); len(after) > 0 && len(date.Row.Spot(date.End, after[0].Start).Words()) <= 1 {
			keep(after[0].Meaning, date.DateField(sheet.Spot{}, 0.82))
		}
		if i == 0 || dates[i-1].Row != date.Row || dates[i-1].ISO >= date.ISO {
			continue
		}
		start, link := dates[i-1], date.Row.Spot(dates[i-1].End, date.Start)
		if dash := link.Trim("."); len(link.Words()) > 3 || !rangeLinks.In(link) && !slices.Contains([]string{"-", "–", "—"}, dash.Text()) {
			continue
		}
		confidence := 0.88
		if periodWord.In(start.Before()) || periodWord.In(start.Above()) {
			confidence = 0.95
		}
		// The start may take its year from the end, so both cite the whole range.
		start.End, date.Start = date.End, start.Start
		keep(document.FieldPeriodStart, start.DateField(sheet.Spot{}, confidence))
		keep(document.FieldPeriodEnd, date.DateField(sheet.Spot{}, confidence))
	}
	if start, end := fields[document.FieldPeriodStart], fields[document.FieldPeriodEnd]; !end.Value.IsZero() && start.Value.Text > end.Value.Text {
		start.Confidence, end.Confidence = 0.4, 0.4
		fields[document.FieldPeriodStart], fields[document.FieldPeriodEnd] = start, end
	}
	return fields
}
