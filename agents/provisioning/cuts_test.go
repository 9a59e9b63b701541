package provisioning_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

const mended = "ada.okafor@sample.example"

// mend is a correction of the contact's address, of a user's name and role, and of the company's name.
func (r *rig) mend() {
	r.correct(func(a *onboarding.Application) {
		a.Company.Name, a.Contact.Email = "Sample Group Ltd", mended
		a.Users = []onboarding.User{{Name: "Ada Okafor", Email: mended, Role: "member"}, {Name: "Bo Lind", Email: bo, Role: "admin"}}
	}, " Ada Okafor <ADA@Sample.example\u200b>")
}

// world is the servers behind one example.
type world interface {
	onboard(...string) *rig
	save() (restore func())
	held() []string
	cut(prefix string, n int) bool
}

// stage is one step of an onboarding's story, and what the servers hold after it.
type stage struct {
	step string
	// corrected says that the step follows the correction.
	corrected bool
	held      []string
}

// cutEachCall cuts each call of each stage in turn, after the server has acted. A new agent then tries again, which must
// leave no duplicate; or the onboarding is undone at once, which must leave nothing on and nothing off the record.
func cutEachCall(t *testing.T, w world, apis []string, story []stage, undo ...string) (cuts int) {

	r := w.onboard()
	for _, s := range story {
		if s.corrected {
			r.mend()
		}
		before := w.save()
		for _, api := range apis {
			for call := 1; ; call++ {
				where := fmt.Sprintf("%s, call %d to %s", s.step, call, api)
				before()
				w.cut(api, call)
				_, _ = r.try(s.step) // its report is lost, even if it sat the cut out
				if missed := w.cut("", 0); missed {
					break
				}
				cuts++
				wreck, retried, undone := w.save(), *r, *r
				retried.run(s.step)
				require.Equal(t, s.held, w.held(), where)
				if !slices.Contains(undo, s.step) {
					wreck()
					undone.run(undo...)
					requireUndone(t, undone.state, w.held(), where)
				}
			}
		}
		before()
		r.run(s.step)
	}
	t.Logf("cut %d calls", cuts)
	return cuts
}

// requireUndone requires that all that is left is accounts, each switched off and on the record.
func requireUndone(t *testing.T, state onboarding.State, held []string, where string) {
	var recorded []onboarding.Account
	if state.Provisioning != nil {
		recorded = slices.Concat(slices.Collect(maps.Values(state.Provisioning.Accounts))...)
	}
	left := slices.DeleteFunc(held, func(thing string) bool { return thing == "Client administrators:" })
	require.Len(t, left, len(recorded), where)
	for i, thing := range left {
		require.Regexp(t, `^members .* locked$|\) off$`, thing, where)
		require.Equal(t, onboarding.Suspended, recorded[i].Status, where)
	}
}

func TestACutAtAnyCallToAnInHouseAPILeavesNoDuplicateOrOrphan(t *testing.T) {
	off := []string{"members Ada Okafor " + mended + " MEMBER locked", "members Ada Okafor " + ada + " OWNER locked", "members Bo Lind " + bo + " OWNER locked"}
	customer := "customers Sample Group Ltd " + mended
	cuts := cutEachCall(t, newVendor(t), []string{"/oauth", "/product", "/people", "/billing"}, []stage{
		{step: create, held: []string{"tenants Sample Ltd locked"}},
		{step: grant, held: []string{
			"customers Sample Ltd " + ada, "members Ada Okafor " + ada + " OWNER live", "members " + bo + " " + bo + " MEMBER live", "tenants Sample Ltd live",
		}},
		{step: grant, corrected: true, held: []string{
			customer, "members Ada Okafor " + mended + " MEMBER live", off[1], "members Bo Lind " + bo + " OWNER live", "tenants Sample Group Ltd live",
		}},
		{step: revoke, held: slices.Concat([]string{customer}, off, []string{"tenants Sample Group Ltd locked"})},
		{step: remove, held: off},
	}, revoke, remove)
	assert.Greater(t, cuts, 50)
}

func TestACutAtAnyCallToScimmyLeavesNoDuplicateOrOrphan(t *testing.T) {
	cuts := cutEachCall(t, newDirectory(t), []string{"/scim"}, []stage{
		{step: grant, held: []string{
			"Client administrators: " + ada, "Sample Ltd users: " + ada + " " + bo, ada + " (Ada Okafor) on", bo + " (" + bo + ") on",
		}},
		{step: grant, corrected: true, held: []string{
			"Client administrators: " + bo, "Sample Group Ltd users: " + mended + " " + bo, mended + " (Ada Okafor) on", ada + " (Ada Okafor) off", bo + " (Bo Lind) on",
		}},
		{step: revoke, held: []string{"Client administrators:", mended + " (Ada Okafor) off", ada + " (Ada Okafor) off", bo + " (Bo Lind) off"}},
	}, revoke)
	assert.Greater(t, cuts, 40)
}
