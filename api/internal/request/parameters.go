package request

import (
	"github.com/usher-onboarding/usher/projections"
)

// Paged holds the parameters of a list.
type Paged struct {
	Limit int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	After string `query:"after" maxLength:"400" doc:"The next of the page before."`
}

// Paging is the page that is asked for.
func (p Paged) Paging() projections.Paging { return projections.Paging{After: p.After, Limit: p.Limit} }

// ByID holds the id in a path.
type ByID struct {
	ID string `path:"id"`
}

// InSession names one life of an agent.
type InSession struct {
	ByID
	Incarnation int `query:"incarnation" minimum:"0" doc:"The one that registration returned. Without it, the latest."`
}

// Leased holds an agent's proof that it holds a task.
type Leased struct {
	ByID
	Task    string `header:"Usher-Task" required:"true" doc:"The assignment's task_id."`
	Attempt int    `header:"Usher-Attempt" required:"true" doc:"Its lease.attempt."`
	Token   string `header:"Usher-Lease" required:"true" doc:"Its lease.token."`
}
