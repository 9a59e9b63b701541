package pages

import (
	"net/http"
	"net/url"
	"strings"
)

// OwnersField holds one owner's name on each line.
const OwnersField = "owners"

// Apply is the public application form.
type Apply struct {
	Brand string
	// Copy tells one showing of the form from another.
	Copy   string
	Groups []Group
	// Failure is what went wrong that is no field's fault.
	Failure string
}

// Group is some fields under a heading.
type Group struct {
	Legend string
	Fields []*Field
}

// Field is one thing to fill in. Its name is that of the application's field.
type Field struct {
	Name, Label, Hint string
	// Kind is an input's type, or "lines".
	Kind, Autocomplete string
	Required           bool
	Value, Error       string
}

// NewApply returns the empty form.
func NewApply(brand, copyID string) *Apply {
	return &Apply{Brand: brand, Copy: copyID, Groups: []Group{
		{"Your company", []*Field{
			{Name: "company.name", Label: "Company name", Hint: "As it is registered.", Kind: "text", Autocomplete: "organization", Required: true},
			{Name: "company.country", Label: "Country of registration", Kind: "text", Autocomplete: "country-name"},
			{Name: "company.registration_number", Label: "Registration number", Kind: "text"},
			{Name: "company.vat_number", Label: "VAT number", Kind: "text"},
			{Name: "company.website", Label: "Website", Kind: "text", Autocomplete: "url"},
			{Name: OwnersField, Label: "Owners", Hint: "The people who own or control the company, one full name on each line.", Kind: "lines"},
		}},
		{"You", []*Field{
			{Name: "contact.name", Label: "Your name", Kind: "text", Autocomplete: "name"},
			{Name: "contact.email", Label: "Work email", Kind: "email", Autocomplete: "email", Required: true},
			{Name: "contact.phone", Label: "Phone", Kind: "tel", Autocomplete: "tel"},
			{Name: "notes", Label: "Anything else", Hint: "Please leave out card and bank account numbers.", Kind: "lines"},
		}},
	}}
}

// Title is the page's heading.
func (*Apply) Title() string { return "Apply for an account" }

func (a *Apply) fields() (all []*Field) {
	for _, g := range a.Groups {
		all = append(all, g.Fields...)
	}
	return all
}

// Fill takes what was typed.
func (a *Apply) Fill(typed url.Values) {
	a.Copy = typed.Get("copy")
	for _, f := range a.fields() {
		f.Value = strings.TrimSpace(typed.Get(f.Name))
	}
}

// Values returns what the fields hold.
func (a *Apply) Values() url.Values {
	values := url.Values{}
	for _, f := range a.fields() {
		values.Set(f.Name, f.Value)
	}
	return values
}

// Refuse puts a problem, which reads like "is needed", beside a field that has none yet.
func (a *Apply) Refuse(name, problem string) {
	for _, f := range a.fields() {
		if f.Name == name && f.Error == "" {
			f.Error = f.Label + " " + problem + "."
		}
	}
}

// Refused returns the fields that have a problem.
func (a *Apply) Refused() (refused []*Field) {
	for _, f := range a.fields() {
		if f.Error != "" {
			refused = append(refused, f)
		}
	}
	return refused
}

func (a *Apply) Write(w http.ResponseWriter, status int) { write(w, status, "apply.html", a) }
