// Package address reads email addresses and domain names as people type them.
package address

import (
	"net/mail"
	"regexp"
	"strings"

	"golang.org/x/net/idna"
)

// The lengths that SMTP allows.
const maxLocal, maxAddress = 64, 254

var (
	// named is laxer than RFC 5322, because people leave the comma in "Okafor, Ada <...>" unquoted.
	named = regexp.MustCompile(`^([^<>]*)<([^<>]*)>$`)
	hosts = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.VerifyDNSLength(true))
)

// Email returns the one address in typed, in lower case and with its domain in ASCII, and any name given with it.
func Email(typed string) (email, name string, ok bool) {
	email = strings.TrimRight(strings.TrimSpace(strings.ReplaceAll(typed, "＠", "@")), ".,; ")
	if parts := named.FindStringSubmatch(email); parts != nil {
		name, email = strings.Trim(parts[1], `"' `), strings.TrimSpace(parts[2])
	}
	email = strings.TrimPrefix(strings.ToLower(email), "mailto:")
	if strings.EqualFold(name, email) {
		name = ""
	}
	local, domain, _ := strings.Cut(email, "@")
	domain, ok = Domain(domain)
	email = local + "@" + domain
	parsed, err := mail.ParseAddress(email)
	if !ok || err != nil || parsed.Address != email || len(local) > maxLocal || len(email) > maxAddress || strings.Contains(name, "@") {
		return "", "", false
	}
	return email, name, true
}

// Domain returns a public domain name in lower-case ASCII. A bare host name or an IP address is not one.
func Domain(typed string) (string, bool) {
	domain, err := hosts.ToASCII(strings.TrimSuffix(typed, "."))
	dot := strings.LastIndexByte(domain, '.')
	if err != nil || dot < 0 || strings.Trim(domain[dot+1:], "0123456789") == "" {
		return "", false
	}
	return domain, true
}
