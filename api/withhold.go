package api

import (
	"encoding/json"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/projections"
)

// withhold leaves only ids, statuses and times in the replies that a caller who may not read personal data can get.
// It copies what may be shown, so a member that a type gains stays hidden until it is named here.
func withhold(ctx huma.Context, _ string, body any) (any, error) {
	if access.Of(ctx.Context()).May(access.Read) {
		return body, nil
	}
	switch b := body.(type) {
	case projections.Onboarding:
		return projections.Onboarding{
			OnboardingSummary: onboardingStatus(b.OnboardingSummary), Erased: b.Erased, EndingAs: b.EndingAs, FollowUpOf: b.FollowUpOf,
			FollowUpReason: b.FollowUpReason, Latest: b.Latest, SLA: b.SLA, Steps: mapped(b.Steps, stepStatus), State: json.RawMessage("{}"),
		}, nil
	case projections.Page[projections.OnboardingSummary]:
		b.Items = mapped(b.Items, onboardingStatus)
		return b, nil
	case projections.Document:
		return projections.Document{
			DocumentSummary: documentStatus(b.DocumentSummary), ErrorCode: b.ErrorCode, Reasons: b.Reasons, Steps: mapped(b.Steps, stepStatus),
			BudgetUSD: b.BudgetUSD, CostUSD: b.CostUSD,
		}, nil
	case projections.Page[projections.DocumentSummary]:
		b.Items = mapped(b.Items, documentStatus)
		return b, nil
	}
	return body, nil
}

func onboardingStatus(o projections.OnboardingSummary) projections.OnboardingSummary {
	return projections.OnboardingSummary{ID: o.ID, Status: o.Status, ClientID: o.ClientID, Source: o.Source, StartedAt: o.StartedAt, EndedAt: o.EndedAt}
}

func documentStatus(d projections.DocumentSummary) projections.DocumentSummary {
	return projections.DocumentSummary{ID: d.ID, Status: d.Status, OnboardingID: d.OnboardingID, StartedAt: d.StartedAt, EndedAt: d.EndedAt}
}

func stepStatus(s domain.StepSummary) domain.StepSummary {
	return domain.StepSummary{Name: s.Name, Status: s.Status, Task: s.Task, Attempts: s.Attempts}
}

func mapped[T any](items []T, change func(T) T) []T {
	items = slices.Clone(items)
	for i := range items {
		items[i] = change(items[i])
	}
	return items
}
