package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// The ways in which a system proves itself.
const (
	byToken    = "token"
	byHMAC     = "hmac"
	byStandard = "standard"
)

const (
	minSecretLength = 16
	// tolerance is how far a signed time may be from the clock.
	tolerance = 5 * time.Minute
)

func (s *Source) prepareSecret() (faults []Fault) {
	add := func(key, rule string) { faults = append(faults, Fault{[]string{key}, rule}) }
	if s.key = []byte(s.cfg.Secret); len(s.key) < minSecretLength {
		add("secret", fmt.Sprintf("must have at least %d characters", minSecretLength))
	}
	switch s.cfg.Auth {
	case "", byToken:
	case byHMAC:
		if s.cfg.Header == "" {
			add("header", "must name the header that holds the signature")
		}
	case byStandard:
		var err error
		if s.key, err = base64.StdEncoding.DecodeString(strings.TrimPrefix(s.cfg.Secret, "whsec_")); len(faults) == 0 && (err != nil || len(s.key) < minSecretLength) {
			add("secret", "must be whsec_ and then the key in Base64")
		}
	default:
		add("auth", fmt.Sprintf("must be %s, %s or %s", byToken, byHMAC, byStandard))
	}
	return faults
}

// Signed reports whether requests carry a signature, in place of the secret itself.
func (s *Source) Signed() bool { return s.cfg.Auth == byHMAC || s.cfg.Auth == byStandard }

// HasToken reports whether the secret is in the address, in the configured header, or is the bearer token or the
// password of Basic authentication.
func (s *Source) HasToken(inAddress string, header func(string) string) bool {
	authorization := header("Authorization")
	_, bearer, _ := strings.Cut(authorization, " ")
	_, password, _ := (&http.Request{Header: http.Header{"Authorization": {authorization}}}).BasicAuth()
	// A plus sign that was pasted into an address arrives as a space.
	for _, given := range []string{strings.ReplaceAll(inAddress, " ", "+"), inAddress, bearer, password, header(s.cfg.Header)} {
		if hmac.Equal(s.sign([]byte(given)), s.sign(s.key)) { // hashes, so that time tells nothing of the length
			return true
		}
	}
	return false
}

// HasSignature reports whether the request carries the HMAC-SHA256 of its body. Under "hmac" that may be hexadecimal
// or Base64, after any "sha256=".
func (s *Source) HasSignature(body []byte, header func(string) string, now time.Time) bool {
	if s.cfg.Auth == byHMAC {
		given := strings.TrimPrefix(strings.TrimSpace(header(s.cfg.Header)), "sha256=")
		sum, err := hex.DecodeString(given)
		if err != nil {
			sum, err = base64.StdEncoding.DecodeString(given)
		}
		return err == nil && hmac.Equal(sum, s.sign(body))
	}
	stamp := header("Webhook-Timestamp")
	if seconds, err := strconv.ParseInt(stamp, 10, 40); err != nil || now.Sub(time.Unix(seconds, 0)).Abs() > tolerance {
		return false
	}
	want := "v1," + base64.StdEncoding.EncodeToString(s.sign([]byte(header("Webhook-Id")+"."+stamp+"."), body))
	for given := range strings.FieldsSeq(header("Webhook-Signature")) {
		if hmac.Equal([]byte(given), []byte(want)) {
			return true
		}
	}
	return false
}

func (s *Source) sign(pieces ...[]byte) []byte {
	mac := hmac.New(sha256.New, s.key)
	for _, piece := range pieces {
		mac.Write(piece)
	}
	return mac.Sum(nil)
}
