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
	"github.com/usher-onboarding/usher/internal/testservice"
)

func init() { suite["Find"] = testFind }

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

var findRows = flag.Int("find-rows", 100_000, "how many onboardings, and how many documents, BenchmarkFind searches")

// BenchmarkFind has the searches that read most, over rows that are written straight into the view.
func BenchmarkFind(b *testing.B) {
	for name, open := range map[string]func() backEnd{
		"SQLite": func() backEnd { return newSQLite(b) }, "PostgreSQL": func() backEnd { return newPostgres(b, testservice.StartPostgres(b).NewDatabase(b)) },
	} {
		v := newRig(b, open()).running(slog.DiscardHandler)
		require.NoError(b, v.db.WriteLong(b.Context(), func(tx *sql.Tx) error {
			_, err := tx.ExecContext(b.Context(), fmt.Sprintf(`WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
				INSERT INTO workflows (id, playbook, client_id, company, search, source, status, started_us, ended_us)
				SELECT '01a2c027-c091-70d9-8658-4491' || (10000000 + i), CASE i %% 2 WHEN 0 THEN 'onboarding' ELSE 'document' END,
					CASE i %% 2 WHEN 0 THEN '01a2c027-c091-70d9-8658-5491' || (10000000 + i) ELSE '' END,
					'Sample ' || (90000000 + i) || ' Ltd', 'sample' || (90000000 + i) || 'ltd', 'contract_signed', 'completed', 1800000000000000, 1800000000000000 FROM n`, 2**findRows-1))
			if err == nil && name == "PostgreSQL" { // as autovacuum would have, while the table grew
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
			b.Run(name+"/"+search, func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, run())
				}
			})
		}
	}
}
