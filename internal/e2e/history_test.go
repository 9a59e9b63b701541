package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each folder in testdata/histories is a data folder as one release left it, beside what that release said of it. They
// are never changed: a release that changes a format adds one.
const histories = "testdata/histories"

var recordHistory = flag.String("record-history", "", "add a folder of this name to "+histories)

// recorded is what a release said of its data.
type recorded struct {
	Replays []replayed
	Audit   []entry
	// Open waits for a review. The evidence file beside the folder is Exported's.
	Open, Exported, Key string
}

func (s *server) replays() (all []replayed) {
	s.t.Helper()
	for _, kind := range []string{"onboardings", "documents"} {
		for _, o := range list[onboarding](s.client, "/v1/"+kind) {
			all = append(all, parse[replayed](s.t, s.mustRun("replay", o.ID, "--json")))
		}
	}
	return all
}

func record(t *testing.T, name string) {
	s := serve(t, policy("retry_delays: [10ms]\nsla_tiers: {brief: {end: 20s}}"))
	_, erased := s.richClient(dissolved)
	s.send("POST", erased+"/erase", "").want(200)
	s.fault("scim", `{"status": 500, "count": 2}`)
	want := recorded{Exported: s.sendForm("/v1/onboardings", "application", application(active), "invoice.html", invoicePage("120.00", "")).accepted()}
	s.awaitStatus(want.Exported, "completed")
	s.awaitStatus(s.send("POST", "/v1/onboardings/"+want.Exported+"/corrections", `{"contact": {"phone": "+44 20 7946 0000"}, "reason": "it was missing"}`).accepted(), "completed")
	rejected := s.apply(application(dissolved + 1))
	s.decide(s.awaitReview(rejected, "low_confidence"), "request_info").want(200)
	s.awaitStep(rejected, "request_info", "completed")
	s.decide(s.awaitReview(rejected, "low_confidence"), "reject").want(200)
	s.awaitStatus(rejected, "rejected")
	want.Open = s.apply(application(dissolved+2, `"sla_tier": "brief"`))
	s.awaitStep(want.Open, "create_workspace", "completed")
	s.awaitReview(want.Open, "low_confidence")

	dir, err := filepath.Abs(filepath.Join(histories, name))
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(histories, 0o755))
	require.NoError(t, os.Mkdir(dir, 0o755))
	s.mustRun("audit", "export", want.Exported, "-o", filepath.Join(dir, "evidence.zip"))
	want.Key, want.Replays, want.Audit = s.mustRun("audit", "key"), s.replays(), list[entry](s.client, "/v1/audit")
	s.process.stop()
	require.NoError(t, os.Remove(s.file("lock")))
	require.NoError(t, os.CopyFS(filepath.Join(dir, "data"), os.DirFS(s.file(""))))
	text, err := json.Marshal(want)
	require.NoError(t, err)
	write(t, dir, "expected.json", string(text))
}

func TestEveryRecordedHistoryOpensRebuildsReplaysAndGoesOn(t *testing.T) {
	if *recordHistory != "" {
		record(t, *recordHistory)
	}
	t.Parallel()
	folders, err := filepath.Glob(histories + "/*")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			want, s := parse[recorded](t, read(t, folder+"/expected.json")), newServer(t)
			require.NoError(t, os.CopyFS(s.file(""), os.DirFS(folder+"/data")))
			require.NoError(t, os.Remove(s.file("sandbox/endpoints.jsonl"))) // its ports were another machine's
			s.start()

			for _, rebuild := range []bool{false, true} {
				if rebuild {
					s.mustRun("projections", "rebuild")
				}
				assert.Equal(t, want.Audit, list[entry](s.client, "/v1/audit")[:len(want.Audit)])
			}
			for _, was := range want.Replays {
				now := parse[replayed](t, s.mustRun("replay", was.ID, "--at", strconv.Itoa(was.Events), "--json")) // an open one has since missed its deadlines
				assert.Equal(t, was.Status, now.Status)
				assert.Equal(t, was.Decisions, now.Decisions)
				assert.JSONEq(t, string(was.State), string(now.State))
			}
			s.decide(s.awaitReview(want.Open, "low_confidence"), "approve").want(200)
			s.awaitStatus(want.Open, "completed")
			s.mustRun("replay", "--all")
			s.mustRun("audit", "verify", "--key", want.Key)
			s.mustRun("audit", "export", want.Exported, "-o", "again.zip")
			for _, evidence := range []string{"again.zip", write(t, s.dir, "old.zip", read(t, folder+"/evidence.zip"))} {
				s.mustRun("audit", "verify", evidence, "--key", want.Key)
			}
		})
	}
}

func TestANewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"log.db", "keys.db", "views.db"} {
		s := newServer(t)
		require.NoError(t, os.CopyFS(s.file(""), os.DirFS(histories+"/1/data")))
		s.edit(file, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)")
		before := sha256.Sum256([]byte(read(t, s.file(file))))
		r := s.run("serve", "--listen", "127.0.0.1:0")
		assert.Equal(t, 1, r.code)
		assert.Regexp(t, file+`: its format is version 9999, .*upgrade Usher`, r.stderr)
		assert.Equal(t, before, sha256.Sum256([]byte(read(t, s.file(file)))), "%s has been changed", file)
	}
}
