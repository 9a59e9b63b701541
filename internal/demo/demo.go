// Package demo takes sample clients through a sandbox server, by its API, and tells how each fared.
package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/apiclient"
	"github.com/usher-onboarding/usher/internal/sandbox"
	"github.com/usher-onboarding/usher/projections"
)

const (
	poll     = 10 * time.Millisecond
	patience = 30 * time.Second
)

type sample struct {
	story, number, notes string
	// decision and reason answer its review, if it has one.
	decision domain.Decision
	reason   string
	want     domain.Status
}

var samples = []sample{
	{story: "an active company", number: "90000001", notes: "Can our staff sign in through Okta?", want: domain.Completed},
	{
		story: "a card number typed into the notes", number: "90000002", notes: "Please bill our card 4111 1111 1111 1111.",
		decision: domain.Approve, reason: "the card was masked, and the company is sound", want: domain.Completed,
	},
	{story: "a dissolved company", number: "99000003", decision: domain.Reject, reason: "the registry shows it dissolved", want: domain.Rejected},
}

func (s sample) application() onboarding.Application {
	return onboarding.Application{
		Source:  onboarding.ContractSigned,
		Company: onboarding.Company{Name: "Sample " + s.number + " Ltd", Country: "GB", RegistrationNumber: s.number},
		Contact: onboarding.Contact{Name: "Sample Contact", Email: "contact@sample-" + s.number + ".example"},
		Notes:   s.notes,
	}
}

// Run onboards the samples one by one, and returns the id of the last. It fails if any ends otherwise than it should.
func Run(ctx context.Context, client *apiclient.Client, out io.Writer) (last domain.WorkflowID, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, s := range samples {
		if last, err = s.run(ctx, client, out); err != nil {
			return last, fmt.Errorf("sample %s: %w", s.number, err)
		}
	}
	return last, nil
}

func (s sample) run(ctx context.Context, client *apiclient.Client, out io.Writer) (domain.WorkflowID, error) {
	line := func(label, format string, args ...any) {
		fmt.Fprintf(out, "  %-10s %s\n", label, fmt.Sprintf(format, args...))
	}
	application := s.application()
	fmt.Fprintf(out, "%s: %s\n", application.Company.Name, s.story)
	o, err := apiclient.Post[projections.Onboarding](ctx, client, "/v1/onboardings", application)
	if err != nil {
		return "", err
	}
	// The review waits for the workspace, so that a rejection has something to undo.
	if o, err = await(ctx, client, o.ID, func(o projections.Onboarding) bool {
		return o.Status != domain.Running && slices.ContainsFunc(o.Steps, func(step domain.StepSummary) bool {
			return step.Name == onboarding.CanCreateWorkspace && step.Status == domain.StepIsCompleted
		})
	}); err != nil {
		return o.ID, err
	}
	var state onboarding.State
	if err := json.Unmarshal(o.State, &state); err != nil {
		return o.ID, err
	}
	line("verified", "confidence %.2f", state.Verification.Business.Confidence)
	reviews, err := apiclient.Get[projections.Page[projections.Review]](ctx, client, "/v1/reviews?onboarding="+string(o.ID))
	if err != nil {
		return o.ID, err
	}
	for _, review := range reviews.Items {
		line("review", "%s", strings.Join(review.Reasons, ", "))
		decision := map[string]string{"decision": string(s.decision), "reason": s.reason}
		if _, err := apiclient.Post[struct{}](ctx, client, "/v1/reviews/"+string(review.ID)+"/decision", decision); err != nil {
			return o.ID, err
		}
		line(string(s.decision), "%s", s.reason)
	}
	if o, err = await(ctx, client, o.ID, func(o projections.Onboarding) bool { return !o.EndedAt.IsZero() }); err != nil {
		return o.ID, err
	}
	held, err := holdings(ctx, client, application)
	line(string(o.Status), "%s\n", held)
	if err == nil && o.Status != s.want {
		err = fmt.Errorf("it ended as %s, and should have as %s", o.Status, s.want)
	}
	return o.ID, err
}

func await(ctx context.Context, client *apiclient.Client, id domain.WorkflowID, reached func(projections.Onboarding) bool) (projections.Onboarding, error) {
	for {
		o, err := apiclient.Get[projections.Onboarding](ctx, client, "/v1/onboardings/"+string(id))
		if err != nil || reached(o) {
			return o, err
		}
		time.Sleep(poll)
	}
}

// holdings says what the sandbox's servers really hold for a client.
func holdings(ctx context.Context, client *apiclient.Client, a onboarding.Application) (string, error) {
	workspaces, err := list(ctx, client, "workspaces", func(w sandbox.Workspace) bool { return w.Name == a.Company.Name })
	if err != nil {
		return "", err
	}
	users, err := list(ctx, client, "users", func(u sandbox.User) bool { return u.UserName == a.Contact.Email && u.Active })
	if err != nil {
		return "", err
	}
	mail, err := list(ctx, client, "mail", func(m sandbox.Mail) bool { return m.To == a.Contact.Email })
	workspace := "removed"
	if len(workspaces) > 0 {
		workspace = workspaces[0].Status
	}
	return fmt.Sprintf("workspace %s, accounts %d, mails %d", workspace, len(users), len(mail)), err
}

func list[T any](ctx context.Context, client *apiclient.Client, name string, keep func(T) bool) ([]T, error) {
	page, err := apiclient.Get[projections.Page[T]](ctx, client, "/sandbox/"+name)
	return slices.DeleteFunc(page.Items, func(item T) bool { return !keep(item) }), err
}
