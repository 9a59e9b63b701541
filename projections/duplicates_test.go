package projections

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

func company(name, country, number, email string) onboarding.Application {
	return onboarding.Application{Company: onboarding.Company{Name: name, Country: country, RegistrationNumber: number}, Contact: onboarding.Contact{Email: email}}
}

func (r *rig) json(state onboarding.State) []byte { return must(jsonv2.Marshal(state))(r) }

func (r *rig) applies(id domain.WorkflowID, a onboarding.Application) {
	r.apply(id, r.json(onboarding.State{Application: &a}))
}

// append adds events to a stream, with no regard for the rules.
func (r *rig) append(stream domain.Stream, workflow domain.WorkflowID, events ...domain.Event) {
	var head domain.Head
	if records := must(r.journal.ReadStream(r.Context(), stream, 0))(r); len(records) > 0 {
		head = records[len(records)-1].Head()
	}
	r.write(stream, head, workflow, events...)
}

func (r *rig) correct(id domain.WorkflowID, patch string) {
	c := r.load(id)
	r.act(c, id.Stream(), must(c.Workflow.Amend(must(onboarding.Correct(c.State, []byte(patch), "manager", "typo", r.now))(r)))(r))
}

// duplicates returns what is found for a workflow's application, as "client reason reason".
func (r *rig) duplicates(v *Views, id domain.WorkflowID) []string {
	var state onboarding.State
	require.NoError(r, jsonv2.Unmarshal(r.load(id).State, &state))
	return pluck(must(v.Duplicates(r.Context(), domain.ClientID("c-"+id), *state.Application))(r), func(d onboarding.Duplicate) string {
		return string(d.Client) + " " + strings.Join(d.Reasons, " ")
	})
}

func testDuplicates(r *rig) {
	v := r.running(slog.NewTextHandler(r, nil))
	r.applies("w9", company("quillon ltd", " United Kingdom", "12345", "a@gmail.com"))
	r.applies("w1", company("Marsh Ltd", "GB", "00012345", "b@marsh.example"))
	require.Empty(r, r.duplicates(v, "w9"), "the log's order counts, and not that of the ids")
	require.Equal(r, []string{"c-w9 same_registration_number"}, r.duplicates(v, "w1"), "neither has been through Intake")

	r.applies("w2", company("Quillon Limited", "GB", "", "c@marsh.example"))
	require.Equal(r, []string{"c-w1 same_domain", "c-w9 same_name"}, r.duplicates(v, "w2"))
	r.cancel("w1", "sent twice")
	r.append(domain.WorkflowID("w9").Stream(), "w9", domain.WorkflowStopping{Status: domain.Rejected})
	require.Equal(r, []string{"c-w9 same_name rejected_before"}, r.duplicates(v, "w2"))

	for i := range maxPerKey + 2 {
		r.applies(domain.WorkflowID(fmt.Sprint("s", i)), company(fmt.Sprintf("Sample %d Ltd", 90000000+i), "GB", fmt.Sprint(90000000+i), "clerk@agent.example"))
	}
	require.Empty(r, r.duplicates(v, "s30"))
	r.applies("w3", company("Sample 90000000 Ltd", "GB", "", "clerk@agent.example"))
	found := r.duplicates(v, "w3")
	require.Len(r, found, maxDuplicates)
	require.Equal(r, "c-s0 same_domain same_name", found[0], "a crowded key hides no match by another")
}

func testDuplicatesFollowCorrections(r *rig) {
	v := r.running(slog.NewTextHandler(r, nil))
	r.applies("w1", company("Quillon Ltd", "GB", "11", "a@gmail.com"))
	r.applies("w2", company("Marsh Ltd", "GB", "22", "b@gmail.com"))
	r.correct("w1", `{"company":{"registration_number":"22"}}`)
	require.Equal(r, []string{"c-w2 same_registration_number"}, r.duplicates(v, "w1"), "the correction came after w2")
	require.Equal(r, "Quillon Ltd", must(v.Client(r.Context(), "c-w1"))(r).Company.Name)
	r.applies("w3", company("Third Ltd", "GB", "11", "c@gmail.com"))
	require.Empty(r, r.duplicates(v, "w3"), "the mistyped number is forgotten")
	v.starts.Forget("w3") // as if another replica had applied its start

	r.complete("w3.intake", 1, r.json(onboarding.State{Intake: &onboarding.Record{Application: company("Third Ltd", "GB", "33", "c@gmail.com")}}))
	r.applies("w4", company("Fourth Ltd", "GB", "33", "d@gmail.com"))
	require.Equal(r, []string{"c-w3 same_registration_number"}, r.duplicates(v, "w4"), "Intake's record replaces the application")

	r.complete("w4.intake", 1, r.json(onboarding.State{Intake: &onboarding.Record{
		Application: company("Fourth Ltd", "GB", "33", "d@gmail.com"), Duplicates: []onboarding.Duplicate{{Client: "c-w3"}},
	}}))
	r.correct("w3", `{"company":{"registration_number":"33"}}`)
	require.Empty(r, r.duplicates(v, "w3"), "that pair is before a person already")
}

func testDuplicatesAndLinks(r *rig) {
	v := r.running(slog.NewTextHandler(r, nil))
	second := company("Marsh Ltd", "GB", "11", "b@gmail.com")
	r.applies("w1", company("Quillon Ltd", "GB", "11", "a@gmail.com"))
	r.applies("w2", second)
	found := must(v.Duplicates(r.Context(), "c-w2", second))(r)
	r.report("w2.intake", message.Report{Outcome: message.Completed, Flags: []string{onboarding.ReasonPossibleDuplicate}, Envelope: message.Envelope{
		Confidence: 1, State: r.json(onboarding.State{Intake: &onboarding.Record{Application: second, Duplicates: found}}),
	}})
	r.command("w2.documents", domain.CompleteGathering{Facts: domain.Facts{Confidence: 1}, Delta: domain.State("{}")})
	r.complete("w2.verify", 1, []byte("{}"))
	r.wait(v)
	reviews := must(v.Reviews(r.Context(), r.journal, Paging{}))(r)
	require.Equal(r, reviews, must(v.CaseReviews(r.Context(), r.load("w2"), Paging{}))(r))
	review := reviews.Items[0]
	require.Equal(r, second, review.Client.Application)
	require.Equal(r, found[0], review.Duplicates[0].Duplicate)
	require.Equal(r, "a@gmail.com", review.Duplicates[0].Record.Contact.Email)

	r.append(domain.ClientID("c-w2").Stream(), "w2", domain.ClientMerged{Into: "c-w1", By: "manager"})
	r.wait(v)
	for _, id := range []domain.ClientID{"c-w1", "c-w2"} {
		require.Equal(r, []Link{{Client: "c-w2", To: "c-w1", By: "manager", At: noon}}, must(v.Client(r.Context(), id))(r).Links)
	}
	require.Empty(r, r.duplicates(v, "w2"), "it is linked already")
	r.applies("w3", company("Marsh Ltd", "GB", "", "c@gmail.com"))
	require.Equal(r, []string{"c-w1 same_name"}, r.duplicates(v, "w3"), "a linked client stands for the one it was linked to")
}

func testSenders(r *rig) {
	v := r.running(slog.NewTextHandler(r, nil))
	senders := func(email string) []domain.WorkflowID {
		return pluck(must(v.OnboardingsOfSender(r.Context(), email))(r), func(o OnboardingSummary) domain.WorkflowID { return o.ID })
	}
	start := func(id domain.WorkflowID, client domain.ClientID, playbook, email string, followUp *domain.FollowUp) {
		a := company("Quillon Ltd", "GB", "", email)
		require.NoError(r, r.journal.NewKey(r.Context(), id))
		r.append(id.Stream(), id, domain.WorkflowStarted{Playbook: playbook, Client: client, FollowUp: followUp, Sealed: domain.Sealed{Delta: r.json(onboarding.State{Application: &a})}})
	}
	first := company("Quillon Ltd", "GB", "", " Sam@Quillon.example")
	r.applies("w1", first)
	other := company("Marsh Ltd", "GB", "", "typo@marsh.example")
	other.Users = []onboarding.User{{Email: "sam@quillon.example"}, {Email: "sam@quillon.example"}}
	r.applies("w2", other)
	start("w3", "c-w3", onboarding.RecordName, "sam@quillon.example", nil)
	require.Equal(r, []domain.WorkflowID{"w1", "w2"}, senders("SAM@quillon.example"))
	require.True(r, must(v.Client(r.Context(), "c-w3"))(r).RecordOnly)
	require.Empty(r, senders(""))

	r.correct("w2", `{"contact":{"email":"right@marsh.example"}}`)
	require.Empty(r, senders("typo@marsh.example"))
	require.Equal(r, []domain.WorkflowID{"w2"}, senders("right@marsh.example"))

	r.complete("w1.intake", 1, r.json(onboarding.State{Intake: &onboarding.Record{Application: first}}))
	start("w1--f1", "c-w1", onboarding.Name, "new@quillon.example", &domain.FollowUp{Of: "w1", Reason: onboarding.AmendedByCorrection})
	require.Equal(r, []domain.WorkflowID{"w1"}, senders("new@quillon.example"))
	r.append(domain.WorkflowID("w1--f1").Stream(), "w1--f1", domain.WorkflowStopping{Status: domain.Rejected}, domain.WorkflowEnded{Status: domain.Rejected})
	require.Empty(r, senders("new@quillon.example"), "a rejected correction is taken back")
	require.Equal(r, []domain.WorkflowID{"w1", "w2"}, senders("sam@quillon.example"))

	live := must(v.Client(r.Context(), "c-w1"))(r)
	require.Equal(r, domain.Running, live.Status)
	rebuilder := r.openViews()
	require.NoError(r, rebuilder.empty(r.Context()))
	brief, cancel := context.WithTimeout(r.Context(), 3*pace)
	defer cancel()
	_, err := v.OnboardingsOfSender(brief, "sam@quillon.example")
	require.Error(r, err, "half-built views give no answer")
	require.NoError(r, rebuilder.Rebuild(r.Context(), nil))
	require.Equal(r, live, must(v.Client(r.Context(), "c-w1"))(r))
}
