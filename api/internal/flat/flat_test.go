package flat

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

func read(t *testing.T, body, contentType string) (onboarding.Application, []onboarding.Problem) {
	t.Helper()
	fields, fault := Decode([]byte(body), contentType)
	require.Nil(t, fault)
	return Application(fields)
}

func TestFormsAsTheyAreSent(t *testing.T) {
	for body, want := range map[string]string{
		"company.name=A+%26+B&contact[email]=a%40b.example\r\n": `{"company": {"name": "A & B"}, "contact": {"email": "a@b.example"}}`,
		"company.name=100% Caf%E9; Bar&source=Contract_Signed":  `{"source": "contract_signed", "company": {"name": "100% Café; Bar"}, "contact": {"email": ""}}`,
		"users[10][email]=c&users[2].email=b&users.1.email=a&users[5].email=&owners[0].name=": `{"company": {"name": ""}, "contact": {"email": ""},
			"users": [{"email": "a"}, {"email": "b"}, {"email": "c"}]}`,
		"users[][name]=&users[][email]=a&users[][name]=Bo&users[][email]=b&custom[id]=007&custom.a.b=c&notes=1%0D%0A2": `{"company": {"name": ""},
			"contact": {"email": ""}, "users": [{"email": "a"}, {"name": "Bo", "email": "b"}], "custom": {"id": "007", "a.b": "c"}, "notes": "1\n2"}`,
	} {
		assert.True(t, IsEncoded([]byte(body)))
		a, problems := read(t, body, "")
		assert.Empty(t, problems)
		got, _ := json.Marshal(a)
		assert.JSONEq(t, want, string(got))
	}
	a, _ := read(t, "company.name=%A3%F3d%BC", "application/x-www-form-urlencoded; charset=ISO-8859-2")
	assert.Equal(t, "Łódź", a.Company.Name)
}

func TestAWrongFieldIsNamedUnlessItMayBeAValue(t *testing.T) {
	for body, field := range map[string]string{
		"company.nmae=A": "company.nmae", "users[0].mail=a": "users[0].mail", "notes=a&notes=b": "notes", "company.name=a&company[name]=b": "company[name]",
		"notes=a&4111111111111111": "body",
	} {
		_, problems := read(t, body, "")
		require.Len(t, problems, 1, body)
		assert.Equal(t, field, problems[0].Field)
	}
	_, fault := Decode([]byte(strings.Repeat("a=b&", MaxFields)), "")
	assert.NotNil(t, fault)
}

func TestJSONIsNoForm(t *testing.T) {
	for _, body := range []string{`{"notes": "a=b"}`, "\ufeff {\"a\": \"=\"}", `["a=b"]`, "\xff\xfe{\x00=\x00", "", "words", `<?xml version="1.0"?>`} {
		assert.False(t, IsEncoded([]byte(body)), body)
	}
}

func TestAnyApplicationSurvivesAForm(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(6, 1)), []rune("ab &=+%;[].é漢\"")
	text := func() string {
		word := []rune{'x'}
		for range random.IntN(8) {
			word = append(word, letters[random.IntN(len(letters))])
		}
		return string(word)
	}
	for range 200 {
		want := onboarding.Application{Company: onboarding.Company{Name: text()}, Notes: text()}
		fields := url.Values{"company.name": {want.Company.Name}, "notes": {want.Notes}}
		for i := range random.IntN(13) {
			user := onboarding.User{Name: text(), Email: text()}
			want.Users = append(want.Users, user)
			fields.Set(fmt.Sprintf("users[%d].name", i), user.Name)
			fields.Set(fmt.Sprintf("users[%d][email]", i), user.Email)
		}
		got, problems := read(t, fields.Encode(), "")
		require.Empty(t, problems)
		require.Equal(t, want, got)
	}
}

func FuzzForm(f *testing.F) {
	f.Add("company.name=A%26B&users[][email]=a&custom[x]=%E9")
	f.Fuzz(func(t *testing.T, body string) {
		fields, _ := Decode([]byte(body), "")
		a, _ := Application(fields)
		assert.NotContains(t, a.Users, onboarding.User{})
		_, err := json.Marshal(a)
		assert.NoError(t, err)
	})
}
