package identity

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// read takes name|country|region|number|VAT|LEI|website|email, of which the last may be left out.
func read(line string) Identity {
	f := append(strings.Split(line, "|"), make([]string, 8)...)
	return Of(onboarding.Application{
		Company: onboarding.Company{Name: f[0], Country: f[1], Region: f[2], RegistrationNumber: f[3], VATNumber: f[4], LEI: f[5], Website: f[6]},
		Contact: onboarding.Contact{Email: f[7]},
	})
}

func shareKey(a, b Identity) bool {
	return slices.ContainsFunc(a.Keys(), func(key string) bool { return slices.Contains(b.Keys(), key) })
}

func TestMatch(t *testing.T) {
	const oneLEI, otherLEI = "SAMPLE00000000000101", "SAMPLE00000000000202"
	for _, c := range [][3]string{
		{"A|GB||00012345", "B| gb||12345", SameNumber},
		{"A|GB||SC012345", "B|United Kingdom||sc 12345", SameNumber},
		{"A|UK|England|00012345", "B|GBR|Wales|12345.0", SameNumber},
		{"A|GB||SC012345", "B|GB||00012345", ""},
		{"A|GB||12345678", "B|Ireland||12345678", ""},
		{"A|GB||12345678", "B|||12345678", SameNumber},
		{"A|GB||123", "B|||123", ""},
		{"A|GB||n/a", "B|GB||N/A", ""},
		{"A|US|Delaware|4711", "B|USA|us-de|4711", SameNumber},
		{"A|US|DE|4711000", "B|US|Nevada|4711000", ""},
		{"A|DE|Amtsgericht München|HRB 4711", "B|Germany|Munich|HRB4711", SameNumber},
		{"Quillon Inc|US|DE|1", "Quillon Inc|US|NV|2", SameName},
		{"Quillon Inc|US|DE|1", "Quillon Inc|US|Delaware|2", ""},
		{"Quillon Ltd|GB||1|GB123456789||q.example", "Quillon Ltd|GB||2|GB123456789||q.example", ""},
		{"Quillon Ltd|GB||TBC", "Quillon Ltd|GB||2", SameName},
		{"A|GB|||123 4567 89", "B||||gb123456789", SameVAT},
		{"A|Greece|||012345678", "B||||EL012345678", SameVAT},
		{"A||||DE123456789", "B||||GB123456789", ""},
		{"A|||||" + oneLEI, "B|||||" + strings.ToLower(oneLEI), SameLEI},
		{"Quillon|||||" + oneLEI, "Quillon|||||" + otherLEI, ""},

		{"A||||||HTTPS://www.Quillon.co.uk:8443/about", "B|||||||Sam@mail.quillon.co.uk ", SameDomain},
		{"A||||||bücher.example", "B||||||xn--bcher-kva.example.", SameDomain},
		{"A||||||one.co.uk", "B||||||two.co.uk", ""},
		{"A|||||||a@gmail.com", "B|||||||b@GMAIL.com", ""},
		{"A|||||||a@yahoo.co.uk", "B|||||||b@yahoo.co.uk", ""},
		{"A|||||||a@example.com", "B|||||||b@example.com", ""},
		{"A||||||facebook.com/a", "B||||||https://www.facebook.com/b", ""},
		{"A||||||a.github.io", "B||||||b.github.io", ""},
		{"A|||||||x@a.onmicrosoft.com", "B|||||||x@b.onmicrosoft.com", ""},
		{"A||||||a.wordpress.com", "B||||||www.a.wordpress.com", SameDomain},

		{"The Quillon & Märsh Co. Ltd.", "QUILLON AND MARSH LIMITED", SameName},
		{"Quill Feather GmbH & Co. KG", "Quillfeather", SameName},
		{"Global Solutions Ltd", "Global Solutions Limited", SameName},
		{"Quillon Holdings (UK) Ltd", "Quillon Group plc", SimilarName},
		{"Quillon Technologies", "Quillon", SimilarName},
		{"Marsh Quillon Consultants", "Quillon Marsh Consulting LLP", SimilarName},
		{"Quillon Kayaks", "Quillon Ltd", SimilarName},
		{"Quillon Kayaks", "Quillon Hats", ""},
		{"Smith Plumbing", "Smith Consulting", ""},
		{"Global Solutions Ltd", "Global Digital Solutions Ltd", ""},
		{"Quillon Fund II", "Quillon Fund", ""},
		{"Sample 90000001 Ltd", "Sample 90000002 Ltd", ""},
		{"Sample 90000001 Ltd", "Sample Ltd", ""},
		{"株式会社さくら", "株式会社さくら", SameName},
		{"株式会社さくら", "株式会社さくらんぼ", ""},
		{"ООО Ромашка", "Ромашка", SameName},
		{"A.B.C. Company", "C.B.A. Company", ""},
		{"A.B.C. Holdings", "ABC Ltd", SimilarName},
		{"???", "!!!", ""},
	} {
		a, b := read(c[0]), read(c[1])
		assert.Equal(t, c[2], strings.Join(a.Match(b), ","), "%s and %s", c[0], c[1])
		assert.Equal(t, a.Match(b), b.Match(a))
		assert.True(t, c[2] == "" || shareKey(a, b), "%s and %s share no key", c[0], c[1])
	}
}

func FuzzMatchesShareAKey(f *testing.F) {
	f.Add("Quillon Kayaks Ltd|GB||0123|GB1234567||q.example|a@q.example", "Quillon|UK||123")
	f.Add("é|\xff|US-|.0|é1234||://@|@", "|||||||")
	f.Fuzz(func(t *testing.T, one, other string) {
		a, b := read(one), read(other)
		assert.Equal(t, a.Match(b), b.Match(a))
		assert.True(t, len(a.Match(b)) == 0 || shareKey(a, b))
	})
}
