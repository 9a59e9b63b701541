package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/testservice"
)

func TestEditedRulesLeaveRunningOnboardingsAndTheirReplayAlone(t *testing.T) {
	t.Parallel()
	s := serve(t, playbook(`
extends: onboarding
steps: [{name: sign_off, needs: [welcome], approval: always}]`))
	old := s.apply(application(active))
	s.awaitReview(old, "approval_required")
	steps, replay := s.onboarding(old).Steps, s.mustRun("replay", old)

	s.crash(policy("min_confidence: 0.99"), playbook(`
extends: onboarding
steps: [{name: legal, needs: [welcome], approval: always}]`))
	assert.Equal(t, replay, s.mustRun("replay", old))
	assert.Equal(t, steps, s.onboarding(old).Steps)
	s.decide(s.awaitReview(old, "approval_required"), "approve").want(200)
	assert.Len(t, s.awaitStatus(old, "completed").Steps, len(steps))

	fresh := s.apply(application(active + 1))
	s.decide(s.awaitReview(fresh, "low_confidence"), "approve").want(200)
	assert.Equal(t, "legal", s.awaitReview(fresh, "approval_required").Step)
	s.mustRun("replay", "--all")
}

func TestCheckReportsEachFaultWithItsLine(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, dir, "policy.yaml", "min_confidence: 0.9\nretry_delay: [1s]\n")
	write(t, dir, "playbook.yaml", `extends: onboarding
roles:
  billing: {capabilities: [bill], writes: [billing]}
steps:
  - name: egg
    needs: [hen]
    approval: always
  - name: hen
    needs: [egg]
    approval: always
  - name: invoice
    role: billing
    capability: invoice
  - name: charge
    role: billing
    capability: bill
    writes: [billing]
    time_limt: 5m
`)
	args := []string{"check", "playbook.yaml", "--policy", "policy.yaml"}
	r := usher(t, dir, nil, args...)
	assert.Equal(t, 1, r.code)
	faults := []string{
		`playbook.yaml:6: cycle`, `playbook.yaml:9: cycle`, `playbook.yaml:13: unknown capability "invoice"`,
		`playbook.yaml:17: .*parallel.*"billing"`, `playbook.yaml:18: .*time_limt.*time_limit`, `policy.yaml:2: .*retry_delays`,
	}
	assert.Regexp(t, "^"+strings.Join(faults, ".*\n")+".*\n$", r.stdout)
	first, _, _ := strings.Cut(usher(t, dir, nil, append(args, "--json")...).stdout, "\n")
	assert.Equal(t, 6, parse[struct{ Line int }](t, first).Line)

	refused := usher(t, dir, nil, "serve", "--listen", "127.0.0.1:0", "--playbook", "playbook.yaml")
	assert.Equal(t, 1, refused.code)
	assert.Contains(t, refused.stderr, "playbook.yaml:13:")
	assert.NoDirExists(t, filepath.Join(dir, "usher-data"))
	assert.Zero(t, usher(t, dir, nil, "check").code)
}

func TestBillingExampleRunsWithItsPythonAgent(t *testing.T) {
	t.Parallel()
	// The python3 on the path may be a launcher that needs the environment, which the agent does not get.
	python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		testservice.Missing(t, "this test needs python3, 3.8 or later: install it from python.org, or with apt install python3")
	}
	example, err := filepath.Abs(root + "/examples/billing")
	require.NoError(t, err)
	s := serve(t, set("USHER_PLAYBOOK="+example+"/playbook.yaml", "USHER_POLICY="+example+"/policy.yaml"))
	assert.Contains(t, s.mustRun("check"), "No faults")
	spawn(t, t.TempDir(), []string{"USHER_SERVER=" + s.url, "USHER_TOKEN=" + s.agentToken("billing")}, string(python), example+"/agent.py")

	const signed = `"source": "contract_signed"`
	// The snapshot's bytes are not those that Python would write, and its checksum must hold all the same.
	small := s.awaitStatus(s.apply(application(active, signed, `"custom": {"annual_value": 1.50e3, "memo": "Zoë <&> 名"}`)), "completed")
	assert.Equal(t, "skipped", small.step("credit_approval").Status)
	assert.Equal(t, 1, small.step("open_billing_account").Attempts)
	assert.Contains(t, string(small.State), `"account":"account-`+small.ID)
	assert.Equal(t, "skipped", s.awaitStatus(s.apply(application(active+1)), "completed").step("open_billing_account").Status)

	// An agent that has been taken out of service gets 409, and registers again.
	s.send("POST", "/v1/agents/billing-001/drain", "").want(204)
	large := s.apply(application(active+2, signed, `"sla_tier": "enterprise"`, `"custom": {"annual_value": 80000}`))
	approval := s.awaitReview(large, "approval_required")
	assert.Contains(t, approval.Instructions, "in arrears")
	s.decide(approval, "approve").want(200)
	o := s.awaitStatus(large, "completed")
	assert.Equal(t, "completed", o.step("open_billing_account").Status)
	assert.Len(t, o.SLA.Stages, 3)
	assert.Empty(t, s.audit("", "REFUSE"))
	s.mustRun("replay", "--all")
}
