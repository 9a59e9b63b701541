package verification_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/verification"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

const (
	sampleLEI   = "SAMPLE00000090000001"
	profilePath = "/company/90000001"
	officers    = profilePath + "/officers"
	controllers = profilePath + "/persons-with-significant-control"
	leiPath     = "/lei-records"
	vatPath     = "/check-vat-number"
)

var sample = onboarding.Company{Name: "Sample 90000001 Ltd", Country: "GB", RegistrationNumber: "90000001"}

type canned struct {
	status int
	body   string
}

// world plays all three registries. Unless a reply is set for a path, it knows every sample company.
type world struct {
	url string

	config verification.Config
	mu     sync.Mutex
	set    map[string]canned
	calls  []string
}

func newWorld(t *testing.T) *world {
	w := &world{set: map[string]canned{}}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		key, _, _ := r.BasicAuth()
		assert.Equal(t, strings.HasPrefix(r.URL.Path, "/company/"), key == "sample-key", "only Companies House gets the key")
		w.mu.Lock()
		w.calls = append(w.calls, r.Method+" "+r.RequestURI+" "+string(body))
		reply, ok := w.set[r.URL.Path+"@"+r.URL.Query().Get("start_index")]
		if !ok {
			reply, ok = w.set[r.URL.Path]
		}
		w.mu.Unlock()
		if !ok {
			reply = usual(r, body)
		}
		out.Header().Set("Connection", "close") // an idle connection would hold up a fake clock
		out.WriteHeader(reply.status)
		_, _ = io.WriteString(out, reply.body)
	}))
	t.Cleanup(server.Close)
	w.url = server.URL
	fast := agents.Limits{RatePerSecond: 1e6}
	w.config = verification.Config{
		CompaniesHouse: verification.CompaniesHouse{URL: server.URL + "/", APIKey: "sample-key\n", Limits: fast},
		GLEIF:          verification.GLEIF{URL: server.URL, BatchWindow: 1, Limits: fast},
		VIES:           verification.VIES{URL: server.URL, Limits: fast},
	}
	return w
}

func usual(r *http.Request, body []byte) canned {
	switch parts := strings.Split(r.URL.Path, "/"); {
	case r.URL.Path == leiPath:
		var records []string
		for lei := range strings.SplitSeq(r.URL.Query().Get("filter[lei]"), ",") {
			records = append(records, leiRecord(lei, "ISSUED"))
		}
		return canned{200, `{"data":[` + strings.Join(records, ",") + `]}`}
	case r.URL.Path == vatPath:
		return canned{200, strings.TrimSuffix(string(body), "}") + `,"valid":true,"name":"---"}`}
	case r.URL.Path == "/check-status":
		return canned{200, `{"countries":[]}`}
	case parts[1] != "company":
		return canned{404, ""}
	case len(parts) == 3:
		return canned{200, strings.ReplaceAll(profile("SAMPLE 90000001 LIMITED", "active", ""), "90000001", parts[2])}
	case parts[3] == "officers":
		return people(0, 1, `{"name":"OKAFOR, Ada Ngozi","officer_role":"director","date_of_birth":{"year":1980,"month":4}}`)
	}
	return people(0, 1, controller("Ms Ada Ngozi Okafor", ""))
}

func profile(name, status, detail string) string {
	return fmt.Sprintf(`{"company_number":"90000001","company_name":%q,"company_status":%q,"company_status_detail":%q,
		"type":"ltd","previous_company_names":[{"name":"FIRST SAMPLE LIMITED","ceased_on":"2020-01-01"}]}`, name, status, detail)
}

func people(start, total int, items ...string) canned {
	return canned{200, fmt.Sprintf(`{"start_index":%d,"total_results":%d,"items":[%s]}`, start, total, strings.Join(items, ","))}
}

func controller(name, ceased string) string {
	return fmt.Sprintf(`{"name":%q,"kind":"individual-person-with-significant-control","date_of_birth":{"year":1980,"month":4},"ceased_on":%q}`, name, ceased)
}

func leiRecord(lei, registration string) string {
	return fmt.Sprintf(`{"attributes":{"lei":%q,"entity":{"legalName":{"name":"SAMPLE %s LIMITED"},"registeredAs":%[2]q,"jurisdiction":"GB","status":"ACTIVE",
		"otherNames":[{"name":"FIRST SAMPLE LIMITED","type":"PREVIOUS_LEGAL_NAME"}]},"registration":{"status":%q}}}`, lei, lei[12:], registration)
}

func (w *world) reply(path string, reply canned) *world {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.set[path] = reply
	return w
}

func (w *world) mend(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.set, path)
}

// called returns the requests that hold the text.
func (w *world) called(text string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.calls), func(call string) bool { return !strings.Contains(call, text) })
}

func (w *world) role(t *testing.T) agents.Role { return newRole(t, w.config) }

func newRole(t *testing.T, config verification.Config) agents.Role {
	t.Helper()
	role, err := verification.New(config)
	require.NoError(t, err)
	return role
}

type files struct {
	held sync.Map
	err  error
}

func (f *files) Put(_ context.Context, content []byte) (string, error) {
	id := fmt.Sprintf("%x", sha256.Sum256(content))
	f.held.Store(id, content)
	return id, f.err
}

func (f *files) Get(_ context.Context, id string) ([]byte, error) {
	if content, ok := f.held.Load(id); ok {
		return content.([]byte), nil
	}
	return nil, fmt.Errorf("there is no file %q", id)
}

func taskFor(t *testing.T, a onboarding.Application, documents ...onboarding.Document) agents.Task {
	t.Helper()
	snapshot, err := json.Marshal(onboarding.State{Intake: &onboarding.Record{Application: a}, Documents: &onboarding.Documents{Files: documents}})
	require.NoError(t, err)
	return agents.Task{Snapshot: snapshot, Files: &files{}}
}

// everything is an application that every registry has something to say about.
func everything(number int) onboarding.Application {
	n := strconv.Itoa(number)
	return onboarding.Application{
		Company: onboarding.Company{Name: "Sample " + n + " Ltd", Country: "GB", RegistrationNumber: n, LEI: sampleLEI[:12] + n, VATNumber: "XI0" + n},
		Contact: onboarding.Contact{Name: "Ada Okafor"}, Owners: []onboarding.Owner{{Name: "Ada Okafor", BirthDate: "1980-04-02"}},
	}
}

// verdict is a result with its delta decoded.
type verdict struct {
	agents.Result
	onboarding.Findings
	byName map[string]onboarding.Finding
}

// run runs a skill, and checks that the clear part of its result tells the same story as its delta.
func run(t *testing.T, role agents.Role, skill string, task agents.Task) verdict {
	t.Helper()
	result, err := role.Skills[skill](t.Context(), task)
	require.NoError(t, err)
	var delta onboarding.State
	require.NoError(t, json.Unmarshal(result.Delta, &delta))
	v := verdict{result, *delta.Verification, map[string]onboarding.Finding{}}
	scores, lowest := map[string]float64{}, 1.0
	for name, a := range map[string]*onboarding.Assessment{"business": v.Business, "identity": v.Identity} {
		if a == nil {
			continue
		}
		scores[name], lowest = a.Confidence, min(lowest, a.Confidence)
		for _, f := range a.Checks {
			v.byName[f.Name] = f
			assert.Contains(t, outcomes(result, f.Name), string(f.Outcome))
			assert.NotEmpty(t, f.Detail)
		}
	}
	assert.Equal(t, lowest, result.Confidence)
	if len(scores)+len(result.Scores) > 0 {
		assert.Equal(t, scores, result.Scores)
	}

	return v
}

func verify(t *testing.T, role agents.Role, a onboarding.Application, documents ...onboarding.Document) verdict {
	t.Helper()
	return run(t, role, onboarding.CanVerify, taskFor(t, a, documents...))
}

// outcomes lists those of the checks whose names start with the prefix.
func outcomes(result agents.Result, prefix string) string {
	var all []string
	for _, c := range result.Checks {
		if strings.HasPrefix(c.Name, prefix) {
			all = append(all, string(c.Outcome))
		}
	}
	return strings.Join(all, " ")
}
