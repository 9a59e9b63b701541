package mask

import "bytes"

// labelReach is how far before a number its label may start.
const labelReach = 48

func mentionsBank(text []byte) bool {
	return hasWord(text, "BANK", "SORT", "ROUTING", "ABA", "BSB", "IBAN", "SWIFT", "BIC")
}

func mentionsCard(before []byte) bool {
	var space labelSpace
	return hasWord(space.read(before), "CARD", "VISA", "MASTERCARD", "AMEX", "KARTE", "KREDITKARTE", "CARTE", "CARTA", "TARJETA")
}

func followsIBAN(before []byte) bool {
	var space labelSpace
	return hasWord(space.read(before), "IBAN")
}

// hasWord reports whether a word of the text starts with one of the given capitals, in any case.
func hasWord(text []byte, starts ...string) bool {
	for i, c := range text {
		if !isLetter(c) || isLetter(at(text, i-1)) {
			continue
		}
		for _, start := range starts {
			n := 0
			for n < len(start) && upper(at(text, i+n)) == start[n] {
				n++
			}
			if n == len(start) {
				return true
			}
		}
	}
	return false
}

// labelSpace keeps the reading of a label off the heap.
type labelSpace [2*labelReach + 8]byte

// read returns the words since the last digit, in capitals and each after one space. So "sortCode", "sort_code"
// and "Sort code:" all read " SORT CODE".
func (s *labelSpace) read(before []byte) []byte {
	from := len(before)
	for from > 0 && len(before)-from < labelReach && !isDigit(before[from-1]) {
		from--
	}
	words := s[:0]
	for i := from; i < len(before); i++ {
		c, previous := before[i], at(before, i-1)
		if !isLetter(c) {
			continue
		}
		if !isLetter(previous) || isLower(previous) && !isLower(c) {
			words = append(words, ' ')
		}
		words = append(words, upper(c))
	}
	if bytes.HasSuffix(bytes.TrimRight(before[from:], " :"), []byte("#")) {
		words = append(words, " NO"...)
	}
	return words
}

// cutWord takes one of the endings off the words, if it is there.
func cutWord(words []byte, endings ...string) ([]byte, bool) {
	for _, ending := range endings {
		if n := len(words) - len(ending); at(words, n-1) == ' ' && string(words[n:]) == ending {
			return words[:n-1], true
		}
	}
	return words, false
}
