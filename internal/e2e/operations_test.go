package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/testservice/esdbtest"
)

func TestABackupOfARunningServerRestores(t *testing.T) {
	t.Parallel()
	s := serve(t)
	done, waiting := s.apply(application(active)), s.apply(application(dissolved))
	s.awaitStatus(done, "completed")
	s.awaitStatus(waiting, "needs_review")
	s.mustRun("backup", "monday.tar.gz")
	assert.Contains(t, s.run("restore", "monday.tar.gz").stderr, "empty")

	restored := filepath.Join(s.dir, "restored")
	s.mustRun("restore", "monday.tar.gz", "--data", restored)
	s.crash(set("USHER_DATA=" + restored))
	s.decide(s.awaitReview(waiting, "check_contradicted"), "approve").want(200)
	s.awaitAll([]string{done, waiting})
	assert.Contains(t, s.mustRun("replay", "--all"), "Replayed 2 workflows")
}

func TestATeamGrowsFromSQLiteToPostgresToEventStoreDB(t *testing.T) {
	t.Parallel()
	postgres, _ := onPostgres(t)
	database, files, events := postgres.NewDatabase(t), t.TempDir(), esdbtest.Start(t).URL()
	s := serve(t, live)
	id := s.apply(application(active))
	s.awaitStatus(id, "needs_review")
	lead := s.newToken("lead", "--role", "admin")
	s.mustRun("log", "copy", "--to-database", database, "--to-files", files)

	// A person takes it as far as the welcome, whose draft is a file.
	var welcome review
	s.until(id, "the welcome's draft", func(onboarding) bool {
		for _, welcome = range list[review](s.client, "/v1/reviews") {
			if welcome.Draft != "" {
				return true
			}
			s.decide(welcome, welcome.Decisions[0]).want(200)
		}
		return false
	})
	draft := s.send("GET", welcome.Draft, "").want(200).body
	before, signed := s.mustRun("replay", id, "--json"), write(t, s.dir, "kept.checkpoint", s.mustRun("audit", "checkpoint"))
	s.process.kill()
	assert.NotContains(t, s.mustRun("log", "copy", "--to-database", database, "--to-files", files), "(0 were there already)")
	s.mustRun("audit", "verify", "--data", t.TempDir(), "--database", database)

	s.start(set("USHER_DATA="+t.TempDir(), "USHER_DATABASE="+database, "USHER_FILES="+files))
	assert.Equal(t, before, s.mustRun("replay", id, "--json"))
	s.process.kill()
	s.mustRun("log", "copy", "--to-eventstore", events)

	s.start(set("USHER_EVENTSTORE=" + events))
	assert.Equal(t, before, s.mustRun("replay", id, "--json"))
	assert.Equal(t, draft, s.send("GET", welcome.Draft, "").want(200).body)
	s.as(lead).decide(welcome, "complete").want(200)
	s.awaitAll([]string{id})
	s.mustRun("audit", "export", id)
	s.mustRun("audit", "verify", "evidence-"+id+".zip", "--key", s.mustRun("audit", "key"))
	s.mustRun("audit", "verify", "--checkpoint", signed)
	assert.Contains(t, s.run("backup", "monday.tar.gz").stderr, "with their own tools")
}

func TestTheDoctorNamesWhatToMend(t *testing.T) {
	t.Parallel()
	_, database := onPostgres(t)
	outside, connectors := outsideWorld(t)
	s := newServer(t)
	database(s)
	connectors(s)
	healthy := s.mustRun("doctor")
	for _, check := range []string{"log and keys", "files", "Companies House", "SCIM", "workspace API", "SMTP"} {
		assert.Contains(t, healthy, "ok    "+check+"\n")
	}
	assert.Empty(t, outside.mail())
	s.mustRun("health", outside.url+"/health")
	assert.Equal(t, 1, s.run("health", outside.url+"/v1/agents").code)

	gone := newRelay(t)
	gone.cut()
	set("USHER_DATABASE="+strings.Replace(s.setting("USHER_DATABASE"), "?", "_typo?", 1), "USHER_PROVISIONING_SCIM_TOKEN=wrong",
		"USHER_PROVISIONING_WORKSPACE_URL="+gone.url, "USHER_COMMUNICATIONS_SMTP_TLS=starttls", "USHER_VERIFICATION_COMPANIES_HOUSE_API_KEY=wrong",
		"USHER_FILES="+write(t, s.dir, "a-file", ""))(s)
	ill := s.run("doctor")
	require.Equal(t, 1, ill.code)
	for _, line := range []string{
		"log and keys: .*create the database", "SCIM: .*provisioning.scim.token", "workspace API: check provisioning.workspace.url",
		"SMTP: .*communications.smtp", "Companies House: .*api_key", "files: .*set files to another folder",
	} {
		assert.Regexp(t, "FAIL  "+line, ill.stdout)
	}
}

func TestOnlyTheRightMasterKeyStartsAServer(t *testing.T) {
	t.Parallel()
	for name, storage := range bothDatabases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, storage(t))
			id := s.apply(application(active))
			s.awaitStatus(id, "completed")
			first, second := strings.Repeat("1", 32), strings.TrimSpace(s.mustRun("keys", "new"))
			use := func(key string) { set("USHER_MASTER_KEY=" + key)(s) }
			refused := func(key string) {
				t.Helper()
				use(key)
				r := s.run("serve", "--listen", "127.0.0.1:0")
				assert.Equal(t, 1, r.code)
				assert.Contains(t, r.stderr, "the master key is missing or wrong. Nothing has been erased")
			}
			assert.Contains(t, s.run("keys", "rotate").stderr, "stop it first")
			s.process.kill()
			if name == "SQLite" {
				made := read(t, s.file("master.key"))
				s.mustRun("keys", "rotate")
				assert.Empty(t, holding(t, s.file(""), strings.TrimSpace(made)))
			}
			refused(first)
			await(t, "the lease to run out", func() bool { return s.run("keys", "rotate").code == 0 })
			refused("")

			use(second + "," + first)
			s.start()
			s.awaitStatus(s.apply(application(active+2)), "completed")
			s.process.kill()
			refused(first) // which still opens all but the newest key
			use(second + "," + first)
			s.start()
			s.mustRun("keys", "rotate")
			s.awaitStatus(s.apply(application(active+1)), "completed")
			s.process.kill()
			refused(first)
			use(second)
			assert.Contains(t, s.mustRun("replay", id, "--json"), "Sample 90000001 Ltd")
		})
	}
}
