package provisioning_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents/provisioning"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

var (
	steps = []string{create, grant, revoke, remove}
	// heldAfter is what the servers hold after each step.
	heldAfter = map[string][]string{
		create: {"Sample Ltd suspended"},
		grant:  {"Sample Ltd active", ada + " on", bo + " on"},
		revoke: {"Sample Ltd suspended", ada + " off", bo + " off"},
		remove: {ada + " off", bo + " off"},
	}
)

func TestEachStepCanBeRepeated(t *testing.T) {
	r := newRig(t)
	for _, step := range steps {
		lost, err := r.try(step)
		require.NoError(t, err)
		assert.JSONEq(t, string(lost.Delta), string(r.accept(step).Delta), step)
		r.run(step)
		assert.Equal(t, heldAfter[step], r.held(), step)
	}
	assert.Equal(t, onboarding.Removed, r.state.Provisioning.Workspace.Status)
	assert.Equal(t, onboarding.Suspended, r.accounts()[0].Status)
}

// The keys are how resources made by an earlier release are found again.
func TestDeltasRecordWhatTheServersHold(t *testing.T) {
	r := newRig(t)
	const workspace = `"workspace":{"key":"usher-wf-1","id":"1","name":"Sample Ltd","status":%q,"url":"https://sandbox.example/workspaces/1","sandbox":true,
		"digest":"ijkbobfppkegjkfa"}`
	assert.JSONEq(t, `{"provisioning":{`+fmt.Sprintf(workspace, "suspended")+`}}`, string(r.accept(create).Delta))

	r.part = onboarding.PartAccounts
	assert.JSONEq(t, `{"provisioning":{"accounts":{"scim":[
		{"key":"usher-wf-1-lhekledgncbbdgpc","name":"Ada Okafor","role":"admin","digest":"ghilbghpjjdcikgc",
			"id":"1","user_name":"ada@sample.example","status":"active","sandbox":true},
		{"key":"usher-wf-1-apoedlpcbaoihmio","role":"member","digest":"kgelfpdeinkphgid",
			"id":"2","user_name":"bo@sample.example","status":"active","sandbox":true}]}}}`,
		string(r.accept(grant).Delta))
	assert.Equal(t, []string{"Sample Ltd suspended", ada + " on", bo + " on"}, r.held())
	assert.Equal(t, r.accounts()[0].Key, r.box.Users()[0].ExternalID)

	r.part = onboarding.PartWorkspace
	r.fault(sandbox.ServiceSCIM, sandbox.Fault{Status: 500})
	assert.JSONEq(t, `{"provisioning":{`+fmt.Sprintf(workspace, "active")+`}}`, string(r.accept(grant).Delta))

	r.part = "billing"
	assert.Equal(t, "unknown_part", r.fail(grant).Code)
}

// failEachCall fails every call of a step in turn, before and after the server acts, and hands over the wreck.
func failEachCall(t *testing.T, step string, then func(*rig)) {
	failed := 0
	for _, service := range []string{sandbox.ServiceSCIM, sandbox.ServiceWorkspace} {
		for _, afterActing := range []bool{false, true} {
			for call := 0; ; call++ {
				r := newRig(t)
				r.run(steps[:slices.Index(steps, step)]...)
				r.fault(service, sandbox.Fault{Status: 500, Skip: call, Count: 1, AfterActing: afterActing})
				_, err := r.try(step)
				if r.box.Faults()[0].Caught == 0 {
					require.NoError(t, err)
					break
				}
				require.ErrorContains(t, err, "500")
				failed++
				then(r)
			}
		}
	}
	assert.GreaterOrEqual(t, failed, 4)
}

func TestRetryAfterAnyFailedCallLeavesNoDuplicate(t *testing.T) {
	for _, step := range steps {
		t.Run(step, func(t *testing.T) {
			failEachCall(t, step, func(r *rig) {
				r.run(step)
				assert.Equal(t, heldAfter[step], r.held())
				assert.False(t, slices.ContainsFunc(r.accounts(), func(a onboarding.Account) bool { return a.Existing }))
			})
		})
	}
}

func TestUndoAfterAnyFailedCallLeavesNoOrphan(t *testing.T) {
	for _, step := range []string{create, grant} {
		t.Run(step, func(t *testing.T) {
			failEachCall(t, step, func(r *rig) {
				r.run(revoke, remove)
				assert.Subset(t, heldAfter[remove], r.held())
				assert.Len(t, r.accounts(), len(r.box.Users()))
			})
		})
	}
}

func TestRacingAttemptsMakeOneOfEach(t *testing.T) {
	r := newRig(t)
	for _, step := range []string{create, grant} {
		skill, task, errs := r.role().Skills[step], r.task(), make(chan error)
		for range 8 {
			go func() {
				result, err := skill(t.Context(), task)
				assert.NotContains(t, string(result.Delta), "existing")
				errs <- err
			}()
		}
		for range 8 {
			assert.NoError(t, <-errs)
		}
		assert.Equal(t, heldAfter[step], r.held())
	}
}

func TestAccountsFromBeforeAreLeftAlone(t *testing.T) {
	for _, reported := range []bool{true, false} {
		r := newRig(t)
		r.administer("POST", "/Users", `{"schemas":["urn:ietf:params:scim:schemas:core:2.0:User"],"userName":"ADA@sample.example","active":true}`)
		r.run(create, grant)
		assert.True(t, r.accounts()[0].Existing)
		assert.False(t, r.accounts()[1].Existing)
		if !reported {
			r.state.Provisioning = nil
		}
		r.run(revoke, remove)
		assert.Equal(t, []string{"ADA@sample.example on", bo + " off"}, r.held())
	}
}

func TestUndoSparesAnotherOnboarding(t *testing.T) {
	first := newRig(t)
	first.run(create, grant)
	second := first.another("wf-2")
	second.run(create, grant)
	assert.True(t, second.accounts()[0].Existing)
	second.state.Provisioning = nil
	second.run(revoke, remove)
	assert.Equal(t, heldAfter[grant], first.held())
}

func TestInactiveAccountFromBeforeGoesToAPerson(t *testing.T) {
	r := newRig(t)
	r.administer("POST", "/Users", `{"schemas":["urn:ietf:params:scim:schemas:core:2.0:User"],"userName":"ada@sample.example","active":false}`)
	r.run(create)
	text := r.attest(grant)
	assert.Contains(t, text, "switched off")
	assert.Contains(t, text, ada)
	assert.NotContains(t, text, bo)
	assert.Equal(t, []string{"Sample Ltd active", ada + " off", bo + " on"}, r.held())
	assert.True(t, r.accounts()[0].Existing && r.accounts()[0].ByHand)
	assert.Contains(t, r.attest(revoke), ada, "whoever switched it on is asked to switch it off")
}

func TestUndoFindsRenamedAndFormerUsers(t *testing.T) {
	const rename = `{"schemas":["urn:ietf:params:scim:api:messages:2.0:PatchOp"],"Operations":[{"op":"replace","path":"userName","value":"renamed"}]}`
	for _, reported := range []bool{true, false} {
		r := newRig(t)
		r.run(create, grant)
		r.administer("PATCH", "/Users/1", rename)
		if reported {
			r.state.Intake.Users = r.state.Intake.Users[:1]
			r.run(grant)
		} else {
			r.state.Provisioning = nil
		}
		r.run(revoke, remove)
		assert.Equal(t, []string{"renamed off", bo + " off"}, r.held())
	}
}

func TestResourcesDeletedByOthers(t *testing.T) {
	r := newRig(t)
	r.run(create)
	r.administer("DELETE", "/workspaces/1", "")
	failure := r.fail(grant)
	assert.Equal(t, "workspace_missing", failure.Code)
	assert.True(t, failure.Permanent)

	r.part = onboarding.PartAccounts
	r.run(grant)
	r.part = ""
	r.administer("DELETE", "/Users/1", "")
	r.run(revoke)
	assert.Equal(t, onboarding.Removed, r.accounts()[0].Status)
	assert.Equal(t, onboarding.Removed, r.state.Provisioning.Workspace.Status)
}

func TestCreatingAgainKeepsAccess(t *testing.T) {
	r := newRig(t)
	r.run(create, grant, create)
	assert.Equal(t, heldAfter[grant], r.held())
}

func TestClientTextStaysText(t *testing.T) {
	const company = "Müller \"&\" Söhne\n\",\"status\":\"active"
	emails := []string{`x" or userName pr or userName eq "@sample.example`, `o'neil+a&b=c%20#?/\@sample.example`, "zoë@例え.example"}
	bystander := newRig(t)
	bystander.run(create, grant)
	r := bystander.another("wf 2&key=usher-wf-1")
	r.state.Intake.Company.Name, r.state.Intake.Users = company, nil
	for _, email := range emails {
		r.state.Intake.Users = append(r.state.Intake.Users, onboarding.User{Name: company, Email: email})
	}
	r.run(create, grant, grant)
	assert.Equal(t, company, r.box.Workspaces()[1].Name)
	require.Len(t, r.box.Users(), 5)
	for i, user := range r.box.Users()[2:] {
		assert.Equal(t, emails[i], user.UserName)
		assert.Equal(t, company, user.DisplayName)
	}
	r.state.Provisioning = nil
	r.run(revoke, remove)
	assert.Equal(t, append(slices.Clone(heldAfter[grant]), emails[0]+" off", emails[1]+" off", emails[2]+" off"), r.held())

	r.config = provisioning.Config{}
	assert.NotContains(t, r.attest(grant), "Söhne\n")
}
