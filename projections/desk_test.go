package projections

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

func testDesk(r *rig) {
	for _, id := range []domain.WorkflowID{"w4", "w3", "w2", "w1"} { // so that the order of deadlines is not that of the ids
		r.start(id, "Sample Ltd")
		r.passTasks(domain.TaskID(id+".intake"), domain.TaskID(id+".documents"))
		r.complete(domain.TaskID(id+".verify"), 0.5, []byte("{}"))
		r.now = r.now.Add(time.Minute)
	}
	r.decideTask("w4.review", domain.RequestInfo)
	r.command("w2.review", domain.ClaimTask{By: "Ana"})
	v := r.caughtUp()
	for f, want := range map[DeskFilter]string{
		{}: "[w3.review w2.review w1.review w4.review.2]", {Unclaimed: true}: "[w3.review w1.review]", {Waiting: true}: "[w4.review.2]",
		{Viewer: "Ana", Mine: true, Reason: "low_confidence"}: "[w2.review]", {Mine: true}: "[]", {Reason: "low"}: "[]", {Reason: "%s\x00"}: "[]",
	} {
		assert.Equal(r, want, ids(r, func(ctx context.Context, p Paging) (Page[Review], error) {
			desk, err := v.Desk(ctx, r.journal, f, p)
			return desk.Page, err
		}, func(review Review) domain.TaskID { return review.ID }), "%+v", f)
	}
	assert.Equal(r, DeskCounts{All: 4, Mine: 1, Unclaimed: 2, Waiting: 1, Reasons: map[string]int{"low_confidence": 4}},
		must(v.Desk(r.Context(), r.journal, DeskFilter{Viewer: "Ana", Waiting: true}, Paging{}))(r).Counts)
	_, err := v.Desk(r.Context(), r.journal, DeskFilter{}, Paging{After: "w1"})
	assert.ErrorAs(r, err, new(*domain.Refusal))
}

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
