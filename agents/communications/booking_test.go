package communications

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

func TestTheFirstSlotInsideBothWorkingDays(t *testing.T) {
	for _, c := range []struct {
		name, approved, zone, want string
		kickoff                    Kickoff
	}{
		{name: "no zone is the host's", approved: "01-05 08:00", want: "01-06 09:00"},
		{name: "on the grid, after the notice", approved: "01-05 10:01", want: "01-06 10:30"},
		{name: "ending with the day", approved: "01-05 16:30", want: "01-06 16:30"},
		{name: "over the weekend", approved: "01-08 16:31", want: "01-12 09:00"},
		{name: "New York in winter", approved: "03-02 08:00", zone: "America/New_York", want: "03-03 14:00"},
		{name: "only New York in summer time", approved: "03-09 08:00", zone: "America/New_York", want: "03-10 13:00"},
		{name: "London changes over the weekend", approved: "03-27 12:00", want: "03-30 08:00"},
		{name: "India's day ends on the half hour", approved: "01-05 11:01", zone: "Asia/Kolkata", want: "01-07 09:00"},
		{name: "Los Angeles overlaps only in March", approved: "02-23 08:00", zone: "America/Los_Angeles", want: "03-09 16:00"},
		{name: "45 minutes take an hour's slot", approved: "01-05 10:01", want: "01-06 11:00", kickoff: Kickoff{Duration: 45 * time.Minute}},
		{name: "lunch", approved: "01-05 11:45", want: "01-06 13:00", kickoff: Kickoff{ClientHours: "9-12, 13:00-17:00"}},
		{name: "the client's days", approved: "01-08 17:00", want: "01-14 09:00", kickoff: Kickoff{ClientDays: []string{"Sunday", "wed"}}},
	} {
		r := newRig(t).approvedAt(c.approved)
		r.config.Kickoff, r.state.Intake.Contact.TimeZone = c.kickoff, c.zone
		r.withHosts(london).run()
		assert.Equal(t, utc(c.want), r.call().Start, c.name)
	}
}

func TestHoursThatNeverOverlapGoToAPersonAfterTheWelcome(t *testing.T) {
	r := newRig(t).withHosts(london)
	r.state.Intake.Contact.TimeZone = "Australia/Sydney"
	assert.Equal(t, []string{"ada welcome"}, gist(r.run()))
	assert.Equal(t, []string{onboarding.ReasonKickoffNoCommonHours}, r.result.Flags)
	assert.Empty(t, r.run())
	assert.NotEmpty(t, r.result.Flags, "running again does not close the review")

	mails := r.ask(onboarding.KickoffRequest{At: utc("01-08 07:00")})
	assert.Equal(t, []string{"ada invitation REQUEST 0 20260108T070000Z", "lee host-invitation REQUEST 0 20260108T070000Z"}, gist(mails))
	assert.Contains(t, mails[0].Text, "Thursday 8 January 2026, 18:00 to 18:30 (Australia/Sydney)")
	assert.Contains(t, mails[1].Text, "07:00 to 07:30 (Europe/London)")
	assert.Empty(t, r.result.Flags)
	assert.Nil(t, r.call().Problem)
}

func TestBusyTimesAreAvoided(t *testing.T) {
	r := newRig(t)
	events := []string{
		"DTSTART;VALUE=DATE:20260106", "DTSTART:20250101T090000Z DURATION:PT2H RRULE:FREQ=DAILY",
		"DTSTART:20260107T093000Z DURATION:PT10M", "DTSTART:20260107T112900Z DURATION:PT1M",
	}
	r.withHosts(r.withFeed(london, &events)).run()
	assert.Equal(t, utc("01-07 11:30"), r.call().Start)

	events = []string{"DTSTART;VALUE=DATE:20260101 DURATION:P20W"}
	assert.Empty(t, r.ask(onboarding.KickoffRequest{}))
	assert.Equal(t, []string{onboarding.ReasonKickoffNoFreeTime}, r.result.Flags)
	assert.Equal(t, []string{"lee@vendor.example 01-07 11:30"}, r.held())
}

func TestACalendarThatCannotBeReadIsNeverFree(t *testing.T) {
	for _, events := range [][]string{nil, {"DTSTART:tomorrow"}, {"END:VCALENDAR"}} {
		r := newRig(t)
		down := r.withFeed(london, &events)
		failure := r.withHosts(down).fail(onboarding.CanWelcome)
		assert.Equal(t, "calendar_unavailable", failure.Code)
		assert.False(t, failure.Permanent)
		assert.NotContains(t, failure.Error(), "secret")
		assert.Empty(t, r.box.Mail())
		assert.Empty(t, r.held())
		assert.ErrorContains(t, r.role().Probes[1].Run(t.Context()), london.Email)

		r.withHosts(down, dublin).run()
		assert.Equal(t, dublin.Email, r.call().Host)
	}
}

func TestFiftyAtOnceShareTheHostsAndNeverDoubleBook(t *testing.T) {
	r := newRig(t).withHosts(london, dublin)
	welcome := r.role().Skills[onboarding.CanWelcome]
	var wg sync.WaitGroup
	for i := range 50 {
		r.workflow = fmt.Sprint("wf-", i)
		task := r.task()
		wg.Go(func() {
			_, err := welcome(t.Context(), task)
			assert.NoError(t, err)
		})
	}
	wg.Wait()
	starts := map[string][]string{}
	for _, m := range r.box.Mail() {
		starts[m.To] = append(starts[m.To], values(m, "DTSTART")...)
	}
	for _, h := range []Host{london, dublin} {
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(starts[h.Email]))), 25)
	}
	assert.Len(t, r.slots.holder, 50)
}

func TestARetryKeepsItsSlotAndItsMessageID(t *testing.T) {
	r := newRig(t)
	events := []string{}
	r.withHosts(r.withFeed(london, &events)).approvedAt("01-05 09:29")
	r.fault(sandbox.Fault{Status: 451, Skip: 1, Count: 1, AfterActing: true})
	assert.False(t, r.fail(onboarding.CanWelcome).Permanent)
	first := r.box.Mail()

	r.now = r.now.Add(11 * time.Hour)
	events = []string{"UID:wf-1.kickoff@vendor.example DTSTART:20260106T093000Z DURATION:PT30M"}
	again := r.run()
	assert.Equal(t, gist(first), gist(again))
	assert.Equal(t, first[0].MessageID, again[0].MessageID)
	assert.Equal(t, []string{"lee@vendor.example 01-06 09:30"}, r.held())
}

func TestARetryThatComesToAnotherSlotLeaksNoneAndIsNotDroppedAsARepeat(t *testing.T) {
	for name, meanwhile := range map[string]func(*rig){
		"an earlier slot is freed": func(r *rig) { delete(r.slots.holder, "lee@vendor.example 01-06 09:00") },
		"the slot is too near":     func(r *rig) { r.now = r.now.Add(20 * time.Hour) },
		"a person names a time":    func(r *rig) { r.state.KickoffRequest = &onboarding.KickoffRequest{Number: 1, At: utc("06-01 10:00")} },
	} {
		r := newRig(t).withHosts(london)
		r.slots.holder["lee@vendor.example 01-06 09:00"] = "other"
		r.fault(sandbox.Fault{Status: 451, Count: 1, AfterActing: true})
		assert.False(t, r.fail(onboarding.CanWelcome).Permanent)
		meanwhile(r)
		assert.NotEqual(t, r.box.Mail()[0].MessageID, r.run()[0].MessageID, name)
		assert.Equal(t, []string{london.Email + r.call().Start.Format(" 01-02 15:04")}, r.held(), name)
	}
}

func TestNoSlotStaysHeldAfterARefusalOrAnUndo(t *testing.T) {
	r := newRig(t).withHosts(london)
	r.fault(sandbox.Fault{Status: 550, Count: 1})
	assert.True(t, r.fail(onboarding.CanWelcome).Permanent)
	assert.Empty(t, r.held())

	r.fault(sandbox.Fault{Status: 451, Count: 1})
	assert.False(t, r.fail(onboarding.CanWelcome).Permanent)
	require.Len(t, r.held(), 1)
	assert.Empty(t, r.mails(onboarding.CanCancelKickoff))
	assert.Empty(t, r.held())
}

func TestAWantedTimeThatIsNotFreeGoesToAPerson(t *testing.T) {
	r := newRig(t)
	events := []string{"DTSTART:20260108T100000Z DURATION:PT1H"}
	r.withHosts(r.withFeed(london, &events)).run()
	r.slots.holder["lee@vendor.example 01-08 12:30"] = "other"
	for at, why := range map[string]string{"01-08 09:45": "is busy", "01-08 12:15": "another kickoff call", "01-01 09:00": "has passed", "12-31 09:00": "days ahead"} {
		assert.Empty(t, r.ask(onboarding.KickoffRequest{At: utc(at)}))
		assert.Equal(t, []string{onboarding.ReasonKickoffTimeNotFree}, r.result.Flags)
		assert.Contains(t, r.call().Problem.Detail, why)
		assert.Equal(t, []string{"lee@vendor.example 01-06 09:00"}, r.held())
	}
	r.state.Decisions["welcome"] = onboarding.Decision{Decision: "approve", At: r.now.Add(time.Second)}
	assert.Empty(t, r.run())
	assert.Empty(t, r.result.Flags, "a person has seen it")

	events = append(events, "UID:hidden DTSTART:20260106T090000Z DURATION:PT30M")
	assert.Len(t, r.ask(onboarding.KickoffRequest{At: utc("01-06 09:15")}), 2, "the call is not in its own way")
	assert.Equal(t, "lee@vendor.example 01-06 09:00,lee@vendor.example 01-06 09:30", strings.Join(r.held(), ","))
}

func TestAWebcalAddressIsReadOverHTTPS(t *testing.T) {
	for _, typed := range []string{"webcal://calendar.example/a.ics", " WEBCALS://calendar.example/a.ics", "https://calendar.example/a.ics"} {
		f, err := newFeed(Host{CalendarURL: typed}, time.UTC)
		require.NoError(t, err)
		assert.Equal(t, "https://calendar.example/a.ics", f.url)
	}
}
