package lexicon

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatBearsOnAQuery(t *testing.T) {
	g, err := NewGlossary(map[string][]string{"single sign-on": {"Gatehouse"}, "Lohnabrechnung": {"payroll", "pay slips"}})
	require.NoError(t, err)
	const found, bears = "found", "bears"
	for _, c := range [][3]string{
		{"has this client asked about SSO before?", "Can our staff sign in through Okta?", bears},
		{"single sign-on", "We use AZURE\r\nAD here", bears},
		{"SSO", "We sign in with Gatehouse", bears},
		{"Lohnabrechnung", "Where is my pay slip?", bears},
		{"SSO", "Please sign the contract, and send a single copy on Monday", ""},
		{"has this client asked about SSO before?", "This client has asked about parking before", ""},
		{"SSO pricing", "Can our staff sign in through Okta?", found},
		{"billing", "Hi Bill, thanks", ""},
		{"billing", "Could invoices carry our PO number?", bears},
		{"mobile app", "Sent from my iPhone", ""},
		{"data migration", "We are migrating from a spreadsheet", bears},
		{"data migration", "Where is our data stored?", ""},
		{"warehouse scanners", "Does the scanner in our warehouses work?", bears},
		{"warehouse scanners", "Our warehouse is big. It is red. It is old. We own a scanner", found},
		{"forklifts, scanners or pallets", "We own a scanner", bears},
		{`"Okta"`, "We use Keycloak", ""},
		{`"Okta"`, "Is Okta’s app listed?", bears},
		{"SSO", "Thanks!\n\n> Here is how to set up SSO", found},
		{"SSO", "Thanks!\r\n-----Original Message-----\r\nHere is how to set up SSO", found},
		{"GDPR", "Thanks!\n-- \nWe follow the GDPR", found},
		{"Zürich café", "our ZURICH CAFE", bears},
		{"請求書", "来月の請求書を送ってください", bears},
		{"請求書", "申請の書類", ""},
		{"IT", "ask IT", bears},
		{"?", "anything", ""},
	} {
		match, got := g.Query(c[0]).Rank([]Terms{TermsOf(c[1])})[0], ""
		if match.Bears {
			got = bears
		} else if match.Score > 0 {
			got = found
		}
		assert.Equal(t, c[2], got, "%q in %q", c[0], c[1])
	}
}

func TestTheVeryWordRanksAboveItsOtherNames(t *testing.T) {
	g, err := NewGlossary(nil)
	require.NoError(t, err)
	matches := g.Query("Okta").Rank([]Terms{TermsOf("We use Keycloak"), TermsOf("We use Okta"), TermsOf("We use pencils")})
	require.Greater(t, matches[1].Score, matches[0].Score)
	require.Greater(t, matches[0].Score, matches[2].Score)
}

func TestAnEmptyPhraseIsRefused(t *testing.T) {
	_, err := NewGlossary(map[string][]string{"payroll": {" - "}})
	require.ErrorContains(t, err, `"payroll"`)
}

func FuzzQuery(f *testing.F) {
	g, err := NewGlossary(nil)
	require.NoError(f, err)
	f.Add(`"SSO", 請求 or \x00`, "> a.\n--\n\xff| .")
	f.Fuzz(func(t *testing.T, query, text string) {
		match := g.Query(query).Rank([]Terms{TermsOf(text)})[0]
		require.False(t, math.IsNaN(match.Score) || match.Score < 0 || match.Bears && match.Score == 0)
	})
}
