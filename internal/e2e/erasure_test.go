package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type erasureReceipt struct {
	Status  string
	Request struct{ By, Reason string }
	Open    []string `json:"waiting_for"`
	EventID string   `json:"event_id"`
}

// telltale is in every text that the client to be erased gives, or that people write about it.
const telltale = "quokka"

func (c client) erasure(path string) erasureReceipt { return get[erasureReceipt](c, path+"/erasure") }

func (c client) awaitErased(path string) {
	c.t.Helper()
	await(c.t, path+" to be erased", func() bool { return c.erasure(path).Status == "erased" })
}

// richClient takes a client through files, a review, a correction, mail, a note, and a mail that a person places.
func (s *server) richClient(number int) (id, path string) {
	s.t.Helper()
	contact := telltale + "@sample.example"
	body := fmt.Sprintf(`{"company": {"name": "Quokka Trading Ltd", "country": "GB", "registration_number": "%d"},
		"contact": {"name": "Sample Quokka", "email": %q}, "notes": "the quokka asks about single sign-on"}`, number, contact)
	id = s.sendForm("/v1/onboardings", "application", body, "quokka.html", invoicePage("120.00", "Delivered to the quokka.")).accepted()
	approve := func(id string) {
		s.send("POST", "/v1/reviews/"+s.awaitReview(id, "low_confidence").ID+"/decision", `{"decision": "approve", "reason": "I rang the quokka"}`).want(200)
		s.awaitStatus(id, "completed")
	}
	approve(id)
	path = "/v1/clients/" + s.onboarding(id).ClientID
	approve(s.send("POST", "/v1/onboardings/"+id+"/corrections", `{"company": {"name": "Quokka Holdings Ltd"}, "reason": "the quokka was renamed"}`).accepted())
	s.postMail(rawMail(contact, "", "A quokka writes."), "joined")
	s.send("POST", path+"/notes", `{"text": "the quokka prefers mornings"}`).want(201)
	held := s.postMail(rawMail("other-quokka@elsewhere.example", "", "Who reads the quokka's mail?"), "held").Item
	s.send("POST", "/v1/inbox/"+held+"/place", fmt.Sprintf(`{"onboarding_id": %q, "reason": "it is the quokka's"}`, id)).want(202)
	return id, path
}

// shown returns all that the API says of an onboarding and its client, and every list.
func (c client) shown(id, path string) (all string) {
	c.t.Helper()
	for _, route := range []string{
		path, path + "/interactions", path + "/search?q=mornings", path + "/erasure", "/v1/onboardings/" + id, "/v1/onboardings/" + id + "/events?limit=1000",
		"/v1/onboardings/" + id + "--f1", "/v1/onboardings", "/v1/clients", "/v1/documents", "/v1/audit?limit=1000",
		"/sandbox/mail", "/sandbox/users", "/sandbox/workspaces",
	} {
		all += c.send("GET", route, "").want(200).body
	}
	for _, d := range list[onboarding](c, "/v1/documents") {
		all += c.send("GET", "/v1/documents/"+d.ID, "").want(200).body
	}
	return strings.ToLower(all)
}

func TestErasureLeavesTheDecisionsAndNoneOfTheText(t *testing.T) {
	t.Parallel()
	s := serve(t)
	id, path := s.richClient(dissolved)
	others := applyAll(t, 0, 20, s) // so that pages are split
	for _, other := range others {
		s.awaitStatus(other, "completed")
	}
	require.Contains(t, s.shown(id, path), telltale)
	require.NotEmpty(t, holding(t, s.file(""), telltale))
	keys := s.database("keys.db")
	var wrapped string
	require.NoError(t, keys.QueryRow("SELECT material FROM keys WHERE id = ?", "workflow-"+id).Scan(&wrapped))
	require.NotEmpty(t, holding(t, s.file(""), wrapped))

	// A hold blocks a request, and an open workflow holds one up.
	assert.Equal(t, "reason", s.send("POST", path+"/hold", "").problem(422).field())
	s.send("POST", path+"/hold", `{"reason": "the quokka has sued"}`).want(200)
	assert.Equal(t, "legal_hold", s.send("POST", path+"/erase", "").problem(409).Code)
	s.send("POST", path+"/release", `{"reason": "settled"}`).want(200)
	late := s.sendForm("/v1/onboardings/"+id+"/documents", "quokka.txt", "a late quokka").accepted()
	review := s.awaitReview(late, "document_unread")
	waiting := parse[erasureReceipt](t, s.send("POST", path+"/erase", `{"reason": "the quokka asked"}`).want(202).body)
	assert.Equal(t, []string{late}, waiting.Open)
	s.send("POST", path+"/hold", `{"reason": "again"}`).want(200)
	s.decide(review, "reject").want(200)
	s.awaitStatus(late, "rejected")
	assert.Equal(t, "held", s.erasure(path).Status)

	// A reader keeps the erasure from finishing, and the server is killed with the keys gone.
	reading, err := keys.Begin()
	require.NoError(t, err)
	require.NoError(t, reading.QueryRow("SELECT count(*) FROM keys").Scan(new(int)))
	s.send("POST", path+"/release", `{"reason": "settled"}`).want(200)
	await(t, "the files to go", func() bool { _, err := os.Stat(s.file("files/" + id)); return os.IsNotExist(err) })
	s.process.kill()
	require.NoError(t, reading.Rollback())
	s.start()
	s.awaitErased(path)

	done := parse[erasureReceipt](t, s.send("POST", path+"/erase", "").want(200).body)
	assert.Equal(t, "admin", done.Request.By)
	assert.NotEmpty(t, done.EventID)
	after := s.shown(id, path)
	assert.NotContains(t, after, telltale)
	assert.Empty(t, holding(t, s.file(""), telltale))
	assert.Empty(t, holding(t, s.file(""), wrapped))
	assert.Equal(t, "admin", s.audit(id, "APPROVE")[0].Actor)
	assert.Len(t, s.audit("", "ERASE"), 1)
	assert.Contains(t, string(s.onboarding(others[0]).State), "Sample 90000001 Ltd")
	assert.Len(t, s.workspaces(), len(others))

	s.send("POST", "/v1/onboardings/"+id+"/corrections", `{"notes": "quokka", "reason": "quokka"}`).problem(410)
	s.sendForm("/v1/onboardings/"+id+"/documents", "quokka.txt", "quokka").problem(410)
	s.send("POST", path+"/notes", `{"text": "quokka"}`).problem(410)
	s.send("POST", path+"/hold", `{"reason": "quokka"}`).problem(410)
	s.send("GET", "/v1/documents/"+list[onboarding](s.client, "/v1/documents")[0].ID+"/file", "").problem(410)

	assert.Contains(t, s.mustRun("replay", id, "--json"), `"not_checked":["state"`)
	s.mustRun("replay", "--all")
	before := list[entry](s.client, "/v1/audit")
	s.mustRun("projections", "rebuild")
	assert.Equal(t, before, list[entry](s.client, "/v1/audit"))
	assert.Empty(t, holding(t, s.file(""), telltale))

	// A mail that is to be erased cannot be copied into an onboarding first.
	stray := s.postMail(rawMail("stray@elsewhere.example", "", "Hello"), "held").Item
	s.send("POST", "/v1/inbox/"+stray+"/erase", "").want(202)
	assert.Equal(t, "erasure_requested", s.send("POST", "/v1/inbox/"+stray+"/place", fmt.Sprintf(`{"onboarding_id": %q, "reason": "theirs"}`, others[1])).problem(409).Code)

	// A tombstone that nobody asked for is no erasure.
	_, err = keys.Exec("UPDATE keys SET material = '' WHERE id = ?", "workflow-"+others[0])
	require.NoError(t, err)
	assert.Contains(t, s.run("replay", others[0], "--json").stdout, "unrecorded_erasure")

	// A restored log can be older than its keys in just that way, and erasing again mends it.
	s.crash()
	s.send("POST", "/v1/clients/"+s.onboarding(others[0]).ClientID+"/erase", `{"reason": "erased before the restore"}`).want(200)
	s.mustRun("replay", "--all")
}

func TestErasureReachesEveryReplica(t *testing.T) {
	t.Parallel()
	_, database := onPostgres(t)
	leader, standby := replicas(t, database)
	id, path := standby.richClient(dissolved)
	require.Contains(t, leader.shown(id, path), telltale)

	assert.Equal(t, "erased", parse[erasureReceipt](t, standby.send("POST", path+"/erase", `{"reason": "the quokka asked"}`).want(200).body).Status)
	for _, s := range []*server{standby, leader} {
		assert.NotContains(t, s.shown(id, path), telltale)
	}
	assert.Empty(t, holding(t, leader.setting("USHER_FILES"), id))
	standby.mustRun("projections", "rebuild")
	assert.NotContains(t, standby.shown(id, path), telltale)
	standby.mustRun("replay", "--all")
}

func TestRetentionErasesWhatHasAPeriodAndNoHold(t *testing.T) {
	t.Parallel()
	for name, storage := range bothDatabases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, storage(t), set("USHER_RETENTION_REJECTED=1s", "USHER_RETENTION_UNATTACHED=1s", "USHER_RETENTION_COMPLETED=30d"))
			pathOf := func(id string) string { return "/v1/clients/" + s.onboarding(id).ClientID }
			completed, held, rejected, open := s.apply(application(active)), s.apply(application(dissolved)), s.apply(application(dissolved+1)), s.apply(application(dissolved+2))
			s.awaitStatus(completed, "completed")
			s.send("POST", pathOf(held)+"/hold", `{"reason": "an appeal"}`).want(200)
			for _, id := range []string{held, rejected} {
				s.decide(s.awaitReview(id, "low_confidence"), "reject").want(200)
				s.awaitStatus(id, "rejected")
			}
			s.awaitErased("/v1/documents/" + s.send("POST", "/v1/documents", invoicePage("120.00", "")).accepted())
			s.awaitErased(pathOf(rejected))
			assert.Equal(t, "retention", s.audit(rejected, "REQUEST_ERASURE")[0].Reason)
			for _, id := range []string{completed, held, open} {
				assert.Equal(t, "not_requested", s.erasure(pathOf(id)).Status)
			}
			s.send("POST", pathOf(held)+"/release", `{"reason": "it was lost"}`).want(200)
			s.awaitErased(pathOf(held))
		})
	}
}

func TestACopyThatIsRunAgainFollowsAnErasure(t *testing.T) {
	t.Parallel()
	s, files := serve(t), t.TempDir()
	postgres, _ := onPostgres(t)
	database := postgres.NewDatabase(t)
	erased, kept := s.apply(application(active)), s.apply(application(active+1))
	s.awaitAll([]string{erased, kept})
	s.process.kill()
	s.mustRun("log", "copy", "--to-database", database, "--to-files", files)
	require.DirExists(t, filepath.Join(files, erased))

	s.start()
	s.send("POST", "/v1/clients/"+s.onboarding(erased).ClientID+"/erase", "").want(200)
	s.process.kill()
	s.mustRun("log", "copy", "--to-database", database, "--to-files", files)
	assert.NoDirExists(t, filepath.Join(files, erased))
	assert.DirExists(t, filepath.Join(files, kept))
	s.mustRun("audit", "verify", "--database", database)
}
