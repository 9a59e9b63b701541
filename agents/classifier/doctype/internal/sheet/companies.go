package sheet

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxNameWords bounds a company's name, without its legal form.
const maxNameWords = 8

var (
	legalForms = Phrases(`ltd, limited, plc, llp, llc, lp, inc, incorporated, corp, corporation, co, company, pty, pte, pvt, dac, clg, ulc,
		bhd, berhad, sdn, gmbh, mbh, ag, kg, kgaa, ohg, ug, gbr, ek, ev, eg, se, haftungsbeschrankt, sa, sas, sasu, sarl, eurl, snc, sci,
		sl, slu, sau, bv, nv, vof, bvba, sprl, srl, spa, ab, oy, aps, na`)
	joiners = Phrases("of, de, del, la, du, des, van, der, fur, the")
	// openers start a sentence or a label, and so no name.
	openers = Phrases(`between, and, among, by, this, that, whereas, with, to, from, for, zwischen, und, entre, et, y, tussen, en,
		societe, agreement, contract, copyright, certify, certifies`)
)

// Companies returns the names in a stretch that end in a legal form, such as "Muster & Sohn GmbH & Co. KG".
func Companies(in Spot) []Spot {
	var names []Spot
	words, text := in.Words(), in.Row.Text
	for i, free := 1, 0; i < len(words); i++ {
		// After a figure, two letters are a unit: 5 KG.
		if i <= free || !legalForm(text, words[i:]) || words[i-1].Numeric() && len(words[i].Text) == 2 {
			continue
		}
		first, last := nameStart(text, words[free:i+1])+free, i
		for last+1 < len(words) && legalForm(text, words[last+1:]) && linked(text[words[last].End:words[last+1].Start], ".,&(") {
			last++
		}
		if first == i || words[first].Text == "the" && first+1 == i {
			continue
		}
		end := words[last].End
		if written := text[words[last].Start:end]; strings.HasPrefix(text[end:], ".") && (strings.Contains(written, ".") || abbreviated(words[last].Text)) ||
			strings.HasPrefix(text[end:], ")") && strings.Count(text[words[first].Start:end], "(") > strings.Count(text[words[first].Start:end], ")") {
			end++
		}
		names, i, free = append(names, in.Row.Spot(words[first].Start, end)), last, last+1
	}
	return names
}

func abbreviated(form string) bool {
	return form == "inc" || form == "corp" || form == "co" || form == "ltd" || form == "bhd"
}

// legalForm wants a capital in the form, since many are also plain words.
func legalForm(text string, words []Word) bool {
	_, n := legalForms.At(words[:1])
	written := text[words[0].Start:words[0].End]
	switch {
	case n == 0 || strings.HasPrefix(text[words[0].End:], "-"):
		return false
	case len(words[0].Text) == 2 && words[0].Text != "co" && words[0].Text != "oy":
		return strings.ToUpper(written[1:]) == written[1:]
	}
	return written != words[0].Text || written == "plc" || written == "haftungsbeschrankt"
}

// nameStart walks back from a legal form, which is the last of the words, over capitalised words.
func nameStart(text string, words []Word) int {
	form := len(words) - 1
	first := form
	for i := form - 1; i >= max(0, form-maxNameWords); i-- {
		marks := "&-'’.+()/"
		if i == form-1 {
			marks += ","
		}
		gap := text[words[i].End:words[i+1].Start]
		_, opens := openers.At(words[i:])
		if !linked(gap, marks) || opens > 0 || strings.HasPrefix(gap, ". ") && len(words[i].Text) > 4 ||
			strings.HasPrefix(gap, " -") || words[i].Numeric() && gap != "" && gap != " " {
			break
		}
		if r, _ := utf8.DecodeRuneInString(text[words[i].Start:]); !unicode.IsLower(r) || i == form-1 || !strings.Contains(gap, " ") ||
			i > 0 && !strings.Contains(text[words[i-1].End:words[i].Start], " ") {
			first = i
		} else if _, joins := joiners.At(words[i:]); joins == 0 {
			break
		}
	}
	if first == form {
		return form
	}
	for first < form-1 && words[first].Numeric() && len(words[first].Text) > 3 {
		first++
	}
	// A name in small letters must look coined, as eBay does, or be all that comes before a form such as SARL.
	name := text[words[first].Start:words[form-1].End]
	switch r, _ := utf8.DecodeRuneInString(name); {
	case !unicode.IsLower(r) || strings.ContainsFunc(name, unicode.IsUpper) || strings.Contains(name, "."):
		return first
	case form <= 3 && len(words[form].Text) <= 4 && !strings.ContainsAny(text[words[0].Start:words[form].Start], ":,;("):
		if _, opens := openers.At(words); opens == 0 {
			return 0
		}
	}
	return form
}

func linked(gap, marks string) bool {
	return len(gap) <= 4 && !strings.Contains(gap, "  ") && strings.Trim(gap, " "+marks) == ""
}
