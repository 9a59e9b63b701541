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

func sanctionsList(names ...string) string {
	text := "id,schema,name,aliases\n"
	for _, name := range append(names, "Blocked Example Trading") {
		text += fmt.Sprintf("%s,Company,%s,\n", strings.ReplaceAll(name, " ", "-"), name)
	}
	return text
}

func sanctionsApplicant(name string) string {
	return fmt.Sprintf(`{"company": {"name": %q}, "contact": {"name": "Sample Contact", "email": "contact@%s.example"}}`, name, strings.Fields(name)[0])
}

func sanctionsRecord(s *server, name string) string {
	id := s.send("POST", "/v1/onboardings?record_only=true", sanctionsApplicant(name)).accepted()
	await(s.t, "the record", func() bool { return len(s.events(id, "workflow.ended")) > 0 })
	return id
}

// sanctionsReview waits for the review of a hit in an onboarding, or in a screening that follows it.
func sanctionsReview(s *server, id string) (found review) {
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

func sanctionsScreenings(s *server, id string) int {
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
	cleared, rejected, bystander := sanctionsRecord(s, "Inventrum Ltd"), sanctionsRecord(s, "Fictive Cargo Ltd"), sanctionsRecord(s, "Harmless Ltd")
	open := s.apply(sanctionsApplicant("Madeup Metals Ltd"))
	s.awaitReview(open, "low_confidence")

	listed := []string{"Inventrum", "Fictive Cargo", "Madeup Metals"}
	change(listed...)
	s.decide(sanctionsReview(s, cleared), "approve").want(200)
	s.decide(sanctionsReview(s, rejected), "reject").want(200)
	pending := sanctionsReview(s, open)
	assert.Contains(t, string(s.onboarding(open).State), `is like the listed name \"Madeup Metals\"`)

	// After a crash the kept list stands in for a damaged one, and its pass is not repeated.
	s.process.kill()
	write(t, dir, "list.csv", "<html>")
	s.start()
	sanctionsReview(s, sanctionsRecord(s, "Blocked Example Trading Ltd"))
	assert.NotContains(t, s.process.stderr.String(), passed)

	change(append(listed, "Somebody Else")...)
	assert.Equal(t, []int{1, 1, 0}, each([]string{cleared, rejected, bystander}, func(id string) int { return sanctionsScreenings(s, id) }))
	assert.Equal(t, pending.ID, sanctionsReview(s, open).ID, "nobody is asked twice")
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

	id := sanctionsRecord(s, "Inventrum Ltd")
	await(t, "a screening against the old list to end", func() bool {
		all := get[struct{ Onboardings []onboarding }](s.client, "/v1/clients/"+s.onboarding(id).ClientID).Onboardings
		return len(all) > 1 && all[1].Status == "completed"
	})
	agentsList.Store(new(sanctionsList("Inventrum")))
	sanctionsReview(s, id)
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
