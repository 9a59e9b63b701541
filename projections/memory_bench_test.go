package projections

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
)

// fill hands events straight to the clients' views, which spares the benchmark a log.
func (r *rig) fill(v *Views, from, to int, event func(i int) (domain.ClientID, domain.Event)) {
	for i := from; i < to; {
		u := newUpdate(v, 0)
		for end := min(to, i+pageSize); i < end; i++ {
			client, e := event(i)
			record := eventstore.Record{ID: fmt.Sprint(i), Position: eventstore.Position(fmt.Sprintf("%016d", i)), Workflow: domain.WorkflowID(client), Time: noon}
			require.NoError(r, u.client(r.Context(), client, &record, e))
		}
		must(v.db.WriteIf(r.Context(), statement("UPDATE view_checkpoint SET version = version"), u.finish()))(r)
	}
}

func sampleCompany(i int) onboarding.Application {
	return company(fmt.Sprintf("Sample %d Ltd", 90000000+i), "GB", fmt.Sprint(90000000+i), fmt.Sprintf("ada@sample-%d.example", i))
}

func (r *rig) fillClients(v *Views, from, to int) {
	r.fill(v, from, to, func(i int) (domain.ClientID, domain.Event) {
		a := sampleCompany(i)
		return domain.ClientID(fmt.Sprint("c", i)), domain.WorkflowStarted{Sealed: domain.Sealed{Delta: r.json(onboarding.State{Application: &a})}}
	})
}

// timed reports a call's median and its 95th percentile.
func timed(b *testing.B, name string, call func()) {
	b.Run(name, func(b *testing.B) {
		var times []time.Duration
		for b.Loop() {
			start := time.Now()
			call()
			times = append(times, time.Since(start))
		}
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
		b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
	})
}

func BenchmarkDuplicates(b *testing.B) {
	onBoth(b, func(b *testing.B, r *rig) {
		v := r.running(slog.DiscardHandler)
		random, size := rand.New(rand.NewPCG(1, 2)), 0
		for _, next := range []int{1000, 100_000} {
			r.fillClients(v, size, next)
			size = next
			timed(b, fmt.Sprint(size, "-clients"), func() {
				found := must(v.Duplicates(b.Context(), domain.ClientID(fmt.Sprint("c", size-1)), sampleCompany(random.IntN(size-1))))(b)
				require.Len(b, found, 1)
			})
		}
	})
}

// BenchmarkSearch has 100,000 interactions of 30 words, mixed in the order of their arrival: 2,000 of one client, and
// 98 of each of 1,000 others.
func BenchmarkSearch(b *testing.B) {
	const total, others = 100_000, 1000
	words := strings.Fields(`account address agenda agreement answer approve budget calendar call change contract customer date deadline
		delivery department document finance folder invite manager meeting month number office order partner plan project quarter report
		request review schedule seat staff start team ticket update upload week workspace the our we to and for with please can will`)
	onBoth(b, func(b *testing.B, r *rig) {
		v := r.running(slog.DiscardHandler)
		r.needVectors(v)
		random := rand.New(rand.NewPCG(1, 2))
		r.fillClients(v, 0, others+1)
		n := 0
		r.fill(v, 0, total, func(i int) (domain.ClientID, domain.Event) {
			client, text := others, okta
			if i%50 != 0 {
				client, n = n%others, n+1
			}
			if i > 2*others {
				text = ""
				for range 30 {
					text += words[random.IntN(len(words))] + " "
				}
			}
			return domain.ClientID(fmt.Sprint("c", client)), r.noted(memory.MailIn, memory.Note{Text: text})
		})
		r.embedAll(v)
		search := func(client int) {
			found := must(v.Search(b.Context(), domain.ClientID(fmt.Sprint("c", client)), "has this client asked about SSO for staff before?", Paging{Limit: 20}))(b)
			require.Equal(b, okta, found.Items[0].Text)
		}
		timed(b, "client-of-98", func() { search(random.IntN(others)) })
		timed(b, "client-of-2000", func() { search(others) })
	})
}
