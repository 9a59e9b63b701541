package projections

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/memory"
)

func testFind(r *rig) {
	for i, name := range []string{"Müller & Söhne GmbH", "O'Brien 100% Ltd", "ΟΔΥΣΣΕΥΣ ΑΕ", "株式会社サンプル", "Straße Łódź"} {
		r.start(domain.WorkflowID(fmt.Sprint("w", i)), name)
	}
	r.cancel("w1", "no longer wanted")
	v := r.running(slog.DiscardHandler)
	r.wait(v)
	for text, want := range map[string]string{
		"": "[w4 w3 w2 w1 w0]", "  ": "[w4 w3 w2 w1 w0]", "sohne MULLER": "[w0]", "mu\u0308ller": "[w0]", "obrien": "[w1]", "o’brien 100": "[w1]",
		"οδυσσεύς": "[w2]", "サンプル": "[w3]", "strasse lodz": "[w4]", "w3": "[w3]", "%": "[]", "m_ller": "[]", "muller ltd": "[]", "\x00\xff": "[]",
	} {
		found := all(r, 2, func(ctx context.Context, p Paging) (Page[OnboardingSummary], error) {
			return v.FindOnboardings(ctx, Find{Text: text}, p)
		})
		assert.Equal(r, want, fmt.Sprint(pluck(found, func(o OnboardingSummary) domain.WorkflowID { return o.ID })), "%q", text)
	}
	status := r.load("w0").Status()
	assert.Len(r, must(v.FindOnboardings(r.Context(), Find{Text: "gmbh", Status: status}, Paging{}))(r).Items, 1)
	assert.Empty(r, must(v.FindOnboardings(r.Context(), Find{Text: "gmbh", Status: domain.Rejected}, Paging{}))(r).Items)
}

// ids reads a list to its end, one item at a time.
func ids[T, ID any](r *rig, list func(context.Context, Paging) (Page[T], error), id func(T) ID) string {
	return fmt.Sprint(pluck(all(r, 1, list), id))
}

func testFindOtherLists(r *rig) {
	r.history()
	r.startDocuments("d1", "d2", "d3", "d4")
	r.cancel("d3", "sent twice")
	r.note("w1", memory.StaffNote, "first", "second", "third")
	v := r.caughtUp()
	for f, want := range map[Find]string{{}: "[d4 d3 d2 d1]", {Status: domain.Running}: "[d4 d2 d1]", {Text: "d3", Status: domain.GivenUp}: "[d3]", {Text: "%"}: "[]"} {
		assert.Equal(r, want, ids(r, func(ctx context.Context, p Paging) (Page[DocumentSummary], error) { return v.FindDocuments(ctx, f, p) },
			func(d DocumentSummary) domain.WorkflowID { return d.ID }), "%+v", f)
	}
	for text, want := range map[string][3]string{
		"ltd": {"[c-w4 c-w3 c-w2 c-w1]", "[w1.review]", "[w3.intake]"}, "one": {"[c-w1]", "[w1.review]", "[]"}, "three": {"[c-w3]", "[]", "[w3.intake]"},
	} {
		f := Find{Text: text}
		assert.Equal(r, want, [3]string{
			ids(r, func(ctx context.Context, p Paging) (Page[ClientSummary], error) { return v.FindClients(ctx, f, p) },
				func(c ClientSummary) domain.ClientID { return c.ID }),
			ids(r, func(ctx context.Context, p Paging) (Page[Review], error) { return v.FindReviews(ctx, r.journal, f, p) },
				func(review Review) domain.TaskID { return review.ID }),
			ids(r, func(ctx context.Context, p Paging) (Page[DeadLetter], error) {
				return v.FindDeadLetters(ctx, r.journal, f, p)
			},
				func(d DeadLetter) domain.TaskID { return d.ID }),
		}, text)
	}
	assert.Equal(r, "[third second first]", ids(r, func(ctx context.Context, p Paging) (Page[Interaction], error) {
		return v.LatestInteractions(ctx, "c-w1", p)
	},
		func(i Interaction) string { return i.Text }))
}

var findRows = flag.Int("find-rows", 100_000, "how many onboardings, and how many documents, BenchmarkFind searches")

// BenchmarkFind has the searches that read most, over rows that are written straight into the view.
func BenchmarkFind(b *testing.B) {
	onBoth(b, func(b *testing.B, r *rig) {
		v := r.running(slog.DiscardHandler)
		require.NoError(b, v.db.WriteLong(b.Context(), func(tx *sql.Tx) error {
			_, err := tx.ExecContext(b.Context(), fmt.Sprintf(`WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
				INSERT INTO workflows (id, playbook, client_id, company, search, source, status, started_us, ended_us)
				SELECT '01a2c027-c091-70d9-8658-4491' || (10000000 + i), CASE i %% 2 WHEN 0 THEN 'onboarding' ELSE 'document' END,
					CASE i %% 2 WHEN 0 THEN '01a2c027-c091-70d9-8658-5491' || (10000000 + i) ELSE '' END,
					'Sample ' || (90000000 + i) || ' Ltd', 'sample' || (90000000 + i) || 'ltd', 'contract_signed', 'completed', 1800000000000000, 1800000000000000 FROM n`, 2**findRows-1))
			if err == nil && v.dialect == postgresDialect { // as autovacuum would have, while the table grew
				_, err = tx.ExecContext(b.Context(), "ANALYZE workflows")
			}
			return err
		}))
		nobody, ctx := Find{Text: "sample nobody"}, b.Context()
		for search, run := range map[string]func() error{
			"Name":   func() error { _, err := v.FindOnboardings(ctx, nobody, Paging{}); return err },
			"Status": func() error { _, err := v.FindOnboardings(ctx, Find{Status: domain.Completed}, Paging{}); return err },
			"NameAndStatus": func() error {
				_, err := v.FindOnboardings(ctx, Find{Text: nobody.Text, Status: domain.Completed}, Paging{})
				return err
			},
			"Clients":           func() error { _, err := v.FindClients(ctx, nobody, Paging{}); return err },
			"Documents":         func() error { _, err := v.FindDocuments(ctx, nobody, Paging{}); return err },
			"DocumentsByStatus": func() error { _, err := v.FindDocuments(ctx, Find{Status: domain.GivenUp}, Paging{}); return err },
		} {
			b.Run(search, func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, run())
				}
			})
		}
	})
}
