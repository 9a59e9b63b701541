package verification_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/verification"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/guard"
)

func TestEachFindingNamesTheReplyThatItReliedOn(t *testing.T) {
	w, task, start := newWorld(t), taskFor(t, everything(90000001)), time.Now().Add(-time.Second)
	w.config.CompaniesHouse.Sandbox = true
	other := leiRecord("SAMPLE00000090000002", "ISSUED")
	w.reply(leiPath, canned{200, `{"data":[` + other + "," + leiRecord(sampleLEI, "ISSUED") + `]}`})
	v := run(t, w.role(t), onboarding.CanVerify, task)
	assert.Equal(t, 0.95, v.Confidence)
	for name, f := range v.byName {
		require.Len(t, f.Evidence, 1, name)
		assert.WithinRange(t, f.Evidence[0].FetchedAt, start, time.Now())
		assert.Equal(t, f.Source == "companies_house", f.Sandbox, name)
	}
	for name, want := range map[string]string{
		"company_name":   profile("SAMPLE 90000001 LIMITED", "active", ""),
		"company_owners": people(0, 1, controller("Ms Ada Ngozi Okafor", "")).body,
		"lei_name":       `{"data":` + leiRecord(sampleLEI, "ISSUED") + `}`,
		"vat_valid":      `{"countryCode":"XI","vatNumber":"090000001","valid":true,"name":"---"}`,
	} {
		kept, err := task.Files.Get(t.Context(), v.byName[name].Evidence[0].File)
		require.NoError(t, err)
		assert.Equal(t, want, string(kept))
	}

	task.Files = &files{err: errors.New("the disk is full")}
	_, err := w.role(t).Skills[onboarding.CanVerify](t.Context(), task)
	assert.ErrorContains(t, err, "the disk is full", "there is no verdict without its evidence")
}

func TestWhatCannotBeCheckedGoesToAPersonWithoutACall(t *testing.T) {
	w := newWorld(t)
	configured, bare := w.role(t), newRole(t, verification.Config{CompaniesHouse: verification.CompaniesHouse{URL: w.config.CompaniesHouse.URL}})
	assert.Empty(t, bare.Breakers())
	assert.Empty(t, bare.Probes)
	for _, c := range []struct {
		role             agents.Role
		company          onboarding.Company
		check, want, why string
	}{
		{configured, onboarding.Company{Country: "US", RegistrationNumber: "90000001"}, "company_exists", "not_covered", "no register"},
		{configured, onboarding.Company{RegistrationNumber: "90000001"}, "company_exists", "not_run", "no country"},
		{configured, onboarding.Company{Country: "GB"}, "company_exists", "not_run", "no registration number"},
		{configured, onboarding.Company{Country: "GB", RegistrationNumber: "../1?a#b"}, "company_exists", "not_run", "not in the form"},
		{configured, onboarding.Company{LEI: "!SAMPLE0000,90000001"}, "lei_exists", "not_run", "20 letters"},
		{configured, onboarding.Company{VATNumber: "GB123456789"}, "vat_valid", "not_covered", "EU states"},
		{configured, onboarding.Company{Country: "NO", VATNumber: "123456789"}, "vat_valid", "not_covered", "EU states"},
		{bare, sample, "company_exists", "not_run", "verification.companies_house.api_key"},
		{bare, onboarding.Company{LEI: sampleLEI}, "lei_exists", "not_run", "verification.gleif.url"},
		{bare, onboarding.Company{VATNumber: "DE123456789"}, "vat_valid", "not_run", "verification.vies.url"},
	} {
		v := verify(t, c.role, onboarding.Application{Company: c.company})
		assert.Equal(t, c.want, outcomes(v.Result, c.check), c.why)
		assert.Equal(t, 0.5, v.Confidence)
		assert.Contains(t, v.byName[c.check].Detail, c.why)
		assert.Contains(t, v.Business.Explanation, "against its documents")
	}
	assert.Empty(t, w.called(""))
}

func TestAFaultIsNeverAVerdictAndLosesNoOtherAnswer(t *testing.T) {
	viesError := func(code string) string {
		return fmt.Sprintf(`{"actionSucceed":false,"errorWrappers":[{"error":%q}]}`, code)
	}
	checkOf := map[string]string{profilePath: "company_exists", officers: "contact_officer", controllers: "company_owners", leiPath: "lei_exists", vatPath: "vat_valid"}
	for _, c := range []struct {
		path  string
		reply canned
		// code is the failure of an ordinary attempt. Without one, the attempt reports the registry as unavailable.
		code, why string
	}{
		{profilePath, canned{502, ""}, "registry_unavailable", "502"},
		{profilePath, canned{200, "<html>Back soon</html>"}, "registry_bad_reply", "profile"},
		{profilePath, canned{200, `{"company_number":"90000002","company_name":"Sample 90000001 Ltd"}`}, "registry_bad_reply", "profile"},
		{profilePath, canned{401, ""}, "registry_credentials permanent", "api_key"},
		{profilePath, canned{400, ""}, "registry_refused permanent", "companies_house.url"},
		{officers, canned{500, ""}, "registry_unavailable", "500"},
		{controllers, canned{200, "{}"}, "registry_bad_reply", "page"},
		{leiPath, canned{503, ""}, "registry_unavailable", "503"},
		{leiPath, canned{200, "{}"}, "registry_bad_reply", "list"},
		{leiPath, canned{404, ""}, "", "gleif.url"},
		{vatPath, canned{200, viesError("MS_UNAVAILABLE")}, "registry_unavailable", "MS_UNAVAILABLE"},
		{vatPath, canned{400, viesError("GLOBAL_MAX_CONCURRENT_REQ_TIME")}, "registry_unavailable", "GLOBAL_MAX"},
		{vatPath, canned{500, viesError("TIMEOUT")}, "registry_unavailable", "500"},
		{vatPath, canned{200, `{"countryCode":"XI","vatNumber":"090000001"}`}, "registry_bad_reply", "verdict"},
		{vatPath, canned{200, `{"countryCode":"XI","vatNumber":"1","valid":false}`}, "registry_bad_reply", "verdict"},
		{vatPath, canned{200, viesError("IP_BLOCKED")}, "", "IP_BLOCKED"},
		{vatPath, canned{400, viesError("INVALID_REQUESTER_INFO")}, "", "requester_vat_number"},
	} {
		w := newWorld(t).reply(c.path, c.reply)
		role, task := w.role(t), taskFor(t, everything(90000001))
		_, err := role.Skills[onboarding.CanVerify](t.Context(), task)
		var code string
		if failure, ok := errors.AsType[*agents.Error](err); ok {
			code = failure.Code + map[bool]string{true: " permanent"}[failure.Permanent]
		}
		assert.Equal(t, c.code, code, c.why)

		v := run(t, role, onboarding.CanVerifyOffline, task)
		assert.Equal(t, 0.5, v.Confidence, c.why)
		assert.NotRegexp(t, "contradicted|not_found", outcomes(v.Result, ""))
		assert.Contains(t, v.byName[checkOf[c.path]].Detail, c.why)
		assert.NotContains(t, string(v.Delta), "sample-key")
		for path, name := range checkOf {
			if path == c.path {
				assert.Equal(t, "unavailable", outcomes(v.Result, name), c.why)
			} else if c.path != profilePath || !strings.HasPrefix(path, profilePath) {
				assert.Equal(t, "confirmed", outcomes(v.Result, name), "%s with %s", name, c.why)
			}
		}

		w.mend(c.path)
		assert.Equal(t, 0.95, run(t, role, onboarding.CanVerify, task).Confidence, "a failure is not remembered")
		assert.Len(t, w.called(""), 5+2, "only the request that failed is repeated")
	}
}

func TestOnlyTheBreakerOfCompaniesHouseHoldsUpVerification(t *testing.T) {
	for i, path := range []string{profilePath, leiPath, vatPath} {
		w := newWorld(t).reply(path, canned{502, ""})
		role, task := w.role(t), taskFor(t, everything(90000001))
		var err error
		for range 6 {
			_, err = role.Skills[onboarding.CanVerify](t.Context(), task)
		}
		_, deferred := errors.AsType[*guard.Deferral](err)
		assert.Equal(t, path == profilePath, deferred, path)
		assert.Equal(t, deferred, err != nil)
		assert.Equal(t, "open", role.Breakers()[i].State)
		assert.Equal(t, 0.5, run(t, role, onboarding.CanVerifyOffline, task).Confidence)
		assert.Len(t, w.called(path), 5)
	}
}

func TestProbesAskEachTimeAndSayWhatToMend(t *testing.T) {
	w := newWorld(t).reply("/company/00000000", canned{404, ""})
	probes := w.role(t).Probes
	require.Len(t, probes, 3)
	for i, c := range [][2]string{{"/company/00000000", "api_key"}, {leiPath, "gleif.url"}, {"/check-status", "vies.url"}} {
		assert.NoError(t, probes[i].Run(t.Context()))
		w.reply(c[0], canned{403, ""})
		assert.ErrorContains(t, probes[i].Run(t.Context()), c[1])
	}
}

func TestABadSettingIsRefusedAtStart(t *testing.T) {
	for _, url := range []string{"registry.example", "ftp://registry.example", "https://", "https://registry.example?key=1"} {
		_, err := verification.New(verification.Config{CompaniesHouse: verification.CompaniesHouse{URL: url, APIKey: "k"}})
		assert.ErrorContains(t, err, "companies_house.url", url)
	}
	for setting, config := range map[string]verification.Config{
		"gleif.url":                 {GLEIF: verification.GLEIF{URL: "on"}},
		"gleif.batch_window":        {GLEIF: verification.GLEIF{BatchWindow: time.Minute}},
		"vies.requester_vat_number": {VIES: verification.VIES{URL: "https://vies.example", RequesterVATNumber: "123456789"}},
		"cache.lifetime":            {Cache: verification.Cache{Lifetime: time.Second}},
		"cache.megabytes":           {Cache: verification.Cache{Megabytes: -1}},
	} {
		_, err := verification.New(config)
		assert.ErrorContains(t, err, "verification."+setting)
	}
}
