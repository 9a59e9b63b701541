package projections

import (
	"crypto/rand"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

func testOnboardings(r *rig) {
	r.history()
	v := r.caughtUp()
	listed := r.contents(v, MaxLimit).Onboardings
	require.Equal(r, []domain.Status{domain.NeedsReview, domain.Cancelled, domain.Running, domain.Running},
		pluck(listed, func(o OnboardingSummary) domain.Status { return o.Status }))
	for _, o := range listed {
		require.Equal(r, Describe(r.load(o.ID)).OnboardingSummary, o, "a list agrees with a read by id")
	}
	require.Equal(r, []OnboardingSummary{
		{ID: "w2", Status: domain.Cancelled, ClientID: "c-w2", Company: "Two Ltd", Source: "enquiry", StartedAt: noon, EndedAt: noon},
	}, must(v.Onboardings(r.Context(), domain.Cancelled, Paging{}))(r).Items)
}

func testClients(r *rig) {
	r.history()
	v := r.caughtUp()
	client := must(v.Client(r.Context(), "c-w1"))(r)
	require.Equal(r, ClientSummary{
		ID: "c-w1", Name: "One Ltd", Country: "GB", RegistrationNumber: "00000001", ContactName: "Sam Sample", ContactEmail: "sam@example.com",
	}, client.ClientSummary, "the intake record replaces the application")
	require.Equal(r, []OnboardingSummary{Describe(r.load("w1")).OnboardingSummary}, client.Onboardings)
	for _, id := range []domain.ClientID{"", "c-w", "%"} {
		_, err := v.Client(r.Context(), id)
		require.ErrorIs(r, err, domain.ErrNotFound)
	}
}

func testReviews(r *rig) {
	r.history()
	v := r.caughtUp()
	reviews := r.contents(v, MaxLimit).Reviews
	require.Len(r, reviews, 1)
	require.Equal(r, domain.TaskID("w1.review"), reviews[0].ID)
	require.Contains(r, reviews[0].Decisions, domain.Approve)

	decide := func(id domain.TaskID, d domain.DecideTask, want domain.Status) []Review {
		d.By, d.Reason, d.At = "manager", "checked", r.now
		r.command(id, d)
		require.NoError(r, v.CatchUp(r.Context(), nil))
		got := r.contents(v, MaxLimit)
		require.Equal(r, want, got.Onboardings[0].Status)
		return got.Reviews
	}
	reviews = decide(reviews[0].ID, domain.DecideTask{Decision: domain.RequestInfo, Question: "Who owns it?"}, domain.WaitingForClient)
	require.Len(r, reviews, 1)
	require.NotZero(r, reviews[0].WaitingUntil)
	require.Empty(r, decide(reviews[0].ID, domain.DecideTask{Decision: domain.Approve}, domain.Running))
}

func testAgentsAndOpenWork(r *rig) {
	r.history()
	v := r.caughtUp()
	require.Equal(r, []RegisteredAgent{
		{ID: "a-1", Role: "intake", Capabilities: []string{"intake", "verify"}, CurrentLoad: 1, MaxLoad: 10, Status: domain.Idle},
		{ID: "a-2", Role: "intake", Capabilities: []string{"intake", "verify"}, MaxLoad: 10, Status: domain.Terminated},
	}, r.contents(v, MaxLimit).Agents)
	workflows, agents, at, err := v.OpenWork(r.Context())
	require.NoError(r, err)
	require.ElementsMatch(r, []domain.WorkflowID{"w1", "w3", "w4"}, workflows)
	require.Equal(r, []domain.AgentID{"a-1"}, agents)
	require.Equal(r, must(r.journal.Head(r.Context()))(r), at)
}

func testDeadLetters(r *rig) {
	r.history()
	v := r.caughtUp()
	listed := r.contents(v, MaxLimit).DeadLetters
	require.Len(r, listed, 1)
	require.Equal(r, domain.TaskID("w3.intake"), listed[0].ID)
	require.Equal(r, 4, listed[0].Failures)
	require.Len(r, must(v.DeadLetters(r.Context(), r.journal, "open", Paging{}))(r).Items, 1)
	require.Empty(r, must(v.DeadLetters(r.Context(), r.journal, "superseded", Paging{}))(r).Items)
	detail := must(v.DeadLetter(r.Context(), "w3.intake"))(r)
	require.Equal(r, listed[0], detail.DeadLetter)
	require.JSONEq(r, string(sampleDetails("application", "Three Ltd")), string(detail.Snapshot))
	_, err := v.DeadLetter(r.Context(), "w4.intake")
	require.ErrorIs(r, err, domain.ErrNotFound)
}

func testHistoryAndReplay(r *rig) {
	r.history()
	v := r.caughtUp()
	var want []string
	for _, e := range must(v.Feed(r.Context(), FeedFilter{}, Paging{Limit: MaxLimit}))(r).Items {
		require.Nil(r, e.Sealed)
		if e.Workflow == "w1" {
			want = append(want, e.ID)
		}
	}
	history := r.eventsOf(v, "w1")
	require.Equal(r, want, pluck(history, func(e Event) string { return e.ID }))
	require.Contains(r, string(history[0].Sealed.Delta), "one ltd")
	replayed := must(Replay(r.Context(), r.journal, "w1", ReplayOptions{}))(r)
	require.Nil(r, replayed.Divergence)
	require.Len(r, history, replayed.Events)
}

func testPaging(r *rig) {
	r.history()
	for _, id := range []domain.AgentID{"b0", "B1", "b-2", "b_1"} { // a dictionary would sort these another way
		r.register(id)
	}
	v := r.caughtUp()
	whole := r.contents(v, MaxLimit)
	require.Equal(r, []domain.AgentID{"B1", "a-1", "a-2", "b-2", "b0", "b_1"}, pluck(whole.Agents, func(a RegisteredAgent) domain.AgentID { return a.ID }))
	for _, limit := range []int{1, 2, 3} {
		require.Equal(r, whole, r.contents(v, limit), "in pages of %d", limit)
	}
	require.Empty(r, must(v.Clients(r.Context(), Paging{Limit: 4}))(r).Next, "a last page that is full has no next")
}

func testAwkwardText(r *rig) {
	r.start("w1", `Nul\u0000 '); --$1 Ltd`)
	r.cancel("w1", "a\x00b")
	v := r.caughtUp()
	got := r.contents(v, MaxLimit)
	require.Equal(r, "Nul\uFFFD '); --$1 Ltd", got.Onboardings[0].Company)
	require.Equal(r, got.Onboardings[0].Company, got.Clients[0].Name)
	require.Contains(r, r.decisions(v, "w1"), "CANCEL a\uFFFDb")

	for _, text := range []string{"w1\x00", "w1\xff"} {
		require.Empty(r, must(v.Onboardings(r.Context(), "", Paging{After: text}))(r).Items)
		require.Empty(r, must(v.Onboardings(r.Context(), domain.Status(text), Paging{}))(r).Items)
		require.Empty(r, r.decisions(v, domain.WorkflowID(text)))
		_, err := v.Client(r.Context(), domain.ClientID("c-"+text))
		require.ErrorIs(r, err, domain.ErrNotFound)
		_, _, err = v.History(r.Context(), domain.WorkflowID(text), Paging{})
		require.ErrorIs(r, err, domain.ErrNotFound)
		_, err = v.Feed(r.Context(), FeedFilter{}, Paging{After: text})
		require.ErrorAs(r, err, new(*domain.Refusal))
	}

	// A log of another kind can hold a damaged record that these views' database could not.
	var long strings.Builder
	for range 400 {
		long.WriteString(rand.Text()) // too random to be compressed into an index
	}
	damaged := eventstore.Record{
		Position: "9", ID: "\xff", Stream: domain.WorkflowID("\x00" + long.String()).Stream(), Version: 1,
		Actor: "a\xff\x00", Workflow: domain.WorkflowID(long.String()), Time: noon,
	}
	require.NoError(r, v.apply(r.Context(), "", []eventstore.Record{damaged}))
	entries := r.contents(v, MaxLimit).Audit
	require.Equal(r, "UNREADABLE", entries[len(entries)-1].Decision)
	require.Equal(r, "a\uFFFD\uFFFD", entries[len(entries)-1].Actor)
}

func testUnreadableRecord(r *rig) {
	r.start("w1", "One Ltd")
	r.start("w2", "Two Ltd")
	table := opened(r.TB, r.logTable)
	setActor := func(actor string) {
		must(table.Writer.ExecContext(r.Context(), "UPDATE events SET actor = $1 WHERE stream = 'workflow-w1' AND version = 1", actor))(r)
	}
	setActor("someone else")
	v := r.caughtUp()
	got := r.contents(v, MaxLimit)
	require.Equal(r, []Parked{{Stream: "workflow-w1", Version: 1, OnboardingID: "w1", Reason: "hash_mismatch", Time: noon}}, got.Parked)
	require.Equal(r, "UNREADABLE hash_mismatch", r.decisions(v, "w1")[0])
	require.Equal(r, []OnboardingSummary{Describe(r.load("w2")).OnboardingSummary}, got.Onboardings, "the views go on")
	workflows, _, _, err := v.OpenWork(r.Context())
	require.NoError(r, err)
	require.Contains(r, workflows, domain.WorkflowID("w1"))

	setActor("sample")
	require.Empty(r, r.contents(v, MaxLimit).Parked, "a mended stream is no longer listed")
}
