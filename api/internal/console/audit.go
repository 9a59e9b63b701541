package console

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/projections"
)

var auditDecisions = map[string]badge{
	"APPROVE": {"Approved", good}, "REJECT": {"Rejected", bad}, "REQUEST_INFO": {"Asked the client", busy}, "COMPLETE": {"Completed by hand", good},
	"TAKE_OVER": {"Took over", busy}, "CANCEL": {"Cancelled", bad}, "AMEND": {"Changed", busy}, "LINK": {"Linked clients", busy},
	"CLEAR_HITS": {"Cleared sanctions matches", busy}, "READ_FILE": {"Read a file", busy}, "EXPORT_EVIDENCE": {"Exported evidence", busy},
	"REQUEST_ERASURE": {"Asked for erasure", bad}, "ERASE": {"Erased", bad}, "HOLD": {"Placed a legal hold", busy}, "RELEASE_HOLD": {"Released a legal hold", busy},
	"CLAIM": {"Claimed", busy}, "ASSIGN": {"Assigned", busy}, "RELEASE": {"Put back in the queue", busy}, "FIRST_APPROVAL": {"Gave a first approval", good},
	"REMIND": {"Reminded the client", plain},
	"START":  {"Started", plain}, "FOLLOW_UP": {"Started a follow-up", plain}, "END": {"Ended", plain}, "ESCALATE": {"Sent to a person", warn},
	"REQUEST": {"Requested a step", plain}, "DISPATCH": {"Gave to an agent", plain}, "ACCEPT": {"Accepted a result", plain},
	"SKIP": {"Skipped a step", plain}, "WITHDRAW": {"Withdrew a step", plain}, "UNDO": {"Requested an undo", plain}, "RETRY": {"Retried", warn},
	"FAIL": {"Failed", bad}, "DEAD_LETTER": {"Gave up", bad}, "DEFER": {"Put off", warn}, "EXPIRE": {"Timed out", warn}, "RECHECK": {"Rechecked", warn},
	"REPLAN": {"Planned again", warn}, "SLA_AT_RISK": {"Deadline at risk", warn}, "SLA_BREACH": {"Deadline missed", bad},
	"REFUSE": {"Refused a message", bad}, "PARK": {"Set aside as unreadable", bad},
}

type auditPage struct {
	Filters []field
	Rows    []auditRow
	Next    string
}

type auditRow struct {
	projections.AuditEntry
	badge
	Name, Why, Step string
}

func (v *visit) auditFilter() (f projections.AuditFilter, err error) {
	f = projections.AuditFilter{
		Person: v.Query("person"), Agent: domain.AgentID(v.Query("agent")), Decision: v.Query("decision"), NewestFirst: true, Family: true,
	}
	if id := v.Query("id"); strings.Contains(id, ".") {
		f.Task = domain.TaskID(id)
	} else {
		f.Onboarding = domain.WorkflowID(id)
	}
	day := func(name string, later int) time.Time {
		if v.Query(name) == "" {
			return time.Time{}
		}
		t, bad := time.Parse(time.DateOnly, v.Query(name))
		if bad != nil {
			err = wrongField(name, "Write dates like 2030-01-31.")
		}
		return t.AddDate(0, 0, later)
	}
	f.From, f.To = day("from", 0), day("to", 1)
	return f, err
}

func (v *visit) audit() error {
	filter, err := v.auditFilter()
	if err != nil {
		return err
	}
	found, err := v.Views.Audit(v.ctx, filter, v.paging())
	if err != nil {
		return err
	}
	var ids []domain.WorkflowID
	for _, e := range found.Items {
		ids = append(ids, e.OnboardingID)
	}
	names, err := v.Views.Names(v.ctx, ids...)
	if err != nil {
		return err
	}
	decisions := []option{{"", "Any"}}
	for _, code := range slices.SortedFunc(maps.Keys(auditDecisions), func(a, b string) int { return cmp.Compare(auditDecisions[a].Label, auditDecisions[b].Label) }) {
		decisions = append(decisions, option{code, auditDecisions[code].Label})
	}
	f := v.Form(Root, "/audit")
	text := func(name, label, kind string) field { return f.Field(name, label, kind, v.Query(name), "") }
	p := auditPage{Next: found.Next, Filters: []field{
		f.Select("decision", "Decision", v.Query("decision"), decisions), text("person", "Person", "text"), text("agent", "Agent", "text"),
		text("id", "Onboarding or task id", "text"), text("from", "From (UTC)", "date"), text("to", "To (UTC)", "date"),
	}}
	for _, e := range found.Items {
		row := auditRow{AuditEntry: e, Name: names[e.OnboardingID], Why: reasonWords(e.Reason), Step: stepName(e.TaskID.Step())}
		switch e.Decision {
		case "SLA_AT_RISK", "SLA_BREACH":
			row.Why = "Deadline for " + strings.ToLower(stepName(e.Reason))
		case "ASSIGN":
			row.Why = "To " + e.Reason
		}
		row.badge = cmp.Or(auditDecisions[e.Decision], badge{words(strings.ToLower(e.Decision)), plain})
		p.Rows = append(p.Rows, row)
	}
	return v.show("audit", "Audit log", p)
}

func (v *visit) exportAudit() error {
	filter, err := v.auditFilter()
	if err != nil {
		return err
	}
	format := projections.AuditCSV
	if filter.NewestFirst = false; v.Query("format") == string(projections.AuditJSONLines) {
		format = projections.AuditJSONLines
	}
	return v.stream("audit."+string(format), func(w io.Writer) error { return v.Views.ExportAudit(v.ctx, filter, format, w) })
}
