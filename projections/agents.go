package projections

import (
	"context"
	"database/sql"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// RegisteredAgent is an agent in the registry.
type RegisteredAgent struct {
	ID           domain.AgentID     `json:"agent_id"`
	Role         string             `json:"role"`
	Capabilities []string           `json:"capabilities"`
	CurrentLoad  int                `json:"current_load"`
	MaxLoad      int                `json:"max_load"`
	Status       domain.AgentStatus `json:"status" enum:"PROVISIONING,REGISTERING,IDLE,ASSIGNED,EXECUTING,REPORTING,FAILED,DRAINING,TERMINATED"`
}

var agents = listing[RegisteredAgent]{
	from: "SELECT agent_id, role, capabilities, current_load, max_load, status FROM agents", column: "agent_id",
	scan: func(rows *sql.Rows, a *RegisteredAgent) error {
		var capabilities string
		err := rows.Scan(&a.ID, &a.Role, &capabilities, &a.CurrentLoad, &a.MaxLoad, &a.Status)
		a.Capabilities = strings.Fields(capabilities)
		return err
	},
	key: func(a RegisteredAgent) string { return string(a.ID) },
}

// Agents lists every agent that has ever registered, by id.
func (v *Views) Agents(ctx context.Context, p Paging) (Page[RegisteredAgent], error) {
	return agents.page(ctx, v, p)
}

func (u *update) agent(ctx context.Context, r *eventstore.Record, event domain.Event) {
	if agent := domain.LeaseEndedBy(event); agent != "" {
		u.loads[agent]--
	}
	_, id := r.Stream.Split()
	switch e := event.(type) {
	case domain.TaskAssigned:
		u.loads[e.Agent]++
	case domain.AgentRegistered:
		u.exec(ctx, `INSERT INTO agents VALUES ($1, $2, $3, 0, $4, $5) ON CONFLICT (agent_id)
			DO UPDATE SET capabilities = excluded.capabilities, max_load = excluded.max_load, status = excluded.status`,
			id, e.Role, strings.Join(e.Capabilities, " "), e.MaxLoad, domain.Provisioning)
	case domain.AgentMoved:
		u.exec(ctx, "UPDATE agents SET status = $1 WHERE agent_id = $2", e.To, id)
	}
}
