package verification_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/verification"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/guard"
)

var sample = onboarding.Company{Name: "Sample 90000001 Ltd", Country: "GB", RegistrationNumber: "90000001"}

// registry starts a server that gives one reply, and counts its calls.
func registry(t *testing.T, status int, body string) (verification.CompaniesHouse, *atomic.Int32) {
	t.Helper()
	calls := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		key, password, _ := r.BasicAuth()
		assert.Equal(t, "GET /company/90000001 sample-key:", r.Method+" "+r.RequestURI+" "+key+":"+password)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return verification.CompaniesHouse{URL: server.URL + "/", APIKey: "sample-key\n", Sandbox: true}, calls
}

func profile(name, status, detail string) string {
	return fmt.Sprintf(`{"company_number":"90000001","company_name":%q,"company_status":%q,"company_status_detail":%q,
		"type":"ltd","previous_company_names":[{"name":"FIRST SAMPLE LIMITED","ceased_on":"2020-01-01"}]}`, name, status, detail)
}

func newRole(t *testing.T, config verification.CompaniesHouse) agents.Role {
	t.Helper()
	role, err := verification.New(verification.Config{CompaniesHouse: config})
	require.NoError(t, err)
	return role
}

func verify(t *testing.T, role agents.Role, skill string, company onboarding.Company) (agents.Result, error) {
	t.Helper()
	snapshot, err := json.Marshal(onboarding.State{Intake: &onboarding.Record{Application: onboarding.Application{Company: company}}})
	require.NoError(t, err)
	return role.Skills[skill](t.Context(), agents.Task{Snapshot: snapshot})
}

func outcomes(result agents.Result) string {
	var all []string
	for _, c := range result.Checks {
		all = append(all, string(c.Outcome))
	}
	return strings.Join(all, " ")
}

// assess runs a skill, and checks that its clear part tells the same story as its delta.
func assess(t *testing.T, role agents.Role, skill string, company onboarding.Company) (string, onboarding.Assessment) {
	t.Helper()
	result, err := verify(t, role, skill, company)
	require.NoError(t, err)
	var delta map[string]map[string]onboarding.Assessment
	require.NoError(t, json.Unmarshal(result.Delta, &delta))
	require.Len(t, delta, 1)
	require.Len(t, delta["verification"], 1)
	business := delta["verification"]["business"]
	assert.Equal(t, map[string]float64{"business": business.Confidence}, result.Scores)
	assert.InDelta(t, business.Confidence, result.Confidence, 0)
	require.Len(t, result.Checks, len(business.Checks))
	for i, f := range business.Checks {
		assert.Regexp(t, `^[a-z][a-z0-9_]{0,63}$`, result.Checks[i].Name)
		assert.Equal(t, f.Outcome, result.Checks[i].Outcome)
		assert.NotEmpty(t, f.Detail)
	}
	return outcomes(result), business
}

func TestVerdicts(t *testing.T) {
	const name = "SAMPLE 90000001 LIMITED"
	for _, c := range []struct {
		claimed    string
		status     int
		body, want string
		confidence float64
		why        string
	}{
		{sample.Name, 200, profile(name, "active", ""), "confirmed confirmed confirmed", 0.95, "is active"},
		{"First Sample Ltd", 200, profile(name, "active", ""), "confirmed confirmed confirmed", 0.85, "former name"},
		{"Sample 90000002 Ltd", 200, profile(name, "active", ""), "confirmed confirmed contradicted", 0.3, "different name"},
		{sample.Name, 200, profile(name, "dissolved", ""), "confirmed contradicted confirmed", 0.1, "dissolved"},
		{sample.Name, 200, profile(name, "administration", ""), "confirmed contradicted confirmed", 0.4, "insolvency"},
		{sample.Name, 200, profile(name, "active", "active-proposal-to-strike-off"), "confirmed contradicted confirmed", 0.4, "strike"},
		{sample.Name, 200, profile(name, "active", "transferred-from-uk"), "confirmed not_covered confirmed", 0.5, "no status"},
		{sample.Name, 200, profile(name, "", ""), "confirmed not_covered confirmed", 0.5, "no status"},
		{sample.Name, 404, `{}`, "not_found not_run not_run", 0.1, "no company"},
	} {
		config, _ := registry(t, c.status, c.body)
		company := sample
		company.Name = c.claimed
		got, business := assess(t, newRole(t, config), onboarding.CanVerify, company)
		assert.Equal(t, c.want, got, c.why)
		assert.InDelta(t, c.confidence, business.Confidence, 0, c.why)
		assert.Contains(t, business.Explanation, c.why)
	}
}

func TestFindingsShowBothSidesAndTheSandbox(t *testing.T) {
	config, _ := registry(t, 200, profile("OTHER LTD", "active", ""))
	for _, config.Sandbox = range []bool{true, false} {
		_, business := assess(t, newRole(t, config), onboarding.CanVerify, sample)
		assert.Equal(t, onboarding.Finding{
			Name: "company_name", Outcome: "contradicted", Source: "companies_house", Sandbox: config.Sandbox,
			Claimed: sample.Name, Found: "OTHER LTD", Detail: "The company with this number has a different name.",
		}, business.Checks[2])
	}
}

func TestWhatCannotBeCheckedGoesToAPersonWithoutACall(t *testing.T) {
	config, calls := registry(t, 200, profile(sample.Name, "active", ""))
	configured, bare := newRole(t, config), newRole(t, verification.CompaniesHouse{URL: config.URL})
	assert.Nil(t, bare.Breakers)
	for _, c := range []struct {
		role                              agents.Role
		skill, country, number, want, why string
	}{
		{configured, onboarding.CanVerify, "US", "90000001", "not_covered", "no registry"},
		{configured, onboarding.CanVerify, "", "90000001", "not_run", "no country"},
		{configured, onboarding.CanVerify, "GB", "", "not_run", "no registration number"},
		{configured, onboarding.CanVerify, "GB", "../1?a#b", "not_run", "not in the form"},
		{bare, onboarding.CanVerify, "GB", "90000001", "not_run", "verification.companies_house.api_key"},
		{configured, onboarding.CanVerifyOffline, "GB", "90000001", "unavailable", "could not be reached"},
		{bare, onboarding.CanVerifyOffline, "US", "", "not_covered", "no registry"},
	} {
		got, business := assess(t, c.role, c.skill, onboarding.Company{Name: sample.Name, Country: c.country, RegistrationNumber: c.number})
		assert.Equal(t, c.want+" "+c.want+" "+c.want, got, c.why)
		assert.Less(t, business.Confidence, 0.8)
		assert.Contains(t, business.Checks[0].Detail, c.why)
	}
	assert.Zero(t, calls.Load())
}

func TestAFaultIsAnErrorAndNeverAVerdict(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, code string
		permanent  bool
	}{
		{502, "", "registry_unavailable", false},
		{200, "<html>Back soon</html>", "registry_bad_reply", false},
		{200, `{}`, "registry_bad_reply", false},
		{200, `{"company_number":"90000002","company_name":"Sample 90000001 Ltd","company_status":"active"}`, "registry_bad_reply", false},
		{401, "", "registry_credentials", true},
		{403, "", "registry_credentials", true},
		{400, "", "registry_refused", true},
	} {
		config, _ := registry(t, c.status, c.body)
		result, err := verify(t, newRole(t, config), onboarding.CanVerify, sample)
		var failure *agents.Error
		require.ErrorAs(t, err, &failure)
		assert.Zero(t, result)
		assert.Equal(t, c.code, failure.Code)
		assert.Equal(t, c.permanent, failure.Permanent, c.code)
		assert.Equal(t, c.permanent, strings.Contains(err.Error(), "api_key"), err)
		assert.NotContains(t, err.Error(), "sample-key")
	}
}

func TestAnOutageOpensTheBreaker(t *testing.T) {
	config, calls := registry(t, 502, "")
	role := newRole(t, config)
	var err error
	for range 6 {
		_, err = verify(t, role, onboarding.CanVerify, sample)
	}
	var deferral *guard.Deferral
	require.ErrorAs(t, err, &deferral)
	assert.EqualValues(t, 5, calls.Load())
	assert.Equal(t, "open", role.Breakers()[0].State)
}

func TestABadURLIsRefusedAtStart(t *testing.T) {
	for _, url := range []string{"registry.example", "ftp://registry.example", "https://", "https://registry.example?key=1"} {
		_, err := verification.New(verification.Config{CompaniesHouse: verification.CompaniesHouse{URL: url, APIKey: "k"}})
		assert.ErrorContains(t, err, "companies_house.url", url)
	}
}
