package projections

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

func (r *rig) decisions(v *Views, id domain.WorkflowID) []string {
	return pluck(must(v.Audit(r.Context(), AuditFilter{Onboarding: id}, Paging{}))(r).Items, func(e AuditEntry) string { return e.Decision + " " + e.Reason })
}

func testAudit(r *rig) {
	r.history()
	v := r.caughtUp()
	decisions := r.decisions(v, "w2")
	require.Equal(r, "START enquiry", decisions[0])
	require.Contains(r, decisions, "CANCEL sent twice")
	require.Equal(r, "END cancelled", decisions[len(decisions)-1])
	require.Subset(r, r.decisions(v, "w3"), []string{"RETRY outage", "DEAD_LETTER outage"})
	require.NotContains(r, decisions, "RETRY outage")
}

// incident records an event in a stream of its own.
func (r *rig) incident(origin eventstore.Origin, event domain.Event) {
	r.Helper()
	require.NoError(r, r.journal.Write(r.Context(), domain.NewStream(domain.KindIncident, eventstore.NewID()), domain.Head{}, origin, event))
}

func (f AuditFilter) meets(e AuditEntry) bool {
	return (f.Onboarding == "" || e.OnboardingID == f.Onboarding || f.Family && e.OnboardingID.Root() == f.Onboarding.Root()) &&
		(f.Task == "" || e.TaskID == f.Task) && (f.Agent == "" || e.AgentID == f.Agent) && (f.Person == "" || e.Actor == f.Person) &&
		(f.Decision == "" || strings.EqualFold(e.Decision, f.Decision)) && !e.Time.Before(f.From) && (f.To.IsZero() || e.Time.Before(f.To))
}

// testAuditFilters compares random filters with a plain search, over a log whose clock jumps both ways.
func testAuditFilters(r *rig) {
	random := rand.New(rand.NewPCG(8, 6))
	r.history()
	v := r.caughtUp()
	workflows, people := []domain.WorkflowID{"w1", "w1--f1", "w1--dab", "w10", "w1-b", "w2"}, []string{"Ana", "Bo", "orchestrator"}
	for i := range 90 {
		at := noon.Add(time.Duration(i*2-10) * time.Second)
		if random.IntN(8) == 0 {
			at = at.Add(time.Duration(random.IntN(200)-100) * time.Second)
		}
		r.incident(eventstore.Origin{Time: at, Actor: people[random.IntN(3)], Workflow: workflows[random.IntN(6)]}, domain.FileRead{})
		if random.IntN(5) == 0 {
			require.NoError(r, v.CatchUp(r.Context(), nil))
		}
	}
	require.NoError(r, v.CatchUp(r.Context(), nil))
	list := func(f AuditFilter, limit int) []AuditEntry {
		return all(r, limit, func(ctx context.Context, p Paging) (Page[AuditEntry], error) { return v.Audit(ctx, f, p) })
	}
	whole, found := list(AuditFilter{}, MaxLimit), 0
	for i := range 300 {
		if i == 150 {
			require.NoError(r, v.Rebuild(r.Context(), nil))
		}
		some := func() AuditEntry { return whole[random.IntN(len(whole))] }
		f, e := AuditFilter{Family: random.IntN(2) == 0, NewestFirst: random.IntN(2) == 0}, some()
		for range 1 + random.IntN(3) {
			switch random.IntN(9) {
			case 0:
				f.Onboarding = e.OnboardingID
			case 1:
				f.Task = e.TaskID
			case 2:
				f.Agent = e.AgentID
			case 3:
				f.Person = e.Actor
			case 4:
				f.Decision = strings.ToLower(e.Decision)
			case 5, 6:
				f.From = some().Time.Add(time.Duration(random.IntN(3)) * 7 * time.Second)
			default:
				f.To = some().Time
			}
		}
		want := slices.DeleteFunc(slices.Clone(whole), func(e AuditEntry) bool { return !f.meets(e) })
		if f.NewestFirst {
			slices.Reverse(want)
		}
		require.Equal(r, want, append([]AuditEntry{}, list(f, 5+random.IntN(40))...), "%+v", f)
		found += min(len(want), 1)
	}
	require.Greater(r, found, 200)
	require.Empty(r, list(AuditFilter{From: noon.Add(time.Hour)}, 10))
	require.Empty(r, list(AuditFilter{Person: "\x00\xff' OR 1=1"}, 10))
}

func testAuditExport(r *rig) {
	const reason = "=HYPERLINK(\"x\"), said Zoë <b>\nthen left"
	r.start("w1", "One Ltd")
	r.cancel("w1", reason)
	many := make([]domain.Event, MaxLimit+1)
	for i := range many {
		many[i] = domain.FileRead{}
	}
	r.write("incident-many", domain.Head{}, "w1", many...)
	v := r.caughtUp()
	whole := r.contents(v, MaxLimit).Audit
	export := func(f AuditFilter, format AuditFormat) []byte {
		var out bytes.Buffer
		require.NoError(r, v.ExportAudit(r.Context(), f, format, &out))
		return out.Bytes()
	}
	var lines []AuditEntry
	for line := range bytes.Lines(export(AuditFilter{}, AuditJSONLines)) {
		var e AuditEntry
		require.NoError(r, json.Unmarshal(line, &e))
		lines = append(lines, e)
	}
	require.Equal(r, whole, lines)
	require.Contains(r, pluck(lines, func(e AuditEntry) string { return e.Reason }), reason)

	sheet := func(f AuditFilter) [][]string {
		text, marked := bytes.CutPrefix(export(f, AuditCSV), []byte("\uFEFF"))
		require.True(r, marked)
		return must(csv.NewReader(bytes.NewReader(text)).ReadAll())(r)
	}
	require.Len(r, sheet(AuditFilter{}), len(whole)+1)
	require.Len(r, sheet(AuditFilter{Person: "nobody"}), 1)
	rows := sheet(AuditFilter{Decision: "CANCEL"})
	require.Equal(r, []string{"ts", "decision", "onboarding_id", "task_id", "agent_id", "actor", "reason", "position"}, rows[0])
	require.Equal(r, []string{"2030-01-01T12:00:00.000000Z", "CANCEL", "w1", "", "", "sample", "'" + reason}, rows[1][:7])
	require.Error(r, v.ExportAudit(r.Context(), AuditFilter{}, "xml", new(bytes.Buffer)))
}

func TestWhateverAPersonDoesIsAudited(t *testing.T) {
	acts := 0
	for _, event := range domain.Events() {
		if _, byPerson := reflect.TypeOf(event).FieldByName("By"); byPerson {
			_, audited := auditEntry(&eventstore.Record{}, event)
			assert.True(t, audited, event.EventType())
			acts++
		}
	}
	assert.NotZero(t, acts)
	said := func(event domain.Event) string {
		e, _ := auditEntry(&eventstore.Record{}, event)
		return e.Decision + " " + e.Reason
	}
	assert.Equal(t, []string{"CLAIM taken_by_person", "ASSIGN to Bo", "FIRST_APPROVAL second_approver_needed", "REMIND reminder_2"}, pluck([]domain.Event{
		domain.TaskClaimed{Assignee: "Ana", By: "Ana"}, domain.TaskClaimed{Assignee: "Bo", By: "Ana"}, domain.TaskEndorsed{}, domain.ClientReminderDue{Number: 2},
	}, said))
}

func TestCellsStayText(t *testing.T) {
	for _, plain := range []string{"", "checked by hand", "a-1", "2 owners; both known", "ada@example.com", "01a0-3f.verify", "Zoë's", "x = y"} {
		assert.Equal(t, plain, asText(plain))
	}
	for _, risky := range []string{"=1+1", "+44 20", "-2", "@SUM(A1)", "  =1", "\u00a0=1", "＝1", "\tx", "\rx", "'quoted", "007", "3/4", "1e5", "12:30", "TRUE", "5%"} {
		assert.Equal(t, "'"+risky, asText(risky))
	}
	assert.Equal(t, "a;'=1\n'-b;'\"=2", asText("a;=1\n-b;\"=2"))
}
