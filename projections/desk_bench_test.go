package projections

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

var openReviews = flag.Int("reviews", 2000, "how many reviews are open in BenchmarkDesk")

// BenchmarkDesk times the queue's queries: a page of 50, and the counts. It leaves out reading the page's cases.
func BenchmarkDesk(b *testing.B) {
	r := newRig(b, newSQLite(b))
	v := r.running(slog.DiscardHandler)
	u := newUpdate(v, 0)
	for i := range *openReviews {
		id := domain.WorkflowID(fmt.Sprintf("w%026d", i))
		record := &eventstore.Record{Stream: domain.TaskID(id + ".review").Stream(), Workflow: id, Position: eventstore.Position(id)}
		u.review(record, domain.TaskReferred{
			Reasons: [][]string{{"low_confidence"}, {"manual_step"}, {"low_confidence", "payment_data"}}[i%3],
			Urgency: domain.Urgency{Priority: domain.Priority(i % 4), DueAt: noon.Add(time.Duration(i) * time.Second)},
		})
		if i%100 == 0 {
			u.review(record, domain.TaskClaimed{Assignee: fmt.Sprint("person ", i%7), By: "lead"})
		}
	}
	r.wait(v)
	require.True(b, must(v.db.WriteIf(b.Context(), statement("UPDATE view_checkpoint SET version = version"), u.statements))(b))
	for name, f := range map[string]DeskFilter{"all": {}, "mine": {Viewer: "person 1", Mine: true}, "unclaimed": {Unclaimed: true}, "no match": {Reason: "sanctions_hit"}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.Equal(b, *openReviews, must(v.Desk(b.Context(), noCases{}, f, Paging{Limit: 50}))(b).Counts.All)
			}
		})
	}
}

type noCases struct{}

func (noCases) Case(context.Context, domain.WorkflowID) (domain.Case, error) {
	return domain.Case{}, nil
}
