package intake

import (
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/usher-onboarding/usher/agents/internal/address"
)

const gbNumberLength = 8

var (
	// gbNumber allows a prefix such as SC or NI, and the suffix that some registered societies have.
	gbNumber  = regexp.MustCompile(`^([A-Z]{0,2})([0-9]+[A-Z]{0,2})$`)
	vatShape  = regexp.MustCompile(`^[A-Z]{0,6}[0-9][0-9A-Z+*]{1,19}$`)
	leiShape  = regexp.MustCompile(`^[0-9A-Z]{18}[0-9]{2}$`)
	hasScheme = regexp.MustCompile(`^[A-Za-z]+://`)
)

// companyNumberIn leaves the numbers of other countries as they are, since their punctuation may matter.
func companyNumberIn(country string) rule {
	return func(value string) (string, error) {
		if country != "GB" {
			return value, nil
		}
		parts := gbNumber.FindStringSubmatch(compact(value))
		if parts == nil || len(parts[0]) > gbNumberLength {
			return "", errors.New("is not a GB company number: eight digits, or two letters and six digits")
		}
		return parts[1] + strings.Repeat("0", gbNumberLength-len(parts[0])) + parts[2], nil
	}
}

func vatNumber(value string) (string, error) {
	if value = compact(value); !vatShape.MatchString(value) {
		return "", errors.New("does not look like a VAT number")
	}
	return value, nil
}

func lei(value string) (string, error) {
	if value = compact(value); !leiShape.MatchString(value) {
		return "", errors.New("is not an LEI, which has 20 letters and digits")
	}
	remainder := 0
	for _, c := range value {
		if c <= '9' {
			remainder = remainder*10 + int(c-'0')
		} else {
			remainder = remainder*100 + int(c-'A') + 10
		}
		remainder %= 97
	}
	if remainder != 1 {
		return "", errors.New("has the wrong check digits, so a character is mistyped")
	}
	return value, nil
}

func website(value string) (string, error) {
	if !hasScheme.MatchString(value) {
		value = "https://" + value
	}
	notWebsite := errors.New("is not a web address")
	u, err := url.Parse(value)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || strings.Contains(value, " ") {
		return "", notWebsite
	}
	host, ok := address.Domain(u.Hostname())
	if !ok {
		return "", notWebsite
	}
	if u.Port() != "" {
		host += ":" + u.Port()
	}
	if u.Host = host; u.Path == "/" {
		u.Path = ""
	}
	return u.String(), nil
}
