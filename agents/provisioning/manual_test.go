package provisioning_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/usher-onboarding/usher/agents/provisioning"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

func TestWithNoConnectorAPersonDoesEveryStep(t *testing.T) {
	r := newRig(t)
	r.config = provisioning.Config{}
	assert.Empty(t, r.role().Breakers())
	for _, c := range []struct {
		step   string
		status onboarding.ResourceStatus
		says   []string
	}{
		{create, onboarding.Suspended, []string{"Create a workspace", "suspended"}},
		{grant, onboarding.Active, []string{`"ada@sample.example", name "Ada Okafor", role "admin", key usher-wf-1-`, bo, "Activate"}},
		{revoke, onboarding.Suspended, []string{ada, bo, "switch it off", "suspend it"}},
		{remove, onboarding.Removed, []string{"If a workspace was created"}},
	} {
		text := r.attest(c.step)
		for _, words := range append(c.says, `"Sample Ltd"`, "usher-wf-1") {
			assert.Contains(t, text, words)
		}
		assert.NotRegexp(t, "[{%]", text, "every placeholder is filled in")

		assert.Equal(t, &onboarding.Workspace{Key: "usher-wf-1", Name: "Sample Ltd", Status: c.status, ByHand: true}, r.state.Provisioning.Workspace)
	}
	assert.True(t, r.accounts()[0].ByHand && r.accounts()[1].ByHand)
}

func TestTheConfiguredPartIsDone(t *testing.T) {
	r := newRig(t)
	r.config.SCIM.URL = ""
	r.run(create)
	assert.NotContains(t, r.attest(grant), "workspace")
	assert.Equal(t, []string{"Sample Ltd active"}, r.held())
	assert.False(t, r.state.Provisioning.Workspace.ByHand)

	r = newRig(t)
	r.config.Workspace.URL = ""
	r.attest(create)
	assert.NotContains(t, r.attest(grant), ada)
	assert.Equal(t, []string{ada + " on", bo + " on"}, r.held())
	assert.False(t, r.accounts()[0].ByHand)
}

func TestWorkMadeByHandStaysWithAPersonOnceAConnectorArrives(t *testing.T) {
	r := newRig(t)
	r.config = provisioning.Config{}
	r.attest(create)
	r.attest(grant)
	r.connect()
	r.run(create, grant)
	assert.Contains(t, r.attest(revoke), ada)
	assert.Contains(t, r.attest(remove), "remove it")
	assert.Empty(t, r.held())
}

func TestAConnectorTakesOverWhatAPersonGaveTheKey(t *testing.T) {
	r := newRig(t)
	r.config = provisioning.Config{}
	r.attest(create)
	r.administer("POST", "/workspaces", `{"key":"usher-wf-1","name":"Sample Ltd","status":"suspended"}`)
	r.connect()
	for _, step := range steps[1:] {
		r.run(step, step)
		assert.Equal(t, heldAfter[step], r.held())
	}
}
