package vat

import "strings"

func austria(n string) bool { return mod(6-luhn(n[1:8]), 10) == last(n) }

func britain(n string) bool {
	if n[0] > '9' { // a government department or a health authority
		return len(n) == 5 || value(n[6:9])%97 == value(n[9:])
	}
	// The series issued since 2010 adds 55, and starts at 100.
	total := sum(n, 8, 7, 6, 5, 4, 3, 2, 10, 1)
	return total%97 == 0 || n[0] != '0' && (total+55)%97 == 0
}

func bulgaria(n string) bool {
	if len(n) == 9 {
		check := sum(n, 1, 2, 3, 4, 5, 6, 7, 8) % 11
		if check == 10 {
			check = sum(n, 3, 4, 5, 6, 7, 8, 9, 10) % 11
		}
		return check%10 == last(n)
	}
	citizen := isBirthday(value(n[2:4])%20, value(n[4:6])) && sum(n, 2, 4, 8, 5, 10, 9, 7, 3, 6)%11%10 == last(n)
	foreigner := sum(n, 21, 19, 17, 13, 11, 9, 7, 3, 1)%10 == last(n)
	return citizen || foreigner || sum(n, 4, 3, 2, 7, 6, 5, 4, 3, 2, 1)%11 == 0
}

func cyprus(n string) bool {
	odd := [10]int{1, 0, 5, 7, 9, 13, 15, 17, 19, 21}
	total := 0
	for i := 0; i < 8; i += 2 {
		total += odd[n[i]-'0'] + int(n[i+1]-'0')
	}
	return n[:2] != "12" && total%26 == int(n[8]-'A')
}

func czechia(n string) bool {
	switch {
	case len(n) == 8:
		return (11-sum(n, 8, 7, 6, 5, 4, 3, 2)%11)%10 == last(n)
	case len(n) == 9 && n[0] == '6': // a person with no birth number
		return (8+sum(n[1:], 8, 7, 6, 5, 4, 3, 2)%11)%10 == last(n)
	}
	return birthNumber(n)
}

// birthNumber is Czech and Slovak. A month may be raised by 20, 50 or both, and there was no check digit before 1954.
func birthNumber(n string) bool {
	if !isBirthday(value(n[2:4])%50%20, value(n[4:6])) {
		return false
	}
	if len(n) == 9 {
		return value(n[:2]) < 54
	}
	return int(value(n[:9])%11%10) == last(n)
}

func france(n string) bool {
	const alphabet = "0123456789ABCDEFGHJKLMNPQRSTUVWXYZ"
	siren := n[2:]
	if monaco := siren[:3] == "000"; !monaco && luhn(siren) != 0 {
		return false
	}
	first, second := int64(strings.IndexByte(alphabet, n[0])), int64(strings.IndexByte(alphabet, n[1]))
	key := first*34 + second - 100
	switch {
	case first < 10 && second < 10:
		return (12+3*(value(siren)%97))%97 == value(n[:2])
	case first < 10:
		key = first*24 + second - 10
	}
	return (value(siren)+1+key/11)%11 == key%11
}

func ireland(n string) bool {
	const alphabet = "WABCDEFGHIJKLMNOPQRSTUV"
	if n[1] < '0' || n[1] > '9' { // the old style
		n = "0" + n[2:7] + n[:1] + n[7:]
	}
	total := sum(n, 8, 7, 6, 5, 4, 3, 2)
	if len(n) == 9 {
		total += 9 * strings.IndexByte(alphabet, n[8])
	}
	return alphabet[total%23] == n[7]
}

func latvia(n string) bool {
	if n[0] > '3' {
		return sum(n, 9, 1, 4, 8, 3, 10, 2, 5, 7, 6, 1)%11 == 3
	}
	// Personal codes issued since 2017 start with 32 and hold no birthday.
	return (n[:2] == "32" || isBirthday(value(n[2:4]), value(n[:2]))) && (1+sum(n, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9))%11%10 == last(n)
}

func lithuania(n string) bool {
	weights := []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4}
	check := sum(n, weights[:len(n)-1]...) % 11
	if check == 10 {
		check = sum(n, weights[2:len(n)+1]...) % 11
	}
	return check%10 == last(n)
}

// netherlands has a second check for the numbers that sole traders have had since 2020.
func netherlands(n string) bool {
	return value(n[:9]) > 0 && (sum(n, 9, 8, 7, 6, 5, 4, 3, 2, -1)%11 == 0 || Mod97("NL"+n) == 1)
}

func romania(n string) bool {
	if len(n) < 13 {
		return 10*sum(padded(n, 10), 7, 5, 3, 2, 1, 7, 5, 3, 2)%11%10 == last(n)
	}
	check := sum(n, 2, 7, 9, 1, 4, 6, 3, 5, 8, 2, 7, 9) % 11
	return isBirthday(value(n[3:5]), value(n[5:7])) && (check == last(n) || check == 10 && last(n) == 1)
}

func slovakia(n string) bool {
	return birthNumber(n) || n[0] != '0' && strings.ContainsAny(n[2:3], "234789") && value(n)%11 == 0
}

func slovenia(n string) bool {
	remainder := sum(n, 8, 7, 6, 5, 4, 3, 2) % 11
	return remainder != 0 && (11-remainder)%10 == last(n)
}

func spain(n string) bool {
	const personal = "TRWAGMYFPDXBNJZSQVHLCKE"
	switch first := n[0]; {
	case first <= '9':
		return personal[value(n[:8])%23] == n[8]
	case first >= 'X': // a foreigner
		return personal[(int64(first-'X')*1e7+value(n[1:8]))%23] == n[8]
	case 'K' <= first && first <= 'M':
		return personal[value(n[1:8])%23] == n[8]
	}
	// Sources differ on which kinds of body end in the digit and which in its letter, so both pass.
	check := mod(-luhn(n[1:8]+"0"), 10)
	return last(n) == check || n[8] == "JABCDEFGHI"[check]
}
