package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/testservice"
)

type verdict struct {
	OK                bool
	Events, Workflows int
	Signed            int `json:"signed_events"`
	Copies            int
	ExportedBy        string `json:"exported_by"`
	Findings          []struct{ Code, Stream string }
}

func (s *server) verify(args ...string) verdict {
	s.t.Helper()
	r := s.run(append([]string{"audit", "verify", "--json"}, args...)...)
	require.NotEmpty(s.t, r.stdout, r.stderr)
	v := parse[verdict](s.t, r.stdout)
	require.Equal(s.t, map[bool]int{true: 0, false: 1}[v.OK], r.code, r.stderr)
	return v
}

func TestAnOutsiderCanProveTheLogAndAnOnboarding(t *testing.T) {
	t.Parallel()
	copies, elsewhere := t.TempDir(), t.TempDir()
	s := serve(t, policy("min_confidence: 0.9"), set("USHER_AUDIT_CHECKPOINT_INTERVAL=1h", "USHER_AUDIT_CHECKPOINT_FOLDER="+copies))
	id := s.apply(application(active))
	s.awaitStatus(id, "completed")
	auditor, submitter := s.as(s.newToken("auditor", "--role", "auditor")), s.as(s.newToken("crm", "--role", "submitter"))
	submitter.send("GET", "/v1/onboardings/"+id+"/evidence", "").problem(403)
	auditor.send("GET", "/v1/onboardings/nobody/evidence", "").problem(404)
	archive := write(t, elsewhere, "evidence.zip", auditor.send("GET", "/v1/onboardings/"+id+"/evidence", "").want(200).body)
	key := auditor.send("GET", "/v1/audit/key", "").want(200).body
	early := write(t, elsewhere, "early.txt", submitter.send("GET", "/v1/audit/checkpoint", "").want(200).body)
	assert.Equal(t, key, s.mustRun("audit", "key"))
	assert.Equal(t, "auditor", s.awaitAudit(id, "EXPORT_EVIDENCE")[0].Actor)

	write(t, elsewhere, "usher.yaml", "these settings are not read: [")
	checked := usher(t, elsewhere, nil, "audit", "verify", "evidence.zip", "--key", write(t, elsewhere, "usher.pub", key))
	assert.Contains(t, checked.stdout, "The evidence holds. Onboarding "+id+": completed.", checked.stderr)
	assert.NoDirExists(t, filepath.Join(elsewhere, "usher-data"))
	assert.Equal(t, 2, usher(t, elsewhere, nil, "audit", "verify", "evidence.zip").code, "the archive cannot vouch for its own key")

	rejected := s.apply(application(dissolved))
	s.decide(s.awaitReview(rejected, "low_confidence"), "reject").want(200)
	s.awaitStatus(rejected, "rejected")
	running := s.verify("--checkpoint", early)
	assert.True(t, running.OK && running.Signed < running.Events && running.Copies == 1, "%+v", running)
	require.NoError(t, s.process.cmd.Process.Signal(os.Interrupt))
	require.Zero(t, s.process.wait())
	stopped := s.verify()
	assert.True(t, stopped.OK && stopped.Signed == stopped.Events && stopped.Copies >= 2, "%+v", stopped)

	assert.Contains(t, s.mustRun("replay", "--all"), "Replayed 2 workflows", "the server's own policy makes no what-if")
	strict := write(t, s.dir, "strict.yaml", "min_confidence: 0.99\nretry_delays: []")
	assert.Regexp(t, "(?s)"+id+".*would be: a review .low_confidence.*cannot tell.*1 of 2 .*1 more review, from 1 to 2.*Not judged.*retry_delays",
		s.mustRun("replay", "--all", "--policy", strict))
	assert.Regexp(t, `"outcome":"other_reasons".*\n\{"totals":.*"review_change":0`, s.mustRun("replay", rejected, "--json", "--policy", write(t, s.dir, "lax.yaml", "min_confidence: 0")))
	assert.Contains(t, s.run("replay", "--all", "--policy", write(t, s.dir, "typo.yaml", "min_confidense: 1")).stderr, "min_confidence")
	assert.Equal(t, stopped, s.verify(), "a what-if writes nothing")

	s.deleteViews()
	assert.Contains(t, s.run("audit", "export", rejected, "-o", strict).stderr, "is not an evidence file")
	s.mustRun("audit", "export", rejected)
	assert.True(t, s.verify("evidence-"+rejected+".zip", "--key", key).OK)

	t.Run("by the format alone", func(t *testing.T) {
		python := testservice.Find(t, "python3", "install it from python.org, or with apt install python3")
		verify := func(args ...string) string {
			out, _ := exec.Command(python, append([]string{root + "/examples/verifier/verify.py", strings.TrimSpace(key)}, args...)...).CombinedOutput()
			return string(out)
		}
		assert.Regexp(t, "^ok: ", verify(archive))
		assert.Regexp(t, "^ok: ", verify(s.file("log.db"), early))
		assert.Contains(t, verify(s.file("log.db"), write(t, elsewhere, "forged.txt", strings.Replace(read(t, early), "time 2", "time 1", 1))), "not signed")
		s.edit("log.db", "UPDATE events SET position = -position WHERE stream LIKE 'client-%' AND version = 1")
		assert.Contains(t, verify(s.file("log.db"), early), "the log is not that of")
		s.edit("log.db", "UPDATE events SET position = -position WHERE position < 0")
	})

	require.NoError(t, os.Rename(s.file("master.key"), s.file("aside")))
	assert.True(t, s.verify("--key", key).OK, "an auditor needs no master key")
	require.NoError(t, os.Rename(s.file("aside"), s.file("master.key")))

	s.edit("log.db", "DELETE FROM events WHERE position > $1", running.Signed)
	assert.Equal(t, "log_too_short", s.verify().Findings[0].Code)
	s.start()
	s.process.logged(`level=ERROR msg="the log cannot be signed"`)
	assert.Contains(t, s.send("GET", "/v1/onboardings/"+id+"/evidence", "").problem(500).Detail, "does not match its last checkpoint")
	s.mustRun("audit", "checkpoint", "--start-over")
	assert.Contains(t, s.mustRun("audit", "verify", "--checkpoint", early), "started over")
	assert.False(t, s.verify().OK, "the copies still tell")

	s.process.kill()
	s.edit("log.db", "DELETE FROM events WHERE stream = $1", "task-"+id+".verify")
	assert.Equal(t, struct{ Code, Stream string }{"missing_stream", "task-" + id + ".verify"}, s.verify().Findings[0])
}

func TestEitherReplicaExportsEvidenceWithItsScreenings(t *testing.T) {
	t.Parallel()
	_, database := onPostgres(t)
	dir := t.TempDir()
	leader, standby := replicas(t, database, live, set("USHER_AUDIT_CHECKPOINT_INTERVAL=100ms",
		"USHER_VERIFICATION_SANCTIONS_OPENSANCTIONS="+write(t, dir, "list.csv", sanctionsList()), "USHER_VERIFICATION_SANCTIONS_CACHE="+dir))
	id := standby.takeOnRecord("Blocked Example Trading Ltd")
	standby.decide(standby.awaitHit(id), "approve").want(200)
	await(t, "the leader to sign", func() bool { v := standby.verify(); return v.OK && v.Signed == v.Events })
	for _, s := range []*server{standby, leader} {
		archive := write(t, dir, "evidence.zip", s.send("GET", "/v1/onboardings/"+id+"/evidence", "").want(200).body)
		v := s.verify(archive, "--key", leader.mustRun("audit", "key"))
		assert.Equal(t, []any{true, 2, "admin"}, []any{v.OK, v.Workflows, v.ExportedBy}, "%+v", v)
	}
}

func TestRowsThatNoCheckpointCoversAreCounted(t *testing.T) {
	t.Parallel()
	s := serve(t, set("USHER_AUDIT_CHECKPOINT_INTERVAL=1h"))
	await(t, "the first checkpoint", func() bool { return s.verify().OK })
	first := s.apply(application(active))
	s.awaitStatus(first, "completed")
	s.awaitStatus(s.apply(application(active+1)), "completed")
	s.process.kill()
	found := func() []string {
		return each(s.verify().Findings, func(f struct{ Code, Stream string }) string { return f.Code })
	}
	require.Empty(t, found())

	s.edit("log.db", `INSERT INTO events SELECT 0, id, stream, 99, type, schema, time_us, actor, workflow, cause, clear, sealed, prev_hash, hash
		FROM events WHERE stream = $1 AND version = 2`, "workflow-"+first)
	assert.Equal(t, []string{"hidden_record"}, found())
	s.edit("log.db", "DELETE FROM events WHERE workflow = $1", first)
	assert.Equal(t, []string{"missing_record"}, found())
}
