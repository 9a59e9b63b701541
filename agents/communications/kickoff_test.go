package communications

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

func TestMovingAndCancellingUpdateOneEvent(t *testing.T) {
	r := newRig(t).withHosts(london)
	mails := r.run()
	assert.Equal(t, []string{"ada welcome REQUEST 0 20260106T090000Z", "lee host-invitation REQUEST 0 20260106T090000Z"}, gist(mails))
	assert.Equal(t, []string{"mailto:team@vendor.example"}, values(mails[0], "ORGANIZER"))
	assert.Regexp(t, `^https://meet.example/\w{12}$`, r.call().Link)
	for _, m := range mails {
		assert.Equal(t, []string{r.call().Link}, values(m, "LOCATION"))
		assert.Contains(t, m.Text, r.call().Link)
	}
	assert.Empty(t, r.run(), "nothing has changed")
	assert.Empty(t, r.ask(onboarding.KickoffRequest{At: utc("01-06 09:00")}))

	assert.Equal(t, []string{"ada invitation REQUEST 1 20260106T093000Z", "lee host-invitation REQUEST 1 20260106T093000Z"}, gist(r.ask(onboarding.KickoffRequest{})))
	assert.Equal(t, []string{"lee@vendor.example 01-06 09:30"}, r.held())
	assert.Contains(t, r.state.Communications.Invitation.Text, "has moved")
	assert.Empty(t, r.run())

	r.withHosts(london, dublin).slots.holder["lee@vendor.example 02-02 09:00"] = "other"
	assert.Equal(t, []string{
		"ada invitation REQUEST 2 20260202T090000Z", "dee host-invitation REQUEST 2 20260202T090000Z", "lee host-cancellation CANCEL 2 20260106T093000Z",
	}, gist(r.ask(onboarding.KickoffRequest{NotBefore: utc("02-01 00:00")})))
	assert.Equal(t, dublin.MeetingURL, r.call().Link)

	assert.Equal(t, []string{"ada cancellation CANCEL 3 20260202T090000Z", "dee host-cancellation CANCEL 3 20260202T090000Z"},
		gist(r.ask(onboarding.KickoffRequest{Cancel: true})))
	assert.Empty(t, r.held())
	assert.Empty(t, r.call().Reserved)
	assert.Empty(t, r.run())
	assert.Empty(t, r.ask(onboarding.KickoffRequest{Cancel: true}))

	assert.Equal(t, "ada invitation REQUEST 4 20260106T090000Z", gist(r.ask(onboarding.KickoffRequest{}))[0])
	assert.Equal(t, "ada cancellation CANCEL 5 20260106T090000Z", gist(r.mails(onboarding.CanCancelKickoff))[0])
	assert.Empty(t, r.held())
	ids := map[string]bool{}
	for _, m := range r.box.Mail() {
		assert.Equal(t, []string{"wf-1.kickoff@vendor.example"}, values(m, "UID"))
		ids[m.MessageID] = true
	}
	assert.Len(t, ids, len(r.box.Mail()))
}

func TestACorrectedAddressGetsTheWelcomeAndTheInvitation(t *testing.T) {
	r := newRig(t).withHosts(london)
	first, link := r.run()[0], r.call().Link
	r.correct("right@sample.example")
	mails := r.run()
	require.Equal(t, []string{
		"right welcome REQUEST 1 20260106T090000Z", "lee host-invitation REQUEST 1 20260106T090000Z", "ada withdrawal CANCEL 1 20260106T090000Z",
	}, gist(mails))
	assert.NotContains(t, mails[0].Calendar+mails[1].Calendar, "ada@")
	assert.NotEqual(t, link, r.call().Link)
	wrong := mails[2]
	assert.Equal(t, []string{"mailto:" + ada}, values(wrong, "ATTENDEE"))
	assert.NotRegexp(t, "right|Sample|Okafor|Lee|lee@|meet", wrong.Subject+wrong.Text+wrong.HTML+wrong.Calendar)
	assert.Equal(t, []string{"lee@vendor.example 01-06 09:00"}, r.held())

	r.correct("RIGHT@sample.example")
	assert.Empty(t, r.run())
	r.now = r.now.Add(48 * time.Hour)
	r.correct(ada)
	back := r.run()
	assert.Equal(t, []string{"ada welcome"}, gist(back), "the call has taken place")
	assert.NotEqual(t, first.MessageID, back[0].MessageID)
}

func TestARefusedLesserMailDoesNotSendTheWelcomeAgain(t *testing.T) {
	for _, c := range []struct {
		fault   sandbox.Fault
		problem string
	}{
		{sandbox.Fault{Status: 550, Skip: 1, Count: 1}, london.Email}, {sandbox.Fault{Status: 550, Skip: 2}, ""}, {sandbox.Fault{Status: 450, Skip: 2}, ada},
	} {
		r := newRig(t).withHosts(london)
		r.run()
		r.correct("right@sample.example")
		r.fault(c.fault)
		assert.Len(t, r.run(), 2)
		if c.problem == "" {
			assert.Empty(t, r.result.Flags)
		} else {
			assert.Equal(t, []string{onboarding.ReasonKickoffMailRefused}, r.result.Flags)
			assert.Contains(t, r.call().Problem.Detail, c.problem)
		}
	}
}

func TestASplitStepSendsTheInvitationApart(t *testing.T) {
	r := newRig(t).withHosts(london)
	r.part = onboarding.PartMail
	assert.Equal(t, []string{"ada welcome"}, gist(r.run()))
	assert.NotContains(t, string(r.result.Delta), "kickoff")
	r.state.Communications, r.part = nil, onboarding.PartKickoff
	assert.Equal(t, []string{"ada invitation REQUEST 0 20260106T090000Z", "lee host-invitation REQUEST 0 20260106T090000Z"}, gist(r.run()))
	assert.Nil(t, r.state.Communications.Welcome)
}

func TestAHostWhoIsAddedLaterInvitesNoEarlierClient(t *testing.T) {
	r := newRig(t)
	r.run()
	assert.Empty(t, r.ask(onboarding.KickoffRequest{}))
	assert.Empty(t, r.result.Flags)
	assert.Empty(t, r.withHosts(london).run())
	assert.Len(t, r.ask(onboarding.KickoffRequest{}), 2)
}

func TestWhatAPersonHasAttestedIsNotDoneAgain(t *testing.T) {
	r := newRig(t).withHosts(london)
	r.state.Decisions["welcome"] = onboarding.Decision{Decision: "complete", At: r.now}
	assert.Empty(t, r.run())
	r.correct("right@sample.example")
	assert.Equal(t, []string{"right welcome"}, gist(r.run()))
}

func TestTheDraftIsTheWholeMailWithItsInvitation(t *testing.T) {
	r := newRig(t).withHosts(london)
	r.config.SMTP, r.config.Templates = SMTP{}, exampleTemplates
	header, draft := readDraft(t, r.accept(onboarding.CanWelcome))
	assert.Equal(t, []string{"ada welcome REQUEST 0 20260106T090000Z"}, gist([]sandbox.Mail{draft}))
	assert.Equal(t, []string{"invite.ics", "getting-started.txt"}, draft.Attachments)
	assert.Contains(t, header.Get("Cc"), london.Email)
	assert.True(t, r.call().ByHand)
	assert.Empty(t, r.run())

	r.correct("right@sample.example")
	r.state.KickoffRequest = &onboarding.KickoffRequest{Number: 1, Cancel: true}
	text := r.accept(onboarding.CanWelcome).Manual.Text
	assert.Regexp(t, `(?s)welcome to "right@.*Tell "lee@.*Tell "ada@`, text)
}
