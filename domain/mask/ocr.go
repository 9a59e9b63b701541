package mask

import "slices"

// misread holds the digit for which OCR takes each letter.
var misread = [256]byte{'O': '0', 'o': '0', 'I': '1', 'l': '1', 'S': '5', 'B': '8'}

// repairOCR returns a copy of the text in which the letters that stand among digits are digits, or nil if there are none.
func repairOCR(text []byte) (repaired []byte) {
	const printed = 4
	for i := 0; i < len(text); i++ {
		from := i
		for isDigit(at(text, i)) || misread[at(text, i)] != 0 {
			i++
		}
		to := i
		// Those next to other letters belong to a word.
		for from < to && !isDigit(text[from]) && isLetter(at(text, from-1)) {
			from++
		}
		for from < to && !isDigit(text[to-1]) && isLetter(at(text, to)) {
			to--
		}
		word := text[from:to]
		digits := countDigits(word)
		switch {
		case digits == len(word):
			continue
		case len(word) == printed && !isAlnum(at(text, from-1)) && !isAlnum(at(text, to)):
		case 2*digits < len(word), slices.Contains(word, 'B'): // which a hexadecimal id has too
			continue
		}
		if repaired == nil {
			repaired = slices.Clone(text)
		}
		for j, c := range word {
			if !isDigit(c) {
				repaired[from+j] = misread[c]
			}
		}
	}
	return repaired
}
