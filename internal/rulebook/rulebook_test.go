package rulebook

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

func load(t *testing.T, playbook, policy string) (*domain.Rules, error) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("playbook", []byte(playbook), 0o600))
	require.NoError(t, os.WriteFile("policy", []byte(policy), 0o600))
	return Load("playbook", "policy")
}

func builtIn(t *testing.T) *domain.Rules {
	rules, err := Load("", "")
	require.NoError(t, err)
	return rules
}

const (
	extends = "extends: onboarding\n"
	// billing has three lines, so a test's first step is on line 4.
	billing = extends + "roles: {billing: {capabilities: [bill], reads: [intake], writes: [billing]}}\nsteps:\n"
)

func TestTheSameRulesHaveTheSameHashesHoweverTheyAreWritten(t *testing.T) {
	for _, files := range [][2]string{
		{onboarding.PlaybookYAML, onboarding.PolicyYAML},
		{extends, ""},
		{extends + "roles:\nsteps:\n- name: review\n  needs:\n", "retry_delays:\nsla_tiers: null\nwait_for_client: 336h # two weeks"},
	} {
		rules, err := load(t, files[0], files[1])
		require.NoError(t, err)
		require.Equal(t, builtIn(t).Hashes(), rules.Hashes())
	}
}

func TestExtendsChangesOnlyWhatIsGiven(t *testing.T) {
	rules, err := load(t, extends+`
roles:
  billing: {capabilities: [bill], writes: [billing]}
  intake: {capabilities: [intake, enrich]}
recheck: {reads: [intake]}
steps:
  - {name: welcome, needs: [grant_access, bill], time_limit: 2m}
  - {name: bill, needs: [review], role: billing, capability: bill}
`, "")
	require.NoError(t, err)
	want := builtIn(t).Playbook
	want.Roles["billing"] = domain.Role{Capabilities: []string{"bill"}, Writes: domain.Paths{"billing"}}
	want.Roles["intake"] = domain.Role{Capabilities: []string{"intake", "enrich"}, Reads: domain.Paths{"application"}, Writes: domain.Paths{"intake"}, Uses: []domain.Recall{"duplicates"}}
	want.Recheck.Reads = domain.Paths{"intake"}
	welcome := &want.Steps[slices.IndexFunc(want.Steps, func(s domain.Step) bool { return s.Name == "welcome" })]
	welcome.Needs, welcome.TimeLimit = []string{"grant_access", "bill"}, domain.Duration(2*time.Minute)
	want.Steps = append(want.Steps, domain.Step{Name: "bill", Needs: []string{"review"}, Role: "billing", Capability: "bill"})
	require.Equal(t, want, rules.Playbook)
}

func TestAPolicyIsLaidOverTheBuiltInOne(t *testing.T) {
	rules, err := load(t, extends, "thresholds: {business: 0.9}\nretry_delays: [1s]\nsla_tiers: {gold: {end: 2d}}")
	require.NoError(t, err)
	want := builtIn(t).Policy
	want.Thresholds, want.RetryDelays = map[string]float64{"business": 0.9}, []domain.Duration{domain.Duration(time.Second)}
	want.Tiers["gold"] = domain.Tier{"end": domain.Duration(48 * time.Hour)}
	require.Equal(t, want, rules.Policy)
}

// requireProblems takes the start of each line of the report.
func requireProblems(t *testing.T, playbook, policy string, want ...string) {
	t.Helper()
	_, err := load(t, playbook, policy)
	require.Error(t, err, playbook)
	got := strings.Split(err.Error(), "\n")
	for i := range min(len(got), len(want)) {
		if strings.HasPrefix(got[i], want[i]) {
			got[i] = want[i]
		}
	}
	require.Equal(t, want, got)
}

func TestFaultsInAPlaybook(t *testing.T) {
	const bill = "- name: a\n  role: billing\n  capability: bill\n" // lines 4 to 6
	for name, test := range map[string][]string{
		"cycle": {
			"- name: a\n  approval: always\n  needs: [b]\n- name: b\n  approval: always\n  needs:\n  - intake\n  - a",
			`6: cycle: "a" needs "b"`, `11: cycle: "b" needs "a"`,
		},
		"cycle through built-in steps": {"- name: verify\n  needs: [intake, welcome]", `5: cycle: "verify" needs "welcome"`},
		"unknown step":                 {bill + "  needs:\n  - review\n  - verfy", `9: step "a" needs "verfy", and there is no such step`},
		"unknown role":                 {"- name: a\n  role: biling\n  capability: bill", `5: unknown role "biling"`},
		"unknown capabilities":         {bill + "  fallback: pay\n  undo: refund", `7: unknown capability "pay"`, `8: unknown capability "refund"`},
		"beyond the role":              {bill + "  reads: [application]\n  writes: [other]", `7: role "billing" may not read`, `8: role "billing" may not write`},
		"parallel writers": {
			bill + "- name: b\n  role: billing\n  capability: bill\n  writes: [billing.plan]",
			`10: "a" and "b" can run in parallel, and both write "billing.plan"`,
		},
		"parallel with a built-in step": {
			"- name: a\n  needs: [intake]\n  role: verification\n  capability: verify_offline",
			`4: "verify" and "a" can run in parallel`,
		},
		"a name twice":           {"- {name: a, approval: always}\n- {name: a, approval: always}", `5: there is already a step named "a"`},
		"no name":                {"- approval: always\n- {name: a, approval: always}", `4: "" is not a name`},
		"misspelt, and more too": {bill + "  need: [review]\n  time_limit: 1ms", `7: unknown key "need": did you mean "needs"?`, "8: a time limit is at least"},
		"wrong types":            {bill + "  needs: review\n  time_limit: 30\n  input: [a]", "7: needs must be a list", `8: time_limit: "30" is not a length of time`, "9: input must be a mapping"},
		"not a schema":           {bill + "  input: {required: intake}", "7: not a JSON Schema: at '/required'"},
		"a schema from a file":   {bill + "  input: {$ref: other.json}", "7: not a JSON Schema"},
		"half a condition":       {bill + "  when: {path: application.notes}", "7: a condition has a path with"},
		"a misspelt path": {
			bill + "  needs: [review]\n  when: {not: {any: [{path: intake.compnay.country, equals: GB}]}}",
			`8: there is no "compnay" in "intake.compnay.country": did you mean "company"?`,
		},
		"a path into a list":     {bill + "  when: {path: application.users.0.role, equals: admin}", `7: "application.users.0.role" leads nowhere`},
		"a path not yet written": {bill + "  needs: [intake]\n  when:\n    exists: true\n    path: verification.business", `10: no step that this one needs writes`},
	} {
		t.Run(name, func(t *testing.T) {
			var want []string
			for _, problem := range test[1:] {
				want = append(want, "playbook:"+problem)
			}
			requireProblems(t, billing+test[0], "", want...)
		})
	}
	requireProblems(t, "\nextends: document\nstep: []", "", `playbook:2: a playbook can extend only "onboarding"`, `playbook:3: unknown key "step"`)
	requireProblems(t, extends+"roles:\n  intake:\n    writes: [intake, decisions]", "", `playbook:4: no agent may write "decisions"`)
}

func TestConditionsThatCanHoldAreAllowed(t *testing.T) {
	for _, path := range []string{"application.source", "intake.company.country", "intake.custom.plan.seats", "verification.business", "decisions.review.by", "billing.plan"} {
		_, err := load(t, billing+"- {name: a, needs: [review], role: billing, capability: bill}\n"+
			"- {name: b, needs: [a], approval: always, when: {exists: true, path: "+path+"}}", "")
		require.NoError(t, err)
	}
}

func TestNoEditRemovesAGuarantee(t *testing.T) {
	const sometimes = "when: {path: application.source, equals: contract_signed}"
	for edit, want := range map[string]string{
		"{name: grant_access, needs: [verify, create_workspace]}":                                     "4: access must come after a step with approval: policy",
		"{name: review, approval: always}":                                                            "3: steps.grant_access.needs: access must come after a step with approval: policy",
		"{name: review, " + sometimes + "}":                                                           "4: an approval by policy cannot be skipped",
		"{name: review, needs: [intake]}":                                                             `3: steps.grant_access.needs: access must come after "verify"`,
		"{name: verify, " + sometimes + "}":                                                           `4: this condition could skip "verify" and let "grant_access" run`,
		"{name: verify, role: billing, capability: bill, fallback: '', reads: [], writes: [billing]}": "3: steps.grant_access.needs: access must come after verification",
		"{name: create_workspace, fallback: grant_access}":                                            "4: access must come after a step with approval: policy",
		"{name: create_workspace, undo: grant_access}":                                                "4: an undo runs on rejection",
		"{name: create_workspace, undo: ''}":                                                          "4: a step that creates a workspace needs an undo",
		"{name: grant_access, undo: ''}":                                                              "4: a step that grants access needs an undo",
		"{name: grant_access, " + sometimes + "}":                                                     `4: this condition could skip "grant_access" and let "welcome" run`,
		"{name: welcome, needs: [review]}":                                                            "4: the welcome must come after the step that grants access",
		"{name: request_info, fallback: welcome}":                                                     "4: the welcome must come after the step that grants access",
		"{name: request_info, on_request_info: false}":                                                "4: only a step with on_request_info",
	} {
		_, err := load(t, billing+"- "+edit, "")
		require.ErrorContains(t, err, "playbook:"+want, edit)
	}
	requireProblems(t, extends+"name: ours", "", `playbook:2: the playbook for onboardings is named "onboarding"`)

	_, err := load(t, billing+"- {name: grant_access, "+sometimes+"}\n- {name: welcome, "+sometimes+"}", "")
	require.NoError(t, err, "the two may be skipped together")
}

func TestFaultsInAPolicy(t *testing.T) {
	requireProblems(t, extends+"nmae: a", `min_confidence: 80
sla_at_risk: 0
sla_tiers:
  gold:
    acess: 1h
treshold: {business: 0.9}`, `playbook:2: unknown key "nmae"`,
		"policy:1: a confidence runs from 0 to 1", "policy:2: this is a share", `policy:4: tier "gold" needs a time for "end"`,
		`policy:5: a stage is a step's name or "end"`, `policy:6: unknown key "treshold": did you mean "thresholds"?`)
	requireProblems(t, billing+"- {name: a}", "retry_delays:\n- 1s\n- soon", `playbook:4: step "a" needs a role`, `policy:3: each item of retry_delays: "soon"`)
	requireProblems(t, "a: [", "\n\tb: 1", "playbook:1: not valid YAML", "policy:2: not valid YAML")
}

func TestAMissingFile(t *testing.T) {
	_, err := Load("", "absent.yaml")
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestADocumentRuleThatCouldNeverApplyIsRefused(t *testing.T) {
	_, err := load(t, extends, "required_documents: [{countries: [GB, US], sources: [inbound_enquiry], types: [identity_document]}]")
	require.NoError(t, err)
	_, err = load(t, extends, "required_documents: [{countries: [gb, UK, GBR], sources: [inbound], types: [passport]}]")
	for _, value := range []string{"gb", "UK", "GBR", "inbound", "passport"} {
		require.ErrorContains(t, err, `policy:1: "`+value+`" is not`)
	}
}
