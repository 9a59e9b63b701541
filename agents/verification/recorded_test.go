package verification_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// recording is one line of expected.jsonl. Means starts with the outcome and a colon, and then any company's name.
type recording struct {
	File, Service, Request, Means string
	Status                        int `json:"http_status"`
}

var (
	recordedName    = regexp.MustCompile(`^\w+: (.+?)(?: \(([A-Z]{2})(?:-\w+)?\))?(?:;|, ceased|$)`)
	recordedRequest = regexp.MustCompile(`/company/(\w+)(/[\w-]+)?|/lei-records/(\w+)$|lei%5D=(.+)|/check-vat-number ?(.*)|/vat/\w+$`)
)

func TestRecordedReplies(t *testing.T) {
	dir := os.Getenv("USHER_TEST_REGISTRY_REPLIES")
	if dir == "" {
		t.Skip("set USHER_TEST_REGISTRY_REPLIES to a folder of recorded replies with an expected.jsonl")
	}
	index, err := os.ReadFile(filepath.Join(dir, "expected.jsonl"))
	require.NoError(t, err)
	for line := range strings.Lines(string(index)) {
		var r recording
		require.NoError(t, json.Unmarshal([]byte(line), &r))
		body, err := os.ReadFile(filepath.Join(dir, r.File))
		require.NoError(t, err)
		t.Run(r.File, func(t *testing.T) { r.replay(t, canned{r.Status, string(body)}) })
	}
}

func (r recording) replay(t *testing.T, reply canned) {
	request, named := recordedRequest.FindStringSubmatch(r.Request), recordedName.FindStringSubmatch(r.Means)
	if request == nil {
		t.Skip("Usher makes no such request")
	}
	outcome, _, _ := strings.Cut(r.Means, ":")
	w, company := newWorld(t), onboarding.Company{Name: named[1], Country: named[2]}
	ask := func(prefix string) string {
		return outcomes(run(t, w.role(t), onboarding.CanVerifyOffline, taskFor(t, onboarding.Application{Company: company})).Result, prefix)
	}
	switch number, list, lei, batch, vat := request[1], request[2], request[3], request[4], request[5]; {
	case list != "":
		r.replayPeople(t, w.reply(profilePath+list, reply), reply.body)
	case number != "":
		company.Country, company.RegistrationNumber = "GB", number
		w.reply("/company/"+number, reply)
		assert.Equal(t, map[string]string{
			"active": "confirmed confirmed confirmed not_run", "not_found": "not_found not_run not_run",
			"dissolved": "confirmed contradicted confirmed not_run", "liquidation": "confirmed contradicted confirmed not_run",
		}[outcome], ask("company_"))
	case lei != "":
		company.LEI = lei
		w.reply(leiPath, canned{200, `{"data":[]}`}).reply(leiPath+"/"+lei, reply)
		assert.Equal(t, "confirmed confirmed confirmed confirmed not_run", ask("lei_"))
	case batch != "":
		w.reply(leiPath, reply)
		for company.LEI = range strings.SplitSeq(batch, "%2C") {
			assert.Equal(t, "confirmed", ask("lei_status"), company.LEI)
		}
	default:
		var asked struct{ CountryCode, VATNumber string }
		require.NoError(t, json.Unmarshal([]byte(cmp.Or(vat, `{"countryCode":"DE","vatNumber":"123456789"}`)), &asked))
		company.VATNumber = asked.CountryCode + asked.VATNumber
		w.reply(vatPath, reply)
		want := map[string]string{"valid": "confirmed confirmed", "invalid": "not_found"}[outcome]
		if strings.Contains(r.Means, "withheld") {
			want = "confirmed not_covered"
		}
		if vat == "" { // an error, or the reply of another route, which must not pass for a verdict
			want = "unavailable"
		}
		assert.Equal(t, want, ask("vat_"))
	}
}

// replayPeople claims each person of a list in turn, as both the contact and the owner.
func (recording) replayPeople(t *testing.T, w *world, body string) {
	var list struct {
		Items []struct {
			Name, Kind string
			Ceased     bool
		}
	}
	require.NoError(t, json.Unmarshal([]byte(body), &list))
	require.NotEmpty(t, list.Items)
	for _, p := range list.Items {
		family, given, _ := strings.Cut(p.Name, ", ")
		v := verify(t, w.role(t), onboarding.Application{
			Company: sample, Contact: onboarding.Contact{Name: given + " " + strings.ToLower(family)}, Owners: []onboarding.Owner{{Name: p.Name}},
		})
		check := map[bool]string{true: "contact_officer", false: "company_owners"}[p.Kind == ""]
		assert.Equal(t, !p.Ceased, outcomes(v.Result, check) == "confirmed", p.Name)
	}
}
