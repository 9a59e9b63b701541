package template

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

var secretSlot = regexp.MustCompile(`\$\{(file:[^{}]+|[A-Za-z_][A-Za-z0-9_]*)\}`)

// Secrets reads secrets, and remembers them so that it can hide them. Once it is filled, it is safe for concurrent use.
type Secrets struct{ known []string }

// Expand replaces each ${VARIABLE} and ${file:PATH}.
func (s *Secrets) Expand(text string) (string, error) {
	var faults []error
	text = secretSlot.ReplaceAllStringFunc(text, func(slot string) string {
		value, err := read(slot[2 : len(slot)-1])
		faults = append(faults, err)
		s.Add(value)
		return value
	})
	return text, cmp.Or(faults...)
}

func read(source string) (string, error) {
	value := os.Getenv(source)
	if path, isFile := strings.CutPrefix(source, "file:"); isFile {
		content, err := os.ReadFile(path)
		if err != nil {
			return "", fmt.Errorf("names a file that cannot be read: %w", err)
		}
		value = strings.TrimPrefix(string(content), "\ufeff")
	}
	switch value = strings.TrimSpace(value); {
	case value == "":
		return "", fmt.Errorf("needs ${%s}, which is empty or not set", source)
	case strings.ContainsRune(value, 0):
		return "", errors.New("names a file that is not UTF-8: save it as UTF-8")
	}
	return value, nil
}

// Add remembers a secret that came in another way.
func (s *Secrets) Add(secret string) {
	if secret != "" {
		s.known = append(s.known, secret)
	}
}

// In reports whether the text holds a secret. Very short ones are passed over, since they occur by chance.
func (s *Secrets) In(text string, more ...string) bool {
	const minLength = 8
	return slices.ContainsFunc(s.forms(more), func(form string) bool { return len(form) >= minLength && strings.Contains(text, form) })
}

// Hide takes the secrets, and any more, out of a text.
func (s *Secrets) Hide(text string, more ...string) string {
	for _, form := range s.forms(more) {
		text = strings.ReplaceAll(text, form, "[hidden]")
	}
	return text
}

// forms returns the ways in which a service may echo each secret, longest first, since one may hold another.
func (s *Secrets) forms(more []string) (forms []string) {
	for _, secret := range slices.Concat(s.known, more) {
		if secret == "" {
			continue
		}
		quoted := Quote(secret)
		quoted = quoted[1 : len(quoted)-1]
		forHTML, _ := json.Marshal(secret) // every string can be encoded
		forms = append(forms, secret, quoted, strings.ReplaceAll(quoted, "/", `\/`), string(forHTML[1:len(forHTML)-1]),
			url.QueryEscape(secret), Query(secret), url.PathEscape(secret), percent(secret, `"\`))
	}
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	return forms
}
