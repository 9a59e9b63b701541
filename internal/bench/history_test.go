package bench

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/testservice"
)

var (
	historySizes    = flag.String("events", "10000,40000", "the sizes of log at which BenchmarkHistory measures")
	historyPostgres = flag.Bool("postgres", false, "run BenchmarkHistory on PostgreSQL")
)

const (
	samples     = 50
	firstSample = 90000001
)

// BenchmarkHistory times the commands that read the whole log, each as a process of its own.
func BenchmarkHistory(b *testing.B) {
	program := filepath.Join(b.TempDir(), "usher.exe")
	out, err := exec.Command("go", "build", "-o", program, "../../cmd/usher").CombinedOutput()
	require.NoError(b, err, "%s", out)
	cfg := config.Default()
	cfg.Data, cfg.Listen, cfg.Sandbox, cfg.AdminToken = b.TempDir(), "127.0.0.1:0", true, "admin-token-for-tests"
	if *historyPostgres {
		cfg.Database = testservice.StartPostgres(b).NewDatabase(b)
	}
	h := recordSamples(b, cfg)
	for text := range strings.SplitSeq(*historySizes, ",") {
		size, err := strconv.Atoi(text)
		require.NoError(b, err)
		for h.events < size {
			h.repeat(b)
		}
		for _, command := range [][]string{{"audit", "verify"}, {"projections", "rebuild"}} {
			b.Run(fmt.Sprintf("%s/%d", command[1], size), func(b *testing.B) {
				peak := 0.0
				for b.Loop() {
					peak = max(peak, peakMB(b, exec.Command(program, append(command, "--data", cfg.Data, "--database", cfg.Database)...)))
				}
				b.ReportMetric(float64(h.events*b.N)/b.Elapsed().Seconds(), "events/s")
				b.ReportMetric(peak, "peak-MB")
			})
		}
	}
}

var highWater = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMB runs a command, and returns its peak resident memory, or 0 outside Linux. The figure that wait gives would
// include this process's own.
func peakMB(b *testing.B, cmd *exec.Cmd) (peak float64) {
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.Env = &out, &out, []string{}
	require.NoError(b, cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			require.NoError(b, err, "%s", &out)
			return peak
		case <-time.After(10 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			if found := highWater.FindSubmatch(status); found != nil {
				kB, _ := strconv.ParseFloat(string(found[1]), 64)
				peak = kB / 1024
			}
		}
	}
}

// history is a log that grows by repeating the events of some real onboardings, in their real order.
type history struct {
	*app.Storage
	// samples have their sealed parts open.
	samples        []eventstore.Record
	ids            []string
	events, rounds int
}

func recordSamples(b *testing.B, cfg config.Config) *history {
	server, err := app.NewServer(b.Context(), cfg, slog.New(slog.DiscardHandler))
	require.NoError(b, err)
	storage, err := app.OpenStorage(b.Context(), cfg, app.Change)
	require.NoError(b, err)
	b.Cleanup(func() { _ = storage.Close() })
	ctx, stop := context.WithCancel(b.Context())
	var running errgroup.Group
	running.Go(func() error { return server.Run(ctx) })
	for n := firstSample; n < firstSample+samples; n++ {
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+"/v1/onboardings", strings.NewReader(fmt.Sprintf(
			`{"company": {"name": "Sample %d Ltd", "country": "GB", "registration_number": "%[1]d"}, "notes": "Can our staff sign in through Okta?",
			"contact": {"name": "Sample Contact", "email": "contact@sample-%[1]d.example"}}`, n)))
		request.Header.Set("Authorization", "Bearer "+cfg.AdminToken)
		reply, err := http.DefaultClient.Do(request)
		require.NoError(b, err)
		require.NoError(b, reply.Body.Close())
		require.Equal(b, http.StatusAccepted, reply.StatusCode)
	}
	var records []eventstore.Record
	require.Eventually(b, func() bool {
		records, _ = storage.Log.ReadAll(ctx, "", 100*samples)
		ended := 0
		for _, r := range records {
			if r.Type == (domain.WorkflowEnded{}).EventType() {
				ended++
			}
		}
		return ended == samples
	}, 2*time.Minute, 200*time.Millisecond)
	stop()
	require.NoError(b, running.Wait())
	require.NoError(b, server.Close())

	records, err = storage.Log.ReadAll(b.Context(), "", 100*samples)
	require.NoError(b, err)
	h := &history{Storage: storage, events: len(records)}
	for _, r := range records {
		if r.Workflow == "" {
			continue
		}
		if len(r.Sealed) > 0 {
			key, err := h.Journal.Key(b.Context(), r.Workflow)
			require.NoError(b, err)
			r.Sealed, err = sealer(key).Open(nil, nil, r.Sealed, binding(&r))
			require.NoError(b, err)
		}
		if kind, id := r.Stream.Split(); r.Version == 1 && (kind == domain.KindWorkflow || kind == domain.KindClient) {
			h.ids = append(h.ids, id)
		}
		h.samples = append(h.samples, r)
	}
	return h
}

func sealer(key []byte) cipher.AEAD {
	block, _ := aes.NewCipher(key)
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

func binding(r *eventstore.Record) []byte {
	return fmt.Appendf(nil, "%s\x00%d\x00%s", r.Stream, r.Version, r.Type)
}

var cited = regexp.MustCompile(`"result":"[0-9a-f]{64}"`)

// repeat appends the samples as other companies, with ids, keys and hashes of their own, and signs the log. Only the
// checksums inside the sealed parts are left as they were.
func (h *history) repeat(b *testing.B) {
	h.rounds++
	var pairs []string
	for _, id := range h.ids {
		pairs = append(pairs, id, eventstore.NewID())
	}
	for n := firstSample; n < firstSample+samples; n++ {
		pairs = append(pairs, strconv.Itoa(n), strconv.Itoa(n+h.rounds*samples))
	}
	rename := strings.NewReplacer(pairs...).Replace
	keys := map[domain.WorkflowID]*[]byte{}
	var making errgroup.Group
	for _, r := range h.samples {
		if id := domain.WorkflowID(rename(string(r.Workflow))); keys[id] == nil {
			key := new([]byte)
			keys[id] = key
			making.Go(func() (err error) { *key, err = h.Keys.Create(b.Context(), string(id.Stream())); return err })
		}
	}
	require.NoError(b, making.Wait())
	heads, results := map[domain.Stream]domain.Hash{}, map[string]string{}
	var appends []eventstore.Append
	for _, sample := range h.samples {
		r := sample
		r.ID, r.Time, r.Workflow = eventstore.NewID(), r.Time.Add(time.Duration(h.rounds)*time.Minute), domain.WorkflowID(rename(string(r.Workflow)))
		if r.Stream = domain.Stream(rename(string(r.Stream))); r.Stream == sample.Stream {
			r.Stream += domain.Stream("-" + strconv.Itoa(h.rounds))
		}
		r.Clear, r.Prev = []byte(cited.ReplaceAllStringFunc(rename(string(r.Clear)), func(old string) string { return results[old] })), heads[r.Stream]
		if len(r.Sealed) > 0 {
			r.Sealed = sealer(*keys[r.Workflow]).Seal(nil, nil, []byte(rename(string(r.Sealed))), binding(&r))
		}
		r.Hash = r.Sum()
		heads[r.Stream], results[`"result":"`+sample.Hash.String()+`"`] = r.Hash, `"result":"`+r.Hash.String()+`"`
		appends = append(appends, eventstore.Append{Stream: r.Stream, Expected: r.Version - 1, Records: []eventstore.Record{r}})
	}
	require.NoError(b, h.Log.Append(b.Context(), appends...))
	_, err := h.Notary().Sign(b.Context())
	require.NoError(b, err)
	h.events += len(appends)
}
