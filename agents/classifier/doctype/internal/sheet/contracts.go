package sheet

import (
	"strings"
)

var (
	contractNouns = Phrases(`agreement, contract, addendum, amendment, deed, lease, indenture, memorandum of understanding, statement of work,
		terms of engagement, contrat, convention, accord, avenant, bail, contrato, acuerdo, convenio, anexo al contrato`)
	// compoundEnds end the German and Dutch words for kinds of contract.
	compoundEnds = []string{"vertrag", "vereinbarung", "overeenkomst", "contract"}
	// talkAbout are words of a sentence or a label that mentions a contract.
	talkAbout = Phrases("this, such, how, what, why, is, are, your, ce, este, dieser, deze, no, nr, number, numero, n, date, entire, id")
)

// ContractTitle returns the heading near the top that names a kind of contract.
func (s *Sheet) ContractTitle() Spot {
	for _, row := range s.Head(40) {
		for _, cell := range row.Cells {
			if namesContract(cell) {
				return cell
			}
		}
	}
	return Spot{}
}

func namesContract(cell Spot) bool {
	words := cell.Words()
	if len(words) == 0 || len(words) > 14 || !cell.Row.Capital(words[0]) || strings.ContainsAny(cell.Text(), ":?") {
		return false
	}
	for i, word := range words {
		_, n := contractNouns.At(words[i:])
		for _, end := range compoundEnds {
			if strings.HasSuffix(word.Text, end) {
				n = 1
			}
		}
		if n == 0 {
			continue
		}
		// "Contract No. 7" is a label, where "Amendment No. 2 to Supply Agreement" is a title.
		if i > 0 || len(words) > 4 {
			cell = cell.Row.Spot(cell.Start, word.Start)
			if _, opens := talkAbout.At(words); opens > 0 {
				return false
			}
			return (i == 0 || cell.Terse()) && (cell.Row.Spot(word.Start, words[len(words)-1].End).Terse() || i == 0 && len(words) < 9)
		}
		return !talkAbout.In(cell)
	}
	return false
}
