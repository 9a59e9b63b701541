package projections

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

func testFeedFilters(r *rig) {
	r.history()
	r.incident(eventstore.Origin{Time: noon, Workflow: "w1--f1"}, domain.FileRead{})
	v := r.openViews()
	read := func(f FeedFilter, after string, limit int) (types []string, position string, pages int) {
		for page := (FeedPage{Next: after}); pages == 0 || page.Next != ""; pages++ {
			page = must(v.Feed(r.Context(), f, Paging{After: page.Next, Limit: limit}))(r)
			require.LessOrEqual(r, len(page.Items), limit)
			types, position = append(types, pluck(page.Items, func(e Event) string { return e.Type })...), page.Position
		}
		return types, position, pages
	}
	types, end, _ := read(FeedFilter{Types: []string{"workflow.started", "task.dead*", "incident.*"}, Workflow: "w3"}, "", 1)
	require.Equal(r, []string{"workflow.started", "task.dead_lettered"}, types)
	require.EqualValues(r, must(r.journal.Head(r.Context()))(r), end)
	readings := FeedFilter{Types: []string{"incident.*"}, Workflow: "w1"}
	types, _, _ = read(readings, "", 5)
	require.Empty(r, types)
	readings.Family = true
	types, _, _ = read(readings, "", 5)
	require.Equal(r, []string{"incident.file_read"}, types)

	types, now, _ := read(FeedFilter{}, FeedEnd, 5)
	require.Empty(r, types)
	require.Equal(r, end, now)
	r.write("incident-many", domain.Head{}, "w2", slices.Repeat([]domain.Event{domain.FileRead{}}, maxScan+1)...)
	r.incident(eventstore.Origin{Time: noon, Workflow: "w1"}, domain.EvidenceExported{})
	types, _, pages := read(readings, end, 5)
	require.Equal(r, []string{"incident.evidence_exported"}, types)
	require.Equal(r, 2, pages, "the first page gives up its search, and says where")

	_, err := v.Feed(r.Context(), FeedFilter{}, Paging{After: "0000000099999999"})
	require.ErrorContains(r, err, "past the log's end")
}

func testFeedReveals(r *rig) {
	password := base64.StdEncoding.EncodeToString([]byte("open sesame"))
	r.apply("w1", []byte(`{"file":{"name":"a.pdf","password":"`+password+`"}}`))
	r.apply("w2", []byte(`{"file":"none","custom":{"password":"a word like any other"}}`))
	v := r.openViews()
	page := must(v.Feed(r.Context(), FeedFilter{Types: []string{"workflow.started"}}, Paging{}))(r)
	require.NotContains(r, string(must(json.Marshal(page))(r)), "sealed")

	locked, other := must(v.Reveal(r.Context(), page.Items[0]))(r), must(v.Reveal(r.Context(), page.Items[1]))(r)
	require.Equal(r, &domain.Sealed{Delta: []byte(`{"file":{"name":"a.pdf"}}`)}, locked.Sealed)
	require.Contains(r, string(other.Sealed.Delta), "a word like any other")
	require.NotEmpty(r, other.Sealed.Checksum)
	require.NotContains(r, string(must(json.Marshal(r.eventsOf(v, "w1")))(r)), password)
}

// There are more readers than connections, and they fall further behind than the log's memory reaches.
func testStalledReaders(r *rig) {
	v := r.running(slog.DiscardHandler)
	var stalled, readers sync.WaitGroup
	resume, heard := make(chan struct{}), make([][]string, 8)
	for i := range heard {
		stalled.Add(1)
		arrived := sync.OnceFunc(stalled.Done)
		readers.Go(func() {
			_ = v.FollowFeed(r.Context(), FeedFilter{}, "", func(events []Event, _ string) error {
				arrived()
				<-resume
				if heard[i] = append(heard[i], pluck(events, eventKey)...); events[len(events)-1].Type == "incident.evidence_exported" {
					return context.Canceled
				}
				return nil
			})
		})
	}
	stalled.Wait()
	r.write("incident-many", domain.Head{}, "", slices.Repeat([]domain.Event{domain.SlotReleased{}}, 4200)...)
	r.start("w1", "One Ltd")
	r.incident(eventstore.Origin{Time: noon}, domain.EvidenceExported{})
	r.wait(v)
	whole := all(r, MaxLimit, func(ctx context.Context, p Paging) (Page[Event], error) {
		page, err := v.Feed(ctx, FeedFilter{}, p)
		return Page[Event]{Items: page.Items, Next: page.Next}, err
	})
	close(resume)
	readers.Wait()
	for _, positions := range heard {
		require.Equal(r, pluck(whole, eventKey), positions)
	}
}
