// Package flat reads forms, whose fields have names such as company.name and users[0][email].
package flat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/eml"
)

// MaxFields bounds a form.
const MaxFields = 1000

// IsEncoded reports whether a body is a URL-encoded form. Its type cannot tell, since curl gives JSON that type too.
func IsEncoded(body []byte) bool {
	name, _, found := bytes.Cut(bytes.TrimLeft(body, "\ufeff \t\r\n"), []byte("="))
	return found && len(name) > 0 && name[0] != '[' && !bytes.ContainsAny(name, "{\"<\n\x00")
}

// Text returns a value as UTF-8, given the Content-Type that it came under.
func Text(value []byte, contentType string) string {
	_, params, _ := mime.ParseMediaType(contentType) // with no charset, the bytes decide
	return eml.Decode(value, params["charset"])
}

// Decode reads a URL-encoded form. Semicolons, and percent signs that start no escape, stay as they are, since curl
// sends what was typed.
func Decode(body []byte, contentType string) (url.Values, *onboarding.Problem) {
	if bytes.Count(body, []byte("&")) >= MaxFields {
		return nil, &onboarding.Problem{Field: "body", Message: fmt.Sprintf("a form has at most %d fields", MaxFields)}
	}
	decode := func(text string) string {
		return Text(escape.ReplaceAllFunc([]byte(strings.ReplaceAll(text, "+", " ")), func(code []byte) []byte {
			plain, _ := url.PathUnescape(string(code)) // the pattern lets only good ones through
			return []byte(plain)
		}), contentType)
	}
	values := url.Values{}
	for pair := range strings.SplitSeq(strings.Trim(string(body), "\ufeff \t\r\n"), "&") {
		if name, value, _ := strings.Cut(pair, "="); pair != "" {
			values.Add(decode(name), decode(value))
		}
	}
	return values, nil
}

var escape = regexp.MustCompile(`(%[0-9a-fA-F]{2})+`)

// target is a field of an application.
type target struct {
	// list is "owners" or "users" for a field of theirs, with the entry's index or else each.
	list  string
	index int
	name  string
}

const each = -1

var (
	brackets = strings.NewReplacer("[]", ".", "][", ".", "].", ".", "[", ".", "]", "")
	listed   = regexp.MustCompile(`^(owners|users)\.(?:(\d{1,6})?\.+)?([a-z_]+)$`)
	safeName = regexp.MustCompile(`^[A-Za-z_][A-Za-z_.\[\] -]{0,40}(\d{1,4}[A-Za-z_.\[\] -]{0,20})?$`)
)

func parse(name string) target {
	name = strings.TrimSpace(name)
	if strings.HasPrefix(name, "custom.") {
		return target{name: name}
	}
	t := target{name: brackets.Replace(name), index: each}
	if found := listed.FindStringSubmatch(t.name); found != nil {
		t.list, t.name = found[1], found[3]
		if index, err := strconv.Atoi(found[2]); err == nil {
			t.index = index
		}
	}
	return t
}

// builder gathers an application's fields. The entries of its lists keep their order, and not their indexes.
type builder struct {
	onboarding.Application
	owners map[int]*onboarding.Owner
	users  map[int]*onboarding.User
	custom map[string]*string
}

func entry[K comparable, V any](in *map[K]*V, key K) *V {
	if *in == nil {
		*in = map[K]*V{}
	}
	if (*in)[key] == nil {
		(*in)[key] = new(V)
	}
	return (*in)[key]
}

// place returns where a field is kept, or nil if there is no such field.
func (b *builder) place(t target) *string {
	switch key, isCustom := strings.CutPrefix(t.name, "custom."); {
	case t.list == "owners":
		o := entry(&b.owners, t.index)
		return map[string]*string{"name": &o.Name, "birth_date": &o.BirthDate}[t.name]
	case t.list == "users":
		u := entry(&b.users, t.index)
		return map[string]*string{"name": &u.Name, "email": &u.Email, "role": &u.Role}[t.name]
	case isCustom && key != "":
		return entry(&b.custom, key)
	}
	company, contact := &b.Company, &b.Contact
	return map[string]*string{
		"source": (*string)(&b.Source), "sla_tier": &b.SLATier, "pinned_region": &b.PinnedRegion, "notes": &b.Notes,
		"company.name": &company.Name, "company.country": &company.Country, "company.region": &company.Region,
		"company.registration_number": &company.RegistrationNumber, "company.vat_number": &company.VATNumber, "company.lei": &company.LEI,
		"company.website": &company.Website, "company.address": &company.Address,
		"contact.name": &contact.Name, "contact.email": &contact.Email, "contact.phone": &contact.Phone, "contact.time_zone": &contact.TimeZone,
	}[t.name]
}

// Known reports whether a name is that of an application's field, and whether it takes a value for each entry of a
// list, as users[].email does.
func Known(name string) (known, many bool) {
	t := parse(name)
	return new(builder).place(t) != nil, t.list != "" && t.index == each
}

// Application builds an application, which is not yet checked. A blank value is no value, and a blank row no entry.
func Application(fields url.Values) (onboarding.Application, []onboarding.Problem) {
	const afterIndexed = 1_000_000
	var b builder
	var problems []onboarding.Problem
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		fault := ""
		for i, value := range fields[name] {
			t := parse(name)
			if t.index == each {
				t.index = afterIndexed + i
			}
			switch place := b.place(t); {
			case place == nil:
				fault = "is not a field of an application: names look like company.name, users[0].email or custom.anything"
			case strings.TrimSpace(value) == "":
			case *place != "" && *place != value:
				fault = "is given twice"
			default:
				*place = strings.ReplaceAll(value, "\r\n", "\n")
			}
		}
		if !safeName.MatchString(name) { // it may be a value that was not encoded
			name = "body"
		}
		if fault != "" {
			problems = append(problems, onboarding.Problem{Field: name, Message: fault})
		}
	}
	a := b.Application
	a.Source, a.Owners, a.Users = onboarding.Source(strings.ToLower(strings.TrimSpace(string(a.Source)))), filled(b.owners), filled(b.users)
	for key, value := range b.custom {
		if *value == "" {
			continue
		}
		if a.Custom == nil {
			a.Custom = map[string]json.RawMessage{}
		}
		a.Custom[key], _ = json.Marshal(*value) // text always encodes
	}
	return a, problems
}

func filled[V comparable](entries map[int]*V) (list []V) {
	for _, index := range slices.Sorted(maps.Keys(entries)) {
		if *entries[index] != *new(V) {
			list = append(list, *entries[index])
		}
	}
	return list
}
