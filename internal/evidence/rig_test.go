package evidence_test

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/evidence"
	"github.com/usher-onboarding/usher/internal/proof"
)

// rig is a running sandbox, with a second hand on its storage.
type rig struct {
	*testing.T
	url, data string
	exporter  evidence.Exporter
	signed    proof.Signed
}

const token = "admin-token-for-tests"

func newRig(t *testing.T) *rig {
	cfg := config.Default()
	cfg.Data, cfg.Listen, cfg.Sandbox, cfg.AdminToken = t.TempDir(), "127.0.0.1:0", true, token
	server, err := app.NewServer(t.Context(), cfg, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	storage, err := app.OpenStorage(t.Context(), cfg, app.Change)
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- server.Run(ctx) }()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-ended)
		_, _ = server.Close(), storage.Close()
	})
	r := &rig{T: t, url: server.URL, data: cfg.Data}
	r.exporter, err = storage.Exporter(t.Context())
	require.NoError(t, err)
	r.signed, err = r.exporter.Notary.Sign(t.Context())
	require.NoError(t, err)
	return r
}

type answer struct {
	ID     domain.WorkflowID
	Client string `json:"client_id"`
	Status domain.Status
}

func (r *rig) call(method, path, mediaType, body string) (a answer) {
	request, _ := http.NewRequestWithContext(r.Context(), method, r.url+path, strings.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {mediaType}}
	reply, err := http.DefaultClient.Do(request)
	require.NoError(r, err)
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	require.Less(r, reply.StatusCode, 300, "%s", text)
	_ = json.Unmarshal(text, &a)
	return a
}

func (r *rig) post(path, body string) answer { return r.call("POST", path, "application/json", body) }

// apply takes files as names and contents in turn.
func (r *rig) apply(number int, notes string, files ...string) domain.WorkflowID {
	var body strings.Builder
	form := multipart.NewWriter(&body)
	_ = form.WriteField("application", fmt.Sprintf(`{"company": {"name": "Sample %d Ltd", "country": "GB", "registration_number": "%[1]d"},
		"contact": {"name": "Sample Contact", "email": "contact@sample-%[1]d.example"}, "notes": %q}`, number, notes))
	for file := range slices.Chunk(files, 2) {
		w, _ := form.CreateFormFile("documents", file[0])
		_, _ = io.WriteString(w, file[1])
	}
	_ = form.Close()
	return r.call("POST", "/v1/onboardings", form.FormDataContentType(), body.String()).ID
}

func (r *rig) await(id domain.WorkflowID, status domain.Status) (a answer) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if a = r.call("GET", "/v1/onboardings/"+string(id), "", ""); a.Status == status {
			return a
		}
		require.True(r, time.Now().Before(deadline), "it is %s, and not %s", a.Status, status)
	}
}

// contents are an archive's files by their paths.
type contents map[string]string

func (r *rig) export(id domain.WorkflowID) contents {
	var archive bytes.Buffer
	require.NoError(r, r.exporter.Export(r.Context(), id, "sample-auditor", &archive))
	reader, err := zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	require.NoError(r, err)
	c := contents{}
	for _, f := range reader.File {
		content, err := f.Open()
		require.NoError(r, err)
		text, err := io.ReadAll(content)
		require.NoError(r, err)
		c[f.Name] = string(text)
	}
	return c
}

func (c contents) path(prefix string) string {
	paths := slices.Sorted(maps.Keys(c))
	return paths[slices.IndexFunc(paths, func(path string) bool { return strings.HasPrefix(path, prefix) })]
}

// drop leaves out the events whose lines hold a text.
func (c contents) drop(text string) {
	c["events.jsonl"] = strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(c["events.jsonl"])), func(l string) bool { return strings.Contains(l, text) }), "")
}

func (c contents) dropFiles() {
	maps.DeleteFunc(c, func(path, _ string) bool { return strings.Contains(path, "/") && !strings.HasPrefix(path, "rules/") })
}

// pack writes an archive, with the paths that are named twice over.
func (c contents) pack(twice ...string) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, path := range append(slices.Sorted(maps.Keys(c)), twice...) {
		f, _ := w.CreateHeader(&zip.FileHeader{Name: path})
		_, _ = io.WriteString(f, c[path])
	}
	_ = w.Close()
	return archive.Bytes()
}

// signAgain does what a dishonest holder of the signing key could.
func (r *rig) signAgain(c contents, format int) {
	type entry struct {
		Path   string      `json:"path"`
		Bytes  int         `json:"bytes"`
		SHA256 domain.Hash `json:"sha256"`
		FileID string      `json:"file_id"`
	}
	var m struct {
		Format     int     `json:"format"`
		Onboarding string  `json:"onboarding_id"`
		Export     string  `json:"export_event_id"`
		Entries    []entry `json:"entries"`
	}
	require.NoError(r, json.Unmarshal([]byte(c["manifest.json"]), &m))
	ids := map[string]string{}
	for _, e := range m.Entries {
		ids[e.Path] = e.FileID
	}
	m.Format, m.Entries = format, nil
	for path, text := range c {
		if !strings.HasPrefix(path, "manifest.") {
			m.Entries = append(m.Entries, entry{path, len(text), sha256.Sum256([]byte(text)), ids[path]})
		}
	}
	listing, _ := json.Marshal(m)
	signature, err := r.signed.Attest(fmt.Sprintf("usher-evidence\n%x\n", sha256.Sum256(listing)))
	require.NoError(r, err)
	c["manifest.json"], c["manifest.sig"] = string(listing), string(signature)
}

func (r *rig) verifyBytes(archive []byte) (evidence.Verdict, error) {
	path := filepath.Join(r.data, "evidence.zip")
	require.NoError(r, os.WriteFile(path, archive, 0o600))
	return evidence.Verify(r.Context(), path, r.signed.Key)
}

func (r *rig) verify(c contents) evidence.Verdict {
	v, err := r.verifyBytes(c.pack())
	require.NoError(r, err)
	return v
}

func firstCode(v evidence.Verdict) string {
	if v.OK {
		return "ok"
	}
	return v.List[0].Code
}
