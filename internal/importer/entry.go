package importer

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode"

	jsonv2 "github.com/go-json-experiment/json"
	"golang.org/x/text/cases"

	"github.com/usher-onboarding/usher/agents/intake"
	"github.com/usher-onboarding/usher/domain/mask"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/eml"
)

// Entry is one application, as it is shown: normalised, and with its payment data masked.
type Entry struct {
	// Row is a sheet's row, a line of JSON Lines or a place in a JSON list, from 1. Joined lists the company's later rows.
	Row         int                    `json:"row"`
	Joined      []int                  `json:"joined_rows,omitempty"`
	Application onboarding.Application `json:"application"`
	Problems    []onboarding.Problem   `json:"problems"`
	PaymentData bool                   `json:"payment_data,omitempty"`
	Mail        *Mail                  `json:"mail,omitempty"`
	// Error says why the entry cannot be imported.
	Error string `json:"error,omitempty"`

	// body is what is sent. It is not masked, since the server must find the payment data to open its review.
	body []byte
	// identity is the same for the same client in any copy of the file.
	identity string
}

// Mail is what an entry's mail says of itself.
type Mail struct {
	From        string   `json:"from"`
	Subject     string   `json:"subject"`
	Attachments []string `json:"attachments"`
	Kind        eml.Kind `json:"kind"`
}

// newEntry does what the server and Intake would. Any of the faults keeps the entry from being sent.
func newEntry(row int, a onboarding.Application, faults ...onboarding.Problem) Entry {
	e := Entry{Row: row, Problems: []onboarding.Problem{}}
	var (
		masked []byte
		shown  onboarding.Application
		err    error
	)
	if e.body, err = jsonv2.Marshal(a, jsonv2.Deterministic(true)); err == nil {
		masked, e.PaymentData, err = mask.JSON(e.body)
	}
	if err == nil && e.PaymentData {
		err = jsonv2.Unmarshal(masked, &shown)
	} else if err == nil {
		shown = a
	}
	switch {
	case len(faults) > 0:
	case err != nil:
		faults = []onboarding.Problem{{Field: "body", Message: "holds text that is not valid Unicode"}}
	case len(e.body) > onboarding.MaxBytes:
		faults = append(onboarding.Check(a), tooLarge)
	default:
		faults = onboarding.Check(a)
	}
	record := intake.Normalise(shown)
	if len(shown.Users) == 0 && record.Contact.Email == "" {
		record.Users = nil
	}
	e.Application, e.Problems = record.Application, append(e.Problems, faults...)
	e.addProblems(record.Problems)
	e.Error = explain(faults)
	return e
}

var tooLarge = onboarding.Problem{Field: "body", Message: fmt.Sprintf("is larger than %d KiB", onboarding.MaxBytes>>10)}

// addProblems keeps to one problem a field.
func (e *Entry) addProblems(problems []onboarding.Problem) {
	seen := map[string]bool{}
	e.Problems = slices.DeleteFunc(append(e.Problems, problems...), func(p onboarding.Problem) bool {
		repeated := seen[p.Field]
		seen[p.Field] = true
		return repeated
	})
}

func explain(problems []onboarding.Problem) string {
	var sentences []string
	for _, p := range problems {
		sentences = append(sentences, p.Field+" "+p.Message)
	}
	return strings.Join(sentences, "; ")
}

// mailEntry refuses nothing, since a mail that is no application may still belong to an onboarding.
func mailEntry(m eml.Message, raw []byte) Entry {
	e := Entry{Row: 1, Problems: []onboarding.Problem{}}
	if m.Kind == eml.Written {
		e = newEntry(1, m.Application())
	}
	hide := func(text string) string {
		text, found := mask.Text(text)
		e.PaymentData = e.PaymentData || found
		return text
	}
	e.Mail = &Mail{From: hide(m.From), Subject: hide(m.Subject), Attachments: []string{}, Kind: m.Kind}
	for _, a := range m.Attachments {
		e.Mail.Attachments = append(e.Mail.Attachments, hide(a.Name))
	}
	e.Error, e.body, e.identity = "", raw, digest(string(raw))
	return e
}

// nameKey is the same however a name's case, spaces and punctuation were typed.
func nameKey(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsPunct(r) {
			return -1
		}
		return r
	}, cases.Fold().String(name))
}

// companyIdentity takes a normalised company.
func companyIdentity(c onboarding.Company, more ...string) string {
	return digest(append([]string{nameKey(c.Name), c.Country, nameKey(c.Region), numberKey(c.RegistrationNumber)}, more...)...)
}

// numberKey is the same after a spreadsheet has dropped a number's leading zeros.
func numberKey(number string) string { return strings.TrimLeft(nameKey(number), "0") }

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:])
}
