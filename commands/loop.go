package commands

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/dispatch"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/internal/sleep"
)

const (
	// maxSleep bounds a wait, so that a step of the system clock or a parked workflow is never overlooked for long.
	maxSleep = time.Second
	// errorPause is the wait after a turn that the store failed.
	errorPause = 500 * time.Millisecond
)

// loop is the control loop. It works in turns: it hears what has been committed, takes offers, does whatever each
// history lacks, assigns what it can, and commits all of that at once. A turn is a function of its inputs and the
// time, which is what lets a simulation drive it. Apart from the fields marked shared, one goroutine owns it.
type loop struct {
	*Service
	board *dispatch.Board
	// position is the last record heard.
	position eventstore.Position
	// dirty workflows may lack something. Stale workflows and agents must be read again before anything else.
	dirty, stale set[domain.WorkflowID]
	staleAgents  set[domain.AgentID]
	// parked holds, for each workflow that cannot be read, when to try again.
	parked map[domain.WorkflowID]time.Time
	// unsent holds the leases whose assignment has yet to be published, and undelivered those for which that failed.
	unsent, undelivered []lease
	// retiring holds, for each drained agent, when its queue's removal may next be tried.
	retiring map[domain.AgentID]time.Time
	// awaited holds, for an attachment that is being read, the workflow that waits for it.
	awaited map[domain.WorkflowID]domain.WorkflowID
	// unheard holds the workflows that the loop has started, or tried to, until it hears their first records.
	unheard map[domain.WorkflowID]bool
	// contestedUntil is when the loop takes starts again, after one has lost the race for its key.
	contestedUntil time.Time
	// served is the term for which the loop has taken over.
	served *term
	// spawn runs a job that may wait on the network. The job tells the loop its outcome with post.
	spawn func(job func())

	// Shared.
	offers chan *offer
	// ready closes when the loop begins to take turns, and stopped when it has taken its last.
	ready, stopped chan struct{}
	term           atomic.Pointer[term]
	backlog        atomic.Pointer[map[string]int]
	agents         atomic.Pointer[[]domain.Agent]
	mailbox        struct {
		sync.Mutex
		notes  []func()
		signal chan struct{}
	}
}

// term is one unbroken time as the leader.
type term struct{ held func() bool }

func (l *loop) leading() bool {
	t := l.term.Load()
	return t != nil && t.held()
}

// post has the loop run a function before its next turn.
func (l *loop) post(note func()) {
	l.mailbox.Lock()
	defer l.mailbox.Unlock()
	l.mailbox.notes = append(l.mailbox.notes, note)
	select {
	case l.mailbox.signal <- struct{}{}:
	default:
	}
}

func (l *loop) readMail() {
	l.mailbox.Lock()
	notes := l.mailbox.notes
	l.mailbox.notes = nil
	l.mailbox.Unlock()
	for _, note := range notes {
		note()
	}
}

func newLoop(s *Service) *loop {
	l := &loop{
		Service: s, board: dispatch.NewBoard(), parked: map[domain.WorkflowID]time.Time{}, retiring: map[domain.AgentID]time.Time{},
		awaited: map[domain.WorkflowID]domain.WorkflowID{}, unheard: map[domain.WorkflowID]bool{},
		offers: make(chan *offer), ready: make(chan struct{}), stopped: make(chan struct{}),
	}
	l.agents.Store(new([]domain.Agent))
	l.backlog.Store(new(map[string]int))
	l.mailbox.signal = make(chan struct{}, 1)
	return l
}

// knownAgent returns a live agent as the loop last saw it, or else one with nothing but its id.
func (l *loop) knownAgent(id domain.AgentID) domain.Agent {
	agents := *l.agents.Load()
	if i := slices.IndexFunc(agents, func(a domain.Agent) bool { return a.ID == id }); i >= 0 {
		return agents[i]
	}
	return domain.Agent{ID: id}
}

func (l *loop) run(ctx context.Context) error {
	heard := make(chan []eventstore.Record)
	g, ctx := errgroup.WithContext(ctx)
	var jobs sync.WaitGroup
	defer jobs.Wait()
	l.spawn = jobs.Go
	after := l.position
	g.Go(func() error {
		for ctx.Err() == nil {
			err := l.journal.Follow(ctx, after, func(records []eventstore.Record) error {
				select {
				case heard <- records:
					after = records[len(records)-1].Position
					return nil
				case <-ctx.Done():
					return ctx.Err()
				}
			})
			l.backOff(ctx, "the control loop cannot follow the log", err)
		}
		return nil
	})
	close(l.ready)
	defer close(l.stopped)
	for timer := time.NewTimer(0); ctx.Err() == nil; timer.Reset(l.nextWake()) {
		offers := l.gather(ctx, timer.C, heard)
		err := l.turn(ctx, offers)
		for _, o := range offers {
			close(o.done)
		}
		if err != nil && !is[*eventstore.ConflictError](err) {
			l.backOff(ctx, "the control loop cannot use the log", err)
		}
	}
	return g.Wait()
}

// gather waits for something to happen, and then takes all that is ready.
func (l *loop) gather(ctx context.Context, wake <-chan time.Time, heard <-chan []eventstore.Record) (offers []*offer) {
	select {
	case o := <-l.offers:
		offers = append(offers, o)
	case records := <-heard:
		l.hear(ctx, records)
	case <-l.mailbox.signal:
	case <-wake:
	case <-ctx.Done():
	}
	for l.dirty.len() < maxPerTurn && len(offers) < maxPerTurn {
		select {
		case o := <-l.offers:
			offers = append(offers, o)
		case records := <-heard:
			l.hear(ctx, records)
		default:
			return offers
		}
	}
	return offers
}

// nextWake returns how long the loop may wait if nothing happens.
func (l *loop) nextWake() time.Duration {
	if l.dirty.len()+l.stale.len()+l.staleAgents.len()+len(l.undelivered) > 0 {
		return 0
	}
	now := l.now()
	if wake := l.board.Wake(now); !wake.IsZero() && l.leading() {
		return min(wake.Sub(now), maxSleep)
	}
	return maxSleep
}

func (l *loop) backOff(ctx context.Context, what string, err error) {
	if ctx.Err() != nil {
		return
	}
	l.cfg.Log.Error(what+", and will try again", "error", err)
	sleep.For(ctx, errorPause)
}
