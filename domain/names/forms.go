package names

import "strings"

// family groups the legal forms that translate one another.
type family uint8

const (
	noForm family = iota
	anyForm
	private
	public
	partnership
)

// maxFamilyWords is the most words that a spelling in families takes.
const maxFamilyWords = 7

var families = func() map[string]family {
	all := map[string]family{}
	for f, spellings := range map[family]string{
		anyForm: `co, company, cie, cia, compania, compagnie, kompaniya, corp, corporation, inc, incorporated, pt, cv, de cv, kk, kabushiki kaisha,
			fze, fzc, fzco, fz, dmcc, sirketi, sti, gongsi, ltd, limited, cyf, cyfyngedig, you xian gong si, gu fen you xian gong si, cic`,
		private: `llc, limited liability company, limited liability, pty, proprietary, pte, pvt, private limited, gmbh, mbh, ug,
			gesellschaft mit beschrankter haftung, gesellschaft mit beschraenkter haftung, sarl, societe a responsabilite limitee, eurl, sas,
			srl, societa a responsabilita limitata, societatea cu raspundere limitata, societate cu raspundere limitata, sl, slu, sociedad limitada,
			sociedad de responsabilidad limitada, s de rl, ltda, limitada, lda, bv, besloten vennootschap, bvba, sprl, aps, oy, osakeyhtio, ou, sia, uab,
			kft, sro, spol sro, doo, ood, eood, sp z oo, spolka z ograniczona odpowiedzialnoscia, sdn bhd, sendirian berhad, wll, ooo, tov, too,
			obshchestvo s ogranichennoi otvetstvennostiu, tovarystvo z obmezhenoiu vidpovidalnistiu`,
		public: `plc, public limited company, ag, aktiengesellschaft, se, societas europaea, sa, societe anonyme, sociedad anonima, sociedade anonima,
			sab, sac, sal, spa, societa per azioni, nv, naamloze vennootschap, ab, aktiebolag, publ, as, asa, aktieselskab, aksjeselskap, anonim sirketi,
			oyj, zrt, nyrt, spolka akcyjna, bhd, berhad, tbk, jsc, ojsc, cjsc, pjsc, joint stock company, open joint stock company,
			closed joint stock company, public joint stock company, private joint stock company, ao, oao, zao, pao, aktsionernoe obshchestvo,
			otkrytoe aktsionernoe obshchestvo, zakrytoe aktsionernoe obshchestvo, publichnoe aktsionernoe obshchestvo`,
		partnership: `lp, llp, limited partnership, limited liability partnership, kg, kgaa, kommanditgesellschaft, ohg, snc, vof`,
	} {
		for spelling := range strings.SplitSeq(spellings, ",") {
			all[strings.Join(strings.Fields(spelling), "")] = f
		}
	}
	return all
}()

// longForms are those that are still known when misspelt or otherwise transliterated, by their sounds.
var longForms = func() map[string]family {
	long := map[string]family{}
	for spelling, f := range families {
		if len(spelling) >= longForm {
			long[soundOf(spelling)] = f
		}
	}
	return long
}()

const longForm = 17

// leadingForms are the short forms that may stand before a name. Others are initials there, as in "AB Foods".
var leadingForms = setOf("llc ltd ooo oao zao pao ao jsc ojsc cjsc pjsc tov too pt uab sia srl sarl sas oy")

func formOf(words []string) family {
	spelling := strings.Join(words, "")
	if f := families[spelling]; f != noForm || len(spelling) < longForm-1 {
		return f
	}
	found, sound := noForm, ""
	for long, f := range longForms {
		if spelling[0] != long[0] { // which keeps "X Aktiengesellschaft" whole
			continue
		}
		if sound == "" {
			sound = soundOf(spelling)
		}
		if edits(sound, long, 2) < farApart && sound[len(sound)-1] == long[len(long)-1] {
			found = max(found, f)
		}
	}
	return found
}

// withoutForms takes the legal forms off both ends of a name, as long as a word is left.
func withoutForms(words []string) ([]string, family) {
	form := noForm
	for n := min(maxFamilyWords, len(words)-1); n > 0; n-- {
		spelling := strings.Join(words[:n], "")
		if f := formOf(words[:n]); f != noForm && (leadingForms[spelling] || len(spelling) > len("corporation")) {
			words, form = words[n:], f
			break
		}
	}
	for n := min(maxFamilyWords, len(words)-1); n > 0; n-- {
		rest := words[:len(words)-n]
		if len(rest[len(rest)-1]) == 1 && len(words[len(rest)]) == 1 && len(rest) == 1 {
			continue // "A.S.A." is not "A" with the form S.A.
		}
		if f := formOf(words[len(rest):]); f != noForm {
			words, form = rest, max(form, f)
			n = min(maxFamilyWords, len(words)-1) + 1
		}
	}
	return words, form
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
