package vat

import "strings"

// sum weighs the leading digits, one for each weight.
func sum(digits string, weights ...int) (total int) {
	for i, weight := range weights {
		total += weight * int(digits[i]-'0')
	}
	return total
}

func divisible(modulus int, weights ...int) func(string) bool {
	return func(n string) bool { return sum(n, weights...)%modulus == 0 }
}

func value(digits string) (n int64) {
	for _, d := range digits {
		n = n*10 + int64(d-'0')
	}
	return n
}

func last(digits string) int { return int(digits[len(digits)-1] - '0') }

// mod is never negative.
func mod(n, modulus int) int { return (n%modulus + modulus) % modulus }

func padded(number string, width int) string {
	return strings.Repeat("0", max(0, width-len(number))) + number
}

// luhn is zero for digits that end in their check digit.
func luhn(digits string) (total int) {
	for i, d := range digits {
		n := int(d - '0')
		if (len(digits)-i)%2 == 0 {
			n = n*2%10 + n/5
		}
		total += n
	}
	return total % 10
}

// hybrid1110 is ISO 7064 MOD 11,10.
func hybrid1110(digits string) bool {
	product := 10
	for _, d := range digits[:len(digits)-1] {
		product = 2 * ((product+int(d-'0')+9)%10 + 1) % 11
	}
	return (product+last(digits))%10 == 1
}

// Mod97 is the remainder of ISO 7064 MOD 97-10, in which the capitals count from 10 to 35.
func Mod97(text string) (remainder int) {
	for _, c := range text {
		if c <= '9' {
			remainder = (remainder*10 + int(c-'0')) % 97
		} else {
			remainder = (remainder*100 + int(c-'A') + 10) % 97
		}
	}
	return remainder
}

// isBirthday serves the states whose sole traders use their personal numbers.
func isBirthday(month, day int64) bool { return 1 <= month && month <= 12 && 1 <= day && day <= 31 }
