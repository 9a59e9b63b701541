package intake

import (
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/usher-onboarding/usher/agents/intake/internal/vat"
	"github.com/usher-onboarding/usher/agents/internal/address"
)

const gbNumberLength = 8

var (
	// gbNumber allows a prefix such as SC or NI, and the suffix that some registered societies have.
	gbNumber  = regexp.MustCompile(`^([A-Z]{0,2})([0-9]+[A-Z]{0,2})$`)
	vatShape  = regexp.MustCompile(`^[A-Z]{0,6}[0-9][0-9A-Z+*]{1,19}$`)
	vatLabel  = regexp.MustCompile(`(?i)^(VAT( (number|no|id))?|USt-?IdNr|UID|TVA|BTW|P\.? ?IVA|NIF|NIP|CIF)[.: ]+`)
	leiLabel  = regexp.MustCompile(`(?i)^LEI[: ]`)
	leiShape  = regexp.MustCompile(`^[0-9A-Z]{18}[0-9]{2}$`)
	hasScheme = regexp.MustCompile(`^[A-Za-z]+://`)
	// rounded is how a spreadsheet writes a long number.
	rounded    = regexp.MustCompile(`^\d[.,]\d+[Ee]\+?\d+$`)
	errRounded = errors.New("was rounded by a spreadsheet; format its column as text, and enter it again")
)

// companyNumberIn leaves the numbers of other countries as they are, since their punctuation may matter.
func companyNumberIn(country string) rule {
	return func(value string) (string, error) {
		if rounded.MatchString(value) {
			return "", errRounded
		}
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

// vatNumberIn can check only the shape of a number from outside the EU and the United Kingdom.
func vatNumberIn(home string) rule {
	return func(value string) (string, error) {
		if rounded.MatchString(value) {
			return "", errRounded
		}
		value = compact(vatLabel.ReplaceAllString(value, ""))
		if !vatShape.MatchString(value) {
			return "", errors.New("does not look like a VAT number")
		}
		whole, err := vat.Check(value, home)
		if errors.Is(err, vat.ErrNotCovered) && (isCountry(home) || isCountry(value[:2])) {
			return value, nil
		}
		return whole, err
	}
}

func lei(value string) (string, error) {
	if value = compact(leiLabel.ReplaceAllString(value, "")); !leiShape.MatchString(value) {
		return "", errors.New("is not an LEI, which has 20 letters and digits")
	}
	if vat.Mod97(value) != 1 {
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
