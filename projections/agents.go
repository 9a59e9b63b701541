package projections

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// RegisteredAgent is an agent in the registry.
type RegisteredAgent struct {
	ID           domain.AgentID     `json:"agent_id"`
	Role         string             `json:"role"`
	Region       string             `json:"region,omitempty"`
	Capabilities []string           `json:"capabilities"`
	CurrentLoad  int                `json:"current_load"`
	MaxLoad      int                `json:"max_load"`
	Status       domain.AgentStatus `json:"status" enum:"PROVISIONING,REGISTERING,IDLE,ASSIGNED,EXECUTING,REPORTING,FAILED,DRAINING,TERMINATED"`
}

var agents = listing[RegisteredAgent]{
	from: "SELECT agent_id, role, region, capabilities, current_load, max_load, status FROM agents", column: "agent_id",
	scan: func(rows *sql.Rows, a *RegisteredAgent) error {
		var capabilities string
		err := rows.Scan(&a.ID, &a.Role, &a.Region, &capabilities, &a.CurrentLoad, &a.MaxLoad, &a.Status)
		a.Capabilities = strings.Fields(capabilities)
		return err
	},
	key: func(a RegisteredAgent) string { return string(a.ID) },
}

// Agents lists every agent that has ever registered, by id.
func (v *Views) Agents(ctx context.Context, p Paging) (Page[RegisteredAgent], error) {
	return agents.page(ctx, v, p)
}

// PageOfAgents cuts one page from a list of agents in any order, for a registry that cannot sort.
func PageOfAgents(all []RegisteredAgent, p Paging) Page[RegisteredAgent] {
	return cut(slices.SortedFunc(slices.Values(all), func(a, b RegisteredAgent) int { return cmp.Compare(a.ID, b.ID) }), p, agents.key)
}

// AgentSnapshot is every agent as it stood at one position.
type AgentSnapshot struct {
	Agents   []RegisteredAgent
	Position eventstore.Position
	// Current says that the snapshot reflects all that the log held at the call. One that was taken during a rebuild
	// does not.
	Current bool
}

// AgentSnapshot reads all agents and the views' checkpoint together.
func (v *Views) AgentSnapshot(ctx context.Context) (s AgentSnapshot, err error) {
	head, err := v.journal.Head(ctx)
	if err != nil {
		return s, err
	}
	v.settle(ctx)
	tx, err := v.db.Snapshot(ctx)
	if err != nil {
		return s, err
	}
	defer func() { _ = tx.Rollback() }()
	if s.Position, err = checkpoint(ctx, tx); err != nil {
		return s, err
	}
	s.Current = s.Position >= head
	s.Agents, err = sqldb.Collect(ctx, tx, agents.scan, agents.from)
	return s, err
}

func (u *update) agent(r *eventstore.Record, event domain.Event) {
	if agent := domain.LeaseEndedBy(event); agent != "" {
		u.loads[agent]--
	}
	_, id := r.Stream.Split()
	switch e := event.(type) {
	case domain.TaskAssigned:
		u.loads[e.Agent]++
	case domain.AgentRegistered:
		u.exec(`INSERT INTO agents VALUES ($1, $2, $3, $4, 0, $5, $6) ON CONFLICT (agent_id)
			DO UPDATE SET region = excluded.region, capabilities = excluded.capabilities, max_load = excluded.max_load, status = excluded.status`,
			id, e.Role, e.Region, strings.Join(e.Capabilities, " "), e.MaxLoad, domain.Provisioning)
	case domain.AgentMoved:
		u.exec("UPDATE agents SET status = $1 WHERE agent_id = $2", e.To, id)
	}
}
