package verification_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

func checked(text string) string {
	sum := 0
	for i, c := range text {
		sum += max(0, strings.IndexRune("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", c)) * []int{7, 3, 1}[i%3]
	}
	return text + strconv.Itoa(sum%10)
}

func filled(text string, width int) string { return (text + strings.Repeat("<", width))[:width] }

func inYears(n int) string { return checked(time.Now().AddDate(n, 0, 0).Format("060102")) }

func zone(lines ...string) onboarding.Document {
	return onboarding.Document{ID: "file-1", Type: document.IdentityDocument, Fields: map[document.FieldName]document.Value{document.FieldMRZ: {List: lines}}}
}

func passport(name, born string, yearsLeft int) onboarding.Document {
	number, born, expiry, rest := checked("SAMPLE001"), checked(born), inYears(yearsLeft), checked(filled("", 14))
	return zone(filled("P<UTO"+name, 44), number+"UTO"+born+"F"+expiry+rest+checked(number + born + expiry + rest)[39:])
}

func card(name, born string) onboarding.Document {
	number, born, expiry := filled(checked("SAMPLE001"), 25), checked(born), filled(inYears(1), 18)
	return zone("I<UTO"+number, born+"F"+expiry[:7]+"UTO"+expiry[7:]+checked(number + born + expiry)[50:], filled(name, 30))
}

func TestIdentityDocuments(t *testing.T) {
	role := newWorld(t).role(t)
	ada := passport("OKAFOR<<ADA<NGOZI", "800402", 1)
	altered := zone(ada.Fields[document.FieldMRZ].List[0], strings.Replace(ada.Fields[document.FieldMRZ].List[1], "001", "002", 1))
	for _, c := range []struct {
		contact string
		file    onboarding.Document
		// want is for check digits, expiry, name, date of birth and officer.
		want       string
		confidence float64
		why        string
	}{
		{"Ada Okafor", ada, "confirmed confirmed confirmed confirmed confirmed", 0.95, "contact's name"},
		{"Ben Sample", ada, "confirmed confirmed confirmed confirmed confirmed", 0.85, "none is the contact's"},
		{"Jürgen Müller", passport("MUELLER<<JUERGEN", "700101", 1), "confirmed confirmed confirmed not_run not_found", 0.85, "not found among"},
		{"Maximilian Featherstonehaugh-Smythe", card("FEATHERSTONEHAUGH<SMYTHE<<MAXIMILIAN", "700101"), "confirmed confirmed confirmed not_run not_found", 0.85, "not found among"},
		{"Maximilian Sample", card("SAMPLE<<MAXI", "700101"), "confirmed confirmed not_found not_run not_found", 0.5, "close to"},
		{"Mario Rossi", passport("ROSSI<<MARIA", "700101", 1), "confirmed confirmed not_found not_run not_found", 0.5, "close to"},
		{"Ada Okafor", passport("SAMPLE<<BEN", "700101", 1), "confirmed confirmed contradicted not_run not_found", 0.3, "neither"},
		{"Ada Okafor", passport("OKAFOR<<ADA", "800402", -1), "confirmed contradicted confirmed confirmed confirmed", 0.3, "expired"},
		{"Ada Okafor", passport("OKAFOR<<ADA", "810402", 1), "confirmed confirmed confirmed contradicted contradicted", 0.3, "date of birth"},
		{"Ada Okafor", altered, "contradicted confirmed confirmed confirmed confirmed", 0.3, "check digits"},
		{"Ada Okafor", zone(), "not_covered not_run not_run not_run not_found", 0.5, "better picture"},
	} {
		a := everything(90000001)
		a.Contact.Name = c.contact
		v := verify(t, role, a, c.file)
		assert.Equal(t, c.want, outcomes(v.Result, "identity_"), c.why)
		assert.Equal(t, map[string]float64{"business": 0.95, "identity": c.confidence}, v.Scores, c.why)
		assert.Contains(t, v.Identity.Explanation, c.why)
		assert.Equal(t, "file-1", v.byName["identity_name"].Document)
	}
}

func TestAGoodScoreNeverMakesUpForABadOne(t *testing.T) {
	role := newWorld(t).reply(profilePath, canned{200, profile(sample.Name, "dissolved", "")}).role(t)
	good, expired := passport("OKAFOR<<ADA", "800402", 1), passport("OKAFOR<<ADA", "800402", -1)
	assert.Equal(t, map[string]float64{"business": 0.1, "identity": 0.95}, verify(t, role, everything(90000001), good).Scores)

	most := make([]onboarding.Document, onboarding.MaxAttachments)
	for i := range most {
		most[i] = good
	}
	most[7] = expired
	v := verify(t, role, everything(90000002), most...)
	assert.Equal(t, map[string]float64{"business": 0.95, "identity": 0.3}, v.Scores)
	assert.Less(t, len(v.Checks), 256, "a report holds no more")
}

func TestWithNoIdentityDocumentThereIsNoScore(t *testing.T) {
	v := verify(t, newWorld(t).role(t), everything(90000001), onboarding.Document{Type: document.Letter})
	assert.Nil(t, v.Identity)
	assert.Equal(t, "not_run", outcomes(v.Result, "identity_"))
}
