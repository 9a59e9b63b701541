package match

import (
	"strings"
	"unicode"

	"github.com/usher-onboarding/usher/domain/names"
)

// continentalForms maps each spelling of a legal form, as words gives it without spaces, to its abbreviation. VAT
// registers put these before the name as often as after it.
var continentalForms = func() map[string]string {
	forms := map[string]string{}
	for group := range strings.SplitSeq(`ag aktiengesellschaft, gmbh gesellschaftmitbeschrankterhaftung gesmbh, kg kommanditgesellschaft,
		se, sa societeanonyme sociedadanonima sociedadeanonima spolkaakcyjna, sas societeparactionssimplifiee, sasu,
		sarl societearesponsabilitelimitee, eurl, nv naamlozevennootschap, bv beslotenvennootschap, spa societaperazioni,
		srl societaaresponsabilitalimitata, sl sociedadlimitada, slu, lda limitada, ab aktiebolag aktiebolaget, as aktieselskab,
		aps anpartsselskab, oy osakeyhtio, oyj, spzoo spolkazograniczonaodpowiedzialnoscia, sro spolsro, kft, zrt, doo, ou, sia,
		uab, dac designatedactivitycompany`, ",") {
		ways := strings.Fields(group)
		for _, way := range ways {
			forms[way] = ways[0]
		}
	}
	return forms
}()

// maxFormWords is the most words that a legal form takes, as in "G.m.b.H.".
const maxFormWords = 4

// Company is names.SameCompany, widened to umlauts that are spelled out and to continental legal forms at either end.
func Company(a, b string) bool {
	if names.SameCompany(a, b) {
		return true
	}
	for _, x := range readings(a) {
		for _, y := range readings(b) {
			if x.form == y.form && names.SameCompany(x.core, y.core) || (x.bare || y.bare) && x.core != "" && x.core == y.core {
				return true
			}
		}
	}
	return false
}

// reading is one way to split a name. It is bare if the name has no continental form.
type reading struct {
	core, form string
	bare       bool
}

func readings(name string) (all []reading) {
	for _, spelling := range spellings(name) {
		w, before := words(strings.ReplaceAll(spelling, "&", " and ")), len(all)
		for n := min(maxFormWords, len(w)-1); n > 0 && len(all) == before; n-- {
			if form := continentalForms[strings.Join(w[len(w)-n:], "")]; form != "" {
				all = append(all, reading{core: strings.Join(w[:len(w)-n], " "), form: form})
			}
		}
		// "AB Sample Ltd" is not "Sample Ltd": a form comes first only in a name that ends in none.
		if len(all) == before {
			all = append(all, reading{core: strings.Join(w, " "), bare: true})
			for n := min(maxFormWords, len(w)-1); n > 0 && !endsInForm(w); n-- {
				if form := continentalForms[strings.Join(w[:n], "")]; form != "" {
					all = append(all, reading{core: strings.Join(w[n:], " "), form: form})
				}
			}
		}
	}
	return all
}

// endsInForm reports whether the last word is one that names.SameCompany would overlook.
func endsInForm(w []string) bool {
	return names.SameCompany(strings.Join(w, " "), strings.Join(w[:len(w)-1], " "))
}

// Number reports whether two registration numbers are the same but for punctuation and leading zeros. Outside GB,
// where a prefix names another register, one of them may leave out letters, as in "HRB 123" and "123".
func Number(a, b, country string) bool {
	lettersA, digitsA := splitNumber(a)
	lettersB, digitsB := splitNumber(b)
	return digitsA == digitsB &&
		(lettersA == lettersB || country != "GB" && digitsA != "" && (strings.Contains(lettersA, lettersB) || strings.Contains(lettersB, lettersA)))
}

func splitNumber(number string) (letters, digits string) {
	only := func(keep func(rune) bool) string {
		return strings.Join(strings.FieldsFunc(strings.ToUpper(number), func(r rune) bool { return !keep(r) }), "")
	}
	return only(unicode.IsLetter), strings.TrimLeft(only(unicode.IsDigit), "0")
}
