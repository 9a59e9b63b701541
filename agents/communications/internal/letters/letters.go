// Package letters turns templates into the subjects and bodies of mails. A team's folder overrides the built-in
// templates, and a folder in it for each language overrides both.
package letters

import (
	htmltemplate "html/template"
	"regexp"
	"strings"
	"text/template"
)

// The templates.
const (
	Welcome          = "welcome"
	InfoRequest      = "information-request"
	Invitation       = "invitation"
	Cancellation     = "cancellation"
	Withdrawal       = "withdrawal"
	HostInvitation   = "host-invitation"
	HostCancellation = "host-cancellation"
	// Event is the title and agenda in the calendar, and no mail.
	Event = "event"
)

// Names lists the templates.
var Names = []string{Welcome, InfoRequest, Invitation, Cancellation, Withdrawal, HostInvitation, HostCancellation, Event}

// Material is a file that goes with the welcome.
type Material struct {
	Name    string
	Content []byte
}

// Set is the templates and materials of one language.
type Set struct {
	Materials []Material
	text      *template.Template
	html      *htmltemplate.Template
}

// Library holds a Set for each language, and under "" the one for all others.
type Library map[string]*Set

var languageForm = regexp.MustCompile(`^[a-z]{2,3}(-[a-z0-9]{2,8}){0,2}$`)

// Tag returns a language tag such as pt_BR in one spelling, or "" if it is not one.
func Tag(language string) string {
	if tag := strings.ToLower(strings.ReplaceAll(strings.TrimSpace(language), "_", "-")); languageForm.MatchString(tag) {
		return tag
	}
	return ""
}

// Closest returns the entry for a tag, or else for the nearest wider one: pt for pt-br.
func Closest[T any](byTag map[string]T, tag string) (entry T, found bool) {
	for ; tag != ""; tag = tag[:max(strings.LastIndexByte(tag, '-'), 0)] {
		if entry, found = byTag[tag]; found {
			break
		}
	}
	return entry, found
}

// For returns the set for a language tag.
func (l Library) For(tag string) *Set {
	if set, found := Closest(l, tag); found {
		return set
	}
	return l[""]
}
