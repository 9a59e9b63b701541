// Package dispatch decides which waiting task goes to which agent, and which workflow needs attention when.
package dispatch

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/domain"
)

// Why an agent was chosen.
const (
	LeastLoaded = "least_loaded_capable_agent"
	SameAgent   = "soft_retry_on_same_agent"
	Standby     = "standby_instance"
)

// Board is an index over the open cases and the agents. It holds nothing that they do not say, and its choices do
// not depend on the order in which it was told. It is not safe for concurrent use.
type Board struct {
	agents []domain.Agent // by id
	load   map[domain.AgentID]int
	// lanes group the waiting tasks that can go to the same agents, so that a full agent blocks only its own.
	lanes   map[lane]*keyedHeap[domain.TaskID, waiter]
	paused  map[string]time.Time
	timers  *keyedHeap[domain.WorkflowID, timer]
	entries map[domain.WorkflowID][]entry
	backlog map[string]int // by role
	// benched holds the agents that get nothing until a time, and roster what the registry says that each can do.
	benched map[domain.AgentID]time.Time
	roster  Roster
}

// Roster holds the capabilities of the agents that the registry lists as ready for work.
type Roster map[domain.AgentID][]string

type lane struct {
	role, capability, region string
	prefer, avoid            domain.AgentID
}

type waiter struct {
	task     domain.TaskID
	priority domain.Priority
}

// before orders tasks by priority and then by age, which is the order of their ids.
func (w waiter) before(other waiter) bool {
	return cmp.Or(cmp.Compare(w.priority, other.priority), cmp.Compare(w.task, other.task)) < 0
}

type timer struct {
	workflow domain.WorkflowID
	at       time.Time
}

// entry is an open task as it was last counted: held by an agent, or else waiting.
type entry struct {
	task   domain.TaskID
	holder domain.AgentID
	lane   lane
}

// NewBoard returns an empty board.
func NewBoard() *Board {
	return &Board{
		load:    map[domain.AgentID]int{},
		lanes:   map[lane]*keyedHeap[domain.TaskID, waiter]{},
		backlog: map[string]int{},
		benched: map[domain.AgentID]time.Time{},
		paused:  map[string]time.Time{},
		entries: map[domain.WorkflowID][]entry{},
		timers: newKeyedHeap(func(t timer) domain.WorkflowID { return t.workflow }, func(a, b timer) bool {
			return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.workflow, b.workflow)) < 0
		}),
	}
}

func (b *Board) find(id domain.AgentID) (int, bool) {
	return slices.BinarySearchFunc(b.agents, id, func(a domain.Agent, id domain.AgentID) int { return cmp.Compare(a.ID, id) })
}

// SetAgent adds or replaces an agent.
func (b *Board) SetAgent(a domain.Agent) {
	if i, found := b.find(a.ID); found {
		b.agents[i] = a
	} else {
		b.agents = slices.Insert(b.agents, i, a)
	}
}

// RemoveAgent forgets an agent.
func (b *Board) RemoveAgent(id domain.AgentID) {
	delete(b.benched, id)
	if i, found := b.find(id); found {
		b.agents = slices.Delete(b.agents, i, i+1)
	}
}

// Agent returns an agent, if the board has it.
func (b *Board) Agent(id domain.AgentID) (domain.Agent, bool) {
	if i, found := b.find(id); found {
		return b.agents[i], true
	}
	return domain.Agent{ID: id}, false
}

// Agents returns a copy of the list of agents.
func (b *Board) Agents() []domain.Agent { return slices.Clone(b.agents) }

// Load counts an agent's open leases.
func (b *Board) Load(id domain.AgentID) int { return b.load[id] }

// Backlog counts, by role, the tasks that wait for an agent or for their retry.
func (b *Board) Backlog() map[string]int { return maps.Clone(b.backlog) }

// SetRoster keeps dispatch to the agents and capabilities that the registry lists. With nil, the agents' own streams
// decide alone.
func (b *Board) SetRoster(r Roster) { b.roster = r }

// Bench passes an agent over until a time, because its queue is down.
func (b *Board) Bench(id domain.AgentID, until time.Time) { b.benched[id] = until }

// HeldBy returns, in order, the workflows in which an agent holds a lease.
func (b *Board) HeldBy(id domain.AgentID) []domain.WorkflowID {
	if b.load[id] == 0 {
		return nil
	}
	var held []domain.WorkflowID
	for workflow, entries := range b.entries {
		if slices.ContainsFunc(entries, func(e entry) bool { return e.holder == id }) {
			held = append(held, workflow)
		}
	}
	slices.Sort(held)
	return held
}

// Track replaces all that the board knows of a case.
func (b *Board) Track(c domain.Case, now time.Time) {
	w := c.Workflow
	b.Forget(w.ID)
	var entries []entry
	for i, t := range c.Tasks {
		switch r := w.Requests[i]; {
		case t.Lease != nil:
			b.load[t.Lease.Agent]++
			entries = append(entries, entry{task: t.ID, holder: t.Lease.Agent})
		case t.Assignable() && r.Capability != "" && r.Capability != domain.GatherDocuments && !r.Withdrawn:
			l := lane{role: w.Rules.Grant(r.StepRequested).Role, capability: r.Capability, region: w.Start.Region, prefer: t.Wait.Prefer, avoid: t.Wait.Avoid}
			b.backlog[l.role]++
			entries = append(entries, entry{task: t.ID, lane: l})
			if !t.Wait.Until.After(now) {
				b.queue(l).set(waiter{task: t.ID, priority: w.Priority()})
			} else if t.Wait.Pause && t.Wait.Until.After(b.paused[r.Capability]) {
				b.paused[r.Capability] = t.Wait.Until
			}
		}
	}
	if entries != nil {
		b.entries[w.ID] = entries
	}
	if due := c.Due(now); !due.IsZero() {
		b.timers.set(timer{workflow: w.ID, at: due})
	}
}

func (b *Board) queue(l lane) *keyedHeap[domain.TaskID, waiter] {
	if b.lanes[l] == nil {
		b.lanes[l] = newKeyedHeap(func(w waiter) domain.TaskID { return w.task }, waiter.before)
	}
	return b.lanes[l]
}

// Forget drops a case.
func (b *Board) Forget(id domain.WorkflowID) {
	for _, e := range b.entries[id] {
		if e.holder != "" {
			if b.load[e.holder]--; b.load[e.holder] == 0 {
				delete(b.load, e.holder)
			}
			continue
		}
		b.backlog[e.lane.role]--
		if q := b.lanes[e.lane]; q != nil {
			if q.remove(e.task); q.Len() == 0 && e.lane.prefer+e.lane.avoid != "" {
				delete(b.lanes, e.lane)
			}
		}
	}
	delete(b.entries, id)
	b.timers.remove(id)
}

// PopDue returns a workflow whose time has come. It will not be returned again until it is tracked again.
func (b *Board) PopDue(now time.Time) (domain.WorkflowID, bool) {
	if b.timers.Len() == 0 || b.timers.items[0].at.After(now) {
		return "", false
	}
	id := b.timers.items[0].workflow
	b.timers.remove(id)
	return id, true
}

// Wake returns when a timer next falls due or a pause next ends, or the zero time if neither will.
func (b *Board) Wake(now time.Time) time.Time {
	var wake time.Time
	if b.timers.Len() > 0 {
		wake = b.timers.items[0].at
	}
	for _, until := range slices.AppendSeq(slices.Collect(maps.Values(b.paused)), maps.Values(b.benched)) {
		if until.After(now) && (wake.IsZero() || until.Before(wake)) {
			wake = until
		}
	}
	return wake
}

// Choice is one task for one agent.
type Choice struct {
	Task   domain.TaskID
	Agent  domain.Agent
	Reason string
}

// Next returns the most urgent task that an agent can take now. Track the case after assigning it.
func (b *Board) Next(now time.Time) (Choice, bool) {
	var (
		best   waiter
		choice Choice
	)
	for l, q := range b.lanes {
		if q.Len() == 0 || b.paused[l.capability].After(now) || best.task != "" && best.before(q.items[0]) {
			continue
		}
		if agent, reason := b.choose(l, now); agent != nil {
			best, choice = q.items[0], Choice{Task: q.items[0].task, Agent: *agent, Reason: reason}
		}
	}
	return choice, best.task != ""
}

// choose returns the least loaded capable agent with room. A retry waits for the instance that it asks for, unless
// no such instance is alive.
func (b *Board) choose(l lane, now time.Time) (*domain.Agent, string) {
	var capable []*domain.Agent
	for i := range b.agents {
		if a := &b.agents[i]; b.serves(a, l, now) {
			capable = append(capable, a)
		}
	}
	reason := LeastLoaded
	if i := slices.IndexFunc(capable, func(a *domain.Agent) bool { return a.ID == l.prefer }); i >= 0 {
		capable, reason = capable[i:i+1], SameAgent
	} else if l.avoid != "" && slices.ContainsFunc(capable, func(a *domain.Agent) bool { return a.ID != l.avoid }) {
		capable, reason = slices.DeleteFunc(capable, func(a *domain.Agent) bool { return a.ID == l.avoid }), Standby
	}
	var chosen *domain.Agent
	for _, a := range capable {
		if b.load[a.ID] < a.MaxLoad && (chosen == nil || b.load[a.ID] < b.load[chosen.ID]) {
			chosen = a
		}
	}
	return chosen, reason
}

func (b *Board) serves(a *domain.Agent, l lane, now time.Time) bool {
	return a.Status == domain.Idle && a.Role == l.role && (l.region == "" || a.Region == l.region) && !b.benched[a.ID].After(now) &&
		slices.Contains(a.Capabilities, l.capability) && (b.roster == nil || slices.Contains(b.roster[a.ID], l.capability))
}
