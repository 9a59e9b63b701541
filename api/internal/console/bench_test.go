package console_test

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/apiclient"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/testservice"
	"github.com/usher-onboarding/usher/projections"
)

var (
	stored     = flag.Int("onboardings", 2000, "how many onboardings the benchmark stores")
	openEvery  = flag.Int("open-every", 20, "one onboarding in this many stays on the review desk")
	onPostgres = flag.Bool("postgres", false, "run the benchmark on PostgreSQL")
)

// BenchmarkPages takes real onboardings through the sandbox, and then asks for each page over HTTP. Beside the mean it
// reports the slowest answer, and the mean as a multiple of the sign-in page's, which reads nothing.
func BenchmarkPages(b *testing.B) {
	s := serve(b, quickPolicy, withoutPDFs, func(cfg *config.Config) {
		if *onPostgres {
			cfg.Database = testservice.StartPostgres(b).NewDatabase(b)
		}
	})
	c := s.stage()
	_, deadLetter := s.failing()
	middle := s.fill(*stored)
	done, client := pageOf(c.Completed), "/console/clients/"+string(s.onboarding(c.Completed).ClientID)
	var floor time.Duration
	for _, page := range [][2]string{
		{"SignIn", "/sign-in?error=bad_link"}, {"Overview", ""}, {"KPIs", "/kpis"}, {"KPIs90Days", "/kpis?window=90d"}, {"Agents", "/agents"},
		{"Desk", "/reviews"}, {"DeskByReason", "/reviews?reason=sanctions_hit"}, {"DeskSearch", "/reviews?q=bakery"}, {"Case", s.reviewPage(c.Sanctions)},
		{"Onboardings", "/onboardings"}, {"OnboardingsDeep", "/onboardings?after=" + string(middle)}, {"OnboardingsByStatus", "/onboardings?status=completed"},
		{"OnboardingsByStage", "/onboardings?stage=review"}, {"SearchWithNoMatch", "/onboardings?q=nobody"},
		{"SearchWithinStatus", "/onboardings?status=completed&q=nobody"}, {"SearchWithinStage", "/onboardings?stage=review&q=nobody"},
		{"SearchByEmail", "/onboardings?q=owner@example-bakery.example"},
		{"Onboarding", done}, {"Timeline", done + "/timeline?all=1"}, {"State", done + "/state?at=12"},
		{"Clients", "/clients"}, {"ClientsWithNoMatch", "/clients?q=nobody"}, {"Client", client}, {"Memory", client + "?q=okta"},
		{"Documents", "/documents"}, {"DocumentsByStatus", "/documents?status=completed"}, {"DocumentsSearch", "/documents?q=nobody"},
		{"DeadLetters", "/dead-letters"}, {"DeadLetter", "/dead-letters/" + string(deadLetter)},
		{"Audit", "/audit"}, {"AuditByPerson", "/audit?person=admin&decision=REQUEST_INFO"},
	} {
		path := "/console" + strings.TrimPrefix(page[1], "/console")
		b.Run(page[0], func(b *testing.B) {
			var took []time.Duration
			for b.Loop() {
				began := time.Now()
				require.Equal(b, http.StatusOK, s.admin.get(path).status)
				took = append(took, time.Since(began))
			}
			mean := b.Elapsed() / time.Duration(b.N)
			if floor == 0 {
				floor = mean
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(mean.Seconds()*1000, "ms")
			b.ReportMetric(slices.Max(took).Seconds()*1000, "slowest-ms")
			b.ReportMetric(float64(mean)/float64(floor), "x-floor")
		})
	}
}

// fill stores onboardings a thousand at a time, and returns the id of the middle one.
func (s *site) fill(n int) (middle domain.WorkflowID) {
	const batch, senders = 1000, 32
	began := time.Now()
	for from := 0; from < n; from += batch {
		var g errgroup.Group
		g.SetLimit(senders)
		for i := from; i < min(from+batch, n); i++ {
			a := sampleApplication(91000000 + i)
			if i%*openEvery == 0 {
				a = sampleApplication(99100000 + i) // a dissolved company
			}
			g.Go(func() error {
				o, err := apiclient.Post[projections.OnboardingSummary](s.Context(), s.api, "/v1/onboardings", a)
				if i == n/2 {
					middle = o.ID
				}
				return err
			})
		}
		require.NoError(s, g.Wait())
		s.await("the batch to settle", func() bool {
			time.Sleep(200 * time.Millisecond)
			return len(must(apiclient.Get[projections.Page[projections.OnboardingSummary]](s.Context(), s.api, "/v1/onboardings?status=running&limit=1"))(s).Items) == 0
		})
		if done := min(from+batch, n); done%(10*batch) == 0 || done == n {
			fmt.Printf("stored %d onboardings in %.0f s\n", done, time.Since(began).Seconds())
		}
	}
	return middle
}
