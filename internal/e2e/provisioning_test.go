package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// provisioned is what an onboarding's state records of its resources.
type provisioned struct {
	Workspace  workspace
	Workspaces map[string]workspace
	Accounts   map[string][]provisionedAccount
	Values     map[string]map[string]string
}

type provisionedAccount struct {
	Name   string `json:"user_name"`
	Status string
}

func provisionedIn(t *testing.T, o onboarding) provisioned {
	return parse[struct{ Provisioning provisioned }](t, string(o.State)).Provisioning
}

func TestOneCorrectionAfterCompletionReplacesTheMistypedAccount(t *testing.T) {
	t.Parallel()
	const wrong, right = "contact@sample-90000001.example", "pat@sample-90000001.example"
	s := serve(t)
	id := s.apply(application(active))
	s.awaitStatus(id, "completed")

	followUp := s.send("POST", "/v1/onboardings/"+id+"/corrections", `{"reason": "a typo", "contact": {"email": "`+right+`"}}`).accepted()
	o := s.awaitStatus(followUp, "completed")
	assert.Equal(t, []user{{wrong, false}, {right, true}}, s.users())
	assert.Equal(t, []workspace{{"Sample 90000001 Ltd", "active"}}, s.workspaces())
	assert.Equal(t, []provisionedAccount{{wrong, "suspended"}, {right, "active"}}, provisionedIn(t, o).Accounts["scim"])
	s.mustRun("replay", followUp)
}

func TestAReplanSplitsOffTheSystemThatIsDown(t *testing.T) {
	t.Parallel()
	s := serve(t, noBreakers, policy("retry_delays: []"))
	s.fault("scim", `{"status": 500, "count": 2}`)
	s.fault("workspace", `{"method": "PATCH", "delay_ms": 1}`) // to count them
	id := s.apply(application(active))
	s.awaitStatus(id, "completed")

	assert.Equal(t, append(upToReplan, "REPLAN:replan_split", "REPLAN:replan_split"), s.rungs(id))
	assert.Equal(t, 1, s.caught("workspace"))
	assert.Equal(t, []user{{"contact@sample-90000001.example", true}}, s.users())
	s.mustRun("replay", id)
}

func TestADescribedSystemThatIsDownHoldsUpNoOtherAndLeaksNoSecret(t *testing.T) {
	t.Parallel()
	outside, connectors := outsideWorld(t)
	billing := serve(t, roles("[]"))
	e := get[struct {
		URL   string `json:"workspace_url"`
		Token string `json:"workspace_token"`
	}](billing.client, "/sandbox/endpoints")
	s := newServer(t)
	s.start(connectors, playbook(`
extends: onboarding
steps: [{name: create_workspace, writes: [provisioning.workspace, provisioning.workspaces, provisioning.values]}]`),
		set("USHER_CONFIG="+write(t, s.dir, "usher.yaml", fmt.Sprintf(`
provisioning:
  systems:
    billing:
      type: workspace
      url: %s
      headers: {Authorization: 'Bearer ${file:%s}'}
      calls:
        look_up: {request: "GET /workspaces?key={{key}}", list: items}
        create: {request: POST /workspaces, body: '{"key": "{{key}}", "name": "{{company.name}}", "status": "active"}'}
        remove: {request: "DELETE /workspaces/{{id}}"}
      fields: {key: key}
      values: {portal: url}`, e.URL, write(t, s.dir, "billing-token", e.Token+"\n")))))
	billing.fault("workspace", `{"status": 403}`)
	outside.fault("scim", `{"delay_ms": 1}`)
	id := s.apply(application(active))

	r := s.awaitReview(id, "permanent_error")
	assert.Contains(t, r.Instructions, "provisioning.systems.billing.headers")
	assert.Contains(t, r.Instructions, "Nothing is left to do in: scim, workspace")
	assert.Equal(t, []workspace{{"Sample 90000001 Ltd", "active"}}, outside.workspaces())
	require.Len(t, outside.users(), 1)
	calls := outside.caught("scim")

	billing.mend("workspace")
	s.decide(r, "retry").want(200)
	p := provisionedIn(t, s.awaitStatus(id, "completed"))
	assert.Equal(t, calls, outside.caught("scim"))
	assert.Equal(t, []workspace{p.Workspaces["billing"]}, billing.workspaces())
	assert.Equal(t, "https://sandbox.example/workspaces/1", p.Values["billing"]["portal"])
	assert.NotContains(t, s.send("GET", "/v1/onboardings/"+id+"/events?limit=1000", "").want(200).body+s.process.stderr.String(), e.Token)
	s.mustRun("replay", id)
}
