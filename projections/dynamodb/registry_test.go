package dynamodb

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/folder"
	"github.com/usher-onboarding/usher/eventstore/sqlite"
	"github.com/usher-onboarding/usher/internal/cloud"
	"github.com/usher-onboarding/usher/internal/testservice"
	"github.com/usher-onboarding/usher/projections"
)

var quiet = slog.New(slog.DiscardHandler)

// rig is a log, its views, and a registry whose table does not exist yet.
type rig struct {
	*Registry
	t       *testing.T
	gate    *testservice.Gate
	journal *eventstore.Journal
	views   *projections.Views
}

func newRig(t *testing.T, moto *testservice.Moto) *rig {
	ctx, dir := t.Context(), t.TempDir()
	log, err := sqlite.OpenLog(ctx, filepath.Join(dir, "log.db"))
	require.NoError(t, err)
	keys, err := sqlite.OpenKeys(ctx, filepath.Join(dir, "keys.db"))
	require.NoError(t, err)
	r := &rig{t: t, gate: moto.Gate(t)}
	r.journal, err = eventstore.NewJournal(ctx, log, keys, folder.New(dir))
	require.NoError(t, err)
	r.views, err = projections.OpenSQLite(ctx, filepath.Join(dir, "views.db"), r.journal)
	require.NoError(t, err)
	t.Cleanup(func() { _, _, _ = r.views.Close(), keys.Close(), log.Close() })
	cfg, err := cloud.Config{Endpoint: r.gate.URL}.Load(ctx, "")
	require.NoError(t, err)
	r.Registry = Open(cfg, "agents-"+eventstore.NewID())
	return r
}

func (r *rig) start(runs ...func(context.Context)) {
	var running sync.WaitGroup
	for _, run := range runs {
		running.Go(func() { run(r.t.Context()) })
	}
	r.t.Cleanup(running.Wait)
}

func (r *rig) runViews(ctx context.Context)    { r.views.Run(ctx, quiet) }
func (r *rig) runRegistry(ctx context.Context) { r.Run(ctx, r.views, quiet) }

func (r *rig) record(id string, event domain.Event) {
	stream := domain.NewStream(domain.KindAgent, id)
	past, err := r.journal.Read(r.t.Context(), stream, domain.Head{})
	require.NoError(r.t, err)
	var head domain.Head
	if len(past) > 0 {
		head = past[len(past)-1].Head
	}
	require.NoError(r.t, r.journal.Write(r.t.Context(), stream, head, eventstore.Origin{Time: time.Now(), Actor: "test"}, event))
}

func (r *rig) register(ids ...string) {
	for _, id := range ids {
		r.record(id, domain.AgentRegistered{Role: "intake", Capabilities: []string{"validate", "intake"}, MaxLoad: 10, Incarnation: 1})
	}
}

func (r *rig) snapshot() projections.AgentSnapshot {
	require.NoError(r.t, r.views.CatchUp(r.t.Context(), nil))
	s, err := r.views.AgentSnapshot(r.t.Context())
	require.NoError(r.t, err)
	return s
}

func (r *rig) stored() items {
	stored, err := r.scan(r.t.Context())
	require.NoError(r.t, err)
	return stored
}

func (r *rig) plant(it item) {
	_, err := r.client.PutItem(r.t.Context(), &dynamodb.PutItemInput{TableName: &r.table, Item: it.attributes()})
	require.NoError(r.t, err)
}

func (r *rig) becomesEqual() {
	want := projections.PageOfAgents(r.snapshot().Agents, projections.Paging{})
	require.NotEmpty(r.t, want.Items)
	require.EventuallyWithT(r.t, func(c *assert.CollectT) {
		got, err := r.Agents(r.t.Context(), projections.Paging{})
		assert.NoError(c, err)
		assert.Equal(c, want, got)
	}, time.Minute, 100*time.Millisecond)
}

func TestRegistry(t *testing.T) {
	moto := testservice.StartMoto(t)
	for name, test := range map[string]func(*testing.T, *rig){
		"TwoReplicasFollowTheViews":      testTwoReplicasFollowTheViews,
		"ListsPagesByID":                 testListsPagesByID,
		"KeepsEveryField":                testKeepsEveryField,
		"WritesOnlyWhatChanged":          testWritesOnlyWhatChanged,
		"IgnoresRepeatedAndStaleUpdates": testIgnoresRepeatedAndStaleUpdates,
		"IgnoresViewsThatAreBehind":      testIgnoresViewsThatAreBehind,
		"RebuildReplacesAnotherLog":      testRebuildReplacesAnotherLog,
		"MendsALostTable":                testMendsALostTable,
		"CheckSaysWhatToDo":              testCheckSaysWhatToDo,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newRig(t, moto))
		})
	}
}

func testTwoReplicasFollowTheViews(_ *testing.T, r *rig) {
	r.start(r.runViews, r.runRegistry, r.runRegistry)
	r.register("a", "b")
	r.becomesEqual()
	r.record("a", domain.AgentMoved{To: domain.Registering})
	r.becomesEqual()
	r.gate.Shut()
	r.record("a", domain.AgentMoved{To: domain.Idle})
	r.register("c")
	r.snapshot()
	r.gate.Open()
	r.becomesEqual()
}

func testListsPagesByID(t *testing.T, r *rig) {
	r.register("e", "b", "d", "a", "c")
	require.NoError(t, r.Rebuild(t.Context(), r.views))
	var pages []string
	for p := (projections.Paging{Limit: 2}); len(pages) == 0 || p.After != ""; {
		page, err := r.Agents(t.Context(), p)
		require.NoError(t, err)
		ids := ""
		for _, a := range page.Items {
			ids += string(a.ID)
		}
		pages, p.After = append(pages, ids), page.Next
	}
	assert.Equal(t, []string{"ab", "cd", "e"}, pages)
}

func testKeepsEveryField(t *testing.T, r *rig) {
	require.NoError(t, r.create(t.Context()))
	it := item{position: "7", RegisteredAgent: projections.RegisteredAgent{
		ID: "a", Role: "intake", Region: "eu-west-2", Capabilities: []string{"pdf", "extract"}, CurrentLoad: 3, MaxLoad: 9, Status: domain.Idle,
	}}
	require.NoError(t, r.put(t.Context(), it, item{}))
	assert.Equal(t, items{"a": it}, r.stored())
}

func testWritesOnlyWhatChanged(t *testing.T, r *rig) {
	r.register("a", "b")
	require.NoError(t, r.Rebuild(t.Context(), r.views))
	before := r.stored()
	r.record("b", domain.AgentMoved{To: domain.Registering})
	now := r.snapshot().Position
	require.NoError(t, r.update(t.Context(), r.views, r.stored()))
	after := r.stored()
	assert.Equal(t, before["a"], after["a"])
	assert.Equal(t, now, after["b"].position)
	assert.Equal(t, domain.Registering, after["b"].Status)
}

func testIgnoresRepeatedAndStaleUpdates(t *testing.T, r *rig) {
	r.register("a")
	require.NoError(t, r.Rebuild(t.Context(), r.views))
	// A replica reads the table and the views, and is paused before it writes.
	r.record("a", domain.AgentMoved{To: domain.Registering})
	seen, paused := r.stored()["a"], r.snapshot()
	r.record("a", domain.AgentMoved{To: domain.Idle})
	require.NoError(t, r.Rebuild(t.Context(), r.views))
	want := r.stored()
	require.Equal(t, domain.Idle, want["a"].Status)

	repeated := projections.AgentSnapshot{Agents: paused.Agents, Position: want["a"].position}
	for _, overrule := range []bool{false, true} {
		require.NoError(t, r.write(t.Context(), paused, items{"a": seen}, overrule))
		require.NoError(t, r.write(t.Context(), repeated, items{"a": seen}, overrule))
	}
	require.NoError(t, r.remove(t.Context(), seen))
	assert.Equal(t, want, r.stored())
}

func testIgnoresViewsThatAreBehind(t *testing.T, r *rig) {
	// These views stop where ones in mid-rebuild would pass.
	behind, err := projections.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "behind.db"), r.journal)
	require.NoError(t, err)
	defer behind.Close()
	r.register("a")
	require.NoError(t, behind.CatchUp(t.Context(), nil))
	r.record("a", domain.AgentMoved{To: domain.Registering})
	r.register("b")
	require.NoError(t, r.Rebuild(t.Context(), r.views))
	want := r.stored()

	known, current, err := r.mend(t.Context(), behind)
	require.NoError(t, err)
	assert.False(t, current)
	require.NoError(t, r.update(t.Context(), behind, known))
	assert.Equal(t, want, r.stored())
}

func testRebuildReplacesAnotherLog(t *testing.T, r *rig) {
	r.register("a", "b", "c")
	require.NoError(t, r.Rebuild(t.Context(), r.views))
	want := r.stored()
	later, edited := want["a"], want["c"]
	later.position, later.Status, edited.MaxLoad = "zzzz", domain.Terminated, 1
	r.plant(later)
	r.plant(item{want["b"].RegisteredAgent, "zzzz"})
	r.plant(edited)
	for i, position := range []eventstore.Position{"", "!", "zzzz"} {
		later.ID, later.position = domain.AgentID(fmt.Sprint("gone-", i)), position
		r.plant(later)
	}
	require.NoError(t, r.Rebuild(t.Context(), r.views))
	assert.Equal(t, want, r.stored())
}

func testMendsALostTable(t *testing.T, r *rig) {
	r.register("a", "b")
	r.start(r.runViews, r.runRegistry)
	r.becomesEqual()
	require.NoError(t, r.remove(t.Context(), r.stored()["a"]))
	r.becomesEqual()
	_, err := r.client.DeleteTable(t.Context(), &dynamodb.DeleteTableInput{TableName: &r.table})
	require.NoError(t, err)
	r.becomesEqual()
}

func testCheckSaysWhatToDo(t *testing.T, r *rig) {
	assert.ErrorContains(t, r.Check(t.Context()), "check dynamodb.table")
	require.NoError(t, r.create(t.Context()))
	assert.NoError(t, r.Check(t.Context()))

	r.table += "-other"
	_, err := r.client.CreateTable(t.Context(), &dynamodb.CreateTableInput{
		TableName: &r.table, BillingMode: types.BillingModePayPerRequest,
		KeySchema:            []types.KeySchemaElement{{AttributeName: new("id"), KeyType: types.KeyTypeHash}},
		AttributeDefinitions: []types.AttributeDefinition{{AttributeName: new("id"), AttributeType: types.ScalarAttributeTypeS}},
	})
	require.NoError(t, err)
	assert.ErrorContains(t, r.Check(t.Context()), "only key is the string agent_id")
	r.gate.Shut()
	assert.ErrorContains(t, r.Check(t.Context()), "can reach AWS")
}
