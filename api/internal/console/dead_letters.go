package console

import (
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/projections"
)

type deadLettersPage struct {
	projections.Page[projections.DeadLetter]
	Companies map[domain.WorkflowID]string
	Parked    []projections.Parked
}

func (v *visit) deadLetters() (err error) {
	var p deadLettersPage
	if p.Page, err = v.Views.FindDeadLetters(v.ctx, v.Commands, projections.Find{Text: v.Query("q")}, v.shortPaging()); err != nil {
		return err
	}
	var ids []domain.WorkflowID
	for _, d := range p.Items {
		ids = append(ids, d.OnboardingID)
	}
	if p.Companies, err = v.Views.Names(v.ctx, ids...); err != nil {
		return err
	}
	parked, err := v.Views.Parked(v.ctx, projections.Paging{Limit: pageRows})
	if p.Parked = parked.Items; err != nil {
		return err
	}
	return v.show("dead-letters", "Dead letters", p)
}

type deadLetterPage struct {
	projections.DeadLetterDetail
	Of       heading
	Attempts []happening
	Sections []section
}

func (v *visit) deadLetter() error {
	id := domain.TaskID(v.id())
	detail, err := v.Views.DeadLetter(v.ctx, id)
	if err != nil {
		return err
	}
	moments, err := v.history(id.Workflow())
	if err != nil {
		return err
	}
	snapshot := domain.State(detail.Snapshot)
	p := deadLetterPage{DeadLetterDetail: detail, Of: headingOf(moments[len(moments)-1].Case, ""), Sections: sections(snapshot, nil)}
	for i, m := range moments {
		if m.Task == id {
			p.Attempts = append(p.Attempts, tell(moments, i))
		}
	}
	return v.show("dead-letter", stepName(detail.Step)+" failed for "+p.Of.Name, p)
}

func (v *visit) resend() error {
	reason, err := v.reason()
	if err == nil {
		_, err = v.Commands.ResendDeadLetter(v.ctx, commands.ResendDeadLetter{Task: domain.TaskID(v.id()), By: v.Caller.Name, Reason: reason})
	}
	if err != nil {
		return err
	}
	return v.done(Root+"/dead-letters", "retry")
}
