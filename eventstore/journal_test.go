package eventstore_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
)

func TestDamageOnDiskIsNamed(t *testing.T) {
	for code, statement := range map[string]string{
		"hash_mismatch":  "UPDATE events SET clear = replace(clear, 'manager', 'manages') WHERE version = 2",
		"missing_record": "DELETE FROM events WHERE version = 2",
	} {
		r := newRig(t)
		r.notes("one", "two", "three")
		r.damage("log.db", statement)
		_, err := r.Read(t.Context(), workflow.Stream(), domain.Head{})
		requireCorrupt(t, err, code, 2)
		require.ErrorContains(t, err, "event 2 of workflow-w1")
	}
}

func TestAMissingKeyIsCorruptionAndLeavesTheClearPart(t *testing.T) {
	r := newRig(t)
	records := r.notes("one")
	file, err := r.PutFile(t.Context(), workflow, []byte("content"))
	require.NoError(t, err)
	r.damage("keys.db", "DELETE FROM keys WHERE id = 'workflow-w1'")
	r.restart()

	_, err = r.Read(t.Context(), workflow.Stream(), domain.Head{})
	requireCorrupt(t, err, "missing_key", 1)
	event, err := records[0].Event()
	require.NoError(t, err)
	require.Equal(t, domain.CancellationRequested{By: "manager"}, event)

	err = r.Write(t.Context(), workflow.Stream(), records[0].Head(), origin, domain.CancellationRequested{Sealed: domain.Sealed{Text: "two"}})
	requireCorrupt(t, err, "missing_key", 2)

	_, err = r.File(t.Context(), workflow, file)
	require.ErrorIs(t, err, domain.ErrCorrupt)
	require.NotErrorIs(t, err, domain.ErrNotFound, "the file is there")
}

func TestALostKeyStoreIsNotReplaced(t *testing.T) {
	r := newRig(t)
	r.notes("one")
	for range 2 {
		_, err := r.open("empty.db")
		require.ErrorContains(t, err, "restore the key store")
	}
}

func TestKeyedHashes(t *testing.T) {
	r := newRig(t)
	mac := r.MAC("lease", "a", "bc")
	r.restart()
	require.Equal(t, mac, r.MAC("lease", "a", "bc"))
	require.NotContains(t, []domain.Hash{r.MAC("key", "a", "bc"), r.MAC("lease", "ab", "c"), newRig(t).MAC("lease", "a", "bc")}, mac)
}

func TestFilesAreSealed(t *testing.T) {
	r := newRig(t)
	put := func(owner domain.WorkflowID, content string) (id, path string) {
		id, err := r.PutFile(t.Context(), owner, []byte(content))
		require.NoError(t, err)
		return id, filepath.Join(r.dir, "files", string(owner), id)
	}
	id, path := put(workflow, "Dear Ada Okafor")
	again, _ := put(workflow, "Dear Ada Okafor")
	require.Equal(t, id, again)
	theirs, _ := put(otherWorkflow, "Dear Ada Okafor")
	require.NotEqual(t, id, theirs, "an id does not show that two clients sent the same file")
	require.NotContains(t, r.disk(), "Okafor")

	r.restart()
	content, err := r.File(t.Context(), workflow, id)
	require.NoError(t, err)
	require.Equal(t, "Dear Ada Okafor", string(content))
	_, err = r.File(t.Context(), otherWorkflow, id)
	require.ErrorIs(t, err, domain.ErrNotFound)
	_, err = r.File(t.Context(), "no-such-workflow", id)
	require.ErrorIs(t, err, domain.ErrNotFound)

	_, swapped := put(workflow, "another letter")
	require.NoError(t, os.Rename(swapped, path))
	_, err = r.File(t.Context(), workflow, id)
	require.ErrorIs(t, err, domain.ErrCorrupt)
	require.ErrorContains(t, err, id)
}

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
