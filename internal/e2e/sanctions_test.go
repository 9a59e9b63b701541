package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (s *server) takeOnRecord(name string) string {
	id := s.send("POST", "/v1/onboardings?record_only=true", applicationOf(name)).accepted()
	await(s.t, "the record", func() bool { return len(s.events(id, "workflow.ended")) > 0 })
	return id
}

// awaitHit waits for the review of a hit in an onboarding, or in a screening that follows it.
func (s *server) awaitHit(id string) (found review) {
	await(s.t, "a review of a hit for "+id, func() bool {
		for _, found = range list[review](s.client, "/v1/reviews") {
			if strings.HasPrefix(found.ID, id) && slices.Contains(found.Reasons, "sanctions_hit") {
				return true
			}
		}
		return false
	})
	return found
}

func (s *server) screenings(id string) int {
	return len(get[struct{ Onboardings []onboarding }](s.client, "/v1/clients/"+s.onboarding(id).ClientID).Onboardings) - 1
}

func TestClientsAreScreenedAgainWhenTheListChanges(t *testing.T) {
	t.Parallel()
	const passed = "existing clients have been screened"
	dir := t.TempDir()
	file := write(t, dir, "list.csv", sanctionsList())
	s := serve(t, live, set("USHER_VERIFICATION_SANCTIONS_OPENSANCTIONS="+file, "USHER_VERIFICATION_SANCTIONS_CACHE="+dir))
	change := func(names ...string) {
		before := strings.Count(s.process.stderr.String(), passed)
		require.NoError(t, os.Rename(write(t, dir, "next.csv", sanctionsList(names...)), file))
		await(t, "a pass through the clients", func() bool { return strings.Count(s.process.stderr.String(), passed) > before })
	}
	s.process.logged(passed)
	cleared, rejected, bystander := s.takeOnRecord("Inventrum Ltd"), s.takeOnRecord("Fictive Cargo Ltd"), s.takeOnRecord("Harmless Ltd")
	open := s.apply(applicationOf("Madeup Metals Ltd"))
	s.awaitReview(open, "low_confidence")

	listed := []string{"Inventrum", "Fictive Cargo", "Madeup Metals"}
	change(listed...)
	s.decide(s.awaitHit(cleared), "approve").want(200)
	s.decide(s.awaitHit(rejected), "reject").want(200)
	pending := s.awaitHit(open)
	assert.Contains(t, string(s.onboarding(open).State), `is like the listed name \"Madeup Metals\"`)

	// After a crash the kept list stands in for a damaged one, and its pass is not repeated.
	s.process.kill()
	write(t, dir, "list.csv", "<html>")
	s.start()
	s.awaitHit(s.takeOnRecord("Blocked Example Trading Ltd"))
	assert.NotContains(t, s.process.stderr.String(), passed)

	change(append(listed, "Somebody Else")...)
	assert.Equal(t, []int{1, 1, 0}, each([]string{cleared, rejected, bystander}, func(id string) int { return s.screenings(id) }))
	assert.Equal(t, pending.ID, s.awaitHit(open).ID, "nobody is asked twice")
}

func TestAClientScreenedByAnAgentWithAnOldListIsNotMissed(t *testing.T) {
	t.Parallel()
	var agentsList atomic.Pointer[string]
	agentsList.Store(new(sanctionsList()))
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, *agentsList.Load()) }))
	t.Cleanup(mirror.Close)
	dir := t.TempDir()
	const setting = "USHER_VERIFICATION_SANCTIONS_"
	both := []string{setting + "REFRESH=1s", setting + "CACHE=" + dir}
	s := serve(t, live, roles("intake"), set(both...), set(setting+"OPENSANCTIONS="+write(t, dir, "list.csv", sanctionsList("Inventrum"))))
	s.process.logged("existing clients have been screened")
	spawn(t, dir, append(both, setting+"OPENSANCTIONS="+mirror.URL, "USHER_SERVER="+s.url, "USHER_TOKEN="+s.agentToken("verification")),
		program, "agent", "--role", "verification")

	id := s.takeOnRecord("Inventrum Ltd")
	await(t, "a screening against the old list to end", func() bool {
		all := get[struct{ Onboardings []onboarding }](s.client, "/v1/clients/"+s.onboarding(id).ClientID).Onboardings
		return len(all) > 1 && all[1].Status == "completed"
	})
	agentsList.Store(new(sanctionsList("Inventrum")))
	s.awaitHit(id)
}

func TestMatchScoresEachLineAndGoesOnAfterABadOne(t *testing.T) {
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), program, "match", "--json")
	cmd.Stdin = strings.NewReader("\ufeff" + `{"kind": "person", "a": "Ada Okafor", "b": "OKAFOR, Ada"}` + "\r\n\r\n" +
		`{"kind": "ship", "a": "A", "b": "B"}` + "\n" + `{"kind": "company", "a": "Sample Ltd", "b": "Other Ltd"}`)
	out, _ := cmd.Output()
	assert.Equal(t, 1, cmd.ProcessState.ExitCode())
	assert.Equal(t, `{"score":1,"match":true,"reasons":["The names have the same words."]}
{"error":"line 3: \"kind\" must be person or company"}
{"score":0,"match":false,"reasons":["The names have no word in common."]}
`, string(out))
}
