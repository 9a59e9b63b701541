package onboarding_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// with returns the smallest application, plus more members.
func with(members string) string {
	return `{"company":{"name":"Sample Ltd"},"contact":{"email":"ada@sample.example"},` + members + `}`
}

func repeated(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestParseKeepsWhatWasTyped(t *testing.T) {
	got, problems := onboarding.Parse([]byte("\ufeff" + `{"source":" Contract_Signed","sla_tier":null,"owners":null,
		"company":{"name":" Sample Ltd\r\n","address":"1 Road\r\nTown"},"contact":{"email":" Ada <ADA@b> "},
		"notes":"a\n\tb","custom":{"n":12345678901234567890.10}}`))
	require.Empty(t, problems)
	assert.Equal(t, onboarding.Application{
		Source:  onboarding.ContractSigned,
		Company: onboarding.Company{Name: " Sample Ltd\r\n", Address: "1 Road\r\nTown"},
		Contact: onboarding.Contact{Email: " Ada <ADA@b> "},
		Notes:   "a\n\tb",
		Custom:  map[string]json.RawMessage{"n": json.RawMessage("12345678901234567890.10")},
	}, got)
}

func TestParseLimits(t *testing.T) {
	for _, c := range []struct {
		field string
		limit int
		body  func(n int) string
	}{
		{"body", onboarding.MaxBytes, func(n int) string { b := with(`"notes":""`); return b + strings.Repeat(" ", n-len(b)) }},
		{"sla_tier", onboarding.MaxText, func(n int) string { return with(`"sla_tier":"` + strings.Repeat("é", n) + `"`) }},
		{"notes", onboarding.MaxNotes, func(n int) string { return with(`"notes":"` + strings.Repeat("é", n) + `"`) }},
		{"owners", onboarding.MaxOwners, func(n int) string { return with(`"owners":` + repeated(`{}`, n)) }},
		{"users", onboarding.MaxUsers, func(n int) string { return with(`"users":` + repeated(`{"email":"a@b"}`, n)) }},
		{"custom", onboarding.MaxCustomBytes, func(n int) string { return with(`"custom":{"a":"` + strings.Repeat("x", n-3) + `"}`) }},
		{"custom.a" + strings.Repeat("[0]", 14), onboarding.MaxDepth, func(n int) string { return with(`"custom":{"a":` + nested(n-2) + `}`) }},
	} {
		_, problems := onboarding.Parse([]byte(c.body(c.limit)))
		assert.Empty(t, problems, c.field)
		_, problems = onboarding.Parse([]byte(c.body(c.limit + 1)))
		assert.Equal(t, []string{c.field}, fields(problems))
	}
}

func fields(problems []onboarding.Problem) (names []string) {
	for _, p := range problems {
		names = append(names, p.Field)
	}
	return names
}

func TestParseNamesEveryBadField(t *testing.T) {
	for body, want := range map[string][]string{
		`null`: {"company.name", "contact.email"},
		`{"company":{"name":" \u200b"},"contact":{"email":"secret"}}`:                        {"company.name", "contact.email"},
		`{"company":{"name":"a\nsecret"},"contact":{"email":"secret@"}}`:                     {"company.name", "contact.email"},
		`{"company":{"registration_number":90000001}}`:                                       {"company.registration_number"},
		with(`"source":"secret"`):                                                            {"source"},
		with(`"users":[{"email":"a@b"},{"name":"secret"},{"email":"a@b\r\nBcc: secret@b"}]`): {"users[1].email", "users[2].email"},
		with(`"custom":{"a":{"b":1,"b":2}}`):                                                 {"custom.a.b"},
		with(`"custom":"secret"`):                                                            {"custom"},
		with(`"4111111111111111":1`):                                                         {"[card ****1111]"},
	} {
		got, problems := onboarding.Parse([]byte(body))
		assert.Zero(t, got)
		assert.Equal(t, want, fields(problems), body)
		assert.NotContains(t, fmt.Sprint(problems), "secret")
	}
}

// A field that is added to Application and not to Parse fails this test.
func TestParseChecksEveryTextField(t *testing.T) {
	a := onboarding.Application{Owners: make([]onboarding.Owner, 1), Users: make([]onboarding.User, 1)}
	var want []string
	var spoil func(v reflect.Value, path string)
	spoil = func(v reflect.Value, path string) {
		switch {
		case v.Kind() == reflect.String:
			v.SetString("a@b\x00")
			want = append(want, path[1:])
		case v.Kind() == reflect.Slice:
			spoil(v.Index(0), path+"[0]")
		case v.Kind() == reflect.Struct:
			for field, value := range v.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				spoil(value, path+"."+name)
			}
		}
	}
	spoil(reflect.ValueOf(&a).Elem(), "")
	body, err := json.Marshal(a)
	require.NoError(t, err)
	_, problems := onboarding.Parse(body)
	assert.Equal(t, want, fields(problems))
}
