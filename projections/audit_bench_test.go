package projections

import (
	"database/sql"
	"flag"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
)

var auditOnboardings = flag.Int("audit-onboardings", 2000, "how many onboardings BenchmarkAudit stores, at 20 entries each")

// sampleAudit returns the entries of the nth onboarding, of which there is one a minute.
func sampleAudit(n int) (entries []AuditEntry) {
	id := domain.WorkflowID(fmt.Sprintf("w%08d", n))
	add := func(decision, actor string, task domain.TaskID, agent domain.AgentID) {
		entries = append(entries, AuditEntry{
			Position: fmt.Sprintf("%016d", n*30+len(entries)+1), Time: noon.Add(time.Duration(n)*time.Minute + time.Duration(len(entries))*100*time.Millisecond),
			Decision: decision, OnboardingID: id, TaskID: task, AgentID: agent, Actor: actor, Reason: "least_loaded_capable_agent",
		})
	}
	add("START", "crm", "", "")
	add("SKIP", "orchestrator", "", "")
	add("SKIP", "orchestrator", "", "")
	for i, role := range []string{"intake", "verification", "provisioning", "provisioning", "communications"} {
		task, agent := domain.TaskID(fmt.Sprintf("%s.step%d", id, i)), domain.AgentID(fmt.Sprintf("%s-%03d", role, n%2+1))
		add("REQUEST", "orchestrator", task, "")
		add("DISPATCH", "orchestrator", task, agent)
		add("ACCEPT", string(agent), task, agent)
	}
	if n%20 == 0 {
		add("APPROVE", "Ana", "", "")
	} else {
		add("SKIP", "orchestrator", "", "")
	}
	add("END", "orchestrator", "", "")
	return entries
}

func fillAudit(b *testing.B, v *Views, from, to int) {
	const perBatch = 30
	for first := from; first < to; first += perBatch {
		u := newUpdate(v, 0)
		for n := first; n < min(first+perBatch, to); n++ {
			for _, e := range sampleAudit(n) {
				u.audit(e)
			}
		}
		must(v.db.WriteIf(b.Context(), statement("UPDATE view_checkpoint SET version = 0"), u.finish()))(b)
	}
}

// BenchmarkAudit times a page under each filter, including those that find nothing, and what the indexes cost a write.
func BenchmarkAudit(b *testing.B) {
	n := *auditOnboardings
	middle, id := noon.Add(time.Duration(n/2)*time.Minute), domain.WorkflowID(fmt.Sprintf("w%08d", n/2))
	onBoth(b, func(b *testing.B, r *rig) {
		v := r.openViews()
		fillAudit(b, v, 0, n)
		for _, c := range []struct {
			name string
			AuditFilter
		}{
			{"newest", AuditFilter{NewestFirst: true}},
			{"family", AuditFilter{Onboarding: id, Family: true, NewestFirst: true}},
			{"task", AuditFilter{Task: domain.TaskID(id + ".step1"), Agent: "verification-001"}},
			{"agent", AuditFilter{Agent: "intake-001", From: middle}},
			{"person", AuditFilter{Person: "Ana", NewestFirst: true}},
			{"decision", AuditFilter{Decision: "APPROVE", To: middle, NewestFirst: true}},
			{"hour", AuditFilter{From: middle, To: middle.Add(time.Hour)}},
			{"none/agent", AuditFilter{Agent: "retired-001"}},
			{"none/decision", AuditFilter{Decision: "ERASE"}},
			{"none/agent+decision", AuditFilter{Agent: "provisioning-001", Decision: "RETRY"}},
			{"none/agent+decision+time", AuditFilter{Agent: "provisioning-001", Decision: "RETRY", From: noon}},
			{"none/agent+routine", AuditFilter{Agent: "provisioning-001", Decision: "REQUEST"}},
			{"none/person+decision", AuditFilter{Person: "crm", Decision: "REJECT"}},
			{"none/person+agent", AuditFilter{Person: "crm", Agent: "intake-001"}},
		} {
			b.Run(c.name, func(b *testing.B) {
				for b.Loop() {
					page := must(v.auditPage(b.Context(), c.AuditFilter, Paging{}))(b)
					require.Equal(b, c.name[:4] == "none", len(page.Items) == 0)
				}
			})
		}
		b.Run("export", func(b *testing.B) {
			require.NoError(b, v.db.Write(b.Context(), func(tx *sql.Tx) error { // the views count as current
				head := must(v.journal.Head(b.Context()))(b)
				v.reach(head)
				_, err := tx.ExecContext(b.Context(), "UPDATE view_checkpoint SET position = $1", head)
				return err
			}))
			for b.Loop() {
				require.NoError(b, v.ExportAudit(b.Context(), AuditFilter{}, AuditCSV, io.Discard))
			}
			b.ReportMetric(float64(b.N*n*20)/b.Elapsed().Seconds(), "entries/s")
		})
		write := func(b *testing.B) {
			for ; b.Loop(); n += 30 {
				fillAudit(b, v, n, n+30)
			}
		}
		b.Run("write600", write)
		for _, index := range []string{"person", "agent", "decision"} {
			must(v.db.Writer.ExecContext(b.Context(), "DROP INDEX audit_by_"+index))(b)
		}
		b.Run("write600-without-indexes", write)
		n = *auditOnboardings
	})
}
