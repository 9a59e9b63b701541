package provisioning_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

func TestACorrectionIsAppliedAfterApprovalAndRecorded(t *testing.T) {
	for _, reported := range []bool{true, false} {
		v := newVendor(t)
		r := v.onboard()
		if r.run(create, grant); !reported {
			r.state.Provisioning = nil
		}
		r.mend()
		r.run(create)
		assert.Regexp(t, "^tenants Sample Ltd", v.held()[3])
		r.run(grant)
		assert.Equal(t, []string{
			"customers Sample Group Ltd " + mended, "members Ada Okafor " + mended + " MEMBER live", "members Ada Okafor " + ada + " OWNER locked",
			"members Bo Lind " + bo + " OWNER live", "tenants Sample Group Ltd live",
		}, v.held())

		p, recorded := r.state.Provisioning, map[string]string{}
		for _, a := range p.Accounts["members"] {
			if recorded[a.UserName] = string(a.Status); a.UserName == mended {
				assert.Equal(t, "https://app.vendor.example/"+a.ID, p.Values["members"]["sign_in_link"])
			} else if a.UserName == bo {
				assert.Equal(t, "admin", a.Role)
			}
		}
		assert.Equal(t, map[string]string{ada: "suspended", mended: "active", bo: "active"}, recorded)
		assert.Equal(t, "Sample Group Ltd", p.Workspace.Name)
	}
}

func TestARunAgainUndoesNothingThatOthersHaveDoneSince(t *testing.T) {
	v := newVendor(t)
	r := v.onboard()
	r.run(create, grant)
	v.change(func() { v.member(bo).State, v.rows[1].State = "locked", "locked" })
	v.seen("")
	r.correct(func(a *onboarding.Application) { a.Contact.Phone = "+441632960000" })
	r.run(create, grant)
	assert.Empty(t, v.seen(""))

	r.mend()
	text := r.attest(grant)
	assert.Contains(t, text, bo)
	assert.Contains(t, text, "has been suspended")
	assert.Subset(t, v.held(), []string{"members Bo Lind " + bo + " OWNER locked", "tenants Sample Group Ltd locked"})
}

func TestACorrectionTakenBackAfterALostReport(t *testing.T) {
	v := newVendor(t)
	r := v.onboard()
	r.run(create, grant)
	first, held := r.state.Intake.Application, v.held()
	r.mend()
	_, _ = r.try(grant)
	r.correct(func(a *onboarding.Application) { *a = first }, mended)
	r.run(grant)
	assert.ElementsMatch(t, append(held, "members Ada Okafor "+mended+" MEMBER locked"), v.held())
}

func TestAnAddressMendedInTheSystemFirstKeepsItsAccount(t *testing.T) {
	v := newVendor(t)
	r := v.onboard()
	r.run(create, grant)
	v.change(func() { v.member(ada).Email = mended })
	r.mend()
	r.run(grant)
	assert.Len(t, v.held(), 4)
	assert.Contains(t, v.held(), "members Ada Okafor "+mended+" MEMBER live")
	r.run(revoke)
	assert.Contains(t, v.held(), "members Ada Okafor "+mended+" MEMBER locked")
}

func TestUndoCoversAFormerAddressThatWasNeverReported(t *testing.T) {
	r := newRig(t)
	r.run(create)
	_, _ = r.try(grant)
	r.mend()
	r.run(revoke, remove)
	assert.Equal(t, heldAfter[remove], r.held())

	byHand := newOnboarding(t, "wf-2")
	byHand.mend()
	assert.Contains(t, byHand.attest(revoke), `"`+ada+`"`)
}

func TestASystemWithNoUpdateLeavesItToAPerson(t *testing.T) {
	v := newVendor(t)
	r := v.onboard("update: {", "# update: {")
	r.run(create, grant)
	r.mend()
	text := r.attest(grant)
	assert.Contains(t, text, `"`+bo+`", name "Bo Lind", role "admin"`)
	assert.Contains(t, text, `- company.name "Sample Group Ltd"`)
	assert.NotContains(t, text, "billing")
	r.run(grant)
}

func TestAPersonIsToldOnlyWhatHasChanged(t *testing.T) {
	r := newOnboarding(t, "wf-1")
	r.attest(create)
	r.attest(grant)
	r.run(create, grant)

	r.correct(func(a *onboarding.Application) { a.Users[0].Email = mended }, ada)
	r.run(create)
	text := r.attest(grant)
	assert.Regexp(t, `switch it off.*\n- "`+ada+`".*\n\nCreate.*\n- "`+mended+`".*$`, text)
	assert.NotRegexp(t, bo+"|workspace", text)

	r.correct(func(a *onboarding.Application) { a.Company.Name, a.Users[1].Role = "Sample Group Ltd", "admin" })
	r.run(create)
	text = r.attest(grant)
	assert.Regexp(t, `corrected.*\n- "`+bo+`", role "admin".*\n\n.*Rename.*"Sample Group Ltd"\.$`, text)
	assert.NotRegexp(t, "ada|Activate", text)
	r.run(create, grant)
	assert.NotContains(t, r.attest(revoke), ada, "it has been switched off already")
}
