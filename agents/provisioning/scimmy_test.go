package provisioning_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/testservice"
)

// directory is scimmy, set up for examples/provisioning/scim.yaml.
type directory struct {
	wire
	t           *testing.T
	direct, url string
}

func newDirectory(t *testing.T) *directory {
	t.Setenv("SCIM_TOKEN", testservice.ScimmyToken)
	d := &directory{t: t, direct: testservice.StartScimmy(t)}
	target, err := url.Parse(d.direct)
	require.NoError(t, err)
	d.url = d.serve(t, httputil.NewSingleHostReverseProxy(target))
	d.reset()
	return d
}

func (d *directory) onboard(replacements ...string) *rig {
	r := newOnboarding(d.t, "wf-1")
	r.config = example(d.t, "scim.yaml", append(replacements, "https://id.vendor.example/scim/v2", d.url+"/scim", "rate_per_second: 100", "")...)
	r.part = onboarding.PartAccounts
	return r
}

func (d *directory) administer(method, path, body string) []byte {
	req, err := http.NewRequestWithContext(d.t.Context(), method, d.direct+path, strings.NewReader(body))
	require.NoError(d.t, err)
	req.Header.Set("Authorization", "Bearer "+testservice.ScimmyToken)
	req.Header.Set("Content-Type", "application/scim+json")
	res, err := http.DefaultClient.Do(req)
	require.NoError(d.t, err)
	defer res.Body.Close()
	reply, err := io.ReadAll(res.Body)
	require.NoError(d.t, err)
	require.Less(d.t, res.StatusCode, 300, string(reply))
	return reply
}

func (d *directory) addGroup(name string) {
	d.administer("POST", "/scim/Groups", `{"schemas":["urn:ietf:params:scim:schemas:core:2.0:Group"],"displayName":"`+name+`"}`)
}

func (d *directory) addUser(email string) {
	d.administer("POST", "/scim/Users", `{"schemas":["urn:ietf:params:scim:schemas:core:2.0:User"],"userName":"`+email+`","displayName":"Stranger","active":true}`)
}

func (d *directory) reset() {
	d.administer("PUT", "/held", "{}")
	d.addGroup("Client administrators")
}

func (d *directory) save() (restore func()) {
	saved := string(d.administer("GET", "/held", ""))
	return func() { d.administer("PUT", "/held", saved) }
}

func (d *directory) held() (things []string) {
	var all struct {
		Users, Groups []struct {
			ID, UserName, DisplayName string
			Active                    bool
			Members                   []struct{ Value string }
		}
	}
	require.NoError(d.t, json.Unmarshal(d.administer("GET", "/held", ""), &all))
	names := map[string]string{}
	for _, u := range all.Users {
		names[u.ID], things = u.UserName, append(things, u.UserName+" ("+u.DisplayName+map[bool]string{true: ") on", false: ") off"}[u.Active])
	}
	for _, g := range all.Groups {
		var members []string
		for _, m := range g.Members {
			members = append(members, " "+names[m.Value])
		}
		things = append(things, g.DisplayName+":"+strings.Join(slices.Sorted(slices.Values(members)), ""))
	}
	slices.Sort(things)
	return things
}

func TestScimmy(t *testing.T) {
	d := newDirectory(t)
	for name, test := range map[string]func(*testing.T, *directory){
		"groups follow roles and corrections":   groupsFollowRoles,
		"another's group is never joined":       anothersGroupIsNeverJoined,
		"an account from before keeps its own":  accountFromBeforeKeepsItsGroups,
		"a stranger at a mistyped address goes": strangerLeavesTheGroups,
	} {
		t.Run(name, func(t *testing.T) {
			d.t = t
			d.reset()
			test(t, d)
		})
	}
}

func groupsFollowRoles(t *testing.T, d *directory) {
	r := d.onboard()
	require.NoError(t, r.role().Probes[0].Run(t.Context()))
	r.run(grant)
	groups := r.state.Provisioning.Groups["scim"]
	assert.Equal(t, []string{ada, bo}, groups[0].Members)
	assert.Equal(t, "Sample Ltd users", groups[0].Name)
	assert.True(t, groups[1].Shared)

	d.seen("")
	r.run(grant)
	assert.Empty(t, d.seen(""), "nothing has changed")

	r.correct(func(a *onboarding.Application) { a.Company.Name = `Müller & Söhne` })
	r.run(grant)
	assert.Equal(t, []string{"PATCH /scim/Groups/" + groups[0].ID}, writes(d.seen("")))
	assert.Contains(t, d.held(), "Müller & Söhne users: "+ada+" "+bo)

	r.run(revoke)
	accounts := r.accounts()
	assert.Equal(t, []string{
		"DELETE /scim/Groups/" + groups[0].ID, "PATCH /scim/Groups/" + groups[1].ID, "PATCH /scim/Users/" + accounts[1].ID, "PATCH /scim/Users/" + accounts[0].ID,
	}, writes(d.seen("")))
	groups = r.state.Provisioning.Groups["scim"]
	assert.Equal(t, onboarding.Removed, groups[0].Status)
	assert.Empty(t, groups[1].Members)
}

func anothersGroupIsNeverJoined(t *testing.T, d *directory) {
	d.addGroup("Sample Ltd users")
	r := d.onboard()
	assert.Equal(t, "scim_group_taken", r.fail(grant).Code)
	r.run(revoke)
	assert.Contains(t, d.held(), "Sample Ltd users:")

	assert.Equal(t, "scim_group_missing", d.onboard("{{company.name}} users", "Mistyped").fail(grant).Code)
}

func accountFromBeforeKeepsItsGroups(t *testing.T, d *directory) {
	d.addUser(ada)
	r := d.onboard()
	assert.Regexp(t, ada+`.*group "Client administrators"`, r.attest(grant))
	assert.Subset(t, d.held(), []string{"Client administrators:", "Sample Ltd users: " + ada + " " + bo})
	r.run(grant)
	assert.Contains(t, r.attest(revoke), ada)
	assert.Equal(t, []string{"Client administrators:", ada + " (Stranger) on", bo + " (" + bo + ") off"}, d.held())
}

func strangerLeavesTheGroups(t *testing.T, d *directory) {
	for _, reported := range []bool{true, false} {
		d.reset()
		d.addUser(bo)
		r := d.onboard()
		if r.run(grant); !reported {
			r.state.Provisioning = nil
		}
		r.correct(func(a *onboarding.Application) { a.Users = a.Users[:1] }, bo)
		r.run(grant)
		assert.Subset(t, d.held(), []string{"Sample Ltd users: " + ada, bo + " (Stranger) on"})
		assert.Len(t, r.accounts(), 1)
	}
}
