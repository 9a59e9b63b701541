package sanctions

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/guard"
)

type publisher struct {
	url   string
	reply atomic.Pointer[http.HandlerFunc]
	calls atomic.Int64
}

func publish(t *testing.T, reply http.HandlerFunc) *publisher {
	p := &publisher{}
	p.reply.Store(&reply)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.calls.Add(1)
		(*p.reply.Load())(w, r)
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func body(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(text)) }
}

func TestADamagedListNeverReplacesAGoodOneEvenAfterARestart(t *testing.T) {
	good, next := simpleList(madeupov), simpleList()
	for problem, reply := range map[string]http.HandlerFunc{
		"is empty":      body(""),
		"web page":      body("\n<!DOCTYPE html><title>Blocked</title>"),
		"no people":     body(simpleHead),
		"may be cut":    body(next[:len(next)-9]),
		"no line break": body(next[:len(next)-2]),
		"has shrunk":    body(strings.Split(next, "filler-30")[0]),
		"answered 403":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"unexpected EOF": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(len(good)))
			body(next)(w, r)
		},
	} {
		p := publish(t, body(good))
		config := Config{OpenSanctions: p.url + "/list.csv?token=secret", Cache: t.TempDir()}
		s, clock := open(t, config)
		before := screen(t, s, ownedBy("Ivan Madeupov", "")).Lists[0]
		p.reply.Store(&reply)
		clock.pass(DefaultRefresh)
		restarted, _ := open(t, config)
		for _, s := range []*Screener{s, restarted} {
			result := screen(t, s, ownedBy("Ivan Madeupov", ""))
			assert.Equal(t, []string{"sanctions_hit"}, result.Flags(), problem)
			assert.Equal(t, before.Version, result.Lists[0].Version)
			assert.Equal(t, before.ReadAt, result.Lists[0].ReadAt)
			assert.Contains(t, result.Lists[0].Problem, problem)
			assert.NotContains(t, result.Lists[0].Problem, "secret")
			assert.ErrorContains(t, s.Probes()[0].Run(t.Context()), problem)
		}
		p.reply.Store(new(body(next)))
		clock.pass(firstRetry)
		result := screen(t, s, ownedBy("Ivan Madeupov", ""))
		assert.Equal(t, onboarding.ScreeningClear, result.Outcome, "a delisting is taken up")
		assert.Empty(t, result.Lists[0].Problem)
	}
}

func TestOFACIsDownloadedOnceForAllAndThroughRedirects(t *testing.T) {
	content := ofacFiles()
	delete(content, commentsFile)
	p := publish(t, func(w http.ResponseWriter, r *http.Request) {
		switch name := path.Base(r.URL.Path); {
		case content[name] == nil:
			http.NotFound(w, r)
		case path.Dir(r.URL.Path) == "/exports":
			http.Redirect(w, r, "/store/"+name, http.StatusFound)
		default:
			_, _ = w.Write(content[name])
		}
	})
	s, _ := open(t, Config{OFAC: p.url + "/exports/sdn.csv"})
	require.Zero(t, p.calls.Load())
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() {
			result, err := s.Screen(t.Context(), company("Imaginary Cargo Lines"), nil)
			assert.NoError(t, err)
			assert.Len(t, result.Hits, 1)
		})
	}
	all.Wait()
	assert.EqualValues(t, 7, p.calls.Load())
}

func TestAChangedFileIsReadAtOnce(t *testing.T) {
	file := simplePath(t, simpleList())
	s, _ := open(t, Config{OpenSanctions: file, MaxShrink: 1})
	require.Empty(t, screen(t, s, ownedBy("Ivan Madeupov", "")).Hits)
	require.NoError(t, os.WriteFile(file, []byte(simpleHead+madeupov+"\n"), 0o600))
	assert.Len(t, screen(t, s, ownedBy("Ivan Madeupov", "")).Hits, 1)
}

func TestADamagedCopyIsNotUsedAndAnUnwritableOneIsReported(t *testing.T) {
	config := Config{OpenSanctions: simplePath(t, simpleList(madeupov)), Cache: t.TempDir()}
	s, _ := open(t, config)
	screen(t, s, company("Sample Ltd"))
	copied := string(s.sources[0].kept)

	s, _ = open(t, Config{OpenSanctions: config.OpenSanctions, Cache: filepath.Join(copied, "under-a-file")})
	result := screen(t, s, company("Sample Ltd"))
	assert.Equal(t, onboarding.ScreeningClear, result.Outcome)
	assert.Contains(t, result.Lists[0].Problem, "verification.sanctions.cache")

	raw, err := os.ReadFile(copied)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(copied, []byte(strings.Replace(string(raw), "Madeupov", "Harmless", 1)), 0o600))
	require.NoError(t, os.Remove(config.OpenSanctions))
	s, _ = open(t, config)
	assert.Equal(t, onboarding.ScreeningUnavailable, screen(t, s, company("Sample Ltd")).Outcome)
}

// slow is an origin that takes five minutes.
type slow struct{ content files }

func (slow) stamp() string { return "" }

func (s slow) fetch(ctx context.Context) (files, error) {
	time.Sleep(5 * time.Minute)
	return s.content, ctx.Err()
}

func TestASlowListDefersTheFirstScreeningAndHoldsUpNoLaterOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := open(t, Config{OpenSanctions: "list.csv"})
		s.sources[0].origin = slow{files{simpleFile: []byte(simpleList())}}
		_, err := s.Screen(t.Context(), company("Sample Ltd"), nil)
		require.ErrorAs(t, err, new(*guard.Deferral))

		time.Sleep(DefaultRefresh + readLimit)
		start := time.Now()
		for range 3 {
			assert.Equal(t, onboarding.ScreeningClear, screen(t, s, company("Sample Ltd")).Outcome)
		}
		assert.Equal(t, refreshWait, time.Since(start))
		time.Sleep(readLimit)
	})
}
