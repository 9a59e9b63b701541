package eventstore_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
)

func TestPinnedRulesOutliveTheProcess(t *testing.T) {
	rules, err := domain.NewRules(domain.Playbook{
		Name: "sample", Roles: map[string]domain.Role{"clerk": {Capabilities: []string{"file"}}},
		Steps: []domain.Step{{Name: "a", Role: "clerk", Capability: "file", Instructions: "<b> & é\u2028", Input: domain.Schema(`{"pattern": "\u003c"}`)}},
	}, domain.Policy{MinConfidence: 0.8, AtRisk: 1, WaitForClient: 1})
	require.NoError(t, err)
	started := domain.WorkflowStarted{PlaybookHash: rules.Hashes()[0], PolicyHash: rules.Hashes()[1]}
	r := newRig(t)
	_, err = r.Rules(t.Context(), started)
	requireCorrupt(t, err, "bad_definition", 1)

	for range 2 {
		require.NoError(t, r.PublishRules(t.Context(), rules, noon))
		r.restart()
	}
	records, err := r.ReadAll(t.Context(), "", 10)
	require.NoError(t, err)
	require.Len(t, records, 2, "each is stored once")
	restored, err := r.Rules(t.Context(), started)
	require.NoError(t, err)
	require.Equal(t, rules, restored)
}
