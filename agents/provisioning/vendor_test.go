package provisioning_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents/provisioning"
	"github.com/usher-onboarding/usher/internal/yamlfile"
)

const (
	clientSecret = "client-secret/1"
	apiKey       = `people"key&1`
	billingToken = "billing-token-1"
)

// example loads a shipped configuration, with texts replaced in pairs.
func example(t *testing.T, name string, replacements ...string) provisioning.Config {
	text, err := os.ReadFile(filepath.Join("../../examples/provisioning", name))
	require.NoError(t, err)
	file, err := yamlfile.Parse(name, []byte(strings.NewReplacer(replacements...).Replace(string(text))))
	require.NoError(t, err)
	type settings struct {
		Provisioning provisioning.Config `yaml:"provisioning"`
	}
	require.Empty(t, yamlfile.Check[settings](file))
	var s settings
	require.NoError(t, yamlfile.Decode(file, &s))
	return s.Provisioning
}

// wire stands between the agent and a server. It lists the calls, and can cut one after the server has acted.
type wire struct {
	mu    sync.Mutex
	calls []string
	// cutIn counts down the calls that begin with cutAt, to the one that is cut.
	cutAt string
	cutIn int
	// quirk may answer in the server's place.
	quirk func(http.ResponseWriter, *http.Request) bool
}

func (w *wire) serve(t *testing.T, server http.Handler) string {
	srv := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		w.mu.Lock()
		w.calls = append(w.calls, req.Method+" "+req.URL.Path)
		cut, quirk := false, w.quirk
		if w.cutIn > 0 && strings.HasPrefix(req.URL.Path, w.cutAt) {
			w.cutIn--
			cut = w.cutIn == 0
		}
		w.mu.Unlock()
		if cut {
			server.ServeHTTP(httptest.NewRecorder(), req)
			if conn, _, err := http.NewResponseController(out).Hijack(); assert.NoError(t, err) {
				_, _ = io.WriteString(conn, "H") // or the client would take the connection for a stale one, and repeat a GET itself
				_ = conn.Close()
			}
		} else if quirk == nil || !quirk(out, req) {
			server.ServeHTTP(out, req)
		}
	}))

	t.Cleanup(srv.Close)
	return srv.URL
}

// cut arms the wire for the nth call from now, and returns whether the last such call is still to come.
func (w *wire) cut(prefix string, n int) (missed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	missed, w.cutAt, w.cutIn = w.cutIn > 0, prefix, n
	return missed
}

func (w *wire) set(quirk func(http.ResponseWriter, *http.Request) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.quirk = quirk
}

// seen returns the calls since it was last asked that hold the text.
func (w *wire) seen(text string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	calls := w.calls
	w.calls = nil
	return slices.DeleteFunc(calls, func(call string) bool { return !strings.Contains(call, text) })
}

func writes(calls []string) []string {
	return slices.DeleteFunc(calls, func(call string) bool { return strings.HasPrefix(call, "GET") || strings.Contains(call, "oauth") })
}

// row is a tenant, a member or a customer.
type row struct {
	ID     int               `json:"id"`
	Tenant int               `json:"tenant,omitzero"`
	Ref    string            `json:"ref,omitzero"`
	Name   string            `json:"name"`
	Email  string            `json:"email"`
	Role   string            `json:"role"`
	State  string            `json:"state"`
	Links  map[string]string `json:"links"`
	kind   string
	// unready counts the looks for which a new tenant is still being made.
	unready int
}

// vendor is the APIs of examples/provisioning/in-house.yaml. It takes the same key twice, so that a duplicate shows.
type vendor struct {
	wire
	t      *testing.T
	url    string
	store  sync.Mutex
	rows   map[int]*row
	last   int
	tokens int
}

func newVendor(t *testing.T) *vendor {
	t.Setenv("PRODUCT_CLIENT_SECRET", clientSecret)
	t.Setenv("BILLING_TOKEN", billingToken)
	v := &vendor{t: t, rows: map[int]*row{}}
	v.url = v.serve(t, v)
	return v
}

// onboard starts an onboarding under the example, with texts replaced in pairs.
func (v *vendor) onboard(replacements ...string) *rig {
	keyFile := filepath.Join(v.t.TempDir(), "key")
	require.NoError(v.t, os.WriteFile(keyFile, []byte("\ufeff"+apiKey+"\r\n"), 0o600))
	r := newOnboarding(v.t, "wf-1")
	r.config = example(v.t, "in-house.yaml", append(replacements,
		"https://api.vendor.example", v.url, "/run/secrets/people_api_key", keyFile, "every: 1s", "every: 1ms")...)
	return r
}

func (v *vendor) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	v.store.Lock()
	defer v.store.Unlock()
	path := strings.Split(req.URL.Path+"/", "/")[1:]
	api, kind := path[0], path[1]
	_, secret, _ := req.BasicAuth()
	switch bearer := strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "); {
	case api == "oauth" && secret == "client-secret%2F1":
		_, _ = fmt.Fprintf(w, `{"access_token": "access-token-%d"}`, v.tokens)
	case api == "product" && bearer == fmt.Sprint("access-token-", v.tokens), api == "people" && req.Header.Get("X-Api-Key") == apiKey,
		api == "billing" && bearer == billingToken:
		id, _ := strconv.Atoi(path[2])
		v.answer(w, req, kind, id)
	default:
		w.WriteHeader(http.StatusUnauthorized)
	}
}

func (v *vendor) answer(w http.ResponseWriter, req *http.Request, kind string, id int) {
	out, found := json.NewEncoder(w), v.rows[id]
	read := func(into *row) {
		body, _ := io.ReadAll(req.Body)
		in := json.NewDecoder(bytes.NewReader(body))
		in.DisallowUnknownFields()
		assert.NoError(v.t, in.Decode(into), string(body))
	}
	switch {
	case req.Method == http.MethodPost:
		v.last++
		made := &row{ID: v.last, kind: kind, Links: map[string]string{"home": fmt.Sprint("https://app.vendor.example/", v.last)}}
		read(made)
		if v.rows[made.ID] = made; kind == "tenants" {
			made.unready = 2
			w.Header().Set("Location", fmt.Sprint("jobs/", made.ID))
			w.WriteHeader(http.StatusAccepted)
			return
		}
		_ = out.Encode(made)
	case id == 0:
		_ = out.Encode(map[string][]row{"data": v.search(req, kind)})
	case found == nil:
		w.WriteHeader(http.StatusNotFound)
	case kind == "jobs":
		_ = out.Encode(map[string]string{"outcome": map[bool]string{true: "running", false: "succeeded"}[found.look().State == "pending"]})
	case req.Method == http.MethodGet:
		_ = out.Encode(found.look())
	case found.unready > 0:
		w.WriteHeader(http.StatusLocked)
	case req.Method == http.MethodDelete:
		delete(v.rows, id)
	default:
		read(found)
	}
}

func (r *row) look() row {
	shown := *r
	if r.unready > 0 {
		r.unready, shown.State = r.unready-1, "pending"
	}
	return shown
}

func (v *vendor) search(req *http.Request, kind string) (rows []row) {
	query := req.URL.Query()
	var email string
	if quoted, ok := strings.CutPrefix(query.Get("filter"), "email eq "); ok {
		assert.NoError(v.t, json.Unmarshal([]byte(quoted), &email), quoted)
	}
	for _, r := range v.rows {
		if r.kind == kind && (query.Has("ref") && r.Ref == query.Get("ref") || r.Email == email && strconv.Itoa(r.Tenant) == query.Get("tenant")) {
			rows = append(rows, r.look())
		}
	}
	return rows
}

// change acts behind the agent's back.
func (v *vendor) change(act func()) {
	v.store.Lock()
	defer v.store.Unlock()
	act()
}

func (v *vendor) member(email string) *row {
	for _, r := range v.rows {
		if r.kind == "members" && r.Email == email {
			return r
		}
	}
	return nil
}

func (v *vendor) reset() { v.change(func() { clear(v.rows) }) }

func (v *vendor) save() (restore func()) {
	var saved []row
	v.change(func() {
		for _, r := range v.rows {
			saved = append(saved, *r)
		}
	})
	return func() {
		v.change(func() {
			clear(v.rows)
			for _, r := range saved {
				v.rows[r.ID] = &r
			}
		})
	}
}

func (v *vendor) held() (things []string) {
	v.change(func() {
		for r := range maps.Values(v.rows) {
			things = append(things, strings.Join(strings.Fields(strings.Join([]string{r.kind, r.Name, r.Email, r.Role, r.State}, " ")), " "))
		}
	})
	slices.Sort(things)
	return things
}
